"""What every search shares: its options, and the words that it finds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from wordvane._records import Records
from wordvane._wire import build, strings
from wordvane.errors import WordvaneError, error_for
from wordvane.v1 import common_pb2 as pb

if TYPE_CHECKING:
    import pandas


def search_options(
    limit: int | None,
    most_frequent: int | None,
    allowed: Iterable[str] | None,
    excluded: Iterable[str],
    threshold: float | None,
    exact: bool,
    clean: bool,
    include_query: bool,
) -> pb.SearchOptions:
    """Every search takes these keywords, in this order."""
    return build(
        pb.SearchOptions,
        limit=limit,
        most_frequent=most_frequent,
        allowed=None if allowed is None else build(pb.WordList, words=strings(allowed, "allowed")),
        excluded=strings(excluded, "excluded"),
        threshold=threshold,
        exact=exact,
        clean=clean,
        include_query=include_query,
    )


@dataclass(frozen=True)
class Reading:
    """How a query was read, where that differs from how it was written."""

    matched: Mapping[str, str] = field(default_factory=dict)  # the word as asked, and the key that it matched
    from_subwords: tuple[str, ...] = ()  # unseen words whose vectors were built from subwords
    skipped: tuple[str, ...] = ()  # tokens of a text that the model lacks


def reading_of(message: pb.Reading) -> Reading:
    return Reading(
        dict(message.matched), tuple(dict.fromkeys(message.from_subwords)), tuple(dict.fromkeys(message.skipped))
    )


class Neighbor(NamedTuple):
    word: str
    score: float

    def __repr__(self) -> str:
        return f"Neighbor({self.word!r}, {self.score:.4f})"


class Neighbors(Records[Neighbor]):
    """The words that a search found, best first. A failed item of a batch is empty, and has an `error`."""

    _columns = Neighbor._fields

    def __init__(self, message: pb.Neighbors, version: str) -> None:
        super().__init__(map(Neighbor, message.words, message.scores))
        self._message = message
        self.version = version  # that answered, such as "news@7"

    @property
    def words(self) -> list[str]:
        return list(self._message.words)

    @property
    def reading(self) -> Reading:
        return reading_of(self._message.reading)

    @property
    def error(self) -> WordvaneError | None:
        failure = self._message.failure
        return error_for(failure.reason, failure.message, failure.suggestions) if failure.reason else None

    def __repr__(self) -> str:
        return f"[] ({self.error})" if self.error else super().__repr__()


class Batch(list[Neighbors]):
    """The results of many searches, in the order of their queries."""

    def to_pandas(self) -> "pandas.DataFrame":
        """One row a found word, with its query's `position` from 0. Needs pandas, which Wordvane does not install."""
        import pandas

        rows = [(position, *neighbor) for position, found in enumerate(self) for neighbor in found]
        return pandas.DataFrame(rows, columns=["position", *Neighbor._fields])
