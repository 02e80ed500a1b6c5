"""The passes over one shard of inputs that find each input's nearest unit. Threads and Dask workers run these."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.som.inputs import Inputs

_BLOCK_SCORES = 1 << 21
_BLOCK_NUMBERS = 1 << 18
_FEWEST_BLOCK_INPUTS = 64  # a thinner product is bound by reading the codebook


@dataclass(frozen=True, eq=False)
class Finder:
    """Scores inputs against units: x.w - |w|^2 / 2 is highest for the nearest unit."""

    codebook: Floats  # (units, dimensions)
    weights: Floats  # (units, dimensions + 1): each unit, then -|w|^2 / 2

    @classmethod
    def of(cls, codebook: Floats) -> "Finder":
        return cls(codebook, np.column_stack([codebook, -_half_squares(codebook)]))

    def scores(self, points: Floats) -> Floats:
        return _with_ones(points) @ self.weights.T

    def distances(self, points: Floats, units: Ints) -> Floats:
        gaps = self.codebook[units]
        gaps -= points
        return np.sqrt(2 * _half_squares(gaps))

    def blocks(self, count: int) -> Iterator[slice]:
        units, dimensions = self.codebook.shape
        return blocks(count, max(_FEWEST_BLOCK_INPUTS, min(_BLOCK_SCORES // units, _BLOCK_NUMBERS // dimensions)))


@dataclass(frozen=True, eq=False)
class Tally:
    """What the units that won something won."""

    units: Ints
    sums: Floats  # (len(units), dimensions)
    counts: Ints
    distance: float  # from each input to its winner, summed


def tally(shard: Inputs, number: int, finder: Finder, share: float, seed: tuple[int, ...]) -> Tally:
    """Total a shard's inputs by winner: all of them, or a random share."""
    count = int(np.ceil(share * len(shard)))
    rows = np.random.default_rng([*seed, number]).choice(len(shard), count, replace=False) if share < 1 else None
    points = shard.take(slice(None) if rows is None else rows)
    winners = np.empty(count, np.int64)
    distance = 0.0
    for block in finder.blocks(count):
        winners[block] = finder.scores(points[block]).argmax(axis=1)
        distance += float(finder.distances(points[block], winners[block]).sum())
    units, places, counts = np.unique(winners, return_inverse=True, return_counts=True)
    members = csc_array((np.ones(count, np.float32), places, np.arange(count + 1)), shape=(len(units), count))
    return Tally(units, members @ points, counts, distance)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where inputs lie on a map, exactly."""

    winners: Ints  # (inputs,)
    runners_up: Ints  # (inputs,) the second nearest unit
    distances: Floats  # (inputs,) to the winner
    nearest_inputs: Ints  # (units,)
    nearness: Floats  # (units,) minus half the squared distance to that input

    def followed_by(self, later: "Placement") -> "Placement":
        """The placement of these inputs and then those."""
        nearer = later.nearness > self.nearness
        return Placement(
            np.concatenate([self.winners, later.winners]),
            np.concatenate([self.runners_up, later.runners_up]),
            np.concatenate([self.distances, later.distances]),
            np.where(nearer, later.nearest_inputs + len(self.winners), self.nearest_inputs),
            np.maximum(self.nearness, later.nearness),
        )


def place(shard: Inputs, number: int, finder: Finder) -> Placement:
    units = len(finder.codebook)
    winners, runners_up = np.empty(len(shard), np.int64), np.empty(len(shard), np.int64)
    distances = np.empty(len(shard), np.float32)
    nearest_inputs, nearness = np.zeros(units, np.int64), np.full(units, -np.inf, np.float32)
    for block in finder.blocks(len(shard)):
        points = shard.take(block)
        scores = finder.scores(points)
        winners[block] = scores.argmax(axis=1)
        distances[block] = finder.distances(points, winners[block])

        won = np.arange(len(points)), winners[block]
        winning, scores[won] = scores[won], -np.inf
        runners_up[block] = scores.argmax(axis=1)
        scores[won] = winning

        scores -= _half_squares(points)[:, None]
        best = scores.max(axis=0)
        # Finding the rows that equal each column's maximum is several times faster than argmax down columns.
        rows, nearer = np.divmod(np.flatnonzero(scores == np.where(best > nearness, best, np.inf)), units)
        nearest_inputs[nearer[::-1]] = block.start + rows[::-1]
        np.maximum(nearness, best, out=nearness)
    return Placement(winners, runners_up, distances, nearest_inputs, nearness)


def _half_squares(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors) / 2
    return squares


def _with_ones(vectors: Floats) -> Floats:
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])
