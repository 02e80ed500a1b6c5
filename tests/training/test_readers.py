import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wordvane_server.core.errors import InvalidArgument, InvalidFile, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import table_rows
from wordvane_server.formats.texts import TextFormat, TextReader
from wordvane_server.formats.word_lists import read_word_list

LIMITS = Limits()


@pytest.fixture
def upload(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return UserFile(name, tmp_path / name)

    return write


def cells(file, **options):
    with unpacked(file, LIMITS) as content:
        return [row.cells for row in table_rows(content, LIMITS, **options)]


def texts(file, **options):
    return [text.content for text in TextReader([file], TextFormat(**options), LIMITS)]


@pytest.mark.parametrize(
    "data",
    [
        "cat\tKatze\ndog\tHund\n",
        "cat  Katze\r\ndog\tHund",
        "\ufeffcat,Katze\rdog,Hund\r",
        '"cat"; "Katze"\n\n  \n"dog"; "Hund"\n;\n',
        "sep=|\ncat|Katze|\ndog|Hund|\n",
        "My words,\n,\ncat,Katze\ndog,Hund\n",
        "# Exported: today, 9:00, by me\ncat,Katze\ndog,Hund\n",
        "Title\ncat\tKatze\ndog\tHund\n",
        "```csv\ncat,Katze\ndog,Hund\n```\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(upload, data):
    assert cells(upload("a.txt", data)) == [["cat", "Katze"], ["dog", "Hund"]]


def test_stray_quotes_swallow_no_rows(upload):
    rows = [['"', "quote"], ["a", "b"], ['c"', "d"], ['"Hi" he said', "e"], ['"open', "f"]]
    assert cells(upload("a.tsv", "\n".join(map("\t".join, rows)))) == rows


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;|"\né'), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_column_that_the_csv_module_writes_comes_back(upload, column, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(column)])
    assert texts(upload("a.csv", written.getvalue())) == [text.strip() for text in column]


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("a.txt", "One, two\r\n\r\nthree\n\n\n", {}),
        ("a.txt.gz", gzip.compress(b"One, two\n\nthree"), {}),
        ("a.txt", "One, two\n\nthree".encode("utf-16"), {"encoding": "utf-16"}),
        ("a.CSV", 'Report,\n\nid,Text \n1,"One, two"\n2,\n\n3,three\n', {}),
        ("a.csv", ',body\n0,"One, two"\n1,\n2,three\n', {"column": "2"}),
        ("a.csv", '"0","One, two"\n"1",""\n"2","three"\n', {"column": "2"}),
        ("a.dat", "x\tOne, two\ny\t\nz\tthree\n", {"column": "2"}),
        ("a.csv", "k;v\nx;One, two\ny;\nz;three\n", {"column": "2", "header": True}),
        ("a.csv", "Survey;;\nExported;2024-04-01;\nid;Why?;Area\n1;One, two;N\n2;;S\n3;three;N\n", {"column": "2"}),
        ("a.csv", "Survey;;\nBy;me;\nid;Why not?;Area\n1;One, two;N\n2;;S\n3;three;N\n", {"column": "why_not"}),
        ("a.csv", "When;Why\n3/1/2024 9:05;One, two\n3/2/2024 10:00;\n;three\n", {"column": "2"}),
        ("a.csv", "Q1;Q2;Q3\nAge?;Why?;Score?\na;b;c\n5;One, two;1\n4;;2\n5;three;3\n", {"column": "Q2"}),
        ("a.csv", "Who;;Rating\nid;why;score\n5;One, two;1\n4;;2\n5;three;3\n", {"column": "2"}),
        ("a.csv", "age;text;score\nN/A;One, two;N/A\n4;;2\n5;three;3\n", {}),
        ("a.csv", "Q1;Q2\n5;One, two\n4;\n5;three\n", {"column": "2"}),
        ("a.csv", "R01;One, two\nR02;\nR03;three\n", {"column": "2"}),
        ("a.csv", "Key;Why\nR01;One, two\nR02;\nR03;three\n", {"column": "B"}),
        ("a.csv", "D;One, two\nA;\nB;three\n", {"column": "B"}),
        ("a.json", '["One, two", "", "three"]', {}),
        ("a.json", '[\n {"n": 1,\n "text": "One, two"},\n {"text": null}, {"text": "three"}\n]\n', {}),
        ("a.jsonl", '"One, two"\n""\n\n"three"\n', {}),
        ("a.jsonl", '{"n":1,"Body":"One, two"}\n{"n":2,"Body":null}\n{"Body":"three"}', {"column": "body"}),
    ],
)
def test_texts_line_up_with_the_input(upload, name, data, options):
    assert texts(upload(name, data), **options) == ["One, two", "", "three"]


def test_a_lone_question_above_answers_is_their_header(upload):
    answers = ["late", "dear", "rude", "slow", "fine"]
    assert texts(upload("a.csv", "\n".join(["Why?", *answers]))) == answers
    assert texts(upload("a.csv", "\n".join(["Why?", *answers, "How?"]))) == ["Why?", *answers, "How?"]


def test_json_holds_token_lists_and_broken_emoji(upload):
    assert texts(upload("a.jsonl", '["new york", "x"]\n"cut \\ud83d"')) == [["new york", "x"], "cut \ufffd"]


def test_each_document_of_an_archive_says_where_it_came_from(upload):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("a.txt", "README", "b.txt"):
            archive.writestr(name, f"about\n{name}\n")
    file = upload("all.zip", packed.getvalue())
    assert list(TextReader([file], TextFormat("documents"), LIMITS)) == [
        ("about\na.txt", "all.zip/a.txt", 1),
        ("about\nb.txt", "all.zip/b.txt", 1),
    ]
    assert texts(file, member="b.txt") == ["about", "b.txt"]


def test_passages_cut_a_line_of_any_length_between_words(upload):
    file = upload("a.txt", "héllo wörld " * 100_000)
    passages = list(TextReader([file], TextFormat(), Limits(max_text_length=10)).passages())
    assert max(map(len, passages)) < 600_000
    assert [word for passage in passages for word in passage.split()] == ["héllo", "wörld"] * 100_000
    with pytest.raises(LimitExceeded, match=r"one line of a\.txt"):
        list(TextReader([file], TextFormat(), Limits(max_text_length=10)))


def test_passages_keep_a_last_line_without_a_line_end_whole(upload):
    assert list(TextReader([upload("a.txt", "a b\nc d")], TextFormat(), LIMITS).passages())[-1] == "c d"


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("a.txt", b"fine\n" * 70_000 + b"caf\xe9\n", {}, "line 70001: this is not UTF-8.*--encoding"),
        ("a.txt", b"x", {"encoding": "zip"}, "no text encoding 'zip'"),
        ("a.csv", "id,body\n1,x\n", {}, "several columns.*'id', 'body'.*--column"),
        ("a.csv", "id,body\n1,x\n", {"column": "3"}, "no column '3'"),
        ("a.csv", "id,text\n1,x\n2,y\n3,Hello, world\n", {}, "line 4: found 3 cells"),
        ("a.jsonl", '{"text": "x"}\n{"text": \n', {}, "line 2: this is not JSON Lines"),
        ("a.jsonl", '{"id": 1, "text": "x"}\n{"id": 2}', {}, "line 2: there is no column 'text'"),
        ("a.json", '\n["one text",\n\n"another",]', {}, "line 4: .*one array"),
        ("a.jsonl", '{"text": {"a": 1}}', {}, "a string or a list of tokens"),
        ("a.csv", "By,me\nid,body,n\n1,x,2\n2,y,3\n", {}, "line 2: there are several columns.*'id', 'body'"),
        ("a.csv", "answer\nlate, very\nslow, dear\n", {"column": "answer"}, "line 2: found 2 cells.*--layout lines"),
    ],
    ids=range(11),
)
def test_a_bad_file_names_the_cause(upload, name, data, options, message):
    with pytest.raises((InvalidFile, InvalidArgument), match=message):
        texts(upload(name, data), **options)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "word\nnew york\n\nword\n 1984 \r\nend\n"),
        ("a.txt", "word 90\nnew york 80\n1984 70\nend 1\n"),
        ("a.txt", "word count\nword 90\nnew york 80\n1984 70\nend 1\n"),
        ("a.txt", "word\t90\nnew york\t80\n1984\t70\nend\t1\n"),
        ("a.csv", "Rank;Word;Count\n1;word;90\n2;new york;80\n3;1984;70\n4;end;1\n"),
        ("a.csv", "Wort,Anzahl\nword,90\nnew york,80\n1984,70\nend,1\n"),
    ],
)
def test_a_word_list_gives_its_first_words_with_or_without_counts(upload, name, data):
    assert read_word_list(upload(name, data), LIMITS, first=3) == ["word", "new york", "1984"]


@pytest.mark.parametrize(("name", "data"), [("a.txt", "\n\n"), ("a.csv", "word,count\n"), ("a.tsv", "Word\n")])
def test_an_empty_word_list_is_refused(upload, name, data):
    with pytest.raises(InvalidFile, match="holds no words"):
        read_word_list(upload(name, data), LIMITS)
