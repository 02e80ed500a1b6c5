"""Searches the faiss index, each query as widely as its own results call for.

A fixed number of lists is wasted on a frequent word and too few for a rare word or a random vector. So a query starts
narrow and looks at where its best words came from. If they came from lists late in its order, more of them lie beyond,
and it widens. The test holds for any distribution of queries, which a threshold on scores does not.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, lengths
from wordvane_server.core.search.filing import LIST_BITS, widened
from wordvane_server.core.search.targets import Targets

_LOW_BITS = (1 << LIST_BITS) - 1
_FIRST_LISTS = 64  # scanning these costs about as much as the rest of one pass
_FEWEST_DISTINCT = 14
_SECOND_TRY = 5  # times the candidates
_ENTRIES_PER_CANDIDATE = 450  # scanning this many costs several times more than scoring one more candidate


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
        # A short centre has its words spread wide, so its best word is better than its product suggests.
        self._promise = np.maximum(lengths(self._centres), 0.05) ** -0.6
        self._list_size = index.ntotal / index.nlist
        self._widths = [min(_FIRST_LISTS, index.nlist // 8)]
        while self._widths[-1] < (third := index.nlist // 3):  # whatever wants more has little to steer by
            self._widths.append(2 * self._widths[-1] if 2.5 * self._widths[-1] < third else third)
        self._widths.append(index.nlist)
        self._unfiltered = {width: _parameters(width) for width in self._widths}

    def rank(self, directions: Floats, depth: int, stop: int) -> Probed:
        """The best `depth` of the first `stop` rows, for each direction."""
        rows, scores, sure, entries = self._rank(directions, depth, stop, 1)
        if not sure.all():
            again = ~sure
            rows[again], scores[again], sure[again], more = self._rank(directions[again], depth, stop, _SECOND_TRY)
            entries += more
        return Probed(rows, scores, sure, entries)

    def _rank(self, directions: Floats, depth: int, stop: int, generosity: int) -> Probed:
        count, list_count = len(directions), len(self._centres)
        queries = widened(directions, self._targets, self._index.d)
        # For one query, BLAS would wake its threads and leave them spinning.
        products = np.vecdot(self._centres, queries)[None] if count == 1 else queries @ self._centres.T
        order = (products * self._promise).argsort(axis=1)[:, ::-1]  # (queries, lists), the most promising first
        positions = np.zeros(products.shape, np.uint16)  # the inverse of `order`, as far as it has been scanned

        watched = 3 * max(depth, 14) // 2 + 15  # more than are returned, so that their mean position is steady
        keys = np.full((count, watched), -1)  # a row, shifted, plus the position of its list
        scores = np.full((count, watched), -np.inf, np.float32)
        hidden = np.full(count, -np.inf, np.float32)  # about the best score that the codes may have kept from us
        scanned, wanted = np.zeros(count, np.int64), np.ones(count)

        # Queries that want about the same width go together, so that faiss reads each list once for all of them.
        while len(unfinished := (wanted > scanned).nonzero()[0]):
            width = self._widths[bisect_left(self._widths, wanted[unfinished].min())]
            active = unfinished[wanted[unfinished] <= width]
            column, steps = active[:, None], np.arange(width)
            lists = order[column, steps]
            positions[column, lists] = steps
            list_products = products[column, lists]
            lists[steps < scanned[column]] = -1
            candidates = (3 if width == self._widths[0] else 2) * watched
            candidates += int(width * self._list_size) // _ENTRIES_PER_CANDIDATE
            rough, ids = self._scan(queries[active], lists, list_products, generosity * candidates, stop)

            exact = self._targets.paired_scores(directions[active], ids >> LIST_BITS)
            hidden[active] = np.fmax(hidden[active], self._ceiling(rough, exact))
            found = ids & ~_LOW_BITS | positions[column, np.maximum(ids, 0) & _LOW_BITS]
            keys[active], scores[active] = best, _ = _merged(
                np.concatenate([keys[active], found], axis=1), np.concatenate([scores[active], exact], axis=1), watched
            )
            lateness = np.where(best < 0, width, best & _LOW_BITS).sum(axis=1) / watched + 0.5
            scanned[active], wanted[active] = width, np.minimum(self._care.reach * lateness, list_count)

        # Some models give many words one vector. Copies are one piece of evidence, not several.
        varied = (scores[:, 1:] < scores[:, :-1]).sum(axis=1) >= _FEWEST_DISTINCT
        sure = varied & (scores[:, depth - 1] > hidden)
        return Probed(keys[:, :depth] >> LIST_BITS, scores[:, :depth], sure, int(scanned.sum() * self._list_size))

    def _scan(self, queries: Floats, lists: Ints, products: Floats, count: int, stop: int) -> tuple[Floats, Ints]:
        """The best entries of each query's lists by their codes: scores and ids, padded with an id of -1."""
        rough, ids = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.int64)
        parameters = self._unfiltered[lists.shape[1]]
        if stop < len(self._targets.space):
            parameters = _parameters(lists.shape[1], faiss.IDSelectorRange(0, stop << LIST_BITS))
        # The Python wrapper of this method takes no parameters, and setting `nprobe` on the index is not thread-safe.
        pointer = faiss.swig_ptr
        self._index.search_preassigned_c(
            len(queries), pointer(queries), count, pointer(lists), pointer(products), pointer(rough), pointer(ids),
            False, parameters,
        )  # fmt: skip
        return rough, ids

    def _ceiling(self, rough: Floats, exact: Floats) -> Floats:
        """The last candidate's rough score plus the margin; NaN where the lists ran out, so that nothing was hidden."""
        rough = np.where(exact > -np.inf, rough, np.nan) * np.float32(self._targets.gain)
        errors = exact - rough
        ceiling: Floats = rough[:, -1] + self._care.margin * np.sqrt(np.vecdot(errors, errors) / errors.shape[1])
        return ceiling


def _parameters(width: int, selector: Any = None) -> Any:
    parameters = faiss.SearchParametersIVF()
    parameters.nprobe, parameters.sel = width, selector
    parameters.selector = selector  # type: ignore[attr-defined]  # older faiss does not keep it alive
    return parameters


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
