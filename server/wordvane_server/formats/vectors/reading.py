"""Import: from uploads in any vector format to a `Space` and a report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import blocks
from wordvane_server.core.errors import InvalidArgument, InvalidFile, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Work
from wordvane_server.core.space import Space
from wordvane_server.formats.collector import Collector, Repair
from wordvane_server.formats.containers import Content, UserFile, member_names, unpacked, without_paperwork
from wordvane_server.formats.vectors import (
    delimited,
    fasttext,
    labels,
    npy,
    parquet,
    projector,
    recognition,
    spaced,
    word2vec_binary,
)
from wordvane_server.formats.vectors.settings import ImportSettings, VectorFormat
from wordvane_server.formats.vectors.text_rows import exact_lines, sampled

_WORD_LIST = re.compile(r"(meta(data)?|words|vocab(ulary)?|labels|tokens|keys)\.\w+(\.\w+)?$", re.IGNORECASE)
_BINARY = (VectorFormat.WORD2VEC_BINARY, VectorFormat.PARQUET, VectorFormat.NPY, VectorFormat.FASTTEXT)
_TABLES = (VectorFormat.CSV, VectorFormat.CSV_WORD_LAST, VectorFormat.TSV)


@dataclass(frozen=True)
class Imported:
    space: Space  # maps files in the scratch folder, or the upload itself
    source: str
    format: VectorFormat
    rows_read: int
    warnings: list[str]
    repairs: list[Repair]


class _Source(NamedTuple):
    file: UserFile
    member: str | None


def read_vectors(files: Sequence[UserFile], settings: ImportSettings, limits: Limits, scratch: Path) -> Work[Imported]:
    """`files` is one file, or vectors and then their word list, or the parts of a Parquet table."""
    first, *others = _sources(files, settings, limits)
    try:
        return (yield from _read(first, others, settings, limits, scratch))
    except UnicodeError:  # UTF-16 and the like have bytes that no escape lets through
        raise InvalidFile(
            f"The words of {first.file.name} are not {settings.encoding} text. Name another `encoding` (--encoding)."
        ) from None


def _read(
    first: _Source, others: list[_Source], settings: ImportSettings, limits: Limits, scratch: Path
) -> Work[Imported]:
    with unpacked(first.file, limits, first.member) as content:
        if not content.stream.peek():
            raise InvalidFile(f"{content.name}: the file is empty. Download or save it again.")
        layout = settings.format or recognition.binary_format(content)
        if len(others) > 1 and layout is not VectorFormat.PARQUET:
            raise InvalidArgument(f"Only Parquet comes in parts, and {content.name} is not Parquet. Send one file.")
        into = Collector(scratch, limits, content.name, "row" if layout in _BINARY else "line")
        space = None
        if layout is VectorFormat.FASTTEXT:
            space = yield from fasttext.read(content, settings, into)
        elif layout is VectorFormat.WORD2VEC_BINARY:
            yield from word2vec_binary.read(content, settings, into)
        elif layout is VectorFormat.PARQUET:
            yield from _read_parts(content, others, settings, into)
        elif layout is VectorFormat.NPY:
            yield from npy.read(content, lambda rows: _word_list(others, rows, settings, into), settings, into)
        else:
            layout = yield from _read_text(content, first, others, settings, into)
        if settings.partial and not (into.rows_read == settings.first and content.stream.read(1)):
            raise into.error("the part that was sent ends before the wanted words do. Send more of the file.")
    if others and layout not in (VectorFormat.PARQUET, VectorFormat.NPY, VectorFormat.PROJECTOR):
        into.note(f"{content.name} has words of its own, so {others[0].file.name} was not used.")
    space = space or into.finish()
    if layout in _TABLES:
        _refuse_totals(space, into)
    return Imported(space, content.name, layout, into.rows_read, into.warnings, into.repairs)


def _sources(files: Sequence[UserFile], settings: ImportSettings, limits: Limits) -> list[_Source]:
    """One archive may hold what would otherwise be several uploads."""
    if not files:
        raise InvalidArgument("No file was sent. Send a vector file.")
    if len(files) == 1 and settings.member is None:
        names = without_paperwork(member_names(files[0], limits) or [])
        lists = [name for name in names if _WORD_LIST.search(name)]
        if len(names) == 2 and len(lists) == 1:
            return [_Source(files[0], name) for name in sorted(names, key=lists.__contains__)]
        if names and all(re.search(r"(^|/)part[-.][^/]*\.parquet$", name) for name in names):
            return [_Source(files[0], name) for name in sorted(names)]
        if len(names) == 1:
            return [_Source(files[0], names[0])]
    return [_Source(files[0], settings.member), *(_Source(file, None) for file in files[1:])]


def _read_parts(content: Content, others: list[_Source], settings: ImportSettings, into: Collector) -> Work[None]:
    yield from parquet.read(content, settings, into)
    for file, member in others:
        with unpacked(file, into.limits, member) as part:
            into.source = part.name
            yield from parquet.read(part, settings, into)


def _read_text(
    content: Content, source: _Source, others: list[_Source], settings: ImportSettings, into: Collector
) -> Work[VectorFormat]:
    head = content.stream.peek()
    sample, lines = sampled(exact_lines(content, settings.encoding, into.limits))
    layout = settings.format
    if layout is None and others and projector.is_bare(sample, into):
        layout = VectorFormat.PROJECTOR
    layout = layout or recognition.text_format(sample, content, head)
    if layout is VectorFormat.WORD2VEC_TEXT:
        yield from spaced.read_word2vec(lines, content, settings, into)
    elif layout is VectorFormat.GLOVE:
        yield from spaced.read_glove(lines, content, settings, into)
    elif layout is VectorFormat.PROJECTOR:
        with unpacked(source.file, into.limits, source.member) as again:
            rows = sum(1 for _ in projector.rows_of(exact_lines(again, settings.encoding, into.limits)))
        yield from projector.read(lines, _word_list(others, rows, settings, into), content, settings, into)
    else:
        return (yield from delimited.read(lines, recognition.best_separator(sample), content, settings, into))
    return layout


def _word_list(others: list[_Source], rows: int, settings: ImportSettings, into: Collector) -> list[str]:
    if not others:
        raise into.error("it has vectors but no words. Give the word list as `words` (--words FILE).")
    with unpacked(others[0].file, into.limits, others[0].member) as content:
        return labels.read(content, rows, settings.encoding, into.limits, into.scratch)


def _refuse_totals(space: Space, into: Collector) -> None:
    last = space.vocabulary[len(space) - 1]
    if len(space) > 2 and re.match(r"(grand )?(total|sum)", last, re.IGNORECASE):
        total = sum(space.vectors[block].sum(0, np.float64) for block in blocks(len(space) - 1, 4096))
        if np.allclose(total, space.vectors[-1], rtol=0.01, atol=0.01):
            raise into.error(f"the last row, {quoted(last)}, is the total of the others and not a word. Remove it.")
