import csv

import numpy as np
import pandas as pd
import pytest

from tests.transfer.files import USUAL, rows
from wordvane_server.core.errors import InvalidFile

ROWS = list(USUAL.items())
INDEXED = pd.DataFrame(USUAL).T
FIRST = INDEXED.rename_axis("word").reset_index()
LAST = FIRST[[0, 1, 2, "word"]]
NAMED = FIRST.rename(columns={0: "d0", 1: "d1", 2: "d2"})
CLEAN = NAMED.to_csv(index=False)

TABLES = {
    "words as the index": INDEXED.to_csv(),
    "no header": INDEXED.to_csv(header=False),
    "numbered columns": FIRST.to_csv(index=False),
    "row numbers": FIRST.to_csv(),
    "row numbers and no header": FIRST.to_csv(header=False),
    "word last": LAST.to_csv(index=False),
    "word last with row numbers": LAST.to_csv(),
    "word last with row numbers and no header": LAST.to_csv(header=False),
    "word last with tabs": LAST.to_csv(index=False, header=False, sep="\t"),
    "saved twice": FIRST.reset_index(names="Unnamed: 0").to_csv(),
    "an unusual name for the words": FIRST.rename(columns={"word": "Wort"}).to_csv(index=False),
    "columns in reverse": NAMED.iloc[:, ::-1].to_csv(index=False),
    "a count and a note": NAMED.assign(count=[9, 8, 7, 6], score=0.5, note="fine, thanks").to_csv(index=False),
    "named axes": FIRST.set_axis(["Name", "x", "y", "z"], axis=1).to_csv(),
    "all quoted": NAMED.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "decimal commas": NAMED.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": NAMED.to_csv(index=False, decimal=","),
    "lists": pd.DataFrame({"text": list(USUAL), "embedding": list(USUAL.values())}).to_csv(),
    "arrays": pd.DataFrame({"word": list(USUAL), "vector": list(map(np.array, USUAL.values()))}).to_csv(index=False),
    "R without a first name": CLEAN.removeprefix("word,"),
    "a title and no header": "My vectors,,,\n" + LAST.to_csv(index=False, header=False),
    "a short title and no header": "# Exported, by me\n" + LAST.to_csv(index=False, header=False),
    "a header that does not fit": "word,vector\n" + INDEXED.to_csv(header=False),
    "column numbers with a point": INDEXED.rename(columns=float).to_csv(),
    "tabs and decimal commas": INDEXED.to_csv(sep="\t", decimal=",", header=False),
    "a separator after each row but the header": CLEAN.replace("\n", ",\n").replace("d2,", "d2"),
    "a row of units": NAMED[["d0", "d1", "d2", "word"]].to_csv(index=False).replace("word\n", "word\n,m,m,text\n"),
    "column names of mixed style": CLEAN.replace("d0", "d0 (first)"),
    "a title": "My vectors,,,\n,,,\nRows,4,,\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": "\ufeff" + CLEAN.replace("\n", ",\r\n,,,,\r\n"),
    "spaces around cells": CLEAN.replace(",", " , "),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(read, table):
    assert rows(read(TABLES[table])) == ROWS


def test_what_is_left_out_is_reported(read):
    assert "'count', 'score', 'note'" in read(TABLES["a count and a note"]).warnings[0]
    assert "'My vectors,,,' (line 1)" in read(TABLES["a title"]).warnings[0]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("order", [["word", 0, 1], [0, 1, "word"]])
def test_awkward_words_survive_pandas(read, order, quoting):
    words = [",", '"', "a,b", 'say "hi"', "two\n\nlines", "nan", "1.5", "'-", "=", " ", "\xa0", "word"]
    frame = pd.DataFrame(np.arange(24).reshape(12, 2) + 0.5).assign(word=words)[order]
    assert list(read(frame.to_csv(index=False, quoting=quoting)).space.vocabulary) == words


@pytest.mark.parametrize(
    "line", ["{word},0.5,1.5,2.5\n", "0.5,1.5,2.5,{word}\n", "{word}\t0.5\t1.5\n", "0.5\t1.5\t{word}\n"]
)
def test_awkward_words_survive_a_writer_that_never_quotes(read, line):
    words = ["the", ",", '"', "of", '"quoted', "1,000", 'inch"', "a,b", "and", "to"]
    assert list(read("".join(line.format(word=word) for word in words)).space.vocabulary) == words


def test_small_whole_numbers_are_a_vector_and_not_a_header(read):
    assert rows(read("a,1,2,3\nb,4,5,6\n")) == [("a", [1, 2, 3]), ("b", [4, 5, 6])]


def test_numbers_can_be_the_words(read):
    assert rows(read("7,0.5,1.5\n3,2.5,3.5\n")) == [("7", [0.5, 1.5]), ("3", [2.5, 3.5])]


@pytest.mark.parametrize("header", ["word,d0,d1,d2\n", "word,x,y,z\n", ""])
@pytest.mark.parametrize("row", range(4))
@pytest.mark.parametrize(
    "bad", ["x,n/a,1.5,2.5", "x,0.5,1.5,", "x,0.5,#DIV/0!,#N/A", "x,0.5,1.5", "x,0,0.5,1.5,2.5", "x,0.5,1.5,NaN"]
)
def test_a_bad_row_is_refused_by_its_line_wherever_it_is(read, header, row, bad):
    lines = CLEAN.splitlines()[1:]
    lines[row] = bad
    with pytest.raises(InvalidFile, match=f"line {row + 1 + bool(header)}:"):
        read(header + "\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "Total,0.75,2.125,1.75\n", "total of the others"),
        ("0.5,1.5\n2.5,3.5\n", "no column holds words"),
        ("word,d0,d1\n", "no vectors"),
        ("word,d0,d1\na,0.5,\nb,1.5,\n", "line 2: a number is missing"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InvalidFile, match=message):
        read(text)
