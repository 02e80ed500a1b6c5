"""Which format a file has, told from its first bytes or lines. Names only break ties."""

import re

from wordvane_server.core.errors import InvalidFile
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import fasttext, parquet, spaced
from wordvane_server.formats.vectors.counts import Counts
from wordvane_server.formats.vectors.matrices import NPY_MAGIC
from wordvane_server.formats.vectors.settings import VectorFormat
from wordvane_server.formats.vectors.table_layout import SEPARATORS, numbers_per_row
from wordvane_server.formats.vectors.text_rows import Line, filled

_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_ENDS_IN_A_NUMBER = re.compile(rb"[ \t][-+.,\de]{0,40}\d\s*$", re.IGNORECASE)
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")


def binary_format(content: Content) -> VectorFormat | None:
    """None for text."""
    head = content.stream.peek()
    if head.startswith(NPY_MAGIC):
        return VectorFormat.NPY
    if head.startswith(parquet.MAGIC) and head[4:5] < b" ":
        return VectorFormat.PARQUET
    if fasttext.recognises(head):
        return VectorFormat.FASTTEXT
    if _PICKLE.match(head):
        raise InvalidFile(
            f"{content.name} is a pickle, which can run any code, so the server never opens one. "
            "If gensim saved it and you trust it, use `wordvane import --trust-pickle`."
        )
    first, _, body = head.partition(b"\n")
    if Counts.parse(first.decode("latin-1")) is None:
        return None
    lines = [line for line in body.split(b"\n", 20)[:20] if line.strip()]
    if 2 * sum(bool(_ENDS_IN_A_NUMBER.search(line[-100:])) for line in lines) > len(lines):
        return None
    is_binary = content.suffix == ".bin" or _NOT_TEXT.search(body[:4096].decode(errors="replace")[:-1])
    return VectorFormat.WORD2VEC_BINARY if is_binary else None


def best_separator(sample: list[Line]) -> str:
    present = [separator for separator in SEPARATORS if any(separator in line for _, line in sample[:12])]
    return max(present, key=lambda separator: numbers_per_row(sample, separator), default=",")


def text_format(sample: list[Line], content: Content, head: bytes) -> VectorFormat:
    """CSV stands for any table."""
    lines = [line for _, line in filled(sample)][:12]
    if not lines:
        raise InvalidFile(f"{content.name}: the file is empty. Download or save it again.")
    if Counts.parse(lines[0]):
        return VectorFormat.WORD2VEC_TEXT
    by_spaces = sorted(map(spaced.numbers_in, lines))[len(lines) * 2 // 3]
    by_separator = numbers_per_row(sample, best_separator(sample))
    if by_spaces > by_separator:
        return VectorFormat.GLOVE
    if by_separator:
        return VectorFormat.CSV
    raise InvalidFile(
        f"{content.name} holds no vectors that can be read: it starts {str(head[:60])[1:]}. Check that it is the right "
        "file and not an error page; if it is UTF-16 or the like, name the `encoding` (--encoding utf-16)."
    )
