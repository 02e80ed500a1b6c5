"""Makes the faiss index: k-means lists that hold each word twice, as 4-bit codes of its residual."""

import math
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.search.targets import Targets
from wordvane_server.core.search.threads import in_threads

LIST_BITS = 16  # an entry's id is its row, shifted by this, plus its list

_BLOCK = 512  # words whose scores against all centres stay in the cache
_BIAS_STRETCH = 2  # a query weighs the bias far more than any other dimension, so lists and codes should too
_SAMPLED_PER_LIST = 24
_ROUNDS = 6
_SPILL_PENALTY = 1.5  # SOAR's lambda


def widened(directions: Floats, targets: Targets, width: int) -> Floats:
    """Queries whose inner product with a filed vector is the score, divided by the gain."""
    if width == directions.shape[1]:
        return directions
    queries = np.zeros((len(directions), width), np.float32)
    queries[:, : directions.shape[1]] = directions
    if targets.bias is not None:
        queries[:, -1] = 1 / _BIAS_STRETCH
    return queries


def file_words(targets: Targets, rng: np.random.Generator) -> Work[faiss.IndexIVFPQFastScan]:
    """Zero vectors are left out."""
    rows = np.flatnonzero(targets.space.scales)
    list_count = min(round(3 * math.sqrt(len(rows))), 1 << LIST_BITS)
    sample = _filed(targets, rng.choice(rows, min(_SAMPLED_PER_LIST * list_count, len(rows)), replace=False))
    centres = yield from _centres(sample, list_count)
    width = centres.shape[1]
    quantizer = faiss.IndexFlatIP(width)
    quantizer.add(centres)
    index = faiss.IndexIVFPQ(quantizer, width, list_count, width // _part_size(targets), 4, faiss.METRIC_INNER_PRODUCT)
    overlaps = centres @ centres.T

    sample = sample[-2048:].copy()
    index.pq.cp.niter = 8
    index.pq.train(sample - centres[_two_lists(sample, centres, overlaps)[:, 0]])
    index.is_trained = True

    lists = np.empty((len(rows), 2), np.int64)
    codes = np.empty((len(rows), 2, index.code_size), np.uint8)

    def encode(block: slice) -> int:
        vectors = _filed(targets, rows[block])
        lists[block] = _two_lists(vectors, centres, overlaps)
        residuals = vectors[:, None] - centres[lists[block]]
        codes[block] = index.pq.compute_codes(residuals.reshape(-1, width)).reshape(len(vectors), 2, -1)
        return int(block.stop)

    for done in in_threads(encode, list(blocks(len(rows), _BLOCK))):
        if done % (16 * _BLOCK) == 0:
            yield Progress("indexing", done, len(rows))
    _add_entries(index, rows.repeat(2), lists.ravel(), codes.reshape(lists.size, -1))
    codes.resize(0, refcheck=False)  # the peak of memory comes next
    packed = faiss.IndexIVFPQFastScan(index)
    packed.referenced_objects = [quantizer]  # type: ignore[attr-defined]
    packed.orig_invlists = None
    return packed


def _part_size(targets: Targets) -> int:
    """Dimensions that share one 4-bit code."""
    return 1 if targets.space.dimensions < 48 else 2


def _filed(targets: Targets, rows: Ints) -> Floats:
    """Unit vectors, padded to whole parts, then the bias in a part of its own."""
    dimensions, part = targets.space.dimensions, _part_size(targets)
    padding = -dimensions % part + (0 if targets.bias is None else part)
    vectors = targets.space.units(rows)
    if padding:
        vectors = np.pad(vectors, ((0, 0), (0, padding)))
    if targets.bias is not None:
        vectors[:, -1] = targets.bias[rows] * (_BIAS_STRETCH / targets.gain)
    return vectors


def _centres(sample: Floats, count: int) -> Work[Floats]:
    """A few rounds of Lloyd's k-means on a shuffled sample. More rounds gave no better lists."""
    from scipy.sparse import csr_array

    centres = sample[:count].copy()

    def nearest(block: slice) -> Ints:
        closeness = sample[block] @ centres.T
        closeness -= np.vecdot(centres, centres) / 2
        found: Ints = closeness.argmax(axis=1)
        return found

    for done in range(_ROUNDS):
        yield Progress("planning the index", done, _ROUNDS)
        labels = np.concatenate(list(in_threads(nearest, list(blocks(len(sample), _BLOCK)))))
        members = csr_array((np.ones(len(sample), np.float32), (labels, np.arange(len(sample)))), (count, len(sample)))
        sizes = np.bincount(labels, minlength=count)[:, None]
        np.divide(members @ sample, sizes, out=centres, where=sizes > 0, casting="same_kind")
    return centres


def _two_lists(vectors: Floats, centres: Floats, overlaps: Floats) -> Ints:
    """(vectors, 2): the nearest centre, and a near one whose residual points elsewhere (the SOAR rule).

    A query that overlooks the first list, because the word's residual points at it, then tends to try the second.
    """
    each = np.arange(len(vectors))
    products = vectors @ centres.T
    closeness = products - overlaps.diagonal() / 2
    first = closeness.argmax(axis=1)
    residuals = vectors - centres[first]
    # -(x - c) . r for every centre c, with r = x - first centre, from products that are already known
    along = products
    along -= overlaps[first]
    along -= np.vecdot(residuals, vectors)[:, None]
    along *= along
    along *= _SPILL_PENALTY / 2 / (np.vecdot(residuals, residuals)[:, None] + 1e-6)
    closeness -= along
    closeness[each, first] = -np.inf
    return np.stack([first, closeness.argmax(axis=1)], axis=1)


def _add_entries(index: Any, rows: Ints, lists: Ints, codes: NDArray[np.uint8]) -> None:
    order = np.argsort(lists, kind="stable")
    for number, members in enumerate(np.split(order, np.cumsum(np.bincount(lists))[:-1])):
        ids, member_codes = rows[members] << LIST_BITS | number, codes[members]
        index.invlists.add_entries(number, len(members), faiss.swig_ptr(ids), faiss.swig_ptr(member_codes))
    index.ntotal = len(rows)
