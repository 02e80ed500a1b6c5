import asyncio
import time

import grpc
import numpy as np
import psutil
import pytest
from scipy import sparse

from wordvane import AsyncClient, WordvaneError, text
from wordvane.v1 import map_service_pb2 as pb

SMALL = {"most_frequent": 100, "rows": 6, "columns": 8, "epochs": 10}
POINTS = np.random.default_rng(0).normal(size=(60, 5)).astype(np.float32)


def test_a_map_streams_every_epoch_and_agrees_with_itself(client, en, sample, tmp_path):
    events = []
    found = client.train_map(en, most_frequent=600, rows=12, columns=15, epochs=20, on_progress=events.append)
    assert [event.epoch for event in events] == list(range(1, 21))
    assert (events[0].estimated, events[-1].estimated, events[-1].radius) == (True, False, 0.8)
    assert events[-1].quantization_error == found.quantization_error < events[0].quantization_error
    inputs = sample[1][:600] / np.linalg.norm(sample[1][:600], axis=1, keepdims=True)
    from scipy.spatial.distance import cdist

    distances = cdist(inputs, found.codebook.reshape(180, 300))
    assert [found.cell_of(word) for word in found.words] == [divmod(unit, 15) for unit in distances.argmin(1)]
    named = [found.words.index(word) for row in found.cell_names for word in row]
    assert np.allclose(distances[named, range(180)], distances.min(0), atol=1e-5)
    assert found.hits.sum() == 600 and found.empty_share == (found.hits == 0).mean()
    for suffix in ("html", "tsv"):
        found.save(tmp_path / f"map.{suffix}")
        assert found.words[-1] in (tmp_path / f"map.{suffix}").read_text()


def test_the_seed_fixes_the_map_for_both_clients(client, server, en):
    async def train():
        async with AsyncClient(server.address) as waiting:
            return await waiting.train_map(en, start="samples", seed=1, **SMALL)

    first = asyncio.run(train()).codebook
    assert np.array_equal(first, client.train_map(en, start="samples", seed=1, **SMALL).codebook)
    assert not np.allclose(first, client.train_map(en, start="samples", seed=2, **SMALL).codebook)


@pytest.mark.parametrize("preset", ["encog-online", "encog-batch"])
def test_the_encog_presets_give_the_stated_events(client, preset):
    events = []
    found = client.train_map(vectors=POINTS[:2], preset=preset, on_progress=events.append)
    ends = [(round(event.learning_rate, 3), round(event.radius, 3)) for event in (events[0], events[-1])]
    assert (len(events), ends, found.hits.shape) == (1000, [(0.799, 29.975), (0.003, 5.0)], (50, 50))


def test_each_kind_of_input(client, en, tmp_path):
    listed = client.train_map(en, words=["king", "qqqzzz", "Queen", "KING"])
    assert (listed.words, listed.skipped, listed.positions.tolist()) == (["king", "Queen"], ["qqqzzz"], [0, 2])
    (path := tmp_path / "counts.txt").write_text("king 9\r\nqueen 7\r\nman 3\r\n")
    assert client.train_map(en, words=str(path), most_frequent=2).words == ["king", "queen"]
    assert {"king", "queen"} <= set(client.train_map(en, around="king", most_frequent=30).words)
    texts = client.train_map(en, texts=["the king", "qqqzzz", "a red car"])
    assert (texts.words, texts.skipped) == (["the king", "a red car"], ["qqqzzz"])
    rows = client.train_map(vectors=sparse.csr_matrix([[1, 0], [0, 0], [0, 2]]), labels=["a", "empty", "b"])
    assert (rows.words, rows.skipped) == (["a", "b"], ["empty"])


def test_a_stored_map_is_read_searched_trained_further_and_deleted(client, en, name):
    first = client.train_map(en, name=name, shape="hexagonal", **SMALL)
    again = client.get_map(name, regions=3)
    assert np.array_equal(again.codebook, first.codebook) and again.words == first.words
    assert len(again.region_names) == 3 == len(np.unique(again.regions))
    word = first.words[50]
    assert client.locate(name, word)[:2] == client.locate(name, text(word))[:2] == first.cell_of(word)
    further = client.train_map(resume=name, name=name, final_radius=0.5)
    assert further.words == first.words and further.quantization_error < first.quantization_error
    assert np.abs(further.cells - first.cells).mean() < 1
    with pytest.raises(WordvaneError, match="keeps its rows"):
        client.train_map(resume=name, rows=9)
    assert [each.version for each in client.maps(name)] == [1, 2]
    assert client.delete_map(name) == [f"{name}@1", f"{name}@2"]


