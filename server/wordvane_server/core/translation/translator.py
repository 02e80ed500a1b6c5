"""Two models in one shared space, and searches from either into the other."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from wordvane_server.core.arrays import Floats, unit
from wordvane_server.core.errors import InvalidArgument, UnknownWord, listed
from wordvane_server.core.progress import Work
from wordvane_server.core.query import Point, Query, locate
from wordvane_server.core.search import Searcher, Targets
from wordvane_server.core.space import Space
from wordvane_server.core.translation.lexicon import Coverage, look_up
from wordvane_server.core.translation.precision import Precision, Quiz
from wordvane_server.core.translation.projection import Projection

Retrieval: TypeAlias = Literal["csls", "cosine"]
_SAMPLES = 500
_COMMON_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class Side:
    """One language of a translator."""

    model: Space
    projection: Projection
    vectors: Floats  # (words, shared dimensions), of unit length or zero
    hubness: Floats  # (words,)

    @cached_property
    def shared(self) -> Space:
        return Space(self.model.vocabulary, self.vectors, (self.model.scales != 0).astype(np.float32))

    def targets(self, retrieval: Retrieval) -> Targets:
        """This language's words as the results of a search."""
        return Targets(self.shared, gain=2, bias=-self.hubness) if retrieval == "csls" else Targets(self.shared)

    def sample_queries(self) -> dict[str, Floats]:
        """Queries from this language, on which the other language's index is calibrated."""
        random = np.random.default_rng(0)
        rows = np.flatnonzero(self.model.scales)
        common = rows[:_COMMON_WORDS]
        sums = sum(sign * self.model.units(random.choice(common, _SAMPLES)) for sign in (1, 1, -1))
        return {
            "frequent words": self.vectors[random.permutation(common)[:_SAMPLES]],
            "rare words": self.vectors[random.permutation(rows)[:_SAMPLES]],
            "analogies": self.projection.apply(unit(np.asarray(sums))),
        }


def locate_across(asking: Side, answering: Side, query: Query, suggest: bool) -> Point:
    """A query of one language as a point to search the other from, where none of the words is its own."""
    try:
        point = locate(asking.model, query, suggest=suggest)
    except UnknownWord as error:
        if not isinstance(query, str) or answering.model.vocabulary.find(query) is None:
            raise
        hint = "It is a word of the other language: to translate from that one, switch `reverse` (--reverse)."
        raise UnknownWord(f"{error} {hint}", error.suggestions) from None
    direction = asking.projection.apply(point.direction[None])[0] if point.row is None else asking.vectors[point.row]
    return Point(direction, direction, [], None, point.reading)


def score(
    source: Side, target: Side, entries: Iterable[tuple[str, str]], retrieval: Retrieval
) -> Work[tuple[Precision, Coverage]]:
    """Precision on a test dictionary. Pairs with an unknown word are left out, as in the MUSE benchmark."""
    lexicon = look_up(source.model, target.model, entries)
    if not len(lexicon.pairs):
        lacking = lexicon.coverage.unknown_examples
        raise InvalidArgument(
            f"Too few usable pairs: the models know none of the test dictionary's {lexicon.coverage.pairs:,}."
            + (f" They lack {listed(lacking)}." if lacking else "")
            + " Give pairs of words in the translator's two languages."
        )
    quiz = Quiz(source.model, target.model, lexicon.pairs)
    precision = yield from quiz.take(source.vectors[quiz.asked], Searcher(target.targets(retrieval)))
    return precision, lexicon.coverage
