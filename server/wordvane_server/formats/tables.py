"""Delimited tables as people save them: any common separator, quotes, empty rows, a title above the header."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from wordvane_server.core.errors import InvalidArgument, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import Content
from wordvane_server.formats.lines import numbered_lines

SPACES = " "  # as a delimiter: any run of spaces and tabs
_DELIMITERS = "\t;,|"  # a tie goes to the earlier one, which is less likely to be part of a cell
_ONE_COLUMN = "\0"
_SAMPLE_LINES = 200
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\1*', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*")


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]  # without surrounding white space, and without the empty ones that end the row


def table_rows(
    content: Content,
    limits: Limits,
    encoding: str | None = None,
    *,
    delimiter: str | None = None,
    spaces: bool = True,
    columns: int = 2,
    keep_titles: bool = False,
) -> Iterator[Row]:
    """The rows that are not empty, from the header (if there is one) down.

    The delimiter is the one that splits most of the first rows evenly into at least `columns` cells. Where none does,
    rows are split at spaces, or without `spaces` are one cell each.
    """
    delimiter, sample, lines = _opened(content, limits, encoding, delimiter, columns)
    delimiter = delimiter or (SPACES if spaces else _ONE_COLUMN)
    width, _ = _usual_width(list(_split(sample, delimiter)))
    rows = _split(chain(sample, lines), delimiter)
    return rows if keep_titles else dropwhile(lambda row: _is_title(row, width), rows)


def delimiter_of(content: Content, limits: Limits, encoding: str | None, delimiter: str | None) -> str | None:
    """The one that `table_rows` splits at, or None for a single column."""
    return _opened(content, limits, encoding, delimiter, 2)[0]


def _opened(
    content: Content, limits: Limits, encoding: str | None, delimiter: str | None, columns: int
) -> tuple[str | None, list[tuple[int, str]], Iterator[tuple[int, str]]]:
    """The delimiter, the first lines, and the rest."""
    if content.is_sheet:
        delimiter = "\t"
    elif delimiter is not None:
        delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise InvalidArgument(f"The delimiter {quoted(delimiter)} cannot be used. Give one character, or 'tab'.")
    csv.field_size_limit(limits.max_text_length)
    lines = dropwhile(lambda line: not line[1].strip(), numbered_lines(content, encoding, limits))
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0][1])):
        delimiter, sample = delimiter or declared[1], sample[1:]
    return delimiter or _find_delimiter(sample, columns), sample, lines


def without_margin(rows: Iterator[Row]) -> Iterator[Row]:
    """Drop the empty columns left of a table that starts further right. A title may stand in them."""
    sample = list(islice(rows, _SAMPLE_LINES))
    indents = [next(at for at, cell in enumerate(row.cells) if cell) for row in sample if len(row.cells) > 1]
    margin = min(indents, default=0)
    return (Row(row.line, row.cells[margin:] or row.cells) for row in chain(sample, rows))


def titles_in(sample: list[Row]) -> int:
    """How many of a table's first rows are titles or comments."""
    width, _ = _usual_width(sample)
    return next(at for at, row in enumerate(sample) if not _is_title(row, width))


def number_in(cell: str) -> float | None:
    """The finite number that a cell holds, with a decimal point or a decimal comma."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _find_delimiter(sample: list[tuple[int, str]], columns: int) -> str | None:
    def evenness(delimiter: str) -> tuple[float, int]:
        rows = list(_split(sample, delimiter, trim=False))
        return sum(len(row.cells) >= columns for row in rows) / max(len(rows), 1), _usual_width(rows)[1]

    best = max(_DELIMITERS, key=evenness)
    return best if evenness(best)[0] > 0.5 else None


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _is_title(row: Row, width: int) -> bool:
    return len(row.cells) != width and (len(row.cells) == 1 or row.cells[0].startswith("# "))


def _split(lines: Iterable[tuple[int, str]], delimiter: str, *, trim: bool = True) -> Iterator[Row]:
    source = iter(lines)
    put_back: list[tuple[int, str]] = []  # a stack

    def next_line() -> tuple[int, str] | None:
        return put_back.pop() if put_back else next(source, None)

    for number, line in iter(next_line, None):
        if line.startswith("```") and _CODE_FENCE.fullmatch(line):
            continue
        if delimiter == SPACES:
            line = line.replace("\t", " ")
        cells = None
        if '"' in line:
            cells, unused = _quoted_cells(line, iter(next_line, None), delimiter)
            put_back += reversed(unused)
        cells = [cell.strip() for cell in cells or line.split(delimiter)]
        if delimiter == SPACES:
            cells = [cell for cell in cells if cell]
        if any(cells):
            while trim and not cells[-1]:
                cells.pop()
            yield Row(number, cells)


def _quoted_cells(
    line: str, following: Iterator[tuple[int, str]], delimiter: str
) -> tuple[list[str] | None, list[tuple[int, str]]]:
    """A row that may span lines, or None and the lines read in vain if its quotes are only part of the text."""
    taken: list[tuple[int, str]] = []

    def record() -> Iterator[str]:
        yield (line if line.count('"') % 2 else line.rstrip(" ")) + "\n"
        for numbered in following:
            taken.append(numbered)
            yield numbered[1] + "\n"

    try:
        cells = next(csv.reader(record(), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None, taken
    # Most tab and space files are written without quoting, where two stray marks would swallow the rows between.
    if delimiter in "\t " and any("\n" in cell and delimiter in cell for cell in cells):
        return None, taken
    return cells, []
