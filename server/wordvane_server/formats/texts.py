"""Streams texts from users' files: lines, a column of a table or of JSON Lines, or whole documents."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, TypeAlias

from wordvane_server.core.errors import InvalidFile, listed, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress
from wordvane_server.formats.containers import Content, UserFile, contents, member_names, unpacked, without_paperwork
from wordvane_server.formats.lines import numbered_lines, text_blocks
from wordvane_server.formats.tables import Row, number_in, table_rows

Layout: TypeAlias = Literal["lines", "table", "json-lines", "documents"]

_LAYOUTS: dict[str, Layout] = {
    ".csv": "table",
    ".tsv": "table",
    ".jsonl": "json-lines",
    ".ndjson": "json-lines",
    ".json": "json-lines",
}
_DEFAULT_COLUMN = "text"
_HEADINGS = re.compile(r"(text|sentence|content|body|title|document|review|comment|message|description|word)s?")
_SAMPLE_ROWS = 20
_LONG_LINE = 100_000  # characters
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class TextFormat:
    """See the message of this name in texts.proto."""

    layout: Layout | None = None
    column: str | None = None
    encoding: str | None = None
    member: str | None = None
    header: bool | None = None
    delimiter: str | None = None


class Text(NamedTuple):
    content: str | list[str]  # a list holds tokens that the user has split
    file: str
    line: int  # where it starts, counted from 1


class TextReader:
    """Iterates every text of some files, in order.

    So that results line up with the input, a blank line between lines of text is an empty text, and so is an empty
    cell or a JSON null. Blank lines that end a file, and empty rows of a table or of JSON Lines, are not texts.
    """

    def __init__(self, files: Sequence[UserFile], text_format: TextFormat, limits: Limits) -> None:
        self._files, self._format, self._limits = files, text_format, limits
        self._total_bytes = sum(file.path.stat().st_size for file in files)
        self._finished_bytes = 0
        self._current: Content | None = None

    def __iter__(self) -> Iterator[Text]:
        for content in self._contents():
            yield from self._texts(content)

    def passages(self) -> Iterator[str | list[str]]:
        """Faster, and for lines of any length: a string holds many lines, or part of a long one, and no origins."""
        for content in self._contents():
            if self._layout(content) == "lines":
                yield from _whole_words(text_blocks(content, self._format.encoding))
            else:
                for text, _, _ in self._texts(content):
                    yield text.replace("\n", " ") if isinstance(text, str) else text

    def progress(self) -> Progress:
        """How far the iteration has come, in uploaded bytes."""
        within = self._current.progress().done if self._current else 0
        return Progress("reading", self._finished_bytes + within, self._total_bytes)

    def _contents(self) -> Iterator[Content]:
        self._finished_bytes = 0
        for file in self._files:
            for content in self._members(file):
                self._current = content
                yield content
            self._current = None
            self._finished_bytes += file.path.stat().st_size

    def _members(self, file: UserFile) -> Iterator[Content]:
        if self._format.member is not None:
            with unpacked(file, self._limits, self._format.member) as content:
                yield content
            return
        wanted = set(without_paperwork(member_names(file, self._limits) or []))
        with closing(contents(file, self._limits)) as walk:
            yield from (content for content in walk if content.member is None or content.member in wanted)

    def _layout(self, content: Content) -> Layout:
        if layout := self._format.layout or _LAYOUTS.get(content.suffix):
            return layout
        if self._format.column is None and self._format.delimiter is None:
            return "lines"
        return "json-lines" if content.stream.peek(1).startswith(b"{") else "table"

    def _texts(self, content: Content) -> Iterator[Text]:
        read = {"lines": _lines, "table": _table_column, "json-lines": _json_lines, "documents": _document}
        return read[self._layout(content)](content, self._format, self._limits)


def _whole_words(blocks: Iterator[str]) -> Iterator[str]:
    """Blocks cut again at line ends, or within a very long line at a space."""
    rest = ""
    for block in blocks:
        block = rest + block
        end = block.rfind("\n") + 1
        if not end and len(rest) > _LONG_LINE:
            end = block.rfind(" ") + 1 or block.rfind("\t") + 1 or len(block)
        yield block[:end]
        rest = block[end:]
    yield rest


def _lines(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    name, unsent = content.name, 1
    for number, line in numbered_lines(content, text_format.encoding, limits):
        if number == 1 and text_format.header:
            unsent = 2
        elif line := line.strip():
            for blank in range(unsent, number):
                yield Text("", name, blank)
            yield Text(line, name, number)
            unsent = number + 1


def _document(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    text = ""
    for block in text_blocks(content, text_format.encoding):
        text += block
        limits.check("max_text_length", len(text), f"characters in {content.name}", "Split the document")
    yield Text(text.strip(), content.name, 1)


def _table_column(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    rows = table_rows(content, limits, text_format.encoding, delimiter=text_format.delimiter, spaces=False)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return
    column, start = _find_column(content.name, sample, text_format)
    width = len(sample[start - 1].cells) if start else None
    for line, cells in chain(sample[start:], rows):
        if width is not None and len(cells) > width:
            raise InvalidFile(
                f"{content.name}, line {line}: found {len(cells)} cells under a header of {width}. "
                "Put quotes around texts that hold the separator, or name the right one with `delimiter`."
            )
        yield Text(cells[column] if column < len(cells) else "", content.name, line)


def _find_column(name: str, sample: list[Row], text_format: TextFormat) -> tuple[int, int]:
    """The column of texts, and the number of rows above its first text."""
    wanted, header = text_format.column, text_format.header
    width = max(len(row.cells) for row in sample)
    if wanted is not None and wanted.isdecimal() and 1 <= int(wanted[:9]) <= width:
        column = int(wanted) - 1
    else:
        for position, row in enumerate([] if header is False else sample if wanted else sample[:3]):
            if (named := _position(wanted or _DEFAULT_COLUMN, row.cells)) is not None:
                return named, position + 1
        if wanted is not None or width > 1:
            raise _no_such_column(f"{name}, line {sample[0].line}", wanted, sample[0].cells)
        column = 0
    return column, int(_has_header(sample, column) if header is None else header)


def _has_header(sample: list[Row], column: int) -> bool:
    """A header has no number, and either names the texts in a usual way or stands above a column of numbers."""
    first, *rest = (row.cells for row in sample)
    if any(number_in(cell) is not None for cell in first):
        return False
    above_numbers = any(all(number_in(cell) is not None for cell in cells) for cells in zip(*rest, strict=False))
    return above_numbers or (column < len(first) and _HEADINGS.fullmatch(first[column].lower()) is not None)


def _position(wanted: str, names: list[str]) -> int | None:
    if wanted in names:
        return names.index(wanted)
    return next((at for at, name in enumerate(names) if name.strip().casefold() == wanted.strip().casefold()), None)


def _no_such_column(place: str, wanted: str | None, names: list[str]) -> InvalidFile:
    problem = "there are several columns" if wanted is None else f"there is no column {quoted(wanted)}"
    return InvalidFile(
        f"{place}: {problem}; this row holds {listed(names, 12)}. "
        "Choose the texts' column with `column` (--column), by its name or its number counted from 1."
    )


def _json_lines(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    name, field = content.name, None  # the first object settles the field, whatever keys the later ones have
    for number, line in numbered_lines(content, text_format.encoding, limits):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
            if isinstance(value, list) and content.suffix == ".json" and text_format.layout is None:
                raise ValueError("it is one array")
        except (ValueError, RecursionError) as error:
            raise InvalidFile(
                f"{name}, line {number}: this is not JSON Lines ({getattr(error, 'msg', error)}). "
                "Write one whole JSON value on each line, in a file named .jsonl."
            ) from None
        if isinstance(value, dict):
            if field not in value:
                field = _find_field(list(value), field or text_format.column, f"{name}, line {number}")
            value = value[field]
        if not isinstance(value, str):
            value = _text_of(value, f"{name}, line {number}")
        if "\\ud" in line or "\\uD" in line:  # half an emoji, as cut-off posts have, cannot be encoded again
            value = _mended(value) if isinstance(value, str) else [_mended(token) for token in value]
        yield Text(value, name, number)


def _find_field(names: list[str], wanted: str | None, place: str) -> str:
    position = 0 if wanted is None and len(names) == 1 else _position(wanted or _DEFAULT_COLUMN, names)
    if position is None and wanted is not None and wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        position = int(wanted) - 1
    if position is None:
        raise _no_such_column(place, wanted, names)
    return names[position]


def _text_of(value: Any, place: str) -> str | list[str]:
    if value is None or value != value:  # pandas writes a missing text as null or NaN
        return ""
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, list) and set(map(type, value)) <= {str, int}:
        return list(map(str, value))
    raise InvalidFile(f"{place}: found {quoted(json.dumps(value))}. A text is a string or a list of tokens.")


def _mended(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
