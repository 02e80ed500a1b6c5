"""Completes "a is to b as c is to ...", by three methods."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from wordvane_server.core.arrays import Floats, blocks
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Point, Query, Reading, locate
from wordvane_server.core.search.batches import search_in_steps
from wordvane_server.core.search.searcher import Searcher
from wordvane_server.core.search.selection import Hits, Selection
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

AnalogyMethod: TypeAlias = Literal["additive", "multiplicative", "angular"]

DEFAULT_METHOD: AnalogyMethod = "additive"

_COSINES_AT_ONCE = 1 << 24
_EPSILON = 1e-6  # keeps 3CosMul finite; gensim's value


class Analogy(NamedTuple):
    directions: tuple[Floats, Floats, Floats]  # a, b and c
    point: Point  # b - a + c

    @property
    def reading(self) -> Reading:
        return self.point.reading


def locate_analogy(space: Space, queries: Sequence[Query], *, suggest: bool = True) -> Analogy:
    a, b, c = (locate(space, query, suggest=suggest) for query in queries)
    total = b.direction - a.direction + c.direction
    length = np.sqrt(total @ total)
    if length < _EPSILON:
        raise InvalidArgument("b - a + c is all zeros, so it has no direction to compare. Use other queries.")
    reading = a.reading
    reading.add(b.reading)
    reading.add(c.reading)
    point = Point(total, total / length, a.own_rows + b.own_rows + c.own_rows, None, reading)
    return Analogy((a.direction, b.direction, c.direction), point)


def solve_analogies(
    searcher: Searcher, analogies: Sequence[Analogy], method: AnalogyMethod, options: SearchOptions
) -> Work[list[Hits]]:
    if method == "additive":
        return (yield from search_in_steps(searcher, [analogy.point for analogy in analogies], options))
    selection = Selection(searcher.space, options)
    found = []
    for block in blocks(len(analogies), _COSINES_AT_ONCE // (3 * len(selection) + 1)):
        yield Progress("searching", block.start, len(analogies))
        terms = np.array([analogy.directions for analogy in analogies[block]])  # (analogies, 3, dimensions)
        cosines = searcher.targets.scores(terms.reshape(-1, terms.shape[2]), selection.rows)
        for analogy, three in zip(analogies[block], cosines.reshape(len(terms), 3, len(selection)), strict=True):
            values = _cos_mul(three) if method == "multiplicative" else _angular(analogy, three)
            found.append(selection.best(values, analogy.point.own_rows, distances=method == "angular"))
    return found


def _cos_mul(cosines: Floats) -> Floats:
    """3CosMul (Levy and Goldberg 2014), from the cosines of a, b and c with each word, which it overwrites."""
    cosines += 1
    cosines /= 2
    a, b, c = cosines
    scores: Floats = b * c / (a + _EPSILON)
    return scores


def _angular(analogy: Analogy, cosines: Floats) -> Floats:
    """How far each word is from making the same angles with c and b as a makes with b and c."""
    a, b, c = analogy.directions
    a_to_b, a_to_c = np.arccos(np.clip([a @ b, a @ c], -1, 1))
    from_b, from_c = np.arccos(cosines[1:])
    distances: Floats = np.sqrt((from_c - a_to_b) ** 2 + (from_b - a_to_c) ** 2)
    return distances
