"""Every export reads back equal or is refused by its word; every damaged file ends in a model or a clear error."""

import random
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.transfer.files import ODD_FILES, USUAL, read_files
from wordvane_server.core.errors import InvalidArgument, UserError
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.space import Space
from wordvane_server.formats.vectors.reading import read_vectors
from wordvane_server.formats.vectors.settings import ExportSettings, ImportSettings, VectorFormat
from wordvane_server.formats.vectors.writing import write_vectors

WRITTEN = [layout for layout in VectorFormat if layout is not VectorFormat.FASTTEXT]
ORDINARY = [f"w{number}" for number in range(210)]  # more than an export reads back itself
AWKWARD = st.text(" \t\r\n,;|\"'=-+@#\\.01e[]a\xa0\u2028\ufeff\0é", max_size=5)
WORDS = st.lists(AWKWARD | st.text(max_size=8), min_size=1, max_size=6, unique=True)
NUMBERS = st.floats(-(2.0**100), 2.0**100, width=32)


def export(words, vectors, scratch, name="out", **settings):
    space = Space.of(words, np.asarray(vectors, np.float32))
    return finish(write_vectors(space, ExportSettings(name, **settings), Limits(), scratch))


def assert_round_trip(words, vectors, layout):
    with tempfile.TemporaryDirectory() as folder:
        files = export(words, vectors, Path(folder), format=layout).files
        space = finish(read_vectors(files, ImportSettings(), Limits(), Path(folder))).space
        assert list(space.vocabulary) == words
        assert space.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize("layout", WRITTEN)
@given(words=WORDS, dimensions=st.integers(1, 5), late=st.booleans(), data=st.data())
def test_any_words_read_back_equal_or_are_refused_by_name(layout, words, dimensions, late, data):
    vectors = data.draw(arrays(np.float32, (len(words), dimensions), elements=NUMBERS))
    if late:
        before = np.random.default_rng(0).standard_normal((len(ORDINARY), dimensions), np.float32)
        words, vectors = ORDINARY + words, np.concatenate([before, vectors])
    try:
        assert_round_trip(words, vectors, layout)
    except InvalidArgument as refusal:
        assert layout is not VectorFormat.PARQUET
        assert any(f"cannot hold the word {word!r}" in str(refusal) for word in words)


@pytest.mark.parametrize("layout", WRITTEN)
@given(
    words=st.lists(st.from_regex(r"[a-zé河]{1,6}", fullmatch=True), min_size=1, max_size=5, unique=True), data=st.data()
)
def test_ordinary_words_are_never_refused(layout, words, data):
    shape = (len(words), data.draw(st.integers(1, 9)))
    assert_round_trip(words, data.draw(arrays(np.float32, shape, elements=NUMBERS | st.integers(0, 3))), layout)


@pytest.mark.parametrize("layout", WRITTEN)
def test_the_tokens_of_real_models_are_never_refused(layout):
    words = [",", ".", '"', "-", "'", "42", "1,000", "3.5", "=", "@", "'-", "nan", "word", "|", ";", "\xa0", "#", "[1]"]
    assert_round_trip(words, np.random.default_rng(0).standard_normal((len(words), 4), np.float32), layout)


@pytest.mark.parametrize(
    ("name", "options"), [("a.bin", {"binary": True}), ("a.vec", {}), ("a.glove.txt", {"no_header": True})]
)
def test_gensim_reads_our_exports(tmp_path, name, options):
    path = export(list(USUAL), list(USUAL.values()), tmp_path, name).files[0].path
    theirs = KeyedVectors.load_word2vec_format(str(path), **options)
    assert {word: theirs[word].tolist() for word in theirs.index_to_key} == USUAL


def test_no_cell_of_a_table_is_a_formula(tmp_path):
    words = ["=1+1", "+x", "-x", "@x", " =x", "'=x", "'s"]
    path = export(words, np.full((7, 2), 0.5), tmp_path, "a.csv").files[0].path
    assert list(pd.read_csv(path).word) == ["'=1+1", "'+x", "'-x", "'@x", "' =x", "''=x", "'s"]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 6])):
        at = chance.randrange(min(len(data), chance.choice([100, len(data)])) + 1)
        junk = chance.choice(
            [chance.randbytes(1), b"\xff" * 4, b"9" * 12, *(bytes([byte]) for byte in b'\0\n\r\t ,;"-.')]
        )
        data[at : at + chance.choice([0, 1, len(junk), 7, len(data)])] = chance.choice([junk, junk, b""])
    return bytes(data)


def fuzz(scratch, rounds, seed):
    """The number of damaged files that were refused. Any exception but a `UserError` escapes."""
    samples = [[path.read_bytes()] for path in sorted(ODD_FILES.iterdir())]
    samples.append([Path(datapath("toy-model.bin")).read_bytes()])
    for layout in WRITTEN:
        files = export(list(USUAL), list(USUAL.values()), scratch, format=layout).files
        samples += [[file.path.read_bytes() for file in files]] * 2
    chance, refused = random.Random(seed), 0
    for _ in range(rounds):
        sample = list(chance.choice(samples))
        victim = chance.randrange(len(sample))
        sample[victim] = damaged(sample[victim], chance)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            paths = [Path(folder, str(number)) for number in range(len(sample))]
            for path, data in zip(paths, sample, strict=True):
                path.write_bytes(data)
            layout = chance.choice(list(VectorFormat)) if chance.random() < 0.2 else None
            encoding = chance.choice(["utf-16", "shift-jis", *["utf-8"] * 18])
            try:
                space = read_files(paths, Path(folder), format=layout, encoding=encoding).space
                assert np.isfinite(space.vectors).all()
            except UserError as error:
                assert len(str(error).encode()) < 2000
                refused += 1
    return refused


def test_damaged_files_end_only_in_clear_errors(tmp_path):
    assert fuzz(tmp_path, 1000, seed=0) > 500
