"""Searches the faiss index, each query as widely as its own results call for.

A fixed number of lists is wasted on a frequent word and too few for a rare word or a random vector. So a query starts
narrow and looks at where its best words came from. If they came from lists late in its order, more of them lie beyond,
and it widens. The test holds for any distribution of queries, which a threshold on scores does not.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.search.filing import LIST_BITS, widened
from wordvane_server.core.search.targets import Targets

_LOW_BITS = (1 << LIST_BITS) - 1
_FIRST_LISTS = 32
_FEWEST_DISTINCT = 14
_ENTRIES_PER_CANDIDATE = 600  # scanning this many costs several times more than scoring one more candidate


@dataclass(frozen=True)
class Care:
    """The two settings that calibration chooses."""

    reach: float  # lists to scan, as a multiple of the mean position of the lists that held the best words
    margin: float  # the gap from the last result to the first word not scored, in errors of the codes


class Probed(NamedTuple):
    rows: Ints  # (queries, depth), best first
    scores: Floats  # the same shape, exact
    sure: NDArray[np.bool_]  # (queries,) false where more candidates must be scored to tell
    entries: int  # the work done


class Prober:
    def __init__(self, targets: Targets, index: Any, care: Care) -> None:
        """`index` is what `file_words` made from the targets."""
        self._targets, self._index, self._care = targets, index, care
        self._centres = index.quantizer.reconstruct_n(0, index.nlist)
        self._list_size = index.ntotal / index.nlist
        self._widths = [_FIRST_LISTS]
        while self._widths[-1] < index.nlist:
            self._widths.append(min(2 * self._widths[-1], index.nlist))

    def rank(self, directions: Floats, depth: int, stop: int) -> Probed:
        """The best `depth` of the first `stop` rows, for each direction."""
        count, list_count = len(directions), len(self._centres)
        queries = widened(directions, self._targets, self._index.d)
        # For one query, BLAS would wake its threads and leave them spinning.
        coarse = np.vecdot(self._centres, queries)[None] if count == 1 else queries @ self._centres.T
        order = np.argsort(-coarse, axis=1)  # (queries, lists)
        positions = np.empty(coarse.shape, np.uint16)  # the inverse of `order`

        watched = 2 * max(depth, 10) + 8  # more than are returned, so that their mean position is steady
        keys = np.full((count, watched), -1)  # a row, shifted, plus the position of its list
        scores = np.full((count, watched), -np.inf, np.float32)
        unscored = np.full(count, -np.inf, np.float32)  # about the best score that the codes may have hidden
        scanned, wanted, entries = np.zeros(count, np.int64), np.ones(count), 0.0

        for width in self._widths:
            active = np.flatnonzero((wanted > scanned) & (wanted <= width))
            if not len(active):
                continue
            column, steps = active[:, None], np.arange(width)
            lists = order[active, :width]
            positions[column, lists] = steps
            products = coarse[column, lists]
            lists[steps < scanned[column]] = -1
            candidates = 3 * watched + int(width * self._list_size) // _ENTRIES_PER_CANDIDATE
            rough, ids = self._scan(queries[active], lists, products, candidates, stop)

            found = np.concatenate(
                [keys[active], ids & ~_LOW_BITS | positions[column, ids & _LOW_BITS * (ids >= 0)]], 1
            )
            exact = self._targets.paired_scores(directions[active], ids >> LIST_BITS)
            unscored[active] = np.fmax(unscored[active], self._ceiling(rough, exact))
            best_keys, best_scores = _merged(found, np.concatenate([scores[active], exact], axis=1), watched)
            keys[active], scores[active] = best_keys, best_scores

            lateness = np.where(best_keys < 0, width, best_keys & _LOW_BITS).sum(axis=1) / watched + 0.5
            wanted[active] = np.minimum(self._care.reach * lateness, list_count)
            entries += (width - scanned[active]).sum() * self._list_size
            scanned[active] = width
        # Some models give many words one vector. Copies are one piece of evidence, not several.
        varied = (scores[:, 1:] < scores[:, :-1]).sum(axis=1) >= _FEWEST_DISTINCT
        sure = varied & (scores[:, depth - 1] > unscored)
        return Probed(keys[:, :depth] >> LIST_BITS, scores[:, :depth], sure, int(entries))

    def _scan(self, queries: Floats, lists: Ints, products: Floats, count: int, stop: int) -> tuple[Floats, Ints]:
        """The best entries of each query's lists by their codes: scores and ids, padded with an id of -1."""
        rough, ids = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.int64)
        parameters = faiss.SearchParametersIVF()
        parameters.nprobe = lists.shape[1]
        if stop < len(self._targets.space):
            parameters.sel = selector = faiss.IDSelectorRange(0, stop << LIST_BITS)  # noqa: F841 (keeps it alive)
        # The Python wrapper of this method takes no parameters, and setting `nprobe` on the index is not thread-safe.
        pointer = faiss.swig_ptr
        self._index.search_preassigned_c(
            len(queries), pointer(queries), count, pointer(lists), pointer(products), pointer(rough), pointer(ids),
            False, parameters,
        )  # fmt: skip
        return rough, ids

    def _ceiling(self, rough: Floats, exact: Floats) -> Floats:
        """The last candidate's rough score plus the margin; NaN where the lists ran out, so that nothing was hidden."""
        with np.errstate(invalid="ignore", over="ignore"):
            rough *= self._targets.gain
            errors = exact - rough
            ceiling = rough[:, -1] + self._care.margin * np.sqrt(np.vecdot(errors, errors) / errors.shape[1])
        return np.where(exact[:, -1] > -np.inf, ceiling, np.nan)


def _merged(keys: Ints, scores: Floats, count: int) -> tuple[Ints, Floats]:
    """Each query's `count` best distinct rows. A row found in both of its lists keeps the earlier position."""
    each = np.arange(len(keys))[:, None]
    order = keys.argsort(axis=1)
    keys, scores = keys[each, order], scores[each, order]
    repeated = (keys[:, 1:] ^ keys[:, :-1]) >> LIST_BITS == 0
    scores[:, 1:][repeated] = -np.inf
    keys[:, 1:][repeated] = -1
    order = (-scores).argsort(axis=1)[:, :count]
    return keys[each, order], scores[each, order]
