"""Sends any number of queries in requests that fit, all to one version."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from wordvane._operations import Steps
from wordvane._query import Query, QueryLike, query_message
from wordvane.errors import InvalidArgumentError, LimitExceededError
from wordvane.v1 import common_pb2 as pb

T = TypeVar("T")
R = TypeVar("R")

_SEARCHES = 1000  # in one request
_SCANS = 100  # so that a request ends well within the timeout, on millions of words too
_RESULTS = 50_000


def query_messages(queries: Iterable[QueryLike], setting: str = "queries") -> list[pb.Query]:
    if isinstance(queries, str | bytes | Query) or not isinstance(queries, Iterable):
        raise InvalidArgumentError(f"{setting} takes several queries, not {queries!r:.60}. Put them in a list.")
    return list(map(query_message, queries))


def searches_at_once(options: pb.SearchOptions, *, scans: bool = False) -> int:
    return min(_SCANS if scans or options.exact else _SEARCHES, _RESULTS // max(options.limit, 1))


def in_batches(
    reference: str, items: Sequence[T], most: int, ask: Callable[[str, Sequence[T]], Steps[tuple[str, R]]]
) -> Steps[tuple[str, list[R]]]:
    """`ask(reference, some items)` returns the version that answered and a result; so does this, with all results.

    A request that passes a limit, of gRPC or of this particular server, is halved. No items still make one request.
    """
    results: list[R] = []
    start, size = 0, max(most, 1)
    while start < len(items) or not results:
        some = items[start : start + size]
        try:
            reference, result = yield from ask(reference, some)
        except LimitExceededError:
            if len(some) <= 1:
                raise
            size = len(some) // 2
            continue
        results.append(result)
        start, size = start + len(some), max(min(size + size // 8 + 1, most), 1)
    return reference, results
