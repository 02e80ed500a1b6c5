"""Items' vectors, which may be far larger than memory, and the way that they are prepared."""

from dataclasses import dataclass

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks, unit

_BLOCK_NUMBERS = 1 << 21


@dataclass(frozen=True, eq=False)
class Prepared:
    """Indexing gives prepared copies of the items that have a vector."""

    vectors: Floats  # (items with a vector, dimensions), often a memory map
    scaled: bool
    mean: Floats | None

    @classmethod
    def of(cls, vectors: Floats, *, scaled: bool, centered: bool) -> "Prepared":
        """Centring is: unit length, subtract the mean, unit length again."""
        if not centered:
            return cls(vectors, scaled, None)
        units = cls(vectors, True, None)
        total = np.sum([units[block].sum(axis=0, dtype=np.float64) for block in units.blocks()], axis=0)
        return cls(vectors, True, (total / len(vectors)).astype(np.float32))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> Floats:
        points = unit(self.vectors[rows]) if self.scaled else np.array(self.vectors[rows])
        if self.mean is None:
            return points
        points -= self.mean
        return unit(points, out=points)

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    def blocks(self) -> list[slice]:
        return list(blocks(len(self), _BLOCK_NUMBERS // self.dimensions))

    def sample(self, size: int, seed: int) -> Ints:
        """At most so many rows, in order."""
        if len(self) <= size:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(seed).choice(len(self), size, replace=False))
