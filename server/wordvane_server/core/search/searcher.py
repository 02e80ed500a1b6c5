"""Answers searches over one set of targets."""

from collections.abc import Sequence

import numpy as np

from wordvane_server.core.arrays import blocks
from wordvane_server.core.derived import Derived
from wordvane_server.core.query import Point
from wordvane_server.core.search.selection import Hits, Selection
from wordvane_server.core.search.targets import Targets, as_targets
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

_SCORES_AT_ONCE = 1 << 25


class Searcher:
    """Safe to share between threads. It scans every vector until `attach` gives it an index."""

    def __init__(self, searched: Space | Targets) -> None:
        self.targets = as_targets(searched)
        self.space = self.targets.space

    def attach(self, derived: Derived) -> None:
        """Start to use what `build_index` made from the same targets."""

    def is_quick(self, options: SearchOptions, count: int = 1) -> bool:
        """Whether `count` searches take a few milliseconds at most, and so are not worth a thread."""
        return count * self.space.vectors.size < 1 << 23

    def search(self, points: Sequence[Point], options: SearchOptions) -> list[Hits]:
        """The best words for each point, with exact scores. A point's `row` and `own_rows` are rows of this space."""
        selection = Selection(self.space, options)
        found = []
        for block in blocks(len(points), _SCORES_AT_ONCE // max(len(selection), 1)):
            scores = self.targets.scores(np.array([point.direction for point in points[block]]), selection.rows)
            found += [selection.best(row, point.own_rows) for row, point in zip(scores, points[block], strict=True)]
        return found
