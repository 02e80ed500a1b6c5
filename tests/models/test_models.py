import asyncio
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.services import free_ports
from wordvane import AsyncClient, Client, errors

WORDS = ["otter", "café", "河", "42"]
VECTORS = np.array([[0.5, -1.25, 2], [1.5, 0.25, -0.75], [-2, 0.125, 1], [0.75, 3, -0.5]], np.float32)


@pytest.fixture
def toy(client, name):
    return client.create_model(name, WORDS, VECTORS).name


def test_a_model_is_described_and_listed(client, toy):
    model = client.describe_model(toy)
    assert (model.reference, model.word_count, model.dimensions, model.warnings) == (f"{toy}@1", 4, 3, [])
    assert client.models(toy) == [model]
    assert model in client.models()
    assert client.models(toy).to_pandas().word_count.tolist() == [4]


@settings(max_examples=12)
@given(words=st.lists(st.text(min_size=1), min_size=1, max_size=20, unique=True), seed=st.integers(0, 99))
def test_any_words_and_vectors_come_back_exactly(client, words, seed):
    random = np.random.default_rng(seed)
    vectors = (random.normal(size=(len(words), seed % 7 + 1)) * 10.0 ** random.integers(-20, 20)).astype(np.float32)
    model = client.create_model("round-trip", words, vectors).reference
    assert list(client.words(model)) == words
    np.testing.assert_array_equal(client.embed(model, words), vectors)


@pytest.mark.parametrize(
    ("words", "vectors", "message"),
    [
        (["a", "b"], [[1, 2], [np.nan, 1]], "Row 2: the vector of 'b' holds NaN"),
        (["a", "b"], [[1, 2], [1e200, 1]], "too large for float32"),
        (["a", "b"], [[1, 2]], "2 words but 1 vectors"),
        (["a", "b"], [[1, 2], [3]], "rows of equal length"),
        (["a", "b"], [1, 2], "2-D array"),
        (["a"], [[]], "at least one number"),
        ([], np.zeros((0, 3)), "at least one word"),
        ("ab", [[1], [2]], "Put them in a list"),
        (["a", 7], [[1], [2]], "labels cannot be"),
        (["\ud800"], [[1]], "labels cannot be"),
    ],
)
def test_bad_arrays_are_refused_and_store_nothing(client, name, words, vectors, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        client.create_model(name, words, vectors)
    with pytest.raises(errors.NotFoundError):
        client.describe_model(name)


def test_a_misspelled_model_gets_a_suggestion(client, toy):
    with pytest.raises(errors.NotFoundError, match="Did you mean") as caught:
        client.describe_model(toy + "x")
    assert toy in caught.value.suggestions


def test_words_are_browsed_by_page_and_prefix(client, name):
    words = [f"{'ab'[number % 2]}{number:0600}" for number in range(9000)]  # more than one message holds
    client.create_model(name, words, np.ones((len(words), 1)))
    assert list(client.words(name)) == words
    assert list(client.words(name, prefix="b", offset=10, limit=4000)) == words[1::2][10:4010]
    assert list(client.words(name, prefix="c")) == list(client.words(name, offset=2**63)) == []
    assert list(client.words(name, limit=0)) == []


def test_an_iteration_stays_on_the_version_that_it_began_with(client, name):
    words = [f"{number:0600}" for number in range(5000)]
    client.create_model(name, words, np.ones((len(words), 1)))
    found = client.words(name)
    first = next(found)
    client.create_model(name, ["other"], [[1]])
    assert [first, *found] == words


def test_an_edit_adds_replaces_and_removes_as_a_new_version(client, toy):
    edited = client.edit_model(toy, add={"café": [9, 9, 9], "Otter": [1, 0, 0]}, remove=["河"])
    assert edited.version == 2
    assert list(client.words(toy)) == ["otter", "café", "42", "Otter"]
    np.testing.assert_array_equal(client.embed(toy, ["otter", "café", "Otter"]), [VECTORS[0], [9, 9, 9], [1, 0, 0]])
    np.testing.assert_array_equal(client.embed(f"{toy}@1", WORDS), VECTORS)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({}, "changes nothing"),
        ({"remove": ["OTTER"]}, "no key 'OTTER'"),
        ({"remove": WORDS}, "every word"),
        ({"add": {"x": [1, 2]}}, "2 numbers, but .* has 3"),
        ({"add": {"42": [1, 2, 3]}, "remove": ["42"]}, "both adds and removes"),
    ],
)
def test_a_bad_edit_is_refused(client, toy, edit, message):
    with pytest.raises(errors.WordvaneError, match=message):
        client.edit_model(toy, **edit)
    assert len(client.models(toy)) == 1


