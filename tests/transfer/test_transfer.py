"""Import and export as users call them, against the real server."""

import asyncio
import functools
import gzip
import http.server
import io
import sys
import tempfile
import threading

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath

from tests.servers import Server
from tests.transfer.files import ODD_FILES, USUAL
from wordvane import AsyncClient, Repair, errors


def stored(client, model):
    """Read through Parquet, which pandas opens without any of our code."""
    with tempfile.TemporaryDirectory() as folder:
        frame = pd.read_parquet(client.export_model(model, f"{folder}/model.parquet").paths[0])
    return {word: vector.tolist() for word, vector in zip(frame.word, frame.vector, strict=True)}


@pytest.fixture(scope="module")
def usual(client):
    return client.create_model("usual", list(USUAL), list(USUAL.values())).name


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The URL of a web server on loopback for `tmp_path`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/cut.txt":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\na 0.5 1.5\n")
            elif self.path.startswith("/moved"):
                target = "/en.txt" if self.path == "/moved" else f"ftp://127.0.0.1:{web.server_port}/en.txt"
                self.wfile.write(f"HTTP/1.0 302 Found\r\nLocation: {target}\r\n\r\n".encode())
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_an_import_reports_its_format_counts_and_repairs(client, name):
    model = client.import_model(name, ODD_FILES / "duplicate-word.txt")
    assert (model.format, model.rows_read, model.word_count, model.dimensions) == ("word2vec-text", 5, 4, 3)
    assert model.repairs == [Repair("REPEATED_WORD", 6, "otter")]
    assert client.describe_model(name).warnings == model.warnings != []
    assert stored(client, name) == USUAL


def test_a_refused_import_stores_nothing(client, name, tmp_path):
    with pytest.raises(errors.InvalidFileError, match=r"cut-mid-row\.txt, line 5"):
        client.import_model(name, ODD_FILES / "cut-mid-row.txt")
    with pytest.raises(errors.InvalidFileError, match="Check the path"):
        client.import_model(name, tmp_path / "missing.txt")
    assert name not in [model.name for model in client.models()]


@pytest.mark.parametrize(
    ("file", "options", "layout"),
    [
        ("a.bin", {}, "word2vec-binary"),
        ("a.BIN.GZ", {}, "word2vec-binary"),
        ("a.txt.xz", {}, "word2vec-text"),
        ("a.glove.txt", {}, "glove"),
        ("a.csv", {}, "csv"),
        ("a.csv", {"format": "csv-word-last"}, "csv-word-last"),
        ("a.tsv", {}, "tsv"),
        ("a.parquet", {"partitions": 3}, "parquet"),
        ("a.npy", {}, "npy"),
        ("a.vectors.tsv", {}, "projector"),
        ("a.tsv", {"format": "projector"}, "projector"),
    ],
)
def test_an_export_imports_again_by_its_path_alone(client, usual, name, tmp_path, file, options, layout):
    export = client.export_model(usual, tmp_path / file, **options)
    assert sorted(export.paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert client.import_model(name, tmp_path / file).format == export.format == layout
    assert list(stored(client, name).items()) == list(USUAL.items())


def test_a_selection_is_exported_in_order_with_its_groups(client, usual, cli, tmp_path):
    run = cli("export", usual, tmp_path / "a.vectors.tsv", "--group", "signs=42,河", "--word", "OTTER")
    assert "as the model spells them: 'OTTER'" in run.err
    assert (tmp_path / "a.metadata.tsv").read_text() == "word\tgroup\notter\t\n42\tsigns\n河\tsigns\n"
    assert np.loadtxt(tmp_path / "a.vectors.tsv").tolist() == [USUAL[word] for word in ["otter", "42", "河"]]
    assert client.export_model(usual, tmp_path / "two.npy", most_frequent=2).word_count == 2


def test_a_failed_export_leaves_the_old_file_and_no_other(client, name, tmp_path):
    def interrupt(progress):
        if progress.phase == "downloading" and progress.done:
            raise KeyboardInterrupt

    client.create_model(name, ["a", "new york"], [[1, 2], [3, 4]])
    for file in ["old.bin", "old.npy"]:
        (tmp_path / file).write_text("old")
    with pytest.raises(errors.InvalidArgumentError, match="cannot hold the word 'new york'"):
        client.export_model(name, tmp_path / "old.bin")
    with pytest.raises(errors.UnknownWordError, match="'b', 'c'"):
        client.export_model(name, tmp_path / "old.bin", words=["a", "b", "c"])
    with pytest.raises(KeyboardInterrupt):
        client.export_model(name, tmp_path / "old.npy", on_progress=interrupt)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.bin": "old", "old.npy": "old"}


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("a.xlsx", {}, "End it in one of"),
        ("missing/a.bin", {}, "Check its folder"),
        ("", {}, "is a folder"),
        ("a.csv", {"partitions": 2}, "cannot be partitioned"),
        ("a.csv", {"groups": {"otter": 1}}, "no place for groups"),
        ("a.csv", {"words": []}, "No words are chosen"),
    ],
)
def test_an_impossible_export_says_why(client, usual, tmp_path, file, options, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        client.export_model(usual, tmp_path / file, **options)


def test_the_asyncio_client_moves_files_larger_than_one_message(server, en, sample, name, tmp_path):
    async def round_trip():
        async with AsyncClient(server.address) as client:
            await client.export_model(en, tmp_path / "en.npy")
            return await client.import_model(name, tmp_path / "en.npy", first=100)

    assert asyncio.run(round_trip()).word_count == 100
    assert (tmp_path / "en.npy").stat().st_size > 4 << 20
    assert np.array_equal(np.load(tmp_path / "en.npy"), sample[1])


def test_unseen_words_get_vectors_after_a_fasttext_import(client, name):
    assert client.import_model(name, datapath("lee_fasttext_new.bin")).has_subwords
    assert client.neighbors(name, "governmentally").reading.from_subwords == ("governmentally",)


def test_a_url_is_imported_through_redirects(client, name, site, tmp_path):
    (tmp_path / "en.txt").write_bytes((ODD_FILES / "glove.txt").read_bytes())
    assert client.import_model(name, f"{site}/en.txt?signature=secret").source == "en.txt"
    assert client.import_model(name, f"{site}/moved").version == 2
    assert stored(client, name) == USUAL


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("{site}/none.txt?signature=secret", r"none\.txt answered 404"),
        ("{site}/cut.txt", "broke off"),
        ("{site}/moved-to-ftp", "unknown url type: ftp"),
        ("file://{folder}/en.txt", "Use http or https"),
    ],
)
def test_a_bad_url_says_why(client, name, site, tmp_path, url, message):
    with pytest.raises(errors.WordvaneError, match=message):
        client.import_model(name, url.format(site=site, folder=tmp_path))
    assert name not in [model.name for model in client.models()]


