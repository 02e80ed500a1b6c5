"""Many lookups at once, where a bad one fails alone."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from wordvane_server.core.arrays import blocks
from wordvane_server.core.errors import UnknownWord, UserError
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Point
from wordvane_server.core.search.searcher import Searcher
from wordvane_server.core.search.selection import Hits
from wordvane_server.core.search_options import SearchOptions

T = TypeVar("T")
R = TypeVar("R")

_SUGGESTED_FOR = 3  # unknown words in one batch; each costs milliseconds
_SEARCHES_A_STEP = 1024


def each_alone(items: Iterable[T | UserError], read: Callable[[T, bool], R]) -> list[R | UserError]:
    """`read(item, suggest)` for each item, with its error in place of a result. Earlier errors pass through."""
    results: list[R | UserError] = []
    unknown = 0
    for item in items:
        try:
            results.append(item if isinstance(item, UserError) else read(item, unknown < _SUGGESTED_FOR))
        except UserError as error:
            unknown += isinstance(error, UnknownWord)
            results.append(error.with_traceback(None))
    return results


def search_in_steps(searcher: Searcher, points: Sequence[Point], options: SearchOptions) -> Work[list[Hits]]:
    """`Searcher.search`, with pauses at which a caller who has left can stop it."""
    found: list[Hits] = []
    for block in blocks(len(points), _SEARCHES_A_STEP):
        yield Progress("searching", block.start, len(points))
        found += searcher.search(points[block], options)
    return found
