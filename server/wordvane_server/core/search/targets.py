"""What a search ranks, and its exact scores."""

from dataclasses import dataclass

import faiss
import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.search.threads import CORES, in_threads
from wordvane_server.core.space import Space

_FEW_DIRECTIONS = 6  # up to here, BLAS spends longer packing a matrix product than computing it
_CACHED_NUMBERS = 1 << 16  # a block of vectors this size stays in a core's own cache
_NUMBERS_A_THREAD = 1 << 22  # fewer are not worth starting one for


def cosines(space: Space, directions: Floats, stop: int | None = None) -> Floats:
    """(directions, words): each unit direction's cosine with the first `stop` words; 0 with a zero vector."""
    return _cosines(space.vectors[:stop], space.scales[:stop], directions)


def _cosines(vectors: Floats, scales: Floats, directions: Floats) -> Floats:
    count, dimensions = vectors.shape
    if len(directions) > _FEW_DIRECTIONS or vectors.size < 4 * _CACHED_NUMBERS:
        return _scaled(directions @ vectors.T, scales)
    size = _CACHED_NUMBERS // dimensions + 1
    cosines = np.empty((len(directions), count), np.float32)

    def fill(part: slice) -> None:
        # Every direction meets a block while it is in the cache, so memory is read once.
        stacked = vectors[part].reshape(-1, 1, size, dimensions) @ directions[:, :, None]  # (blocks, few, size, 1)
        cosines[:, part] = _scaled(stacked.swapaxes(0, 1).reshape(len(directions), -1), scales[part])

    whole = count - count % size
    threads = min(CORES, vectors.size // _NUMBERS_A_THREAD + 1)
    list(in_threads(fill, list(blocks(whole, size * -(-whole // size // threads)))))
    cosines[:, whole:] = _scaled(directions @ vectors[whole:].T, scales[whole:])
    return cosines


def _scaled(products: Floats, scales: Floats) -> Floats:
    products *= scales
    return products.clip(-1, 1, out=products)


@dataclass(frozen=True, eq=False)
class Targets:
    """The words of a space, each scored `gain * cosine + bias[row]`. CSLS is `Targets(space, gain=2, bias=-r)`."""

    space: Space
    gain: float = 1
    bias: Floats | None = None  # (words,)

    def scores(self, directions: Floats, rows: Ints | slice) -> Floats:
        """(directions, rows), exactly."""
        return self._adjusted(_cosines(self.space.vectors[rows], self.space.scales[rows], directions), rows)

    def paired_scores(self, directions: Floats, rows: Ints) -> Floats:
        """Each direction's exact scores for its own line of `rows`; -inf for a row of -1."""
        scores, pointer = np.empty(rows.shape, np.float32), faiss.swig_ptr
        faiss.fvec_inner_products_by_idx(  # type: ignore[attr-defined]
            pointer(scores), pointer(directions), pointer(self.space.vectors), pointer(rows),
            self.space.dimensions, *rows.shape,
        )  # fmt: skip
        scores[rows < 0] = 0
        scores *= self.space.scales[rows]
        scores = self._adjusted(np.minimum(scores, 1, out=scores), rows)
        scores[rows < 0] = -np.inf
        return scores

    def _adjusted(self, scores: Floats, rows: Ints | slice) -> Floats:
        if self.gain != 1:
            scores *= self.gain
        if self.bias is not None:
            scores += self.bias[rows]
        return scores


def as_targets(searched: Space | Targets) -> Targets:
    return searched if isinstance(searched, Targets) else Targets(searched)