def test_pull_fetches_a_well_known_model(cli, client, name, site, tmp_path):
    (tmp_path / "glove-twitter-25").mkdir()
    (tmp_path / "glove-twitter-25/glove-twitter-25.gz").write_bytes(
        gzip.compress((ODD_FILES / "word2vec.txt").read_bytes())
    )
    assert cli("pull", "glove-twitter-25", "--name", name, "--mirror", site, "--json").json["word_count"] == 4
    assert stored(client, name) == USUAL
    assert "glove-twitter-25" in cli("pull", "glove-twiter-25", "--mirror", site).err


def test_gensims_objects_are_imported(client, name):
    vectors = KeyedVectors(3)
    vectors.add_vectors(["otter", "café", "河", 42], list(USUAL.values()))
    assert client.import_model(name, vectors).word_count == 4
    assert stored(client, name) == USUAL


def test_a_pickle_is_opened_only_when_trusted(cli, client, name):
    refused = cli("import", name, datapath("word2vec_3.3"))
    assert refused.status == 1
    assert "--trust-pickle" in refused.err
    assert cli("import", name, datapath("word2vec_3.3"), "--trust-pickle").status == 0
    theirs = Word2Vec.load(datapath("word2vec_3.3")).wv
    assert stored(client, name) == {word: theirs[word].tolist() for word in theirs.index_to_key}
    assert "leave out --trust-pickle" in cli("import", name, ODD_FILES / "glove.txt", "--trust-pickle").err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_a_small_server_survives_false_headers_and_bombs_and_reads_the_start_of_a_big_file(tmp_path):
    billion = io.BytesIO()
    np.lib.format.write_array_header_1_0(billion, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 300)})
    refusals = {
        b"1000000000 300\na" + b" 0.5" * 300 + b"\n": "promises 1,000,000,000 words",
        b"1000000000 300\na " + bytes(1200): "promises 1,000,000,000 words",
        billion.getvalue(): "cut off",
        gzip.compress(bytes(1 << 24)) * 200: "compression bomb",
    }
    capped = ["prlimit", f"--data={1 << 30}"]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with (
        Server(tmp_path / "data", "--max-upload-bytes", "8000000", prefix=capped, env=threads) as small,
        small.client() as client,
    ):
        for data, message in refusals.items():
            (tmp_path / "upload").write_bytes(data)
            with pytest.raises(errors.InvalidArgumentError, match=message):
                client.import_model("big", tmp_path / "upload")
        (tmp_path / "upload").write_text("".join(f"w{row}{' 0.25' * 100}\n" for row in range(40_000)))
        assert client.import_model("big", tmp_path / "upload", first=50).word_count == 50
