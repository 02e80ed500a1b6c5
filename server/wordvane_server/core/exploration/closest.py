"""The words closest by a distance that is a function of their cosines with a few directions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.search import Hits, Targets
from wordvane_server.core.search.selection import Selection
from wordvane_server.core.search.threads import in_threads
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

Reals: TypeAlias = NDArray[np.floating[Any]]

NOISE = 1e-6  # an angle or distance this small comes from rounding to float32
_SCAN_ERROR = 2e-3  # near zero, the root of float32's precision
_NUMBERS_A_PART = 1 << 22


@dataclass(frozen=True, eq=False)
class Distance:
    directions: Reals  # (few, dimensions), of unit length
    of_cosines: Callable[[Reals], Reals]  # (few, words) to (words,), in the precision given

    def of(self, units: Floats) -> Reals:
        """In double precision, which alone can tell a small angle from none."""
        distances = self.of_cosines(self.directions @ precise(units).T)
        return np.where(distances < NOISE, 0, distances)


def precise(units: Floats | Sequence[Floats]) -> Reals:
    doubles = np.array(units, np.float64)
    doubles /= np.linalg.norm(doubles, axis=-1, keepdims=True)
    return doubles


def angles(cosines: Reals) -> Reals:
    radians: Reals = np.arccos(cosines.clip(-1, 1))
    return radians


def closest(space: Space, distance: Distance, options: SearchOptions, own_rows: Sequence[int]) -> Work[Hits]:
    """Scan in single precision, then measure the results again in double."""
    ceiling = np.inf if options.threshold is None else options.threshold
    selection = Selection(space, replace(options, threshold=ceiling + _SCAN_ERROR))
    targets, directions = Targets(space), distance.directions.astype(np.float32)

    def scan(rows: Ints | slice) -> Reals:
        return distance.of_cosines(targets.scores(directions, rows))

    parts = selection.parts(_NUMBERS_A_PART // max(space.dimensions, len(directions)))
    values = [np.empty(0, np.float32)]
    for scanned in in_threads(scan, parts):
        values.append(scanned.astype(np.float32, copy=False))
        yield Progress("scanning", len(values) - 1, len(parts))
    rows = selection.best(np.concatenate(values), own_rows, distances=True).rows
    scores = distance.of(space.units(rows)).astype(np.float32)
    order = np.lexsort((rows, scores))
    order = order[scores[order] <= ceiling]
    return Hits(rows[order], scores[order])
