"""Operations: related words, spectra, orders and taxonomies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from wordvane._batches import query_messages
from wordvane._operations import Operations, Steps, operation
from wordvane._query import QueryLike, query_message
from wordvane._records import Records
from wordvane._search import Neighbors, Reading, reading_of, search_options
from wordvane._wire import build, choose
from wordvane.v1 import exploration_pb2 as pb

if TYPE_CHECKING:
    import pandas


class Stop(NamedTuple):
    word: str
    position: float  # 0 at the start and 1 at the end
    offset: float  # the detour through this word, as a share of the direct way

    def __repr__(self) -> str:
        return f"Stop({self.word!r}, position={self.position:.3f}, offset={self.offset:.3f})"


class Spectrum(Records[Stop]):
    """The words between two ends, by position."""

    _columns = Stop._fields

    def __init__(self, reply: pb.FindSpectrumResponse) -> None:
        super().__init__(Stop(stop.word, stop.position, stop.offset) for stop in reply.stops)
        self.version, self.reading = reply.model, reading_of(reply.reading)


class Ordered(Neighbors):
    """A group's members, lowest score first: the summed angle to the others, or the position on the axis."""

    def __init__(self, reply: pb.OrderWordsResponse) -> None:
        super().__init__(reply.members, reply.model)
        self.indexes = list(reply.indexes)  # of each in the group as given
        self.outlier = reply.outlier if reply.HasField("outlier") else None  # the odd one out, of three or more
        self.axis = tuple(reply.axis)  # its two ends, when ordered along one


@dataclass(frozen=True, repr=False)
class Taxonomy:
    """A tree of words, or one of its branches. Printing it draws the tree."""

    name: str  # its most central word
    words: list[str]  # all below it, leaf after leaf
    children: list["Taxonomy"]  # nearest the terms first; a leaf has none
    distance: float  # its words' mean distance to the terms' plane
    version: str = field(compare=False)
    reading: Reading = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """As JSON values."""
        children = [child.to_dict() for child in self.children]
        return {"name": self.name, "distance": self.distance, "words": self.words, "children": children}

    def to_pandas(self) -> "pandas.DataFrame":
        """One row a word, with the `path` of names down to its leaf. Needs pandas, which Wordvane does not install."""
        import pandas

        return pandas.DataFrame(self._paths(()), columns=["word", "path"])

    def _paths(self, above: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
        path = (*above, self.name)
        return [row for child in self.children for row in child._paths(path)] or [(word, path) for word in self.words]

    def lines(self, own: str = "", below: str = "") -> Iterator[str]:
        """The tree as text, with these prefixes before its first line and before the rest."""
        yield own + (f"{self.name} ({len(self.words):,} words)" if self.children else ", ".join(self.words))
        for child in self.children:
            branch, stem = ("└─ ", "   ") if child is self.children[-1] else ("├─ ", "│  ")
            yield from child.lines(below + branch, below + stem)

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _taxonomy(reply: pb.BuildTaxonomyResponse) -> Taxonomy:
    words, reading = list(reply.words), reading_of(reply.reading)
    built: dict[int, Taxonomy] = {}
    for place, node in reversed(list(enumerate(reply.nodes or [pb.TaxonomyNode()]))):
        own, children = words[node.start : node.start + node.size], [built[child] for child in node.children]
        built[place] = Taxonomy(node.name, own, children, node.distance, reply.model, reading)
    return built[0]


class Exploration(Operations):
    @operation
    def related(
        self,
        model: str,
        words: Iterable[QueryLike],
        *,
        measure: Literal["mean", "nearest", "farthest", "plane"] | None = None,
        power: float | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Neighbors]:
        """The words that belong with a set, nearest first, with the options of `neighbors`. Scores are distances.

        `measure` is the "mean" angle to the members (the default; `power` makes it a power mean), the angle to the
        "nearest" or "farthest" of them, or the distance to the "plane" that they span.
        """
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        request = build(
            pb.FindRelatedRequest,
            model=model,
            members=query_messages(words, "words"),
            measure=choose(pb.Measure, "measure", measure),
            power=power,
            options=options,
        )
        reply = yield from self._call(request, pb.FindRelatedResponse)
        return Neighbors(reply.neighbors, reply.model)

    @operation
    def spectrum(
        self,
        model: str,
        start: QueryLike,
        end: QueryLike,
        *,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Spectrum]:
        """The words on the way from one to another, ends included, with the options of `neighbors`.

        Keeps the `limit` words with the smallest offsets; `threshold` is a ceiling for the offset.
        """
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        request = build(
            pb.FindSpectrumRequest, model=model, start=query_message(start), end=query_message(end), options=options
        )
        return Spectrum((yield from self._call(request, pb.FindSpectrumResponse)))

    @operation
    def order(
        self,
        model: str,
        words: Iterable[QueryLike],
        *,
        by: Literal["centrality", "axis"] | None = None,
        start: QueryLike | None = None,
        end: QueryLike | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Ordered]:
        """A group by centrality, with its odd one out last, or along the axis from `start` to `end`.

        With `by="axis"` and no ends, the axis joins the group's farthest pair. The options of `neighbors` choose which
        members stay; by default all do.
        """
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        request = build(
            pb.OrderWordsRequest,
            model=model,
            members=query_messages(words, "words"),
            by=choose(pb.Ordering, "by", by),
            start=None if start is None else query_message(start),
            end=None if end is None else query_message(end),
            options=options,
        )
        return Ordered((yield from self._call(request, pb.OrderWordsResponse)))

    @operation
    def taxonomy(
        self,
        model: str,
        words: Iterable[QueryLike],
        *,
        seed: int = 0,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Taxonomy]:
        """The `limit` words (500 by default) nearest some words' plane, as a tree, with the options of `neighbors`."""
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        terms = query_messages(words, "words")
        request = build(pb.BuildTaxonomyRequest, model=model, terms=terms, options=options, seed=seed)
        return _taxonomy((yield from self._call(request, pb.BuildTaxonomyResponse)))
