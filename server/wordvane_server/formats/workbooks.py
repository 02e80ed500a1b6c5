"""The sheets of an Excel workbook as tab-separated text, so that every reader of tables also reads them."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain
from typing import IO, Any

from wordvane_server.core.errors import InvalidFile

_MOST_ROWS = 1 << 20  # Excel's own limit
_WORKBOOK = "xl/workbook.xml"
_UNCALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_BREAKS = re.compile(r"[\t\r\n]+")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return _WORKBOOK in archive.namelist()


def sheets(archive: zipfile.ZipFile, file: IO[bytes], name: str) -> Iterator[tuple[str, "SheetText"]]:
    """The visible sheets that hold anything, with their titles. A formula gives its saved result."""
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts, which are not read
    with _naming_damage(name):
        # Libraries that write workbooks save 0 or nothing as a formula's result, and ask the next reader to calculate.
        calculated = not _UNCALCULATED.search(archive.read(_WORKBOOK))
        workbook = load_workbook(file, read_only=True, data_only=calculated, keep_links=False)
    empty = True
    with closing(workbook):
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
            lines = _lines(sheet.iter_rows(), name)
            for blanks, line in enumerate(lines):
                if line.strip():
                    empty = False
                    yield sheet.title, SheetText(chain([b"\n" * blanks, line], lines))
                    break
    if empty:
        raise InvalidFile(f"{name}: the workbook is empty. Download or save it again.")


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


def _lines(rows: Iterable[Iterable[Any]], name: str) -> Iterator[bytes]:
    with _naming_damage(name):
        for number, row in enumerate(rows):
            if number == _MOST_ROWS:
                raise ValueError(f"a sheet has over {_MOST_ROWS:,} rows")
            cells, line = [_text(cell, name) for cell in row], io.StringIO()
            csv.writer(line, delimiter="\t", lineterminator="\n").writerow(cells if any(cells) else ())
            yield line.getvalue().encode(errors="replace")


def _text(cell: Any, name: str) -> str:
    value = cell.value
    if cell.data_type == "f":
        raise InvalidFile(
            f"{name}, cell {cell.coordinate}: the formula has never been calculated. "
            "Open the workbook in a spreadsheet and save it again, or save it as CSV."
        )
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return _BREAKS.sub(" ", unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # such as a postcode
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (InvalidFile, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip, XML and number parsers raise
        raise InvalidFile(
            f"{name} cannot be read as a workbook ({str(error)[:200]}). Save it again, as .xlsx or CSV."
        ) from error
