"""Streams texts from users' files: lines, a column of a table or of JSON Lines, or whole documents."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

from wordvane_server.core.errors import InvalidFile, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress
from wordvane_server.formats.containers import (
    Content,
    UserFile,
    choose_member,
    contents,
    member_names,
    unpacked,
    without_paperwork,
)
from wordvane_server.formats.lines import numbered_lines, text_blocks
from wordvane_server.formats.tables import table_rows
from wordvane_server.formats.text_columns import (
    DEFAULT_COLUMN,
    Sheet,
    no_such_column,
    numbered,
    position_of,
    read_sheet,
)

Layout: TypeAlias = Literal["lines", "table", "json-lines", "documents"]

_LAYOUTS: dict[str, Layout] = {
    ".csv": "table",
    ".tsv": "table",
    ".jsonl": "json-lines",
    ".ndjson": "json-lines",
    ".json": "json-lines",
}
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
            if layout_of(content, self._format) == "lines":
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
        names = member_names(file, self._limits)
        wanted = set(without_paperwork(names or []))
        with closing(contents(file, self._limits)) as walk:
            for content in walk:
                if content.is_sheet:  # unlike an archive's files, sheets rarely belong together
                    choose_member(file, names, None)
                if content.member is None or content.member in wanted:
                    yield content

    def _texts(self, content: Content) -> Iterator[Text]:
        read = {"lines": _lines, "table": _table_column, "json-lines": _json_lines, "documents": _document}
        return read[layout_of(content, self._format)](content, self._format, self._limits)


def layout_of(content: Content, text_format: TextFormat) -> Layout:
    if content.is_sheet:
        return "table"
    if layout := text_format.layout or _LAYOUTS.get(content.suffix):
        return layout
    if text_format.column is None and text_format.delimiter is None:
        return "lines"
    return "json-lines" if content.stream.peek(1).startswith(b"{") else "table"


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


def sheet_of(content: Content, text_format: TextFormat, limits: Limits) -> Sheet:
    """A table, with a row for each of its texts."""
    encoding, delimiter = text_format.encoding, text_format.delimiter
    rows = table_rows(content, limits, encoding, delimiter=delimiter, spaces=False, keep_titles=True)
    return read_sheet(content.name, rows, text_format.column, text_format.header)


def _table_column(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    _, column, rows = sheet_of(content, text_format, limits)
    for line, cells in rows:
        yield Text(cells[column] if column < len(cells) else "", content.name, line)


def _json_values(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[tuple[int, Any]]:
    """Each line's value with its number, or the items of a .json file that is one array with theirs."""
    lines = numbered_lines(content, text_format.encoding, limits)
    for number, line in lines:
        if content.suffix == ".json" and text_format.layout is None and line.lstrip().startswith("["):
            whole = io.StringIO()
            for _, part in chain([(number, line)], lines):
                whole.write(part + "\n")
                limits.check("max_job_memory", 20 * whole.tell(), "bytes of memory", "Save it as JSON Lines")
            yield from enumerate(_parsed(whole.getvalue(), content.name, number), 1)
        elif line.strip():
            yield number, _parsed(line, content.name, number)


def _parsed(source: str, name: str, line: int) -> Any:
    try:
        return json.loads(source)
    except (ValueError, RecursionError) as error:
        raise InvalidFile(
            f"{name}, line {line + getattr(error, 'lineno', 1) - 1}: this is not JSON Lines "
            f"({getattr(error, 'msg', error)}). "
            "Write one whole JSON value on each line of a .jsonl file, or one array in a .json file."
        ) from None


def _json_lines(content: Content, text_format: TextFormat, limits: Limits) -> Iterator[Text]:
    name, field = content.name, None  # the first object settles the field, whatever keys the later ones have
    for number, value in _json_values(content, text_format, limits):
        if isinstance(value, dict):
            if field not in value:
                field = _find_field(list(value), field or text_format.column, f"{name}, line {number}")
            value = value[field]
        if not isinstance(value, str):
            value = _text_of(value, f"{name}, line {number}")
        if not "".join([value] if isinstance(value, str) else value).isascii():
            value = _mended(value) if isinstance(value, str) else list(map(_mended, value))
        yield Text(value, name, number)


def _find_field(names: list[str], wanted: str | None, place: str) -> str:
    position = 0 if wanted is None and len(names) == 1 else position_of(wanted or DEFAULT_COLUMN, names)
    if position is None and (position := numbered(wanted, len(names))) is None:
        raise no_such_column(place, wanted, names)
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
    """Half an emoji, as cut-off posts have, cannot be encoded again."""
    return _SURROGATE.sub("\ufffd", text)
