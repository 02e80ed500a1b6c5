"""Grows a dictionary: align, take the frequent words that pick each other as new pairs, and align again."""

from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.progress import Progress, Work, finish
from wordvane_server.core.translation import hubness
from wordvane_server.core.translation.linear import whitened
from wordvane_server.core.translation.projection import Alignment, Language

# (most frequent words searched, most rounds). Small rounds are cheap, and are where a weak start takes off.
_STAGES = ((2000, 12), (4000, 2), (10_000, 1))
_GROWTH = 1.03  # a stage ends when a round finds no more than this many times the pairs of the last
_ROWS_AT_ONCE = 512


class Grown(NamedTuple):
    alignment: Alignment
    found: Ints  # (pairs, 2) the words that picked each other in the last round


def grow(source: Language, target: Language, pairs: Ints, start: Alignment) -> Work[Grown]:
    known_words = len(np.unique(pairs[:, 0]))
    stages = [stage for stage in _STAGES[:-1] if stage[0] > known_words] + [_STAGES[-1]]
    grown = Grown(start, pairs[:0])
    for done, (size, rounds) in enumerate(stages):
        for _ in range(rounds):
            yield Progress("self-learning", done, len(stages))
            before = len(grown.found)
            projections = grown.alignment
            found = _mutual(projections.source.first(source.space, size), projections.target.first(target.space, size))
            grown = Grown(whitened(source, target, extended(pairs, found)), found)
            if len(found) <= _GROWTH * before:
                break
    return grown


def extended(pairs: Ints, found: Ints) -> Ints:
    """The dictionary, and the found pairs for words that it does not translate."""
    return np.concatenate([pairs, found[~np.isin(found[:, 0], pairs[:, 0])]])


def _mutual(source: Floats, target: Floats) -> Ints:
    """The pairs whose CSLS score is the highest both of its row and of its column."""
    source_hubness, target_hubness = finish(hubness.both_ways(source, target))
    choices, chosen_scores = np.empty(len(source), np.int64), np.empty(len(source), np.float32)
    column_best = np.full(len(target), -np.inf, np.float32)
    for block in blocks(len(source), _ROWS_AT_ONCE):
        scores = (2 * source[block]) @ target.T
        scores -= target_hubness
        scores -= source_hubness[block, None]
        choices[block] = scores.argmax(axis=1)
        chosen_scores[block] = scores[np.arange(len(scores)), choices[block]]
        np.maximum(column_best, scores.max(axis=0), out=column_best)
    rows = np.flatnonzero(chosen_scores == column_best[choices])
    return np.column_stack([rows, choices[rows]])
