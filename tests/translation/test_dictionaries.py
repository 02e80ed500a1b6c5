import gzip
import json

import numpy as np
import pytest

from wordvane_server.core.errors import InvalidFile, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.core.space import Space
from wordvane_server.core.translation.lexicon import Coverage, look_up
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.dictionaries import read_dictionary

ENGLISH = ["house", "dog", "green", "in", "null", "one", "street", "to"]
GERMAN = ["haus", "hund", "grün", "in", "null", "eins", "straße", "zu"]
PAIRS = list(zip(ENGLISH, GERMAN, strict=True))


@pytest.fixture
def read(tmp_path):
    def read(content, name="pairs.txt", encoding=None):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dictionary(UserFile(name, path), Limits(), encoding)

    return read


def lines(pattern):
    return "".join(pattern.format(*pair, number=number) for number, pair in enumerate(PAIRS))


def space(words):
    return Space.of(words, np.ones((len(words), 2), np.float32))


@pytest.mark.parametrize(
    "content",
    [
        lines("{}\t{}\n"),
        lines("{} {}\n"),
        lines("  {}    {}  \r\n\r\n"),
        lines("{}, {}\n"),
        lines('"{}";"{}";;\r'),
        lines("{} - {}\n"),
        lines("{} = {}\n"),
        lines(",{},{}\n"),
        lines("{}\t{}\t0.{number}\n"),
        lines("{number}. {} {}\n"),
        lines("{},{},noun\n"),
        "\ufeffsource,target\n" + lines("{},{}\n"),
        "en de\n" + lines("{} {}\n"),
        "My words\n\nEnglish word;German (DE)\n" + lines("{};{}\n"),
        "Some words to learn\nEnglish German\n" + lines("{} {}\n"),
        "id,source_word,notes,translation\n" + lines("{number},{},see page {number},{}\n"),
        "# from a course\n" + lines("{}\t{}\n") + "# the end\n",
        lines("{}\t{}\n").replace("dog\t", "dog "),
        gzip.compress(lines("{}\t{}\n").encode(), mtime=0),
    ],
)
def test_a_dictionary_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == PAIRS


def test_further_columns_and_list_items_are_further_translations(read):
    expected = [("house", "haus"), ("house", "heim"), ("dog", "hund")]
    assert read("house\thaus\theim\ndog\thund\n") == expected
    assert read("house haus heim\ndog hund\n") == expected
    rows = [["house", "haus", "heim"], ["dog", "hund"]]
    assert read("\n".join(map(json.dumps, rows)), "pairs.jsonl") == expected


def test_another_encoding_must_be_named(read):
    content = lines("{}\t{}\n").encode("cp1252")
    with pytest.raises(InvalidFile, match="line 3: this is not UTF-8"):
        read(content)
    assert read(content, encoding="cp1252") == PAIRS


@pytest.mark.parametrize("content", ["", "\n\n", "house\ndog\n", "source,target\n"])
def test_a_file_without_pairs_says_so(read, content):
    with pytest.raises(InvalidFile, match=r"pairs\.txt holds no pairs"):
        read(content)


def test_a_file_too_large_for_memory_is_refused_while_it_is_read(tmp_path):
    (tmp_path / "big").write_text("a b\n" * 1000)
    with pytest.raises(LimitExceeded, match="Send fewer pairs"):
        read_dictionary(UserFile("big", tmp_path / "big"), Limits(max_job_memory=10_000))


def test_words_are_matched_forgivingly_and_the_unknown_are_counted():
    source, target = space(["house", "ice_cream", "speed", "dog"]), space(["Haus", "Heim", "Eis", "km/h"])
    entries = [("HOUSE", "haus, heim"), ("house", "Haus"), ("ice cream", "eis"), ("ｓｐｅｅｄ.", "km/h")]
    lexicon = look_up(source, target, [*entries, ("dog", "hund"), ("cat", "kätzin"), ("cat", "ka\u0308tzin")])
    assert lexicon.pairs.tolist() == [[0, 0], [0, 1], [1, 2], [2, 3]]
    assert lexicon.coverage == Coverage(6, 4, 1, 2, ("cat", "hund", "kätzin"))


def test_a_stray_letter_case_gives_way_to_the_common_one_but_a_real_one_does_not():
    target = space(["Haus", "Essen", "essen", *map(str, range(2000)), "haus"])
    lexicon = look_up(space(["house", "eat"]), target, [("house", "haus"), ("eat", "essen")])
    assert lexicon.pairs.tolist() == [[0, 0], [1, 2]]
