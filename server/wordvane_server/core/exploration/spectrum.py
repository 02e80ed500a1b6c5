"""The way from one point to another, and where words lie along it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.exploration.closest import NOISE, Distance, Reals, angles, closest, precise
from wordvane_server.core.progress import Work
from wordvane_server.core.query import Point
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

SHORTEST_AXIS = 1e-3  # radians; below it, positions would be rounding noise


class Stops(NamedTuple):
    rows: Ints
    positions: Reals
    offsets: Reals


class Axis:
    """With angles a from the start, b to the end and c between the ends: position a/(a+b), offset (a+b-c)/c."""

    def __init__(self, start: Floats, end: Floats) -> None:
        self._ends = precise([start, end])
        self._length = float(angles(self._ends[0] @ self._ends[1:].T)[0])
        if self._length < SHORTEST_AXIS:
            raise InvalidArgument(
                "The two ends point the same way, so nothing lies between them. Choose two that differ."
            )
        self.offset = Distance(self._ends, lambda cosines: angles(cosines).sum(axis=0) / self._length - 1)

    def positions(self, units: Floats) -> Reals:
        both = angles(self._ends @ precise(units).T)
        both[both < NOISE] = 0
        positions: Reals = both[0] / both.sum(axis=0)
        return positions


def spectrum(space: Space, start: Point, end: Point, options: SearchOptions) -> Work[Stops]:
    """The words with the smallest offsets, ends included, by position."""
    axis = Axis(start.direction, end.direction)
    ends = [point.row for point in (start, end) if point.row is not None]
    rows, offsets = yield from closest(space, axis.offset, replace(options, include_query=True), ends)
    positions = axis.positions(space.units(rows))
    order = np.argsort(positions, kind="stable")
    return Stops(rows[order], positions[order], offsets[order])
