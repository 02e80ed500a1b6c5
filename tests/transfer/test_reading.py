import gzip
import json
import re
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from tests.transfer.files import ODD_FILES, USUAL, npy, read_files, rows, tarred, zipped
from wordvane_server.core.errors import InvalidArgument, InvalidFile, LimitExceeded
from wordvane_server.formats.vectors.settings import VectorFormat

EXPECTED = json.loads((ODD_FILES / "expected.json").read_text())
NAMED = {
    "duplicate-word.txt": r"first of each is kept: 'otter' \(line 6\)",
    "header-count-too-low.txt": "promises 2 words.*holds 4",
    "word-cut-mid-character.txt": "--encoding.*line 6",
    "zero-vector.txt": "never a neighbour: '<pad>'",
    "first-lines-of-a-big-file.vec": "2,000,000 words.*holds 4.*--first 4",
    "cut-mid-row.txt": "line 5: expected 3 numbers, found 1",
    "cut-binary.bin": "the file ends early",
    "not-a-number.txt": "line 3",
    "two-members.zip": "'v.50d.txt', 'v.100d.txt'.*--member",
    "empty.txt": "the file is empty",
    "error-page.bin": "starts '<!DOCTYPE html>",
}
ROWS = list(USUAL.items())
MATRIX = np.array(list(USUAL.values()))
WORDS = "\n".join(USUAL) + "\n"


