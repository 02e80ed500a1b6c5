"""Users' text as a picture shows it."""

import re

LABEL_LENGTH = 32
TEXT_LENGTH = 500

# Control characters, direction overrides, and code points that UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BLANK = re.compile(r"[\s\xad\u200b-\u200f\u2060\ufeff]*")


def shown(text: str, length: int = LABEL_LENGTH) -> str:
    """One line of at most `length` characters, in which whatever cannot be seen is spelled as an escape."""
    if _BLANK.fullmatch(text):
        line = repr(str(text[:length]))
    else:
        line = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split(maxsplit=length)[:length]))
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
