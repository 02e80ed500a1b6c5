"""How well a map fits its inputs, and how smooth it is."""

import numpy as np

from wordvane_server.core.arrays import Floats, blocks, lengths
from wordvane_server.core.som.grid import Grid
from wordvane_server.core.som.winners import Placement


def quantization_error(placement: Placement) -> float:
    """The mean distance from an input to its winner."""
    return float(placement.distances.mean(dtype=np.float64))


def topographic_error(placement: Placement, grid: Grid) -> float:
    """The share of inputs whose two nearest units are not adjacent; zero on a map of one unit."""
    if grid.units == 1:
        return 0.0
    return float((grid.adjacent[placement.winners] != placement.runners_up[:, None]).all(axis=1).mean())


def u_matrix(codebook: Floats, grid: Grid) -> Floats:
    """Each unit's mean distance to its adjacent units."""
    # Each adjacent pair once, from its lower unit.
    units, sides = np.nonzero(grid.adjacent > np.arange(grid.units)[:, None])
    others = grid.adjacent[units, sides]
    gaps = np.empty(len(units), np.float32)
    for block in blocks(len(units), (1 << 16) // codebook.shape[1]):
        gaps[block] = lengths(codebook[units[block]] - codebook[others[block]])
    totals = np.bincount(units, gaps, grid.units) + np.bincount(others, gaps, grid.units)
    means: Floats = (totals / np.maximum((grid.adjacent >= 0).sum(axis=1), 1)).astype(np.float32)
    return means
