"""Users' text files as blocks or numbered lines, in UTF-8 or a named encoding, with any kind of line end."""

import codecs
import io
from collections.abc import Iterator

from wordvane_server.core.errors import InvalidArgument, InvalidFile, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import Content

_BLOCK_BYTES = 1 << 18
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


def text_blocks(content: Content, encoding: str | None) -> Iterator[str]:
    """The text in pieces of any length, without a byte-order mark, and with a line feed for every line end."""
    encoding = None if content.is_sheet else encoding
    if content.stream.peek(8).startswith(_NOT_TEXT):
        raise InvalidFile(
            f"{content.name} is an old office document, or an archive or workbook inside an archive. "
            "Unpack it, or save it as .xlsx, CSV or plain text."
        )
    decoder = io.IncrementalNewlineDecoder(decoder_for(encoding or "utf-8"), translate=True)
    line = 1
    data = b"unread"
    while data:
        data = content.stream.read(_BLOCK_BYTES)
        try:
            block = decoder.decode(data, final=not data)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += len((error.object[: error.start] + b".").splitlines()) - 1
            raise InvalidFile(
                f"{content.name}, line {line}: this is not {encoding or 'UTF-8'} text. "
                "Name the file's encoding with `encoding`, such as --encoding cp1252 or --encoding utf-16."
            ) from None
        line += block.count("\n")
        yield block.replace("\ufeff", "")  # files joined with `cat` have a mark at every seam


def numbered_lines(content: Content, encoding: str | None, limits: Limits) -> Iterator[tuple[int, str]]:
    """Every line without its line end, numbered from 1."""
    number, rest = 1, ""
    for block in text_blocks(content, encoding):
        *lines, rest = (rest + block).split("\n")
        longest = max(len(rest), max(map(len, lines), default=0))
        limits.check("max_text_length", longest, f"characters in one line of {content.name}", "Split the line")
        yield from enumerate(lines, number)
        number += len(lines)
    if rest:
        yield number, rest


def decoder_for(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # also refuses codecs such as "zip" that are not for text
    except (LookupError, ValueError):
        raise InvalidArgument(
            f"There is no text encoding {quoted(encoding)}. Use a name such as utf-8, cp1252, latin-1 or utf-16."
        ) from None
    return codecs.getincrementaldecoder(encoding)()
