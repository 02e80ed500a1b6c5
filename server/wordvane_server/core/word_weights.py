"""Smooth inverse frequency (Arora, Liang and Ma 2017): a word of probability p weighs a / (a + p)."""

from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from wordvane_server.core.arrays import Floats
from wordvane_server.core.space import Space
from wordvane_server.core.vocabulary import Vocabulary

_SMOOTHING = 0.001  # a
_ZIPF_SHIFT = 2.7
_HEAD = 200  # words taken to be the most frequent when the order is tested
_STANDARD_ERRORS = 5  # a shuffled vocabulary passes by chance less than once in a million times

_weights: WeakKeyDictionary[Space, Floats | None] = WeakKeyDictionary()


def sif_weights(space: Space) -> Floats | None:
    """Each word's weight, from counts or else from rank. None when the model says nothing about frequency."""
    if space not in _weights:
        if space.counts is not None and space.counts.any():
            _weights[space] = _smoothed(space.counts.astype(np.float32))
        elif in_frequency_order(space.vocabulary):
            _weights[space] = _smoothed(1 / (np.arange(len(space), dtype=np.float32) + _ZIPF_SHIFT))
        else:
            _weights[space] = None
    return _weights[space]


def _smoothed(frequencies: Floats) -> Floats:
    return np.asarray(_SMOOTHING / (_SMOOTHING + frequencies / frequencies.sum(dtype=np.float64)), np.float32)


def in_frequency_order(vocabulary: Vocabulary) -> bool:
    """Vector files do not state their order, but in every language the frequent words are the short ones.

    So the first words must be clearly shorter than the rest, without being sorted by spelling or by length.
    """
    if len(vocabulary) < 2 * _HEAD:
        return False
    sizes = np.log(np.diff(vocabulary.offsets))
    head = vocabulary.between(0, _HEAD)
    ascending = sum(left.lower() <= right.lower() for left, right in pairwise(head)) / _HEAD
    if not 0.2 < ascending < 0.8 or (np.diff(sizes) >= 0).all():
        return False
    return bool(sizes[_HEAD:].mean() - sizes[:_HEAD].mean() > _STANDARD_ERRORS * sizes.std() * (2 / _HEAD) ** 0.5)
