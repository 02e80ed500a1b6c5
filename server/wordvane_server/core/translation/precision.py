"""How often a translation is right. A word is right at k when any listed translation is among its first k."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Point, Reading
from wordvane_server.core.search import Searcher
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space
from wordvane_server.core.translation import hubness
from wordvane_server.core.translation.lexicon import same_word_rows
from wordvane_server.core.translation.projection import Alignment

_DEEPEST = 10
_WORDS_AT_ONCE = 500
# A quick trial ranks only the frequent words and the right answers, and measures hubness only where it matters.
_TRIAL_TARGETS = 20_000
_TRIAL_SOURCES = 10_000
_TRIAL_CANDIDATES = 4


@dataclass(frozen=True)
class Precision:
    """Shares of `words`, from 0 to 1."""

    words: int
    at_1: float
    at_5: float
    at_10: float


class Quiz:
    """Source words and their right answers, in any letter case."""

    def __init__(self, source: Space, target: Space, pairs: Ints) -> None:
        self.source, self.target = source, target
        self.answers: dict[int, set[int]] = {}
        for asked, answer in pairs.tolist():
            self.answers.setdefault(asked, set()).update(same_word_rows(target, answer))
        self.asked = np.array(list(self.answers), np.int64)
        self._trial_rows = np.union1d(np.arange(min(_TRIAL_TARGETS, len(target))), pairs[:, 1])

    def take(self, directions: Floats, searcher: Searcher) -> Work[Precision]:
        """Scan the whole target vocabulary. `directions` are the asked words in the shared space."""
        rankings: list[Ints] = []
        for block in blocks(len(directions), _WORDS_AT_ONCE):
            yield Progress("scoring", block.start, len(directions))
            points = [Point(direction, direction, [], None, Reading()) for direction in directions[block]]
            rankings += [hits.rows for hits in searcher.search(points, SearchOptions(limit=_DEEPEST, exact=True))]
        ranks = self._ranks(rankings)
        return Precision(len(ranks), *(float(np.mean(ranks < depth)) for depth in (1, 5, _DEEPEST)))

    def trial(self, alignment: Alignment) -> float:
        """A quick precision at 1 by CSLS, to compare alignments with."""
        targets = alignment.target.apply(self.target.units(self._trial_rows))
        cosines = alignment.source.apply(self.source.units(self.asked)) @ targets.T
        count = min(_TRIAL_CANDIDATES, len(targets))
        candidates = np.array([np.argpartition(row, -count)[-count:].copy() for row in cosines])
        distinct, places = np.unique(candidates, return_inverse=True)
        penalties = hubness.one_way(targets[distinct], alignment.source.first(self.source, _TRIAL_SOURCES))
        scores = 2 * np.take_along_axis(cosines, candidates, axis=1) - penalties[places]
        best = np.take_along_axis(candidates, scores.argmax(axis=1, keepdims=True), axis=1)
        return float(np.mean(self._ranks(self._trial_rows[best]) == 0))

    def _ranks(self, rankings: Iterable[Ints]) -> Ints:
        return np.array([
            next((rank for rank, row in enumerate(ranking.tolist()) if row in answers), _DEEPEST)
            for ranking, answers in zip(rankings, self.answers.values(), strict=True)
        ])  # fmt: skip
