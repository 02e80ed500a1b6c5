"""Groups a map's units into regions, each named by its central words."""

from collections.abc import Sequence

import numpy as np

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.kmeans import assign, kmeans
from wordvane_server.core.som.grid import Grid
from wordvane_server.core.som.neighborhoods import spread_gaussian

_NAMING_WORDS = 3
_NAMING_LENGTH = 30  # characters of each, since a label may be a whole text
_MOST_BY_DEFAULT = 12
_BLUR = 0.8  # cells; without it, a map that ended at a tiny radius has speckles for regions


def find_regions(
    codebook: Floats, grid: Grid, labels: Sequence[str], winners: Ints, distances: Floats, count: int | None, seed: int
) -> tuple[Ints, list[str]]:
    """Each unit's region and each region's name, by k-means on the units that won something. None chooses a count."""
    occupied = np.unique(winners)
    if count is None:
        count = min(_MOST_BY_DEFAULT, round(len(occupied) ** 0.5 / 2))
    if not count:
        return np.zeros(0, np.int64), []
    weights = spread_gaussian(np.ones((grid.units, 1), np.float32), grid, grid, _BLUR)
    codebook = spread_gaussian(codebook, grid, grid, _BLUR) / weights
    centers = kmeans(codebook[occupied], min(count, len(occupied)), metric="euclidean", restarts=1, seed=seed).centroids
    origin = centers.mean(axis=0)
    regions, to_center = assign(codebook - origin, centers - origin)
    # An input's offset from its unit is nearly at right angles to the unit's from the centre, so their squares add.
    central = np.argsort(to_center[winners] + distances**2, kind="stable")
    region_of = regions[winners[central]]
    members = (central[region_of == region][:_NAMING_WORDS].tolist() for region in range(len(centers)))
    return regions, [", ".join(labels[each][:_NAMING_LENGTH] for each in inputs) for inputs in members]
