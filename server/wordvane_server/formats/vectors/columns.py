"""What the names of a table's columns say about them, for CSV, Parquet and Projector metadata alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from wordvane_server.core.errors import listed
from wordvane_server.formats.collector import Collector

_WORD_NAMES = ("word", "words", "token", "tokens", "term", "vocab", "key", "label", "name", "text")  # best first
_BOOKKEEPING = re.compile(r"|unnamed: \d+|__index_level_\d+__|index|id|row|rank|counts?|freq|frequency")
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


def word_column(names: Sequence[str], among: Iterable[int]) -> int | None:
    """The column whose name says that it holds the words."""
    named = [(_WORD_NAMES.index(name), column) for column in among if (name := _plain(names[column])) in _WORD_NAMES]
    return min(named)[1] if named else None


def is_bookkeeping(name: str) -> bool:
    """Row numbers and counts, which are numbers but not dimensions."""
    return _BOOKKEEPING.fullmatch(_plain(name)) is not None


def vector_columns(names: Sequence[str], numeric: Sequence[int]) -> list[int]:
    """Of the numeric columns, a numbered series such as d0, d1 in its own order; or else all but bookkeeping."""
    usable = [column for column in numeric if not is_bookkeeping(names[column])]
    series = defaultdict(list)
    for column in usable:
        if match := _NUMBERED.fullmatch(_plain(names[column])):
            series[match[1]].append((int(match[2]), column))
    numbered = max(series.values(), key=len, default=[])
    with_digits = sum(any(map(str.isdigit, names[column])) for column in usable)
    is_series = len(numbered) == with_digits and 2 * with_digits > len(usable)
    return [column for _, column in sorted(numbered)] if is_series else usable


def note_unused(names: Sequence[str], into: Collector) -> None:
    if names:
        into.note(f"These columns are neither the word nor its vector, and were left out: {listed(names)}.")


def _plain(name: str) -> str:
    return name.strip().lower()
