"""Batch training: every unit becomes the neighbourhood-weighted mean of the inputs.

A wide neighbourhood blurs away all detail, so early epochs skip the work of finding it: they train a coarser grid on
a sample, and the smoothing step interpolates to the next grid. `exact` turns that off.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wordvane_server.core.arrays import Floats
from wordvane_server.core.som.crews import Crew
from wordvane_server.core.som.grid import Grid
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.neighborhoods import spread_any, spread_gaussian
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.starts import first_codebook
from wordvane_server.core.som.winners import Finder, tally

_UNITS_PER_RADIUS = 1.2
_INPUTS_PER_UNIT = 5
_FEWEST_SAMPLED = 256
_FULL_EPOCHS = 2  # the last ones, whose winners come from the full grid and every input
_SMALL_PASS = 30_000_000  # multiplications; about a millisecond


@dataclass(frozen=True, eq=False)
class _Totals:
    """One pass of the inputs over a codebook."""

    grid: Grid
    codebook: Floats
    won: Floats  # (units, dimensions + 1): the sum of each unit's inputs, then their count
    error: float
    estimated: bool


class Batch:
    def __init__(self, settings: MapSettings, inputs: Inputs, crew: Crew, codebook: Floats | None) -> None:
        self._settings, self._inputs, self._crew = settings, inputs, crew
        self._separable = settings.neighborhood == "gaussian" and settings.grid_distance == "euclidean"
        self._epoch = 0
        self._grid = settings.grid
        if codebook is None:
            self._grid = self._next_grid()
            codebook = first_codebook(settings.start, self._grid, inputs, np.random.default_rng(settings.seed))
        self._codebook = codebook
        self._totals: _Totals | None = None  # of the present codebook
        self._source: _Totals | None = None  # what the present codebook was made from

    def step(self) -> None:
        if np.count_nonzero(self._tallied().won[:, -1]) == 1:
            # With one winner every unit would become the same mean, and stay so. A start far from the inputs does it.
            self._codebook = first_codebook("pca", self._grid, self._inputs, np.random.default_rng(self._settings.seed))
            self._totals = None
        self._source = self._tallied()
        self._epoch += 1
        self._grid = self._next_grid()
        self._codebook, self._totals = self._means(self._source, self._grid), None

    def error(self) -> tuple[float, bool]:
        """It comes from the pass that the next epoch needs anyway."""
        totals = self._tallied()
        return totals.error, totals.estimated

    def codebook(self) -> Floats:
        if self._source is None or self._grid == self._settings.grid:
            return self._codebook
        return self._means(self._source, self._settings.grid)

    def restart(self, codebook: Floats) -> None:
        self._grid, self._codebook, self._totals = self._settings.grid, codebook, None

    @property
    def _rough(self) -> bool:
        return not self._settings.exact and self._epoch < self._settings.epochs - _FULL_EPOCHS

    def _next_grid(self) -> Grid:
        spacing = self._settings.radius_after(self._epoch) / _UNITS_PER_RADIUS
        grid = self._settings.grid
        return grid.coarsened(spacing) if self._rough and self._separable and spacing > 1 else grid

    def _tallied(self) -> _Totals:
        if self._totals is None:
            units, dimensions = self._codebook.shape
            wanted = max(_INPUTS_PER_UNIT * units, _FEWEST_SAMPLED)
            share = min(1.0, wanted / len(self._inputs)) if self._rough else 1.0
            count = share * len(self._inputs)
            task = partial(
                tally, finder=Finder.of(self._codebook), share=share, seed=(self._settings.seed, self._epoch)
            )
            won, distance = np.zeros((units, dimensions + 1), np.float32), 0.0
            for part in self._crew(task, small=count * units * dimensions < _SMALL_PASS):
                won[part.units, :-1] += part.sums
                won[part.units, -1] += part.counts
                distance += part.distance
            estimated = share < 1 or self._grid != self._settings.grid
            self._totals = _Totals(self._grid, self._codebook, won, distance / float(won[:, -1].sum()), estimated)
        return self._totals

    def _means(self, totals: _Totals, grid: Grid) -> Floats:
        settings = self._settings
        radius = settings.radius_after(self._epoch - 1)
        if self._separable:
            spread = spread_gaussian(totals.won, totals.grid, grid, radius)
        else:
            spread = spread_any(totals.won, grid, settings.neighborhood, settings.grid_distance, radius)
        weights = spread[:, -1:]
        unreached = np.flatnonzero(weights == 0)
        weights[unreached] = 1
        means: Floats = spread[:, :-1] / weights
        means[unreached] = totals.codebook[totals.grid.nearest_units(grid)[unreached]]
        return means
