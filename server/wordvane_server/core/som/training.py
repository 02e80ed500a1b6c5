"""The loop over epochs that all modes share: events, re-seeding, early stopping, and the final measurement."""

import time
from dataclasses import dataclass
from functools import partial, reduce
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.som.batch import Batch
from wordvane_server.core.som.crews import Crew, Hire, threads
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.online import Online
from wordvane_server.core.som.quality import quantization_error, topographic_error
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.winners import Finder, Placement, place

SNAPSHOT_INPUTS = 100_000  # a snapshot holds the first of the inputs, so that an event stays small
_MOST_RESEEDED = 2_000  # units in one epoch


@dataclass(frozen=True, kw_only=True)
class Epoch(Progress):
    """Epoch number `done` has ended. The rate and radius are those after its decay."""

    learning_rate: float
    radius: float
    quantization_error: float
    estimated: bool  # the error is from a sample, a coarser grid or a map on the move
    elapsed: float  # seconds since training began
    columns: int  # of the grid
    topographic_error: float | None = None
    snapshot: Ints | None = None  # each input's winner


@dataclass(frozen=True, eq=False)
class Trained:
    codebook: Floats  # (units, dimensions), among the inputs after any scaling
    placement: Placement
    errors: Floats  # each epoch's quantization error
    estimated: NDArray[np.bool_]  # which of those are estimates


class Trainer(Protocol):
    """One mode of training. Codebooks are of the full grid, and centred as the inputs are."""

    def step(self) -> None:
        """Train one epoch."""

    def error(self) -> tuple[float, bool]:
        """The quantization error at little or no cost, and whether it is an estimate."""

    def codebook(self) -> Floats:
        """The map as it is now. Looking does not change how training goes on."""

    def restart(self, codebook: Floats) -> None:
        """Go on from another codebook."""


def train(settings: MapSettings, inputs: Inputs, start: Floats | None = None, hire: Hire = threads) -> Work[Trained]:
    """Yields one `Epoch` for each epoch. `start` is the codebook of a map to train further."""
    began = time.perf_counter()
    first = None if start is None else start - inputs.center
    errors: list[float] = []
    estimates: list[bool] = []
    patience = _Patience(settings)
    with hire(inputs.shards()) as crew:
        trainer: Trainer = (
            Batch(settings, inputs, crew, first) if settings.mode == "batch" else Online(settings, inputs, first)
        )
        for epoch in range(1, settings.epochs + 1):
            trainer.step()
            if settings.reseed:
                trainer.restart(_reseeded(trainer.codebook(), inputs, crew))
            last = epoch == settings.epochs
            due = settings.snapshot_every is not None and epoch % settings.snapshot_every == 0
            topographic, snapshot = None, None
            if last or due or settings.topographic_error or patience.watches(epoch):
                codebook = trainer.codebook()
                placement = _placed(codebook, crew)
                error, estimated = quantization_error(placement), False
                last = last or patience.runs_out(epoch, error)
                if settings.topographic_error:
                    topographic = topographic_error(placement, settings.grid)
                if due or (last and settings.snapshot_every):
                    snapshot = placement.winners[:SNAPSHOT_INPUTS]
            else:
                error, estimated = trainer.error()
            errors.append(error)
            estimates.append(estimated)
            yield Epoch(
                "training",
                epoch,
                settings.epochs,
                learning_rate=settings.learning_rate_after(epoch),
                radius=settings.radius_after(epoch),
                quantization_error=error,
                estimated=estimated,
                elapsed=time.perf_counter() - began,
                columns=settings.grid.columns,
                topographic_error=topographic,
                snapshot=snapshot,
            )
            if last:
                break
    return Trained(codebook + inputs.center, placement, np.array(errors, np.float32), np.array(estimates))


def memory_needed(settings: MapSettings, inputs: int, dimensions: int) -> int:
    """An estimate in bytes: the inputs, some working copies of the codebook, and the weights along each axis."""
    grid = settings.grid
    return 4 * (dimensions * (inputs + 10 * grid.units) + 4 * max(grid.rows, grid.columns) ** 2)


class _Patience:
    """Early stopping. Under a wide neighbourhood the error stalls although the map is far from done, so epochs count
    only once the radius is near its final value.
    """

    def __init__(self, settings: MapSettings) -> None:
        self._settings, self._best, self._stalled = settings, np.inf, 0

    def watches(self, epoch: int) -> bool:
        settings = self._settings
        if settings.patience is None:
            return False
        return settings.radius_after(epoch - 1) <= max(2 * settings.radius_after(settings.epochs), 1)

    def runs_out(self, epoch: int, error: float) -> bool:
        if not self.watches(epoch):
            return False
        if error < self._best * (1 - self._settings.tolerance):
            self._best, self._stalled = error, 0
        else:
            self._stalled += 1
        return self._stalled == self._settings.patience


def _placed(codebook: Floats, crew: Crew) -> Placement:
    return reduce(Placement.followed_by, crew(partial(place, finder=Finder.of(codebook))))


def _reseeded(codebook: Floats, inputs: Inputs, crew: Crew) -> Floats:
    """The worst-served inputs each take over the nearest unit that wins nothing."""
    placement = _placed(codebook, crew)
    idle = np.flatnonzero(np.bincount(placement.winners, minlength=len(codebook)) == 0)
    order = np.argsort(placement.distances, kind="stable")
    # Each unit keeps its best-served input, or it would only fall idle in turn.
    spare = np.delete(order, np.unique(placement.winners[order], return_index=True)[1])
    points = inputs.take(spare[::-1][: min(len(idle), _MOST_RESEEDED)])
    reseeded, finder = codebook.copy(), Finder.of(codebook[idle])
    taken = np.zeros(len(idle), np.float32)
    for block in finder.blocks(len(points)) if len(points) else ():
        for point, scores in zip(points[block], finder.scores(points[block]), strict=True):
            nearest = (scores + taken).argmax()
            reseeded[idle[nearest]], taken[nearest] = point, -np.inf
    return reseeded