def test_edits_at_the_same_time_are_all_kept(client, toy):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: client.edit_model(toy, add={f"new{number}": [number, 1, 1]}), range(6)))
    assert set(client.words(toy)) == {*WORDS, *(f"new{number}" for number in range(6))}


def test_an_edit_of_an_old_version_is_a_conflict(client, toy):
    client.edit_model(f"{toy}@1", remove=["42"])
    with pytest.raises(errors.ConflictError, match="not the newest"):
        client.edit_model(f"{toy}@1", remove=["otter"])


def test_an_alias_rolls_forward_and_back(client, toy):
    client.create_model(toy, ["new"], [[1]])
    assert client.set_alias(f"{toy}@1", "prod", expected_version=0) == (f"{toy}@1", None)
    assert client.set_alias(toy, "prod", expected_version=1) == (f"{toy}@2", 1)
    with pytest.raises(errors.ConflictError, match="at version 2, not at version 1"):
        client.set_alias(f"{toy}@1", "prod", expected_version=1)
    client.set_alias(f"{toy}@1", "prod", expected_version=2)
    assert list(client.words(f"{toy}@prod")) == WORDS
    with pytest.raises(errors.InUseError):
        client.delete_model(f"{toy}@1")
    assert client.delete_alias(f"{toy}@prod") == 1
    assert client.prune(toy, keep=1) == [f"{toy}@1"]


def test_the_asyncio_client_runs_the_same_operations(server, name):
    async def use():
        async with AsyncClient(server.address) as client:
            events = []
            await client.create_model(name, WORDS, VECTORS, on_progress=lambda _: events.append(threading.get_ident()))
            assert set(events) == {threading.get_ident()}
            for _ in range(15):  # the refusal races the upload
                with pytest.raises(errors.InvalidArgumentError, match="not a valid model name"):
                    await client.create_model("../x", map(str, range(5000)), np.ones((5000, 300)))
            return [word async for word in client.words(name)]

    assert asyncio.run(use()) == WORDS


def test_an_unreachable_server_gives_a_clear_error_within_seconds():
    start = time.monotonic()
    with (
        Client(f"127.0.0.1:{free_ports(1)[0]}") as client,
        pytest.raises(errors.UnavailableError, match="wordvane serve"),
    ):
        client.models()
    assert time.monotonic() - start < 10


def test_the_commands_manage_a_model(cli, toy, tmp_path):
    (tmp_path / "new.csv").write_text("word,a,b,c\nheron,1,2,3\n")
    assert cli("edit", toy, "--add", tmp_path / "new.csv", "--remove", "42", "--json").json["version"] == 2
    assert cli("words", toy).out.split() == ["otter", "café", "河", "heron"]
    assert f"{toy}@prod now points at {toy}@1" in cli("alias", f"{toy}@1", "prod").out
    assert [each["aliases"] for each in cli("--json", "models", toy).json] == [["prod"], []]
    assert "edit of" in cli("describe", toy).out
    assert cli("verify", toy).out.count("whole") == 2
    refused = cli("delete", toy)
    assert (refused.status, refused.out) == (1, "")
    assert refused.err.startswith(f"Error: The model {toy}@1 is used by the alias")
    assert cli("unalias", f"{toy}@prod").status == 0
    assert cli("prune", toy, "--keep", 1, "--json").json == {"deleted": [f"{toy}@1"]}
    assert cli("delete", toy).out == f"Deleted {toy}@2.\n"


@pytest.mark.parametrize(("answer", "status", "left"), [("\n", 1, 2), ("y\n", 0, 0)])
def test_a_person_is_asked_before_several_versions_go(cli, client, name, monkeypatch, answer, status, left):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    for _ in range(2):
        client.create_model(name, WORDS, VECTORS)
    monkeypatch.setattr("sys.stdin", Terminal(answer))
    run = cli("delete", name)
    assert f"Delete all 2 versions of {name}? The newest alone is {name}@2." in run.err
    assert (run.status, sum(each.name == name for each in client.models())) == (status, left)


def test_words_cannot_steer_the_terminal(cli, client, name):
    client.create_model(name, ["\x1b[2J", "two\nlines", "[red]"], np.eye(3))
    assert cli("words", name).out == "\\x1b[2J\ntwo\\nlines\n[red]\n"


@pytest.mark.parametrize("options", [{"address": None}, {"address": 50051}, {"timeout": "3"}, {"job_timeout": 0}])
def test_a_clients_bad_setting_is_explained(options):
    with pytest.raises(errors.InvalidArgumentError, match=r"address|timeout"):
        Client(**options)


def test_on_progress_must_be_a_function(client, name):
    with pytest.raises(errors.InvalidArgumentError, match="on_progress=print"):
        client.create_model(name, WORDS, VECTORS, on_progress=True)
