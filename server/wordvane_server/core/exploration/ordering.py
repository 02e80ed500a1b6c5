"""A group in order: by centrality, or along an axis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.exploration.closest import Reals, angles, precise
from wordvane_server.core.exploration.spectrum import SHORTEST_AXIS, Axis
from wordvane_server.core.query import Point
from wordvane_server.core.search import Hits
from wordvane_server.core.search.selection import Selection
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

Ordering: TypeAlias = Literal["centrality", "axis"]

_ANGLES_AT_ONCE = 1 << 21


class Order(NamedTuple):
    """Numbers are places among the members as given."""

    places: Ints
    scores: Reals
    outlier: int | None
    ends: tuple[int, int] | None  # set when the axis is the farthest pair


class Spread(NamedTuple):
    totals: Reals  # each one's summed angle to the others
    farthest: tuple[int, int] | None  # None when all point the same way


def spread(units: Floats) -> Spread:
    doubles, totals = precise(units), np.empty(len(units))
    widest, pair = SHORTEST_AXIS, None
    for block in blocks(len(units), _ANGLES_AT_ONCE // len(units)):
        between = angles(doubles[block] @ doubles.T)
        np.fill_diagonal(between[:, block], 0)
        totals[block] = between.sum(axis=1)
        first, second = divmod(int(between.argmax()), len(units))
        if between[first, second] > widest:
            widest, pair = between[first, second], (min(block.start + first, second), max(block.start + first, second))
    return Spread(totals, pair)


def along_farthest_pair(units: Floats, pair: tuple[int, int] | None) -> Reals:
    return np.zeros(len(units)) if pair is None else Axis(*units[list(pair)]).positions(units)


def order(
    space: Space, members: Sequence[Point], options: SearchOptions, by: Ordering | None, ends: Sequence[Point]
) -> Order:
    """Options drop members before the ordering, except `limit` and `threshold`, which cut it afterwards."""
    if len(ends) == 1 or (ends and by == "centrality"):
        raise InvalidArgument("An axis has a start and an end, and centrality has neither. Give both ends or none.")
    places = _kept(space, members, options)
    if not len(places):
        raise InvalidArgument("The group is empty. Give at least one word that the options allow.")
    units = np.array([members[place].direction for place in places])
    totals, farthest = spread(units)
    scores, pair = totals, None
    if ends:
        scores = Axis(ends[0].direction, ends[1].direction).positions(units)
    elif by == "axis":
        scores = along_farthest_pair(units, farthest)
        pair = farthest and (int(places[farthest[0]]), int(places[farthest[1]]))
    ranking = np.argsort(scores, kind="stable")[: options.limit]
    if options.threshold is not None:
        ranking = ranking[scores[ranking] <= options.threshold]
    outlier = int(places[np.argsort(totals, kind="stable")[-1]]) if len(places) > 2 else None
    return Order(places[ranking], scores[ranking], outlier, pair)


def _kept(space: Space, members: Sequence[Point], options: SearchOptions) -> Ints:
    rows = np.array(list(dict.fromkeys(member.row for member in members if member.row is not None)), np.int64)
    selection = Selection(space, replace(options, limit=len(rows) + 1, threshold=None))
    if selection.allowed is not None:
        rows = rows[np.isin(rows, selection.allowed)]
    kept = {None, *selection.keep(Hits(rows, np.zeros(len(rows), np.float32)), ())[0].rows.tolist()}
    return np.flatnonzero([member.row in kept for member in members])
