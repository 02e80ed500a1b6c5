"""Where a map's units lie, and how far apart they are. Units are numbered row by row."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from wordvane_server.core.arrays import Floats, Ints

GridDistance = Literal["euclidean", "manhattan"]

_HEXAGONAL_ROW_HEIGHT = math.sqrt(3) / 2


@dataclass(frozen=True)
class Grid:
    """On a hexagonal grid odd rows sit half a unit to the right, and adjacent units are 1 apart."""

    rows: int
    columns: int
    hexagonal: bool = False
    toroidal: bool = False
    # Set on a coarse grid, whose units cover the same area as a full grid's and keep its measure of distance.
    extent: tuple[float, float] | None = None

    @property
    def units(self) -> int:
        return self.rows * self.columns

    @property
    def height(self) -> float:
        return self.extent[0] if self.extent else self.rows * (_HEXAGONAL_ROW_HEIGHT if self.hexagonal else 1)

    @property
    def width(self) -> float:
        return self.extent[1] if self.extent else self.columns

    @property
    def row_kinds(self) -> list[slice]:
        """The sets of rows whose units line up in columns."""
        return [slice(0, None, 2), slice(1, None, 2)] if self.hexagonal else [slice(0, None)]

    def ys(self) -> Floats:
        return _centers(self.rows, self.height)

    def xs(self, row: int) -> Floats:
        return _centers(self.columns, self.width) + np.float32(row % 2 / 2 if self.hexagonal else 0)

    def gaps(self, differences: Floats, period: float) -> Floats:
        """Distances along one axis: on a torus, the shorter way round."""
        apart: Floats = np.abs(differences)
        return np.minimum(apart, np.abs(np.float32(period) - apart)) if self.toroidal else apart

    def coarsened(self, spacing: float) -> "Grid":
        """A square grid over the same area with units about `spacing` apart, or this one if that saves little."""
        fewest = 4  # with fewer units a side, a torus cannot tell one way round from the other
        rows = min(self.rows, max(fewest, math.ceil(self.height / spacing)))
        columns = min(self.columns, max(fewest, math.ceil(self.width / spacing)))
        if rows * columns > 0.9 * self.units:
            return self
        return Grid(rows, columns, toroidal=self.toroidal, extent=(self.height, self.width))

    def nearest_units(self, other: "Grid") -> Ints:
        """For each unit of a grid over the same area, this grid's unit at that place."""
        rows = (2 * np.arange(other.rows) + 1) * self.rows // (2 * other.rows)
        columns = (2 * np.arange(other.columns) + 1) * self.columns // (2 * other.columns)
        units: Ints = (rows[:, None] * self.columns + columns).ravel()
        return units

    def offset_distances(self, distance: GridDistance) -> Floats:
        """Distances by offset from a unit, (kinds of row, 2 rows - 1, 2 columns - 1). Read it through `window`.

        On a hexagonal grid, Manhattan distance is the number of steps between adjacent units.
        """
        down = np.arange(1 - self.rows, self.rows, dtype=np.float32)[None, :, None]
        across = np.arange(1 - self.columns, self.columns, dtype=np.float32)[None, None, :]
        if self.hexagonal:
            across = across + down % 2 * np.array([0.5, -0.5], np.float32)[:, None, None]
        down, across = self.gaps(down, self.rows), self.gaps(across, self.columns)
        table: Floats
        if distance == "euclidean":
            table = np.hypot(down * np.float32(self.height / self.rows), across)
        else:
            table = np.maximum(down, across + down / 2) if self.hexagonal else down + across
        return table

    def window(self, table: Floats, unit: int) -> Floats:
        """The (rows, columns) view of a table of offsets that is centred on one unit."""
        row, column = divmod(unit, self.columns)
        top, left = self.rows - 1 - row, self.columns - 1 - column
        return table[row % len(table), top : top + self.rows, left : left + self.columns]

    @cached_property
    def adjacent(self) -> Ints:
        """Each unit's distinct adjacent units, (units, 6 or 8), padded with -1."""
        own = np.arange(self.units)[:, None]
        row, column = np.divmod(own, self.columns)
        if self.hexagonal:
            down = np.array([0, 0, -1, -1, 1, 1])
            across = np.array([-1, 1, -1, 0, -1, 0]) + row % 2 * np.abs(down)
        else:
            down, across = np.array([-1, -1, -1, 0, 0, 1, 1, 1]), np.array([-1, 0, 1, -1, 1, -1, 0, 1])
        row, column = row + down, column + across
        if self.toroidal:
            row, column = row % self.rows, column % self.columns
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        units: Ints = np.sort(np.where(inside, row * self.columns + column, -1), axis=1)
        # A narrow torus reaches the same unit both ways round, or the unit itself.
        units[:, 1:][units[:, 1:] == units[:, :-1]] = -1
        units[units == own] = -1
        return units


def _centers(count: int, length: float) -> Floats:
    return ((np.arange(count) + 0.5) * (length / count)).astype(np.float32)
