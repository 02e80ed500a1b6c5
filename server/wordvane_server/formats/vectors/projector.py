"""The TensorFlow Projector's tensor file: only numbers, with the words in a second file."""

import re
from collections.abc import Iterator
from pathlib import Path

from wordvane_server.core.errors import quoted
from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import numbers
from wordvane_server.formats.vectors.selection import Selection
from wordvane_server.formats.vectors.settings import ImportSettings
from wordvane_server.formats.vectors.text_rows import BLANK, Line, TextRow, collect, wrong_count

_EMPTY = BLANK + ",;"


def rows_of(lines: Iterator[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].lstrip(_EMPTY))


def is_bare(sample: list[Line], into: Collector) -> bool:
    """Whether the rows have numbers and no words."""
    rows = list(rows_of(iter(sample)))[:12]
    worded = [row for row in rows if not all(map(numbers.is_number, _cells(row[1])))]
    if 0 < 2 * len(worded) < len(rows):
        line, text = worded[0]
        raise into.error(f"{quoted(text.strip(), 40)} is not a row of numbers. Correct or remove it.", line)
    return not worded


def read(
    lines: Iterator[Line], words: list[str], content: Content, settings: ImportSettings, into: Collector
) -> Work[None]:
    def rows() -> Iterator[TextRow]:
        for line, word in zip(rows_of(lines), words, strict=True):
            cells = _cells(line[1])
            if not into.dimensions:
                into.expect_dimensions(len(cells))
            if len(cells) != into.dimensions:
                raise wrong_count(len(cells), line, into)
            yield TextRow(line[0], word, "\t".join(cells).replace(",", "."))

    return collect(rows(), "\t", content, settings, into)


def write(path: Path, selection: Selection) -> Work[None]:
    with path.open("w", encoding="ascii", newline="") as file:
        yield from selection.feed(lambda _, vectors: file.write("\n".join([*numbers.spell(vectors, "\t"), ""])))


def _cells(line: str) -> list[str]:
    """Tabs are the rule, but `numpy.savetxt` and spreadsheets write the same matrix with other separators."""
    text = line.rstrip(_EMPTY).replace('"', "")
    separator = next((mark for mark in "\t;," if mark in text), None)
    return text.split(separator) if separator else re.split(" +", text.lstrip(" "))