@pytest.mark.parametrize("file", EXPECTED)
def test_odd_files_read_as_expected(file, tmp_path):
    expected = EXPECTED[file]
    if "loads" not in expected:
        with pytest.raises(InvalidFile, match=NAMED[file]):
            read_files([ODD_FILES / file], tmp_path)
        return
    imported = read_files([ODD_FILES / file], tmp_path)
    assert rows(imported) == list(expected["loads"].items())
    assert len(imported.warnings) == ("warning_names" in expected)
    assert all(re.search(NAMED[file], warning) for warning in imported.warnings)


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("high_precision.kv.txt", {}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("test_glove.txt", {"no_header": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_gensims_samples_equal_its_reading(file, options, tmp_path):
    theirs = KeyedVectors.load_word2vec_format(datapath(file), **options)
    assert rows(read_files([datapath(file)], tmp_path)) == list(
        zip(theirs.index_to_key, theirs.vectors.tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("file", "encoding"),
    [
        ("lee_fasttext.bin", "utf-8"),
        ("lee_fasttext_new.bin", "utf-8"),
        ("crime-and-punishment.bin", "utf-8"),
        ("cp852_fasttext.bin", "cp852"),
    ],
)
def test_fasttext_equals_gensim_for_known_and_unseen_words(file, encoding, tmp_path):
    theirs = load_facebook_vectors(datapath(file), encoding=encoding)
    space = read_files([datapath(file)], tmp_path, encoding=encoding).space
    assert list(space.vocabulary) == theirs.index_to_key
    np.testing.assert_allclose(space.vectors, theirs.vectors, atol=1e-6)
    for word in ["unheardofword", "žluťoučký", "河川"]:
        np.testing.assert_allclose(space.subwords.vector(word), theirs[word], atol=1e-6)


def test_a_fasttext_classifier_and_a_pickle_are_refused_by_name(tmp_path):
    with pytest.raises(InvalidFile, match="classifier"):
        read_files([datapath("pang_lee_polarity_fasttext.bin")], tmp_path)
    with pytest.raises(InvalidFile, match="--trust-pickle"):
        read_files([datapath("word2vec_3.3")], tmp_path)


@pytest.mark.parametrize("size", [30, 200, 20_000])
def test_a_cut_fasttext_file_is_refused(read, size):
    with pytest.raises(InvalidFile, match="ends early"):
        read(Path(datapath("lee_fasttext_new.bin")).read_bytes()[:size])


@pytest.mark.parametrize(
    "text",
    [
        "otter  0.5   -1.25 2\ncafé 1.5 .25 -7.5e-1\n河 −2 0.125 +1\n42 0.75 3 -0.5\n",
        "otter\t0.5 -1.25 2\ncafé\t1.5 0.25 -0.75\n河\t-2 0.125 1\n42\t0.75 3 -0.5\n",
        "otter\t0.5,-1.25,2\ncafé\t1.5,0.25,-0.75\n河\t-2,0.125,1\n42\t0.75,3,-0.5\n",
        "4\t3\notter\t0.5\t-1.25\t2\ncafé\t1.5\t0.25\t-0.75\n河\t-2\t0.125\t1\n42\t0.75\t3\t-0.5\n",
        "4 3\rotter 0.5 -1.25 2\rcafé 1.5 0.25 -0.75\r河 -2 0.125 1\r42 0.75 3 -0.5",
    ],
)
def test_text_is_read_whatever_its_spacing(read, text):
    assert rows(read(text)) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 0.5 1.5\nb 0.5 1.5 2.5\nc 1.5 2.5\n", "line 2: expected 2 numbers, found 3"),
        ("a 1 2\nb 3 4 5\nc 6 7\n", "line 2: expected 2 numbers, found 3"),
        ("2 2\na 0.5 1.5 2.5\nb 0.5 1.5 2.5\n", "line 2: expected 2 numbers, found 3"),
        ("a 0.5 1.5\nb 0.5 1.5 c 2.5 3.5\nd 1.5 2.5\n", "line 2: expected 2 numbers"),
        ("a 0.5\nb 0.5 1.5\nc 1.5 2.5\n", "line 1: expected 2 numbers, found 1"),
        ("a 0.5 1.5\nb 0.5 oops\nc 1.5 2.5\n", "line 2: 'oops' is not a number"),
        ("a 0.5 1.5\nb 0.5 1e39\n", "line 2.*too large"),
        ("0 3\n", "no words"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(read, text, message):
    with pytest.raises(InvalidFile, match=message):
        read(text)


def test_naming_the_format_settles_a_word_that_ends_in_a_fraction(read):
    assert rows(read("a 0.5 1.5\nweb 2.0 1.5 2.5\nc 1 2\n", format=VectorFormat.GLOVE))[1] == ("web 2.0", [1.5, 2.5])


def test_binary_words_with_spaces_are_refused_rather_than_misread(tmp_path):
    vectors = KeyedVectors(20)
    vectors.add_vectors(["a", "new york", "b", "c"], np.random.default_rng(0).normal(size=(4, 20)))
    vectors.save_word2vec_format(str(tmp_path / "phrases.bin"), binary=True)
    with pytest.raises(InvalidFile, match=r"row 2: .*' york' has a space"):
        read_files([tmp_path / "phrases.bin"], tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert rows(read("café 1.5 2\nnaïve 3 4.5\n".encode(encoding), encoding=encoding))[1] == ("naïve", [3, 4.5])


def test_utf_16_and_an_unknown_encoding_are_refused_with_the_fix(read):
    with pytest.raises(InvalidFile, match="--encoding utf-16"):
        read("word,d0,d1\ncafé,1.5,2\n".encode("utf-16"))
    with pytest.raises(InvalidArgument, match="no text encoding"):
        read("a 1 2", encoding="zip")


@pytest.mark.parametrize(
    "file", ["cut-mid-row.txt", "cut-binary.bin", "first-lines-of-a-big-file.vec", "word-last.csv"]
)
def test_the_first_words_are_read_whatever_follows(file, tmp_path):
    imported = read_files([ODD_FILES / file], tmp_path, first=3)
    assert (rows(imported), imported.warnings) == (ROWS[:3], [])


def test_the_beginning_of_a_file_must_hold_more_than_the_wanted_words(read):
    with pytest.raises(InvalidFile, match="Send more"):
        read("a 0.5 1.5\nb 0.5 1.2", first=2, partial=True)


def test_a_header_with_too_many_dimensions_is_refused_at_once(read):
    with pytest.raises(LimitExceeded, match="--max-dimensions"):
        read(b"1 1000000000\na " + struct.pack("<f", 1), name="a.bin")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (WORDS, "words.txt"),
        ("\ufeff" + WORDS.replace("\n", "\r\n") + "\r\n\r\n", "words.txt"),
        ("word\n" + WORDS, "words.txt"),
        (WORDS.replace("\n", " \n"), "words.txt"),
        ('"word";"n"\n"otter";9\n"café";8\n"河";7\n"42";6\n', "metadata.tsv"),
        (WORDS.replace("\n", "\n\n"), "words.txt"),
        ("otter 90\ncafé 80\n河 80\n42 3\n", "vocab.txt"),
        ("count\tWord\n9\totter\n8\tcafé\n7\t河\n6\t42\n", "metadata.tsv"),
        (pd.Series(list(USUAL)).to_csv(), "words.csv"),
        (json.dumps(list(USUAL)), "words.json"),
        (json.dumps({"42": 3, "河": 2, "otter": 0, "café": 1}), "vocab.json"),
        (npy(np.array(list(USUAL))), "words.npy"),
        (gzip.compress(WORDS.encode()), "words.txt.gz"),
    ],
    ids=range(13),
)
def test_a_matrix_takes_its_words_from_any_kind_of_list(read, words, name):
    assert rows(read(npy(MATRIX), (words, name))) == ROWS


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_a_bare_text_matrix_takes_its_words_from_a_list(read, separator):
    text = "".join(separator.join(map(str, row)) + "\n" for row in MATRIX)
    imported = read(text, (WORDS, "metadata.tsv"))
    assert (rows(imported), imported.format) == (ROWS, "projector")


@pytest.mark.parametrize("matrix", [np.asfortranarray(MATRIX), MATRIX.astype(">f4"), MATRIX.astype("f2")])
def test_any_layout_of_a_matrix_is_read(read, matrix):
    assert rows(read(gzip.compress(npy(matrix)), (WORDS, "words.txt"))) == ROWS


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_one_archive_may_hold_the_matrix_and_its_words(read, pack):
    assert rows(read(pack({"vocab.txt": WORDS.encode(), "vectors.npy": npy(MATRIX)}))) == ROWS


@pytest.mark.parametrize(
    ("matrix", "words", "message"),
    [
        (npy(MATRIX), "a\nb\n", "2 words, but there are 4 vectors"),
        (npy(MATRIX), None, "--words"),
        (npy(MATRIX)[:-3], WORDS, "cut off"),
        (npy(MATRIX.astype(object)), WORDS, "pickled"),
        (npy(MATRIX.ravel()), WORDS, r"shape \(12,\)"),
    ],
    ids=range(5),
)
def test_a_bad_matrix_or_list_is_refused(read, matrix, words, message):
    with pytest.raises(InvalidFile, match=message):
        read(matrix, *([(words, "words.txt")] if words else []))


def spark_vectors():
    kind = pa.struct(
        {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
    )
    cells = pa.array([{"type": 1, "values": vector} for vector in USUAL.values()], kind)
    return pa.table({"word": list(USUAL), "vector": cells}).to_pandas()


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"id": range(4), "note": "x", "token": list(USUAL), "embedding": list(USUAL.values())}),
        pd.DataFrame(MATRIX, index=list(USUAL), columns=["0", "1", "2"]),
        pd.DataFrame(MATRIX, columns=["x", "y", "z"]).assign(word=pd.Categorical(USUAL), count=7),
        spark_vectors(),
    ],
)
def test_parquet_is_read_in_any_layout(read, frame):
    assert rows(read(frame.to_parquet())) == ROWS


@pytest.mark.parametrize(
    ("words", "vectors", "message"),
    [
        (["a", None], [[1.0], [2.0]], "row 2: the word is null"),
        (["a", "b"], [[1.0], None], "row 2: the vectors have no numbers"),
        (["a", "b"], [[1.0], [None]], "row 2.*NaN"),
        (["a", "b"], [[1.0], [1.0, 2.0]], "row 2: expected 1 numbers, found 2"),
    ],
)
def test_a_bad_parquet_row_is_refused(read, words, vectors, message):
    with pytest.raises(InvalidFile, match=message):
        read(pd.DataFrame({"word": words, "vector": vectors}).to_parquet())
