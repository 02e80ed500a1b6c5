"""Where a table keeps its words and its vectors, told from its first rows by where the numbers are."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low, multimode
from typing import NamedTuple

from wordvane_server.core.errors import quoted
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.vectors import columns
from wordvane_server.formats.vectors.numbers import is_fraction, is_integer, is_number, parse
from wordvane_server.formats.vectors.settings import VectorFormat
from wordvane_server.formats.vectors.text_rows import BLANK, Line, filled

SEPARATORS = "\t;,|"  # a tie goes to the earlier one
_LONGEST_RECORD = 1 << 22  # characters; a quote that is still open by then was only part of a word
_LIST_MARKS = str.maketrans("[],", "   ")
_SURELY_COUNTING = 8  # so many columns holding 0, 1, 2, ... are pandas' names for them, whatever the word's is


class Record(NamedTuple):
    line: int
    text: str  # as written, with its line end
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: Record | None
    width: int  # cells in a usual row
    word: int
    vector: list[int]  # a column for each dimension, or one whose cells are lists
    listed: bool
    dimensions: int
    decimal_comma: bool


def records(lines: Iterator[Line], separator: str, width: int) -> Iterator[Record]:
    """The rows that hold anything. Quotes count only where they make a whole row: many writers never quote."""
    waiting: list[Line] = []  # a stack of lines that were read ahead in vain
    while line := (waiting.pop() if waiting else next(lines, None)):
        number, text = line
        cells = None
        if '"' in text:
            ahead: list[Line] = []
            size, is_open = 0, text.count('"') % 2
            while is_open and size < _LONGEST_RECORD and (more := waiting.pop() if waiting else next(lines, None)):
                ahead.append(more)
                size, is_open = size + len(more[1]), more[1].count('"') % 2 == 0
                if min(text.count(separator), more[1].count(separator)) >= width - 1 > 1:
                    is_open = True  # both lines are whole rows
                    break
            joined = "".join([text, *(more for _, more in ahead)])
            cells = None if is_open else _unquoted(joined, separator)
            if cells is None:
                waiting += reversed(ahead)
            else:
                text = joined
        cells = cells or text.rstrip("\r\n").split(separator)
        if any(cell.strip(BLANK) for cell in cells):
            yield Record(number, text, cells)


def numbers_per_row(sample: list[Line], separator: str) -> int:
    """How well a separator does: the usual count of numbers that it lays bare."""
    rows = [record.cells for record in records(iter(sample), separator, len(sample) * _LONGEST_RECORD)]
    counts = [_vector_size(cells) if len(cells) > 1 else 0 for cells in rows[:12]]
    return sorted(counts)[len(counts) * 2 // 3] if counts else 0


def usual_width(sample: list[Line], separator: str) -> int:
    return median_low([line.count(separator) + 1 for _, line in filled(sample) if separator in line] or [1])


def list_items(cell: str) -> list[str]:
    """The numbers of a vector that was saved in one cell, such as "[0.5, 1.5]"."""
    return cell.translate(_LIST_MARKS).split()


def find_layout(sample: list[Record], wanted: VectorFormat | None, into: Collector) -> Layout:
    sizes = [_vector_size(record.cells) for record in sample]
    usual = sorted(sizes)[len(sizes) * 2 // 3] if sizes else 0
    if not usual:
        raise into.error("no row holds a vector. Each needs a word and its numbers.")
    header = _find_header(sample, sizes, usual)
    body = [record for record in sample if header is None or record.line > header.line]
    if not body:
        raise into.error("there is a header, but no rows below it. Save the table again.")
    width = min(multimode(len(record.cells) for record in body if len(record.cells) > 1) or [1])
    table = list(zip(*(record.cells for record in body if len(record.cells) == width), strict=True))
    used = [column for column, cells in enumerate(table) if any(cell.strip(BLANK) for cell in cells)]
    names = _names(header, table, used)
    word = _find_word(table, used, names, wanted)
    if word is None:
        raise into.error(
            "no column holds words. If they are in a second file, give it as `words` (--words FILE); if they are "
            "numbers, name the `format` (--format csv or csv-word-last)."
        )
    others = [column for column in range(width) if column != word and (column in used or (names and names[column]))]
    lists = [column for column in others if _mostly(_numbers_in(cell) > 1 for cell in table[column][:5])]
    vector = lists[:1] or _find_vector(table, others, word, names)
    if not vector or len(lists) > 1:
        raise into.error("cannot tell which columns hold the vectors. Keep only the words and their numbers.")
    unused = sorted(set(others) - set(vector))
    labels = [names[column] if names else f"column {column + 1}" for column in unused]
    columns.note_unused([label for label in labels if label.strip()], into)
    if header and ((title := sample[0]) is not header or not names):
        into.note(f"The text above the table was skipped: {quoted(title.text.strip())} (line {title.line}).")
    text = "".join(cell for column in vector for cell in table[column])
    dimensions = max(multimode(len(list_items(cell)) for cell in table[lists[0]])) if lists else len(vector)
    return Layout(header, width, word, vector, bool(lists), dimensions, "." not in text and "," in text and not lists)


def _find_header(sample: list[Record], sizes: list[int], usual: int) -> Record | None:
    """The last row of text above the first full vector. A row with a few numbers stays, to be refused by its line."""
    start = next(row for row, size in enumerate(sizes) if size >= usual - 1 and 2 * size > usual)
    above = [record for record, size in zip(sample[:start], sizes, strict=False) if not size]
    if above and len(above[-1].cells) == len(sample[start].cells) and all(above[-1].cells):
        return above[-1]
    for row in range(start, max(start - 2, -1), -1):
        if _counts_columns(sample[row].cells, sample[row + 1 :]):
            return sample[row]
    return above[-1] if above else None


def _counts_columns(cells: list[str], below: list[Record]) -> bool:
    """Whether a row is 0, 1, 2, ... as column names, rather than the word "a" with the vector (1, 2, 3)."""
    values = parse([cell.replace(",", ".") for cell in cells if is_number(cell)], "\t")
    counted = [] if values is None else sorted(values.tolist())
    if not counted or not below or counted not in [list(range(one, len(counted) + one)) for one in (0, 1)]:
        return False
    labels = [cell for cell in cells if not is_number(cell)]
    if columns.word_column(labels, range(len(labels))) is not None or all(map(columns.is_bookkeeping, labels)):
        return True
    # pandas writes its numbers as 2.0, and only its names as 2.
    unlike_below = sum(map(is_integer, cells)) > 1 + max(sum(map(is_integer, record.cells)) for record in below)
    return len(counted) >= _SURELY_COUNTING or (counted[0] == 0 and unlike_below)


def _names(header: Record | None, table: Sequence[Sequence[str]], used: list[int]) -> list[str]:
    """A name for every column, or none if the row is a mere title. Only a first column of labels may go unnamed."""
    if header and used:
        width, first = len(table), table[used[0]]
        must_be_named = used if all(map(is_number, first)) and any(map(is_fraction, first)) else used[1:]
        for names in (header.cells, ["", *header.cells]):  # R leaves out the first cell altogether
            names = (names + [""] * width)[:width]
            if all(names[column].strip() for column in must_be_named) and len(header.cells) > 1:
                return names
    return []


def _find_word(
    table: Sequence[Sequence[str]], used: list[int], names: list[str], wanted: VectorFormat | None
) -> int | None:
    if not used:
        return None
    named = columns.word_column(names, used) if names else None
    texts = {column: {cell for cell in table[column] if cell.strip() and not _numbers_in(cell)} for column in used}
    # One bad cell among measurements does not make a column of words.
    possible = [
        column
        for column in used
        if 2 * len(texts[column]) >= len(set(table[column]))
        or all(cell in texts[column] or is_integer(cell) for cell in table[column])
    ]
    best = max(possible, key=lambda column: len(texts[column]), default=None)
    if named is not None and (best is None or not texts[best] or len(set(table[named])) >= len(texts[best])):
        return named
    if best is not None and texts[best]:
        return best
    if wanted is not None:
        return used[-1] if wanted is VectorFormat.CSV_WORD_LAST else used[0]
    identifiers = [column for column in (used[0], used[-1]) if column in possible]
    return identifiers[0] if identifiers and len(possible) < len(used) else None


def _find_vector(table: Sequence[Sequence[str]], others: list[int], word: int, names: list[str]) -> list[int]:
    """Columns of numbers, and damaged ones in between: those must fail by their line, not shorten every vector."""
    numeric = [column for column in others if any(map(is_number, table[column]))]
    if names:
        series = columns.vector_columns(names, [column for column in others if re.search(r"\d *$", names[column])])
        found = columns.vector_columns(names, numeric)
        return series if found and set(found) <= set(series) else found
    if numeric and word > 0 and _counts_rows(table[0]) and not all(map(is_integer, table[numeric[-1]])):
        numeric = numeric[1:]
    side = max([each for each in numeric if each > word], [each for each in numeric if each < word], key=len)
    return list(range(side[0], side[-1] + 1)) if side else []


def _counts_rows(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and list(cells) == [str(row) for row in range(len(cells))]


def _vector_size(cells: list[str]) -> int:
    """A number in each of many cells, or a list in one."""
    sizes = [_numbers_in(cell) for cell in cells]
    return max(sizes.count(1), *sizes)


def _numbers_in(cell: str) -> int:
    if is_number(cell):
        return 1
    items = list_items(cell)
    return len(items) if (len(items) > 1 or cell.startswith("[")) and all(map(is_number, items)) else 0


def _mostly(answers: Iterable[bool]) -> bool:
    votes = list(answers)
    return 2 * sum(votes) > len(votes)


def _unquoted(text: str, separator: str) -> list[str] | None:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_RECORD))
    try:
        return next(csv.reader([text.rstrip("\r\n")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