def test_a_map_of_plain_vectors_locates_only_vectors(client, name):
    found = client.train_map(vectors=POINTS, name=name, unit_length=False, regions=0)
    assert client.locate(name, POINTS[7])[:2] == found.cell_of("7")
    with pytest.raises(WordvaneError, match="no model"):
        client.locate(name, "king")


def test_snapshots_and_names_from_the_model(client, en):
    events = []
    found = client.train_map(
        en, snapshot_every=4, topographic_error=True, names_from_model=True, on_progress=events.append, **SMALL
    )
    assert [event.epoch for event in events if event.snapshot is not None] == [4, 8, 10]
    assert np.array_equal(events[-1].snapshot, found.cells)
    assert events[-1].topographic_error == found.topographic_error
    assert found.cell_names[2][3] == client.neighbors(en, found.codebook[2, 3])[0].word


@pytest.mark.parametrize("mode", ["batch", "online", "sampled"])
@pytest.mark.parametrize(
    ("vectors", "grid"),
    [
        (POINTS[:1], (5, 5)),
        (np.ones((9, 3)), (4, 4)),
        (POINTS[:3], (30, 30)),
        (POINTS, (1, 40)),
        (POINTS[:, :1], (1, 1)),
    ],
)
def test_degenerate_maps_work(client, vectors, grid, mode):
    found = client.train_map(vectors=vectors, rows=grid[0], columns=grid[1], mode=mode, epochs=8)
    assert found.hits.sum() == len(vectors)
    assert np.isfinite(found.codebook).all() and np.isfinite(found.u_matrix).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"vectors": [[1, 2], [np.nan, 1]]}, "Vector 2"),
        ({"rows": 100_000, "columns": 100_000}, "smaller grid"),
        ({"vectors": np.full((2, 300), 3e38)}, "too long"),
        ({"vectors": 5}, "2-D array"),
        ({"rows": 0}, "at least 1"),
        ({"radius": float("nan")}, "radius is nan"),
        ({"learning_rate": 0.3}, "Batch training has no"),
        ({"shape": "hexagonal", "toroidal": True, "rows": 5}, "even number"),
        ({"words": []}, "empty"),
        ({"words": ["qqqzzz"]}, "none of the words"),
        ({"texts": ["king"], "most_frequent": 5}, "one kind"),
        ({"name": "../x"}, "name"),
    ],
)
def test_bad_requests_are_refused(client, en, arguments, cause):
    with pytest.raises(WordvaneError, match=cause):
        client.train_map(en, **arguments)


def test_a_large_map_reaches_a_stock_client(server, en):
    request = pb.TrainMapRequest(model=en, most_frequent=20, settings=pb.MapSettings(rows=200, columns=200, epochs=1))
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_stream(
            "/wordvane.v1.MapService/TrainMap", pb.TrainMapRequest.SerializeToString, pb.TrainMapResponse.FromString
        )
        assert sum(len(reply.part.codebook.values) for reply in call(request)) == 200 * 200 * 300


def test_cancelling_ends_the_work_and_stores_nothing(client, server, en, name):
    before = set()

    def give_up(event):
        before.update(psutil.Process(server.process.pid).children(recursive=True))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.train_map(en, preset="manhattan", name=name, on_progress=give_up)
    deadline = time.monotonic() + 10
    while all(process.is_running() for process in before):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert name not in [each.name for each in client.maps()]


def test_the_commands(cli, en, name, tmp_path):
    (words := tmp_path / "words.txt").write_text("king\nqueen\nred\nblue\nqqqzzz\n")
    run = cli("map", en, "--words", words, "--name", name, "--out", tmp_path / "map.html")
    assert run.status == 0 and "qqqzzz" in run.err and (tmp_path / "map.html").exists()
    cells = cli("show-map", name, "--json").json["cells"]
    assert list(cli("locate", name, "red", "--json").json.values())[:2] == cells[2]
    assert f"{name}@1" in cli("maps").out and f"{name}@1" in cli("delete-map", name).out
    assert "picture format" in cli("map", en, "--out", "map.doc").err
