"""The words that say what each cluster is about."""

import re
from collections import Counter

import numpy as np

from wordvane_server.core.arrays import unit
from wordvane_server.core.clustering.grouping import Grouping
from wordvane_server.core.query import Point, Reading
from wordvane_server.core.search import Searcher
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space
from wordvane_server.core.training.stop_words import ENGLISH_STOP_WORDS

_WORDS = 8
_OF_THE_MODEL = 50_000  # its most frequent words; rarer ones describe little
_OF_THE_TEXTS = 3000


def describing_words(space: Space, grouping: Grouping, used_rows: Counter[int]) -> list[list[str]]:
    """The words nearest each centre. With `used_rows`, the rows of the texts' tokens, they come from those."""
    centers = grouping.centroids
    options = SearchOptions(limit=_WORDS, most_frequent=_OF_THE_MODEL, clean=True)
    if used_rows:
        rows = np.array([row for row, _ in used_rows.most_common(_OF_THE_TEXTS)], np.int64)
        options = SearchOptions(limit=_WORDS, allowed=tuple(filter(_is_telling, space.vocabulary.at(rows))), clean=True)
        if len(centers) > 1:  # or every cluster of plain means is described by "the"
            centers = centers - np.average(centers, axis=0, weights=np.bincount(grouping.labels)).astype(np.float32)
    points = [Point(direction, direction, [], None, Reading()) for direction in unit(centers)]
    return [space.vocabulary.at(hits.rows[hits.scores > 0]) for hits in Searcher(space).search(points, options)]


def _is_telling(word: str) -> bool:
    """Not a function word, a lone letter, or the end of a contraction such as n't."""
    return word.lower() not in ENGLISH_STOP_WORDS and not re.fullmatch(r"[A-Za-z]|n?['’].*", word)
