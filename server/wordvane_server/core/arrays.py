"""Array types, and the small operations that every algorithm needs."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]

_SAFE_LENGTHS = (1e-15, 1e15)  # outside these, squares leave the range of float32


def lengths(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis, right for very small and very large numbers too."""
    rows = vectors.reshape(-1, vectors.shape[-1])
    with np.errstate(over="ignore"):
        result: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        extreme = (result < _SAFE_LENGTHS[0]) | (result > _SAFE_LENGTHS[1])
        if extreme.any():
            result[extreme] = np.linalg.norm(rows[extreme].astype(np.float64), axis=1)
    return result.reshape(vectors.shape[:-1])


def unit(vectors: Floats, out: Floats | None = None) -> Floats:
    """A copy, or `out`, scaled to unit length along the last axis. Zero vectors stay zero."""
    size = lengths(vectors)[..., None]
    size[size == 0] = 1
    scaled: Floats = np.divide(vectors, size, out=out)
    return scaled


def blocks(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `count` items, `size` at a time."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
