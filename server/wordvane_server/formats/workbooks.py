"""The sheets of an Excel workbook as tab-separated text, so that every reader of tables also reads them."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain
from typing import IO

from wordvane_server.core.errors import InvalidFile

_MOST_ROWS = 1 << 20  # Excel's own limit
_BREAKS = re.compile(r"[\t\r\n]+")


def is_workbook(members: list[str]) -> bool:
    return "xl/workbook.xml" in members


def sheets(file: IO[bytes], name: str) -> Iterator[tuple[str, "SheetText"]]:
    """The visible sheets that hold anything, with their titles. A formula gives its saved result."""
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts, which are not read
    with _naming_damage(name):
        workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(workbook):
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
            lines = _lines(sheet.values, name)
            for blanks, line in enumerate(lines):
                if line.strip():
                    yield sheet.title, SheetText(chain([b"\n" * blanks, line], lines))
                    break


class SheetText:
    """UTF-8 with one line for each row, converted as it is read."""

    def __init__(self, lines: Iterator[bytes]) -> None:
        self._lines, self._unread = lines, bytearray()

    def read(self, size: int, /) -> bytes:
        while len(self._unread) < size and (line := next(self._lines, None)) is not None:
            self._unread += line
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data


def _lines(rows: Iterable[Iterable[object]], name: str) -> Iterator[bytes]:
    with _naming_damage(name):
        for number, row in enumerate(rows):
            if number == _MOST_ROWS:
                raise ValueError(f"a sheet has over {_MOST_ROWS:,} rows")
            cells, line = list(map(_text, row)), io.StringIO()
            csv.writer(line, delimiter="\t", lineterminator="\n").writerow(cells if any(cells) else ())
            yield line.getvalue().encode(errors="replace")


def _text(value: object) -> str:
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return _BREAKS.sub(" ", unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip, XML and number parsers raise
        raise InvalidFile(
            f"{name} cannot be read as a workbook ({str(error)[:200]}). Save it again, as .xlsx or CSV."
        ) from error
