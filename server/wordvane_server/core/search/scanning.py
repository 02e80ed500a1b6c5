"""Ranks words by scoring every one, in memory that does not grow with the model or the batch."""

import numpy as np

from wordvane_server.core.arrays import Floats, blocks
from wordvane_server.core.search.selection import Hits, Selection, highest, rows_at
from wordvane_server.core.search.targets import Targets

_SCORES_AT_ONCE = 1 << 22
_DIRECTIONS_AT_ONCE = 256
_NOTHING = Hits(np.empty(0, np.int64), np.empty(0, np.float32))


def scan(targets: Targets, directions: Floats, depth: int, selection: Selection) -> list[Hits]:
    """The best `depth` of the selection's rows, for each direction."""
    rankings = []
    for block in blocks(len(directions), _DIRECTIONS_AT_ONCE):
        some = directions[block]
        tops = [_NOTHING] * len(some)
        for rows in selection.parts(_SCORES_AT_ONCE // len(some)):
            for number, scores in enumerate(targets.scores(some, rows)):
                places = highest(scores, depth)
                tops[number] = _joined(tops[number], Hits(rows_at(rows, places), scores[places]), depth)
        rankings += tops
    return rankings


def _joined(first: Hits, second: Hits, depth: int) -> Hits:
    if not len(first.rows):
        return second
    scores = np.concatenate([first.scores, second.scores])
    places = np.argsort(-scores, kind="stable")[:depth]
    return Hits(np.concatenate([first.rows, second.rows])[places], scores[places])
