"""Finds the column of texts in a sheet, and the header and titles above it."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from wordvane_server.core.errors import InvalidFile, listed, quoted
from wordvane_server.formats.tables import Row, number_in, titles_in

DEFAULT_COLUMN = "text"
_HEADINGS = re.compile(
    r"(text|sentence|content|body|title|document|review|comment|message|description|word|answer|response|feedback)s?"
)
_FIGURES = re.compile(r"[A-Z_#$€£+-]{0,3}\d[\d\s.,:/TZ%+-]*([AP]M.{0,10})?")  # also dates, times and keys such as R01
_PUNCTUATION = re.compile(r"[\W_]+")
_SAMPLE_ROWS = 30
_HEADER_ROWS = 3  # survey tools write a code, the question and an import key


class Sheet(NamedTuple):
    header: list[str]  # empty when there is none
    column: int
    rows: Iterator[Row]


def read_sheet(name: str, rows: Iterator[Row], wanted: str | None, header: bool | None) -> Sheet:
    """`rows` include any titles. `wanted` and `header` are the user's settings."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return Sheet([], 0, rows)
    column, top, headed = _find_column(name, sample, wanted, header)
    names, start = sample[top].cells if headed else [], top + headed
    while headed and start < top + _HEADER_ROWS and _goes_on_heading(sample[start:]):
        names = [upper or lower for upper, lower in zip_longest(names, sample[start].cells, fillvalue="")]
        start += 1

    def checked() -> Iterator[Row]:
        for row in chain(sample[start:], rows):
            if names and len(row.cells) > len(names):
                fix = "name the right one with `delimiter`" if len(names) > 1 else "use --layout lines --header"
                raise InvalidFile(
                    f"{name}, line {row.line}: found {len(row.cells)} cells under a header of {len(names)}. "
                    f"Put quotes around texts that hold the separator, or {fix}."
                )
            yield row

    return Sheet(names, column, checked())


def _find_column(name: str, sample: list[Row], wanted: str | None, header: bool | None) -> tuple[int, int, bool]:
    """The column of texts, the table's first row, and whether that row is a header."""
    titles, width = titles_in(sample), max(len(row.cells) for row in sample)
    widest = next(at for at, row in enumerate(sample) if len(row.cells) == width)
    top = widest if header is not False and widest > titles and _is_header(sample[widest:], None) else titles
    column = numbered(wanted, width) if wanted and wanted.isdecimal() else None
    if column is None and header is not False:
        is_letter = numbered(wanted, width) is not None  # which cells below the header may well hold
        lower = range(titles, len(sample) if wanted else min(titles + 3, len(sample)))
        for at in [top] if is_letter else [top, *lower, *range(titles)]:
            if (named := position_of(wanted or DEFAULT_COLUMN, sample[at].cells)) is not None:
                return named, at, True
    if column is None:
        column = numbered(wanted, width) if wanted or width > 1 else 0
    if column is None:
        raise no_such_column(f"{name}, line {sample[top].line}", wanted, sample[top].cells)
    return column, top, (top > titles or _is_header(sample[top:], column)) if header is None else header


def _is_header(rows: list[Row], column: int | None) -> bool:
    """A header has no number. It stands above a column of figures, or names the texts in a usual way, or asks."""
    first, *rest = (row.cells for row in rows)
    if any(_is_figure(cell) and not cell[0].isalpha() for cell in first):
        return False
    for at, cell in enumerate(first):
        below = [cells[at] for cells in rest if at < len(cells) and cells[at]]
        is_data = _is_number if _is_figure(cell) else _is_figure  # Q1 heads numbers, but R01 does not head R02
        if below and (cell or at == 0) and all(map(is_data, below)):
            return True
        is_only_question = cell.endswith("?") and len(below) > 4 and not any("?" in each for each in below)
        if column in (at, None) and (is_only_question or _HEADINGS.fullmatch(cell.lower())):
            return True
    return _goes_on_heading(rows[1:])


def _goes_on_heading(rows: list[Row]) -> bool:
    """Whether the first row has no figure, but words above two columns of them. One could be a missing value."""
    if len(rows) < 3 or any(map(_is_figure, rows[0].cells)):
        return False
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    headings = {first for first, *rest in columns if first and _mostly_figures(rest)}
    return len(headings) > 1


def _mostly_figures(cells: list[str]) -> bool:
    return 2 * sum(map(_is_figure, cells)) > len(cells)


def _is_number(cell: str) -> bool:
    return number_in(cell) is not None


def _is_figure(cell: str) -> bool:
    return _is_number(cell) or _FIGURES.fullmatch(cell) is not None


def numbered(wanted: str | None, width: int) -> int | None:
    """The position that a number from 1, or a spreadsheet's capital letter, stands for."""
    if wanted is None or not (wanted.isdecimal() or re.fullmatch("[A-Z]", wanted)):
        return None
    position = int(wanted[:9]) - 1 if wanted.isdecimal() else ord(wanted) - ord("A")
    return position if 0 <= position < width else None


def position_of(wanted: str, names: list[str]) -> int | None:
    """Exactly, or else in any letter case, or else whatever the spaces and punctuation."""
    for form in (str, str.casefold, _bare):
        if form(wanted) and form(wanted) in (forms := [form(name) for name in names]):
            return forms.index(form(wanted))
    return None


def _bare(name: str) -> str:
    return _PUNCTUATION.sub("", name.casefold())


def no_such_column(place: str, wanted: str | None, names: list[str]) -> InvalidFile:
    problem = "there are several columns" if wanted is None else f"there is no column {quoted(wanted)}"
    return InvalidFile(
        f"{place}: {problem}; this row holds {listed(names, 12)}. "
        "Choose the texts' column with `column` (--column), by its name or its number counted from 1."
    )
