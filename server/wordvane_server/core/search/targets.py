"""What a search ranks, and its exact scores."""

from dataclasses import dataclass

import faiss
import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.search.threads import in_threads
from wordvane_server.core.space import Space

_FEW_DIRECTIONS = 8  # up to here, BLAS spends longer packing a matrix product than computing it
_NUMBERS_A_PART = 1 << 22  # fewer are not worth starting a thread for


def _cosines(vectors: Floats, scales: Floats, directions: Floats) -> Floats:
    vectors = np.ascontiguousarray(vectors, np.float32)  # as stored ones are; faiss reads them through a pointer
    if len(directions) > _FEW_DIRECTIONS:
        return _scaled(directions @ vectors.T, scales)
    cosines = np.empty((len(directions), len(vectors)), np.float32)
    directions = np.ascontiguousarray(directions, np.float32)
    parts = list(blocks(len(vectors), _NUMBERS_A_PART // vectors.shape[1]))
    every = np.tile(np.arange(len(directions)), (parts[0].stop if parts else 0, 1))

    def fill(part: slice) -> None:
        # Each word meets every direction while it is in the cache, so memory is read once.
        products = _inner_products(vectors[part], directions, every[: part.stop - part.start])
        cosines[:, part] = products.T
        _scaled(cosines[:, part], scales[part])

    list(in_threads(fill, parts))
    return cosines


def _inner_products(left: Floats, right: Floats, rows: Ints) -> Floats:
    """Each of `left` with its own line of `rows` of `right`. All three are contiguous."""
    products, pointer = np.empty(rows.shape, np.float32), faiss.swig_ptr
    faiss.fvec_inner_products_by_idx(  # type: ignore[attr-defined]
        pointer(products), pointer(left), pointer(right), pointer(rows), left.shape[1], *rows.shape
    )
    return products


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
        scores = _inner_products(directions, self.space.vectors, rows)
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
