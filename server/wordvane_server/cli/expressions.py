"""Queries as they are typed: a word, a text in double quotes, or a sum such as `king - man + 0.5*woman`."""

import re
from typing import TYPE_CHECKING

from wordvane_server.core.errors import InvalidArgument, quoted

if TYPE_CHECKING:
    from wordvane import Query

# A sign counts only between spaces, so that "well-being" and "C++" stay words.
_TEXT_OR_SIGN = re.compile(r'(?<![^\s*])"[^"]+"(?!\S)|(?<!\S)([-+])(?!\S)')
_WEIGHT = re.compile(r"(\d*\.?\d+)\s*\*\s*(?=\S)")


def parse_query(typed: str) -> "Query":
    """What has no space in it, and is not in double quotes, is always one word."""
    from wordvane import word

    if not re.search(r"\s", typed.strip()) and not re.fullmatch(r'"[^"]+"', typed):
        return word(typed)
    signs = [match for match in _TEXT_OR_SIGN.finditer(typed) if match[1]]
    starts, stops = [0, *(sign.end() for sign in signs)], [*(sign.start() for sign in signs), len(typed)]
    terms = [
        (-1 if start and typed[start - 1] == "-" else 1, typed[start:stop].strip())
        for start, stop in zip(starts, stops, strict=True)
    ]
    first, *others = (sign * _term(term, typed) for sign, term in (terms if terms[0][1] else terms[1:]))
    return sum(others, first)


def _term(term: str, typed: str) -> "Query":
    from wordvane import text, word

    if not term:
        raise InvalidArgument(f"A sign in {quoted(typed)} has no word after it. Write it like: king - man + woman")
    weight = _WEIGHT.match(term)
    term = term[weight.end() :] if weight else term
    query = text(term[1:-1]) if re.fullmatch(r'"[^"]+"', term) else word(term)
    return float(weight[1]) * query if weight else query
