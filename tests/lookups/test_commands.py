import numpy as np
import pytest

from wordvane import text
from wordvane_server.cli.expressions import parse_query


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("C++", "word('C++')"),
        ("-", "word('-')"),
        ("2*3", "word('2*3')"),
        ("new york", "word('new york')"),
        ("king - man + well-being", "word('king') - word('man') + word('well-being')"),
        ("- sad + 0.5*glad + 2 * day", "- word('sad') + 0.5 * word('glad') + 2 * word('day')"),
        ('"rain - or shine" - 2*"snow"', "text('rain - or shine') - 2 * text('snow')"),
    ],
)
def test_typed_queries_are_read_as_meant(typed, meant):
    assert repr(parse_query(typed)) == meant


def test_near_takes_words_sums_and_texts(cli, client, en):
    run = cli("near", en, "KING", "-", "man", "+", "woman", "-n", "1")

    assert run.out.split()[:3] == ["word", "score", "queen"]
    assert "Read 'KING' as 'king'" in run.err
    found = cli("near", en, "--text", "fine", "day", "--json").json
    assert [each["word"] for each in found] == client.neighbors(en, text("fine day")).words


def test_a_file_is_a_batch_whose_unknown_words_fail_alone(cli, en, tmp_path):
    (tmp_path / "words.txt").write_bytes(b"king\r\n\r\nkingg\r\nking - man + woman\r\n")

    found = cli("near", en, "--file", tmp_path / "words.txt", "--json").json
    run = cli("near", en, "--file", tmp_path / "words.txt", "-n", "2")

    assert [(each["query"], len(each["neighbors"])) for each in found] == [
        ("king", 10), ("kingg", 0), ("king - man + woman", 10),
    ]  # fmt: skip
    assert "Did you mean 'king'" in found[1]["error"]
    assert "Did you mean 'king'" in run.err
    assert len(run.out.splitlines()) == 5


@pytest.mark.parametrize(
    "content", ["man king woman\n", "My list\r\nid;C;B;A\r\n1;woman;king;man\r\n", ": family\nman king woman queen\n"]
)
def test_analogies_come_from_arguments_or_a_file(cli, en, tmp_path, content):
    (tmp_path / "questions.txt").write_text(content)

    (answer,) = cli("analogy", en, "--file", tmp_path / "questions.txt", "--json").json

    assert answer["neighbors"] == cli("analogy", en, "man", "king", "woman", "--json").json
    assert answer["neighbors"][0]["word"] == "queen"


def test_similarity_is_a_number_or_a_table(cli, client, en):
    cosine = client.similarity(en, "he", "she")

    assert cli("similarity", en, "he", "she").out == f"{cosine:.4f}\n"
    assert cli("similarity", en, "he", "she", "it", "--json").json["similarities"][1][0] == pytest.approx(cosine)
    assert cli("similarity", en, "he", "--to", "she").out.split() == ["she", "he", f"{cosine:.4f}"]


def test_embed_prints_every_bit_of_a_vector(cli, client, en):
    key, *numbers = cli("embed", en, "king").out.split("\t")

    assert key == "king"
    np.testing.assert_array_equal(np.array(numbers, np.float32), client.embed(en, "king"))
    assert cli("embed", en, "king", "--json").json[0]["vector"] == client.embed(en, "king").tolist()


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("near", [], "either --file or the words"),
        ("near", ["king", "-"], "no word after it"),
        ("near", ["king", "-n", "0"], "at least 1"),
        ("near", ["king-man+woman"], "spaces around each sign"),
        ("analogy", ["man", "king"], "three words"),
        ("similarity", ["he"], "at least two"),
        ("embed", ["kingg"], "Did you mean"),
    ],
)
def test_mistakes_get_one_sentence(cli, en, command, arguments, message):
    run = cli(command, en, *arguments)

    assert (run.status, run.out) == (1, "")
    assert message in run.err
