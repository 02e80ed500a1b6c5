"""Online and sampled training: after each input x, every unit moves by g (x - w), where g is the rate times its pull.

The result is that of the plain loop, but the codebook is read and written once for a block of inputs. Inside a block
a unit is a mixture w' = a w + sum_s c_s x_s with a + sum_s c_s = 1, whose squared distance to any x is

    a |x - w|^2 + sum_s c_s |x - x_s|^2 - v,

where v is the mixture's variance. A move multiplies a and each c_s by 1 - g, and makes v (1 - g)(v + g |x - w'|^2).
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.neighborhoods import pull
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.starts import first_codebook

_BLOCK = 32
_RECENT = 100  # inputs behind the sampled mode's running error
_NEGLIGIBLE = 1e-20  # a share of a mixture whose products would be slow denormals


class Online:
    def __init__(self, settings: MapSettings, inputs: Inputs, codebook: Floats | None) -> None:
        self._settings, self._inputs, self._grid = settings, inputs, settings.grid
        random = np.random.default_rng(settings.seed)
        if codebook is None:
            codebook = first_codebook(settings.start, self._grid, inputs, random)
        self._order = input_order(settings, len(inputs), random)
        self._offsets = self._grid.offset_distances(settings.grid_distance)
        self._recent: deque[float] = deque(maxlen=_RECENT if settings.mode == "sampled" else len(inputs))
        self._epoch = 0
        self._block = _Block(codebook.copy(), self._next_points())

    def step(self) -> None:
        settings, window = self._settings, self._grid.window
        radius, rate = settings.radius_after(self._epoch), np.float32(settings.learning_rate_after(self._epoch))
        if settings.mode == "sampled":
            self._present(1, lambda unit: rate * pull(settings.neighborhood, window(self._offsets, unit), radius))
        else:
            table = rate * pull(settings.neighborhood, self._offsets, radius)
            self._present(len(self._inputs), lambda unit: window(table, unit))
        self._epoch += 1

    def error(self) -> tuple[float, bool]:
        """The latest inputs' distances to their winners, each as it was when the input came."""
        return sum(self._recent) / len(self._recent), True

    def codebook(self) -> Floats:
        return self._block.written(self._block.codebook.copy())

    def restart(self, codebook: Floats) -> None:
        self._block = _Block(codebook.copy(), self._block.points[self._block.done :])

    def _present(self, count: int, moves: Callable[[int], Floats]) -> None:
        for _ in range(count):
            if self._block.done == len(self._block.points):
                self._block = _Block(self._block.written(self._block.codebook), self._next_points())
            self._recent.append(self._block.present(moves))

    def _next_points(self) -> Floats:
        return self._inputs.take(np.fromiter(islice(self._order, _BLOCK), np.int64, _BLOCK))


def input_order(settings: MapSettings, count: int, random: np.random.Generator) -> Iterator[int]:
    """The inputs in the order that they are presented, without end."""
    while True:
        rows: Ints
        if settings.mode == "sampled":
            rows = random.integers(count, size=_BLOCK)
        else:
            rows = random.permutation(count) if settings.shuffle else np.arange(count)
        yield from rows.tolist()


class _Block:
    def __init__(self, codebook: Floats, points: Floats) -> None:
        self.codebook, self.points, self.done = codebook, points, 0
        self._to_units = _squared_distances(points, codebook)
        # Rows: a, v, then one c for each input. `_factors[t]` weighs all but the first into input t's distances.
        self._mixture = np.zeros((2 + len(points), len(codebook)), np.float32)
        self._mixture[0] = 1
        self._factors = np.full((len(points), 1 + len(points)), -1, np.float32)
        self._factors[:, 1:] = _squared_distances(points, points)

    def present(self, moves: Callable[[int], Floats]) -> float:
        """Move the units toward the next input, and give its distance to the winner."""
        done, mixture = self.done, self._mixture
        squares = self._to_units[done]
        squares *= mixture[0]
        squares += self._factors[done, : done + 1].dot(mixture[1 : done + 2])
        winner = int(squares.argmin())
        distance = math.sqrt(max(squares.item(winner), 0))
        move = mixture[done + 2]
        around = moves(winner)
        move.reshape(around.shape)[:] = around
        squares *= move
        mixture[1] += squares
        mixture[: done + 2] *= 1 - move
        self.done += 1
        return distance

    def written(self, codebook: Floats) -> Floats:
        """Apply the moves so far, in place, to the block's codebook or a copy of it."""
        kept, shares = self._mixture[0, :, None], self._mixture[2:]
        shares = shares * (shares > _NEGLIGIBLE)
        moved = np.flatnonzero(shares.any(axis=0))
        if 2 * len(moved) < len(codebook):
            codebook[moved] = codebook[moved] * kept[moved] + shares[:, moved].T @ self.points
        else:
            codebook *= kept
            codebook += shares.T @ self.points
        return codebook


def _squared_distances(points: Floats, others: Floats) -> Floats:
    squares: Floats = (-2 * points) @ others.T
    squares += np.vecdot(others, others)
    squares += np.vecdot(points, points)[:, None]
    return squares
