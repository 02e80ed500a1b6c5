"""How strongly a winner pulls the units around it, and the spreading of per-unit totals by that pull."""

from typing import Literal

import numpy as np

from wordvane_server.core.arrays import Floats, blocks
from wordvane_server.core.som.grid import Grid, GridDistance

Neighborhood = Literal["gaussian", "bubble"]

_REACH = 7.0  # radii; beyond it a Gaussian weight is under 3e-11, and products of such weights are slow denormals
_ROUNDING = 1e-4  # keeps a unit at exactly the radius inside a bubble
_BLOCK_WEIGHTS = 1 << 20


def pull(neighborhood: Neighborhood, distances: Floats, radius: float) -> Floats:
    """The weight at each grid distance. At radius zero only the winner moves."""
    if neighborhood == "bubble" or radius < _ROUNDING:
        return (distances <= radius + _ROUNDING).astype(np.float32)
    scaled = np.minimum(distances * np.float32(1 / radius), np.float32(_REACH))
    weights: Floats = np.exp(scaled * scaled * np.float32(-0.5))
    weights *= scaled < _REACH
    return weights


def spread_gaussian(totals: Floats, source: Grid, target: Grid, radius: float) -> Floats:
    """Weighted sums of (source units, n) totals at each target unit, for the Euclidean Gaussian.

    That Gaussian is a product of one along each axis, so two small matrix products stand in for a units x units one.
    The grids may differ, which is how a coarse grid is interpolated to a finer one.
    """

    def weights(to: Floats, origin: Floats, period: float) -> Floats:
        return pull("gaussian", target.gaps(to[:, None] - origin, period), radius)

    planes = totals.reshape(source.rows, -1)
    spread = np.empty((target.rows, target.columns, totals.shape[1]), np.float32)
    for origin in source.row_kinds:
        down = weights(target.ys(), source.ys()[origin], target.height) @ planes[origin]
        down = down.reshape(target.rows, source.columns, -1)
        for to in target.row_kinds:
            across = weights(target.xs(to.start), source.xs(origin.start), target.width)
            if origin.start == 0:
                np.matmul(across, down[to], out=spread[to])
            else:
                spread[to] += across @ down[to]
    return spread.reshape(target.units, -1)


def spread_any(totals: Floats, grid: Grid, neighborhood: Neighborhood, distance: GridDistance, radius: float) -> Floats:
    """The same for any neighbourhood, on one grid. Totals end with a count; units that won nothing are skipped."""
    table = pull(neighborhood, grid.offset_distances(distance), radius)
    winners = np.flatnonzero(totals[:, -1])
    spread = np.zeros_like(totals)
    for block in blocks(len(winners), max(64, _BLOCK_WEIGHTS // grid.units)):
        weights = np.array([grid.window(table, unit) for unit in winners[block].tolist()]).reshape(-1, grid.units)
        reached = np.flatnonzero(weights.any(axis=0))
        spread[reached] += weights[:, reached].T @ totals[winners[block]]
    return spread
