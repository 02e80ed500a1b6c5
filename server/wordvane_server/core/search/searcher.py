"""Answers each search from the cheapest source that can: the table of frequent words, the index, or a scan."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import faiss
import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.derived import Derived
from wordvane_server.core.query import Point
from wordvane_server.core.search.probing import Care, Prober
from wordvane_server.core.search.scanning import scan
from wordvane_server.core.search.selection import DEEPER, Hits, Selection
from wordvane_server.core.search.targets import Targets, as_targets
from wordvane_server.core.search.threads import CORES, in_threads
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

CHEAP_SCAN = 1 << 21  # numbers that a scan reads in about the time of one search of the index

_QUICK_INDEX = 1 << 28  # numbers in the largest model whose every list can be scanned in a few milliseconds
_RANKED_AT_ONCE = 1 << 13  # queries times depth
_WORDS_PER_RESULT = 100  # with fewer, the index would score most of them anyway


@dataclass(frozen=True)
class Shortcuts:
    """The index, and the rankings of the first words, made beforehand since most lookups ask for those."""

    prober: Prober
    table_rows: Ints  # (words in the table, depth)
    table_scores: Floats


class Searcher:
    """Safe to share between threads. It scans every vector until `attach` gives it an index."""

    def __init__(self, searched: Space | Targets, shortcuts: Shortcuts | None = None) -> None:
        self.targets = as_targets(searched)
        self.space = self.targets.space
        self._shortcuts = shortcuts

    def attach(self, derived: Derived) -> None:
        """Start to use what `build_index` made from the same targets."""
        if derived.arrays:
            index = faiss.deserialize_index(derived.arrays["index"])
            prober = Prober(self.targets, index, Care(**derived.description["care"]))
            rows, scores = np.asarray(derived.arrays["table_rows"]), np.asarray(derived.arrays["table_scores"])
            self._shortcuts = Shortcuts(prober, rows, scores)

    def is_quick(self, options: SearchOptions, count: int = 1) -> bool:
        """Whether `count` searches take a few milliseconds at most, and so are not worth a thread."""
        if count * (options.limit + len(options.excluded) + len(options.allowed or ())) > 200:
            return False
        words = min(options.most_frequent or len(self.space), len(self.space))
        words = words if options.allowed is None else len(options.allowed)
        indexed = self._shortcuts is not None and not options.exact and options.most_frequent is None
        return count * words * self.space.dimensions <= (_QUICK_INDEX if indexed and count == 1 else 2 * CHEAP_SCAN)

    def search(self, points: Sequence[Point], options: SearchOptions) -> list[Hits]:
        """The best words for each point, with exact scores. A point's `row` and `own_rows` are rows of this space."""
        selection = Selection(self.space, options)
        shortcuts = None if options.exact or selection.allowed is not None else self._shortcuts
        found: dict[int, Hits] = {}
        waiting: dict[int, list[int]] = defaultdict(list)  # by the depth that they need
        for number, point in enumerate(points):
            if shortcuts and point.row is not None and point.row < len(shortcuts.table_rows):
                ranked = Hits(shortcuts.table_rows[point.row], shortcuts.table_scores[point.row])
                found[number], complete = selection.keep(ranked, point.own_rows)
                if complete:
                    continue
            # Texts differ in their counts of own words; rounding lets them share a search.
            waiting[-(-selection.depth(point.own_rows) // 7) * 7].append(number)

        while waiting:
            depth = min(waiting)
            numbers = waiting.pop(depth)
            directions = np.array([points[number].direction for number in numbers], np.float32)
            prober = shortcuts.prober if shortcuts and self._index_pays(selection, depth, len(numbers)) else None
            for number, ranking in zip(numbers, self._rank(directions, depth, selection, prober), strict=True):
                found[number], complete = selection.keep(ranking, points[number].own_rows)
                if not complete and len(ranking.rows) == depth:
                    waiting[depth * DEEPER].append(number)
        return [found[number] for number in range(len(points))]

    def _index_pays(self, selection: Selection, depth: int, count: int) -> bool:
        # Under a filter the index scans more lists to find as many words, and a batch makes scanning cheaper.
        share = 1 / 16 if count < 8 else 1 / 4
        words = len(selection)
        return words >= max(depth * _WORDS_PER_RESULT, share * len(self.space))

    def _rank(self, directions: Floats, depth: int, selection: Selection, prober: Prober | None) -> list[Hits]:
        """From the index where it is sure, and else by scanning."""
        if prober is None:
            return scan(self.targets, directions, depth, selection)
        size = min(max(-(-len(directions) // CORES), 8), _RANKED_AT_ONCE // depth)
        parts = list(blocks(len(directions), size))
        rankings, sure = [], []
        for probed in in_threads(lambda part: prober.rank(directions[part], depth, selection.stop), parts):
            rankings += list(map(Hits, probed.rows, probed.scores))
            sure += probed.sure.tolist()
        if unsure := [number for number, is_sure in enumerate(sure) if not is_sure]:
            for number, hits in zip(unsure, scan(self.targets, directions[unsure], depth, selection), strict=True):
                rankings[number] = hits
        return rankings
