"""The codebook that training begins with."""

import numpy as np

from wordvane_server.core.arrays import Floats
from wordvane_server.core.som.grid import Grid
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.settings import Start

_PCA_INPUTS = 2_000
_PCA_ROUNDS = 8


def first_codebook(start: Start, grid: Grid, inputs: Inputs, random: np.random.Generator) -> Floats:
    """(units, dimensions), centred as the inputs are."""
    shape = (grid.units, inputs.dimensions)
    if start == "uniform":
        return random.random(shape, np.float32) * 2 - 1 - inputs.center
    if start == "gaussian":
        return random.standard_normal(shape, np.float32) - inputs.center
    if start == "samples":
        return inputs.take(random.choice(len(inputs), grid.units, replace=grid.units > len(inputs)))
    return _plane(grid, inputs.take(random.choice(len(inputs), min(len(inputs), _PCA_INPUTS), replace=False)))


def _plane(grid: Grid, sample: Floats) -> Floats:
    """Units spread over the first two principal components, the first along the grid's longer side."""
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], 2), np.float32)
    for _ in range(_PCA_ROUNDS):  # subspace iteration, which needs no dimensions x dimensions matrix
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    spans = (axes * (sample @ axes).std(axis=0)).T
    longer, shorter = spans[0], spans[1] if len(spans) > 1 else 0 * spans[0]
    down, across = (longer, shorter) if grid.rows > grid.columns else (shorter, longer)
    ys, xs = 2 * grid.ys() / grid.height - 1, 2 * grid.xs(0) / grid.width - 1
    plane: Floats = ys[:, None, None] * down + xs[None, :, None] * across
    return plane.reshape(grid.units, -1).astype(np.float32)
