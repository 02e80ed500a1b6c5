"""What holds across the SDK and the commands, whatever the feature."""

import json
import os
import subprocess
import sys

import pytest

from wordvane import errors
from wordvane_server import Limits, embedded


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda client: client.neighbors(None, "king"), "model cannot be None"),
        (lambda client: client.create_model(None, ["a"], [[1]]), "name cannot be None"),
        (lambda client: client.translate(None, "king"), "translator cannot be None"),
        (lambda client: client.neighbors("en", None), "query cannot be None"),
        (lambda client: client.neighbors("en", 1984), "word as a string"),
        (lambda client: client.neighbors(client.describe_model("en"), "king"), r"Give its \.reference"),
        (lambda client: client.export_model("en", None), "path cannot be None"),
        (lambda client: client.set_alias("en", 1), "alias cannot be 1. Give a string"),
        (lambda client: client.delete_alias("prod"), "as in news@prod"),
        (lambda _: embedded(5), "data_dir cannot be 5"),
        (lambda _: embedded(limits={"max_results": 5}), "Give a wordvane_server.Limits"),
        (lambda _: embedded(limits=Limits(max_results=-1)), "max_results cannot be -1"),
        (lambda _: embedded(limits=Limits(max_running_jobs="2")), "max_running_jobs cannot be '2'"),
    ],
)
def test_a_slip_gets_a_typed_error_with_the_fix(client, en, ask, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        ask(client)


def test_results_are_lists_that_become_frames(client, en):
    found = client.neighbors(en, "king", limit=3)
    assert json.loads(json.dumps(found)) == [list(each) for each in found]
    assert found[:2].to_pandas().word.tolist() == found.words[:2]
    assert list(client.neighbors(en, "king", threshold=1).to_pandas()) == ["word", "score"]

    tree = client.taxonomy(en, ["cat", "dog"], limit=30)
    frame = tree.to_pandas()
    assert frame.word.tolist() == tree.words
    assert frame.path[0][:2] == (tree.name, tree.children[0].name)


def test_an_evaluation_prints_every_whole_set(client, en):
    lines = repr(client.evaluate(en, most_frequent=500)).splitlines()
    assert sorted(line.split(":")[0] for line in lines) == [
        f"en@1 on {name}" for name in ("questions-words", "simlex999", "wordsim353")
    ]


def test_an_embedded_server_needs_no_with_block(tmp_path):
    script = "import wordvane_server as s; c = s.embedded('d'); print(c.create_model('a', ['b'], [[1]]).reference)"
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (0, "a@1\n", "")


def test_a_terminal_without_a_letter_gets_it_spelled_out(server, client, name):
    client.create_model(name, ["Zoë"], [[1]])
    command = [sys.executable, "-m", "wordvane_server", "words", name, "--server", server.address]
    run = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, timeout=60)
    assert run.stdout == b"Zo\\xeb\n"


def test_a_misused_command_shows_its_examples(cli):
    run = cli("import", "vectors.bin")
    assert run.status == 2
    assert "Examples:\n  wordvane import en" in run.err
    assert cli("help", "near").out == cli("near", "--help").out
    assert cli("help").out == cli("--help").out


def test_a_batch_is_one_frame_and_arrays_stay_out_of_reprs(client, en):
    batch = client.neighbors_batch(en, ["king", "kingg", "cat"], limit=2)
    assert batch.to_pandas()[["position", "word"]].values.tolist() == [
        [position, word] for position in (0, 2) for word in batch[position].words
    ]
    assert repr(client.embed_batch(en, ["king", "kingg"])) == "Embeddings(shape (2, 300), 1 failed, from en@1)"


def test_maps_take_inputs_and_are_deleted_as_the_rest(cli, client, en, name, tmp_path):
    (tmp_path / "a.txt").write_text("red cat\nblue dog\n")
    files = ["--texts", tmp_path / "a.txt"] * 2
    assert cli("map", en, *files, "--name", name, "--json").json["inputs"] == 4
    assert repr(client.get_map(name)).startswith(f"WordMap({name}@1: 4 inputs on ")
    assert cli("delete-map", name, "--json").json == {"deleted": [f"{name}@1"]}
    assert "head the column" in cli("map", en, "--words", tmp_path / "a.txt", "--column", 2).err
