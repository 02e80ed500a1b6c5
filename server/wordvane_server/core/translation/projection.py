"""How one language's vectors enter the space that both languages share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks, unit
from wordvane_server.core.space import Space

FREQUENT_WORDS = 50_000  # rarer words are mostly names and debris, which would skew a mean or a sample
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Projection:
    """A vector v goes to unit((unit(v) - mean) @ matrix)."""

    mean: Floats  # (dimensions,)
    matrix: Floats  # (dimensions, shared dimensions)

    def apply(self, directions: Floats) -> Floats:
        """From rows of unit length. Zero rows stay zero."""
        return unit(_centred(directions, self.mean) @ self.matrix)

    def first(self, space: Space, count: int | None = None) -> Floats:
        """The shared vectors of a model's first words, or of all."""
        size = min(count or len(space), len(space))
        vectors = np.empty((size, self.matrix.shape[1]), np.float32)
        for block in blocks(size, _ROWS_AT_ONCE):
            vectors[block] = self.apply(space.units(block))
        return vectors


class Alignment(NamedTuple):
    source: Projection
    target: Projection


class Language:
    """A model as the centring methods see it: unit length, centred, unit length again."""

    def __init__(self, space: Space) -> None:
        self.space = space
        scales = space.scales[:FREQUENT_WORDS]
        self.mean: Floats = scales @ space.vectors[:FREQUENT_WORDS] / max(int(np.count_nonzero(scales)), 1)

    def centred(self, rows: Ints) -> Floats:
        return unit(_centred(self.space.units(rows), self.mean))


def _centred(directions: Floats, mean: Floats) -> Floats:
    centred = directions - mean
    centred[~directions.any(axis=1)] = 0
    return centred
