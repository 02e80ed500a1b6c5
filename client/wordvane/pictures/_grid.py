"""Where a map's cells, and the words in them, lie in the plane. The second coordinate grows downwards."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Indices = NDArray[np.intp]

_SQUARE = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
_HEXAGON = ((0, -2 / 3), (0.5, -1 / 3), (0.5, 1 / 3), (0, 2 / 3), (-0.5, 1 / 3), (-0.5, -1 / 3))
_WORD_ASPECT = 4  # a typical label's width over its height


@dataclass(frozen=True)
class Grid:
    """Cells are numbered row after row."""

    rows: int
    columns: int
    hexagonal: bool

    @cached_property
    def pitch(self) -> Points:
        """The step to the next column and row. The cells of a thin grid are stretched, to leave room for words."""
        row_step = math.sqrt(3) / 2 if self.hexagonal else 1
        return np.array([max(1, self.rows / self.columns / 2), max(row_step, self.columns / self.rows / 3)], float)

    @cached_property
    def corners(self) -> Points:
        """(corners, 2): a cell's outline around its centre."""
        return np.asarray(np.array(_HEXAGON if self.hexagonal else _SQUARE) * self.pitch)

    @cached_property
    def centers(self) -> Points:
        rows, columns = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.asarray(np.column_stack([columns + self._shift(rows), rows]) * self.pitch + self.corners.max(axis=0))

    @property
    def size(self) -> Points:
        return np.asarray(self.centers.max(axis=0) + self.corners.max(axis=0))

    @cached_property
    def adjacent(self) -> Indices:
        """(cells, corners): the cell beyond the edge that starts at each corner, or -1 at the rim."""
        across = self.corners + np.roll(self.corners, -1, axis=0)
        beyond = (self.centers[:, None] + across - self.centers[0]) / self.pitch
        rows = np.rint(beyond[..., 1]).astype(np.intp)
        columns = np.rint(beyond[..., 0] - self._shift(rows)).astype(np.intp)
        inside = (rows >= 0) & (rows < self.rows) & (columns >= 0) & (columns < self.columns)
        return np.where(inside, rows * self.columns + columns, -1)

    def borders(self, areas: Indices) -> tuple[Points, Indices]:
        """The edges between unlike areas, (edges, 2, 2), and the two areas that meet at each, (edges, 2)."""
        cells, edges = np.nonzero((self.adjacent >= 0) & (areas[self.adjacent] > areas[:, None]))
        ends = np.stack([self.corners[edges], np.roll(self.corners, -1, axis=0)[edges]], axis=1)
        return self.centers[cells, None] + ends, np.column_stack([areas[cells], areas[self.adjacent[cells, edges]]])

    def hearts(self, areas: Indices) -> Points:
        """A point deep inside each area, even one that is curved or in pieces. Areas are numbered from 0."""
        alike = (self.adjacent >= 0) & (areas[self.adjacent] == areas[:, None])
        depth = np.zeros(len(areas))
        for _ in range(max(self.rows, self.columns)):
            depth = 1 + (depth[self.adjacent] * alike).mean(axis=1)
        order = np.lexsort((-depth, areas))
        return self.centers[order[np.unique(areas[order], return_index=True)[1]]]

    def spread(self, cells: Indices) -> Points:
        """A place of its own for each word in its cell, with the earliest words nearest the middle."""
        order = np.argsort(cells, kind="stable")
        crowd = np.bincount(cells)[cells[order]]
        points = self.centers[cells]
        for count in np.unique(crowd).tolist():
            points[order[crowd == count].reshape(-1, count)] += self._slots(count)
        return points

    def _slots(self, count: int) -> Points:
        width, height = self.pitch * ((0.8, 0.82) if self.hexagonal else (0.9, 0.88))
        across = min(count, max(1, round(math.sqrt(count * width / height / _WORD_ASPECT))))
        down = math.ceil(count / across) | 1  # odd, so that the first words of all the cells in a row share one line
        x, y = np.meshgrid(np.arange(across) - (across - 1) / 2, (down - 1) / 2 - np.arange(down))
        slots = np.column_stack([x.ravel() * width / across, y.ravel() * height / max(down, 3)])
        return np.asarray(slots[np.argsort(np.hypot(slots[:, 0] / 2, slots[:, 1]).round(9), kind="stable")[:count]])

    def _shift(self, rows: Indices) -> Points:
        return np.asarray(rows % 2 * (0.5 if self.hexagonal else 0.0))
