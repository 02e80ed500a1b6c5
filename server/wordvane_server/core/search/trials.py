"""Queries with known answers, drawn from the model itself, to measure an index's recall."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, unit
from wordvane_server.core.query import Point, Reading
from wordvane_server.core.search.searcher import Searcher
from wordvane_server.core.search.selection import Hits
from wordvane_server.core.search.targets import Targets
from wordvane_server.core.search.threads import in_threads
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

FREQUENT_WORDS = 20_000

_QUERIES = 200  # of each kind
_TIE = 1e-6  # scores this close are equal but for rounding, so either word is right


@dataclass(frozen=True)
class Trial:
    kind: str
    points: list[Point]
    options: SearchOptions
    answers: list[Hits]

    def recall(self, searcher: Searcher) -> float:
        results = zip(searcher.search(self.points, self.options), self.answers, strict=True)
        right = sum(int((found.scores >= true.scores.min(initial=np.inf) - _TIE).sum()) for found, true in results)
        asked = sum(len(true.rows) for true in self.answers)
        return right / asked if asked else 1


def draw_trials(
    targets: Targets, samples: Mapping[str, Floats] | None, rng: np.random.Generator, *, held_out: bool
) -> list[Trial]:
    """One trial for each kind of query, one with a large limit and one filtered. `held_out` picks half of `samples`."""
    if samples is None:
        kinds = _queries_of(targets.space, rng)
    else:
        kinds = {kind: _points(directions[held_out::2][:_QUERIES]) for kind, directions in samples.items()}
    everything = [point for points in kinds.values() for point in points]
    plans = [(kind, points, SearchOptions()) for kind, points in kinds.items()]
    plans.append(("limit 100", everything[::25], SearchOptions(limit=100)))
    plans.append(("filtered", everything[1::8], SearchOptions(most_frequent=len(targets.space) // 2)))
    scanner = Searcher(targets)
    return list(in_threads(lambda plan: Trial(*plan, scanner.search(plan[1], replace(plan[2], exact=True))), plans))


def _queries_of(space: Space, rng: np.random.Generator) -> dict[str, list[Point]]:
    rows = np.flatnonzero(space.scales)
    frequent, rare = rng.choice(rows[:FREQUENT_WORDS], _QUERIES), rng.choice(rows, _QUERIES)
    triples = rng.choice(rows[:FREQUENT_WORDS], (_QUERIES, 3))
    # A text's words follow Zipf's law. The very first are left out: they would make all texts alike, and easy.
    tokens = rows[np.exp(rng.uniform(np.log(30), np.log(len(rows) - 1), (_QUERIES, 4))).astype(np.int64)]
    random = unit(rng.standard_normal((_QUERIES, space.dimensions), np.float32))
    noise = random * np.geomspace(0.1, 4, _QUERIES, dtype=np.float32)[:, None]  # from slightly moved to nearly lost
    a, b, c = map(space.units, triples.T)
    return {
        "frequent words": _words(space, frequent),
        "rare words": _words(space, rare),
        "analogies": _points(unit(b - a + c), triples),
        "vectors": _points(unit(space.units(rng.choice(rows, _QUERIES)) + noise)),
        "random vectors": _points(random[::2]),
        "texts": _points(unit((space.vectors[tokens] / 4).sum(axis=1)), tokens),
    }


def _words(space: Space, rows: Ints) -> list[Point]:
    pairs = zip(rows.tolist(), space.units(rows), strict=True)
    return [Point(direction, direction, [row], row, Reading()) for row, direction in pairs]


def _points(directions: Floats, own_rows: Ints | None = None) -> list[Point]:
    owned = np.empty((len(directions), 0), np.int64) if own_rows is None else own_rows
    pairs = zip(directions, owned.tolist(), strict=True)
    return [Point(direction, direction, own, None, Reading()) for direction, own in pairs if direction.any()]
