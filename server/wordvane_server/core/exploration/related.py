"""How far a word is from a set."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.exploration.closest import Distance, Reals, angles, closest, precise
from wordvane_server.core.progress import Work
from wordvane_server.core.query import Point
from wordvane_server.core.search import Hits
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

Measure: TypeAlias = Literal["mean", "nearest", "farthest", "plane"]

_FLAT = 1e-5  # members that spread less than this along a direction do not span it
_GEOMETRIC = 1e-3  # a power nearer zero than this would only amplify rounding
_TINY_ANGLE = 1e-12


def related(
    space: Space,
    members: Sequence[Point],
    options: SearchOptions,
    measure: Measure = "mean",
    power: float | None = None,
) -> Work[Hits]:
    if not members:
        raise InvalidArgument("The set is empty. Give at least one word.")
    if power is not None and (measure != "mean" or not abs(power) <= 1e6):
        raise InvalidArgument(
            "`power` is a number up to a million, and only for the measure 'mean'. Change or drop it."
        )
    directions = precise([member.direction for member in members])
    if measure == "plane":
        distance = to_plane(directions)
    elif measure == "nearest":
        distance = Distance(directions, lambda cosines: angles(cosines.max(axis=0)))
    elif measure == "farthest":
        distance = Distance(directions, lambda cosines: angles(cosines.min(axis=0)))
    else:
        distance = Distance(directions, lambda cosines: _power_mean(angles(cosines), 1 if power is None else power))
    return closest(space, distance, options, [row for member in members for row in member.own_rows])


def _power_mean(values: Reals, power: float) -> Reals:
    """Down the first axis, relative to the value that dominates, so that no power overflows."""
    mean: Any
    if power == 1:
        mean = values.mean(axis=0)
    elif abs(power) < _GEOMETRIC:
        mean = np.exp(np.log(np.maximum(values, _TINY_ANGLE)).mean(axis=0))
    else:
        values = np.maximum(values, _TINY_ANGLE)
        leading = values.max(axis=0) if power > 0 else values.min(axis=0)
        mean = leading * ((values / leading) ** power).mean(axis=0) ** (1 / power)
    return np.asarray(mean)


def to_plane(members: Reals) -> Distance:
    """The distance to the members' affine span.

    With Q an orthonormal basis of the centred members and f the span's point nearest the origin, a unit vector w is
    at squared distance 1 - |Qw|^2 - 2 w.f + |f|^2.
    """
    mean = members.mean(axis=0)
    _, spreads, basis = np.linalg.svd(members - mean, full_matrices=False)
    basis = basis[spreads > _FLAT]
    foot = mean - basis.T @ (basis @ mean)
    height = float(np.linalg.norm(foot))

    def of_cosines(cosines: Reals) -> Reals:
        squares = 1 + height**2 - 2 * height * cosines[0] - np.einsum("ij,ij->j", cosines[1:], cosines[1:])
        distances: Reals = np.sqrt(np.maximum(squares, 0))
        return distances

    return Distance(np.vstack([foot / height if height else mean, basis]), of_cosines)
