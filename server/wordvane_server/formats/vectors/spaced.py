"""word2vec text, fastText .vec and GloVe: on each line, the last numbers are the vector and the rest is the word."""

import re
from collections.abc import Iterator
from itertools import takewhile
from statistics import multimode
from typing import IO

from wordvane_server.core.arrays import Floats
from wordvane_server.core.errors import quoted
from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import numbers
from wordvane_server.formats.vectors.counts import Counts
from wordvane_server.formats.vectors.selection import Selection, cannot_hold
from wordvane_server.formats.vectors.settings import ImportSettings, VectorFormat
from wordvane_server.formats.vectors.text_rows import BLANK, Line, TextRow, collect, filled, sampled, wrong_count

_FIELD = re.compile(r"[^ \t\r\n]+")


def read_word2vec(lines: Iterator[Line], content: Content, settings: ImportSettings, into: Collector) -> Work[None]:
    lines = filled(lines)
    counts = Counts.expect(next(lines, (1, ""))[1], into)
    yield from collect(_rows(lines, settings, into), " ", content, settings, into)
    counts.compare(settings, into)


def read_glove(lines: Iterator[Line], content: Content, settings: ImportSettings, into: Collector) -> Work[None]:
    sample, lines = sampled(filled(lines))
    into.expect_dimensions(max(multimode(numbers_in(line) for _, line in sample[:20]), default=0))
    yield from collect(_rows(lines, settings, into), " ", content, settings, into)


def numbers_in(line: str) -> int:
    """How many numbers end the line, after at least one field for the word."""
    fields = _FIELD.findall(line)
    return len(list(takewhile(numbers.is_number, reversed(fields if line.startswith(" ") else fields[1:]))))


def write(file: IO[bytes], selection: Selection, layout: VectorFormat) -> Work[None]:
    def write_block(words: list[str], vectors: Floats) -> None:
        lines = []
        for word, text in zip(words, numbers.spell(vectors, " "), strict=True):
            if re.search(r"[\t\r\n]|[^ ] +$", word):
                raise cannot_hold(f"A {layout} file", word, "it has a tab, a line break or a space at its end")
            if " " in word and _may_be_a_long_vector(word, text):
                raise cannot_hold(f"A {layout} file", word, "its last part would pass for a number of the vector")
            lines.append(f"{word} {text}\n")
        file.write("".join(lines).encode())

    if layout is VectorFormat.WORD2VEC_TEXT:
        file.write(Counts(len(selection), selection.dimensions).line())
    return selection.feed(write_block)


def _rows(lines: Iterator[Line], settings: ImportSettings, into: Collector) -> Iterator[TextRow]:
    gaps = into.dimensions - 1
    for line in lines:
        word, _, text = line[1].rstrip(BLANK).partition(" ")
        if not text or text.count(" ") != gaps or "\t" in line[1]:
            word, text = _split_from_the_right(line, settings, into)
        yield TextRow(line[0], word, text)


def _split_from_the_right(line: Line, settings: ImportSettings, into: Collector) -> tuple[str, str]:
    """For words with spaces, and for tabs or runs of spaces between the fields."""
    fields = _FIELD.findall(line[1])
    surplus = len(fields) - into.dimensions
    if surplus < 0 or (surplus == 0 and line[1][0] not in " \t"):
        raise wrong_count(len(fields) - 1, line, into)
    bounds = [field.span() for _, field in zip(range(surplus + 1), _FIELD.finditer(line[1]), strict=False)]
    word = line[1][: bounds[-2][1] if surplus else bounds[-1][0] - 1]
    text = " ".join(fields[surplus:])
    if surplus > 1 and _may_be_a_long_vector(word, text):
        if sum(map(numbers.is_fraction, fields[1:surplus])) > 1:
            raise wrong_count(len(fields) - 1, line, into)
        if settings.format is None:
            raise into.error(
                f"expected {into.dimensions} numbers, found {numbers_in(line[1])}. Correct the line; or, if its word "
                f"really is {quoted(word)}, name the `format` (--format word2vec-text or glove).",
                line[0],
            )
    return word, text


def _may_be_a_long_vector(word: str, text: str) -> bool:
    """Before fractions "route 66" is a word, but "otter 0.5" is more likely a row with a number too many."""
    parts = _FIELD.findall(word)[1:]
    if not parts or not numbers.is_number(parts[-1]):
        return sum(map(numbers.is_fraction, parts)) > 1  # two rows on one line
    return any(map(numbers.is_fraction, parts)) or all(map(numbers.is_integer, text.split(" ")))
