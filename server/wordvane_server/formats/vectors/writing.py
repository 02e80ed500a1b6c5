"""Export: from a `Space` to files that read back equal."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wordvane_server.core.errors import InvalidArgument, InvalidFile, UnknownWord, listed, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work, finish
from wordvane_server.core.space import Space
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.vectors import delimited, labels, npy, parquet, projector, spaced, word2vec_binary
from wordvane_server.formats.vectors.reading import read_vectors
from wordvane_server.formats.vectors.selection import Selection, cannot_hold
from wordvane_server.formats.vectors.settings import ExportSettings, ImportSettings, VectorFormat

_SUFFIXES = {  # the first that fits wins
    ".bin": VectorFormat.WORD2VEC_BINARY,
    ".glove.txt": VectorFormat.GLOVE,
    ".txt": VectorFormat.WORD2VEC_TEXT,
    ".vec": VectorFormat.WORD2VEC_TEXT,
    ".csv": VectorFormat.CSV,
    ".vectors.tsv": VectorFormat.PROJECTOR,
    ".tsv": VectorFormat.TSV,
    ".parquet": VectorFormat.PARQUET,
    ".npy": VectorFormat.NPY,
}
_COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=1),  # numbers pack hardly better at the default, in five times as long
    ".bz2": bz2.open,
    ".xz": partial(lzma.open, preset=0),
}
_PROVEN_ROWS = 200  # more than any reader looks at to recognise a format


@dataclass(frozen=True)
class Exported:
    files: list[UserFile]  # named from the user's file name, to be saved beside it
    format: VectorFormat
    word_count: int
    dimensions: int
    warnings: list[str]


def write_vectors(space: Space, settings: ExportSettings, limits: Limits, scratch: Path) -> Work[Exported]:
    name = settings.file_name
    compression = next((suffix for suffix in _COMPRESSIONS if name.lower().endswith(suffix)), "")
    layout = _choose_format(name.lower().removesuffix(compression), compression, settings)
    selection, warnings = _select(space, settings)
    files = [UserFile(name, scratch / "vectors")]
    if layout is VectorFormat.PARQUET and settings.partitions:
        files = yield from _write_partitions(name, selection, settings.partitions, scratch)
    elif layout is VectorFormat.PARQUET:
        yield from parquet.write(files[0].path, selection)
    elif layout in (VectorFormat.NPY, VectorFormat.PROJECTOR):
        files = yield from write_with_word_list(name, selection, layout, scratch)
    else:
        with _COMPRESSIONS.get(compression, open)(files[0].path, "wb") as file:
            if layout is VectorFormat.WORD2VEC_BINARY:
                yield from word2vec_binary.write(file, selection)
            else:
                is_spaced = layout in (VectorFormat.WORD2VEC_TEXT, VectorFormat.GLOVE)
                yield from (spaced if is_spaced else delimited).write(file, selection, layout)
    if layout is not VectorFormat.PARQUET:
        _prove(files, selection, layout, limits, scratch)
    if space.subwords:
        warnings.append("The file has no subwords, so it gives no vectors for unseen words.")
    return Exported(files, layout, len(selection), space.dimensions, warnings)


def write_with_word_list(name: str, selection: Selection, layout: VectorFormat, scratch: Path) -> Work[list[UserFile]]:
    """A bare matrix, as .npy or for the Projector, and its words in a second file."""
    matrix = UserFile(name, scratch / "vectors")
    words = UserFile(word_list_name(name, layout), scratch / "words")
    labels.write(words.path, selection)
    yield from (npy if layout is VectorFormat.NPY else projector).write(matrix.path, selection)
    return [matrix, words]


def word_list_name(matrix_name: str, layout: VectorFormat) -> str:
    stem = re.sub(r"(\.vectors)?\.(npy|tsv)$", "", matrix_name, flags=re.IGNORECASE)
    return stem + (".words.txt" if layout is VectorFormat.NPY else ".metadata.tsv")


def _choose_format(name: str, compression: str, settings: ExportSettings) -> VectorFormat:
    layout = settings.format or next((layout for suffix, layout in _SUFFIXES.items() if name.endswith(suffix)), None)
    if layout is None:
        raise InvalidArgument(
            f"Cannot tell a format from the name {quoted(settings.file_name)}. End it in one of "
            f"{', '.join(_SUFFIXES)}, or name the `format` (--format)."
        )
    if layout is VectorFormat.FASTTEXT:
        raise InvalidArgument("fastText's own format is only read. Export to .vec, which fastText can start from.")
    if settings.groups and layout is not VectorFormat.PROJECTOR:
        raise InvalidArgument(
            f"A {layout} file has no place for groups. End the name in .vectors.tsv, for the Projector."
        )
    if settings.partitions and layout is not VectorFormat.PARQUET:
        raise InvalidArgument(f"A {layout} file cannot be partitioned. End the name in .parquet.")
    if compression and layout in (VectorFormat.PARQUET, VectorFormat.NPY, VectorFormat.PROJECTOR):
        raise InvalidArgument(f"Other programs cannot read a compressed {layout} export. Leave off the {compression}.")
    return layout


def _select(space: Space, settings: ExportSettings) -> tuple[Selection, list[str]]:
    """The rows, and a warning about words that matched another key."""
    if settings.words is None:
        return Selection(space, np.arange(min(len(space), settings.most_frequent or len(space)))), []
    rows = space.vocabulary.find_all(settings.words).tolist()
    missing = [word for word, row in zip(settings.words, rows, strict=True) if row < 0]
    if len(missing) == 1:
        raise space.unknown(missing[0])
    if missing:
        raise UnknownWord(f"The model has none of the words {listed(missing, 20)}. Leave them out.")
    respelled = [word for word, row in zip(settings.words, rows, strict=True) if space.vocabulary[row] != word]
    warnings = [f"These words are written as the model spells them: {listed(respelled)}."] if respelled else []
    positions: dict[int, int] = {}  # a word that is asked for twice is written once, in its first group
    for position, row in enumerate(rows):
        positions.setdefault(row, position)
    groups = [settings.groups[position] for position in positions.values()] if settings.groups else []
    return Selection(space, np.fromiter(positions, np.int64), groups), warnings


def _write_partitions(name: str, selection: Selection, count: int, scratch: Path) -> Work[list[UserFile]]:
    files, done = [], 0
    for number, rows in enumerate(np.array_split(selection.rows, min(count, len(selection)))):
        files.append(UserFile(f"{name}/part-{number:05}.parquet", scratch / f"part-{number}"))
        for progress in parquet.write(files[-1].path, replace(selection, rows=rows)):
            yield Progress(progress.phase, done + progress.done, len(selection))
        done += len(rows)
    return files


def _prove(files: list[UserFile], selection: Selection, layout: VectorFormat, limits: Limits, scratch: Path) -> None:
    """Read the start back. The writers refuse bad words anywhere; first words can also disguise the format itself."""
    rows = selection.rows[:_PROVEN_ROWS]
    words = selection.space.vocabulary.at(rows)
    try:
        again = finish(read_vectors(files, ImportSettings(first=len(rows)), limits, scratch)).space
    except InvalidFile:
        again = None
    if (
        again is None
        or list(again.vocabulary) != words
        or not np.array_equal(again.vectors, selection.space.vectors[rows])
    ):
        found = set(again.vocabulary) if again else set()
        word = next((word for word in words if word not in found), words[0])
        raise cannot_hold(f"A {layout} file", word, "it would not read back the same")
