"""The vectors that a map trains on, prepared a block at a time so that a mapped model is never copied whole."""

from dataclasses import dataclass

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks, lengths
from wordvane_server.core.errors import InvalidArgument

_SAFE_LENGTHS = (1e-12, 1e12)  # sums of squared distances must stay inside float32
_SHARD_INPUTS = 8_192
_MOST_SHARDS = 64


@dataclass(frozen=True, eq=False)
class Inputs:
    """Training sees inputs and units less the inputs' mean, which keeps float32 precise far from the origin."""

    vectors: Floats  # (inputs, dimensions)
    scales: Floats  # (inputs,) to unit length, or ones
    center: Floats  # (dimensions,) the mean after scaling

    @classmethod
    def of(cls, vectors: Floats, unit_length: bool) -> "Inputs":
        """From finite vectors, none of them zero where they are to have unit length."""
        size = lengths(vectors)
        longest = size.max()
        if np.isinf(longest):
            raise InvalidArgument("A vector is too long for float32. Rescale the vectors.")
        if not unit_length and longest and not _SAFE_LENGTHS[0] < longest < _SAFE_LENGTHS[1]:
            raise InvalidArgument(
                f"The longest vector has length {longest:.3g}, too extreme to measure distances in float32. "
                "Rescale the vectors, or leave unit_length on."
            )
        scales: Floats = np.reciprocal(size) if unit_length else np.ones_like(size)
        total = sum((scales[block] @ vectors[block]).astype(np.float64) for block in blocks(len(vectors), 1024))
        return cls(np.asarray(vectors), scales, np.asarray(total / len(vectors), np.float32))

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def dimensions(self) -> int:
        return len(self.center)

    def take(self, rows: Ints | slice) -> Floats:
        """Scaled and centred inputs, as a new array."""
        taken = self.vectors[rows] * self.scales[rows, None]
        taken -= self.center
        return taken

    def shards(self) -> list["Inputs"]:
        """Consecutive parts, one task each.

        They depend on the inputs alone, so totals add up in the same order on any number of threads or machines.
        """
        count = 1 if len(self) < 512 else 2
        while count < _MOST_SHARDS and len(self) > count * _SHARD_INPUTS:
            count *= 2
        parts = blocks(len(self), -(-len(self) // count))
        return [Inputs(self.vectors[part], self.scales[part], self.center) for part in parts]
