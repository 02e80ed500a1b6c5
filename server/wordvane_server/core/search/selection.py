"""Applies `SearchOptions`: which rows may be results, and which of them are the best."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.search.debris import is_debris
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space
from wordvane_server.core.vocabulary import fold

DEEPER = 4  # how much further a ranking goes when its top did not fill the limit

_GROUP = 64  # scores that share one maximum in `highest`


class Hits(NamedTuple):
    """The results of one search, best first."""

    rows: Ints
    scores: Floats


class Selection:
    """Options with their words looked up, ready for any number of searches."""

    def __init__(self, space: Space, options: SearchOptions) -> None:
        self.space, self.options = space, options
        self.stop = min(options.most_frequent or len(space), len(space))
        self.excluded = frozenset(space.vocabulary.find_all(options.excluded).tolist() if options.excluded else ())
        self.allowed: Ints | None = None
        if options.allowed is not None:
            rows = np.unique(space.vocabulary.find_all(options.allowed))
            self.allowed = rows[(rows >= 0) & (rows < self.stop)]

    @property
    def rows(self) -> Ints | slice:
        """Every row that is searched."""
        return slice(self.stop) if self.allowed is None else self.allowed

    def __len__(self) -> int:
        return self.stop if self.allowed is None else len(self.allowed)

    def depth(self, own_rows: Sequence[int]) -> int:
        """How far down a ranking the limit is usually filled."""
        return self.options.limit * (2 if self.options.clean else 1) + len(own_rows) + min(len(self.excluded), 20)

    def parts(self, size: int) -> list[Ints | slice]:
        """`rows`, some at a time."""
        return [block if self.allowed is None else self.allowed[block] for block in blocks(len(self), size)]

    def best(self, values: Floats, own_rows: Sequence[int], *, distances: bool = False) -> Hits:
        """The results, from one value for each of `rows`."""
        scores, sign = (-values, -1) if distances else (values, 1)
        depth = self.depth(own_rows)
        while True:
            places = highest(scores, depth)
            hits, complete = self.keep(Hits(rows_at(self.rows, places), scores[places]), own_rows, sign=sign)
            if complete or len(places) < depth:
                return Hits(hits.rows, sign * hits.scores)
            depth *= DEEPER

    def keep(self, ranking: Hits, own_rows: Sequence[int], *, sign: int = 1) -> tuple[Hits, bool]:
        """The results among the top of a ranking, and whether a deeper ranking would give no more.

        Distances come negated, with a `sign` of -1.
        """
        options, (rows, scores) = self.options, ranking
        passing = len(rows)
        if options.threshold is not None:
            passing = int(np.count_nonzero(scores >= np.float32(sign * options.threshold)))
        excluded, stop = self.excluded, self.stop
        own = () if options.include_query else set(own_rows)
        places = [
            place
            for place, row in enumerate(rows.tolist()[:passing])
            if row < stop and row not in own and row not in excluded
        ]
        if len(self.space.zero_rows):
            places = list(compress(places, self.space.scales[rows[places]].tolist()))
        if options.clean:
            places = self._cleaned(rows, places, own_rows)
        kept = np.array(places[: options.limit], np.int64)
        return Hits(rows[kept], scores[kept]), len(kept) == options.limit or passing < len(rows)

    def _cleaned(self, rows: Ints, places: list[int], own_rows: Sequence[int]) -> list[int]:
        vocabulary = self.space.vocabulary
        asked = set(own_rows)
        seen = {fold(vocabulary[row]) for row in asked}
        kept = []
        for place in places:
            row = int(rows[place])
            word = vocabulary[row]
            if row in asked or (fold(word) not in seen and not is_debris(vocabulary, word, row)):
                seen.add(fold(word))
                kept.append(place)
                if len(kept) == self.options.limit:
                    break
        return kept


def highest(scores: NDArray[np.floating], count: int) -> Ints:
    """The places of the `count` highest scores, highest first, ties in order. NaN and -inf never count."""
    floor = -np.finfo(scores.dtype).max
    if len(scores) > 4 * _GROUP * count:
        # The count-th highest of the groups' maxima is a floor that few scores pass, and costs a tenth of a partition.
        maxima = np.fmax.reduce(scores[: len(scores) - len(scores) % _GROUP].reshape(_GROUP, -1))
        floor = np.fmax(floor, -np.partition(-maxima, count - 1)[count - 1])
    elif len(scores) > 2 * count:
        floor = np.fmax(floor, -np.partition(-scores, count - 1)[count - 1])
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def rows_at(rows: Ints | slice, places: Ints) -> Ints:
    return places + (rows.start or 0) if isinstance(rows, slice) else rows[places]
