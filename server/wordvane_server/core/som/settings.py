"""A map's settings: their defaults, the presets, and what follows from them for a given number of inputs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits
from wordvane_server.core.som.grid import Grid, GridDistance
from wordvane_server.core.som.neighborhoods import Neighborhood

Schedule = Literal["constant", "linear", "exponential", "stepped"]
Start = Literal["pca", "samples", "uniform", "gaussian"]

_LARGEST_RADIUS = 1e6
_MOST_REGIONS = 1_000
_SAMPLED_EPOCHS = 10_000  # each is a single update


@dataclass(frozen=True)
class MapSettings:
    """See `MapSettings` in map_service.proto. Fields are JSON values: a stored map keeps them."""

    rows: int | None = None
    columns: int | None = None
    shape: Literal["square", "hexagonal"] = "square"
    toroidal: bool = False
    mode: Literal["batch", "online", "sampled"] = "batch"
    shuffle: bool = True
    epochs: int = 30
    start: Start = "pca"
    neighborhood: Neighborhood = "gaussian"
    grid_distance: GridDistance = "euclidean"
    radius: float | None = None
    radius_share: float = 0.5  # of the longer side, where `radius` is unset
    final_radius: float = 0.8
    radius_schedule: Schedule = "exponential"
    learning_rate: float = 0.5
    final_learning_rate: float = 0.01
    learning_rate_schedule: Schedule = "exponential"
    unit_length: bool = True
    reseed: bool = False
    exact: bool = False
    seed: int = 0
    patience: int | None = None
    tolerance: float = 1e-4
    topographic_error: bool = False
    snapshot_every: int | None = None
    regions: int | None = None
    names_from_model: bool = False

    def changed(self, changes: Mapping[str, Any]) -> "MapSettings":
        """These settings with a user's on top. A change that would have no effect is refused."""
        settings = replace(self, **changes)
        if settings.mode == "sampled" != self.mode and "epochs" not in changes:
            settings = replace(settings, epochs=_SAMPLED_EPOCHS)
        for name in ("radius", "learning_rate"):
            final = f"final_{name}"
            if final in changes and getattr(settings, f"{name}_schedule") == "constant":
                raise InvalidArgument(
                    f"{final} has no effect while {name}_schedule is constant. Choose linear or exponential."
                )
            if name in changes and final not in changes:
                settings = replace(settings, **{final: min(changes[name], getattr(self, final))})
        if settings.mode == "batch" and (rates := sorted(name for name in changes if "learning_rate" in name)):
            raise InvalidArgument(f"Batch training has no {rates[0]}. Leave it out, or choose the online mode.")
        if "tolerance" in changes and settings.patience is None:
            raise InvalidArgument("tolerance has no effect without patience. Set patience to stop early.")
        return settings

    def resumed(self, changes: Mapping[str, Any]) -> "MapSettings":
        """For training a finished map further: by default it begins narrow and gently, so that its order survives."""
        for name in ("rows", "columns", "shape", "toroidal", "start", "unit_length"):
            if changes.get(name, kept := getattr(self, name)) != kept:
                raise InvalidArgument(f"A map that is trained further keeps its {name}. Leave that setting out.")
        final_radius = self.radius_after(self.epochs) if self.radius_schedule == "constant" else self.final_radius
        return replace(
            self,
            radius=final_radius * (1 if self.radius_schedule == "constant" else 2),
            learning_rate=(
                self.learning_rate
                if self.learning_rate_schedule == "constant"
                else min(self.learning_rate, max(0.05, self.final_learning_rate))
            ),
            patience=None,
            topographic_error=False,
            snapshot_every=None,
        ).changed(changes)

    def sized(self, inputs: int) -> "MapSettings":
        """With rows and columns chosen where unset: about a unit an input for few inputs, up to 100 x 100."""
        side = max(1, round(min(math.sqrt(inputs / 1.25), 6 * inputs**0.25, 100)))
        rows = self.rows or (math.ceil(side * side / self.columns) if self.columns else side)
        if self.rows is None and self.shape == "hexagonal" and self.toroidal:
            rows += rows % 2
        return replace(self, rows=rows, columns=self.columns or math.ceil(side * side / rows))

    @property
    def grid(self) -> Grid:
        assert self.rows and self.columns, "the settings are not sized yet"
        return Grid(self.rows, self.columns, self.shape == "hexagonal", self.toroidal)

    def radius_after(self, epochs: int) -> float:
        """The radius once some epochs are done, which is the one that the next epoch trains with."""
        first = self.radius
        if first is None:
            first = max(self.radius_share * max(self.rows or 1, self.columns or 1), self.final_radius)
        return _scheduled(self.radius_schedule, first, self.final_radius, epochs / self.epochs)

    def learning_rate_after(self, epochs: int) -> float:
        """A batch epoch replaces each unit outright, which is a rate of 1."""
        if self.mode == "batch":
            return 1.0
        done = epochs / self.epochs
        return _scheduled(self.learning_rate_schedule, self.learning_rate, self.final_learning_rate, done)

    def check(self, limits: Limits) -> None:
        for name in ("rows", "columns", "epochs", "patience", "snapshot_every"):
            if (count := getattr(self, name)) is not None and count < 1:
                raise InvalidArgument(f"{name} is {count}. It must be at least 1.")
        limits.check("max_grid_units", (self.rows or 1) * (self.columns or 1), "units", "Ask for a smaller grid")
        limits.check("max_epochs", self.epochs, "epochs")
        if self.shape == "hexagonal" and self.toroidal and self.rows and self.rows % 2:
            raise InvalidArgument(
                f"A hexagonal torus needs an even number of rows to close up, not {self.rows}. Use {self.rows + 1}."
            )
        if self.learning_rate_schedule == "stepped":
            raise InvalidArgument("The stepped schedule rounds down to whole numbers, so it suits only the radius.")
        for name, most in (("radius", _LARGEST_RADIUS), ("learning_rate", 1.0)):
            schedule = getattr(self, f"{name}_schedule")
            for end in (name, f"final_{name}"):
                if (value := getattr(self, end)) is not None and not 0 <= value <= most:
                    raise InvalidArgument(f"{end} is {value:g}. It must be from 0 to {most:,.0f}.")
                if value == 0 and schedule in ("exponential", "stepped"):
                    raise InvalidArgument(
                        f"{end} is 0, which the {schedule} schedule cannot reach or leave. "
                        f"Raise it, or set {name}_schedule to linear."
                    )
        if not 0 <= self.tolerance < 1:
            raise InvalidArgument(f"tolerance is {self.tolerance:g}. It is a share of the error, from 0 to 1.")
        check_regions(self.regions or 0)


def check_regions(count: int) -> None:
    if count > _MOST_REGIONS:
        raise InvalidArgument(f"{count:,} regions are more than a map can show. Ask for at most {_MOST_REGIONS:,}.")


def _scheduled(schedule: Schedule, first: float, final: float, done: float) -> float:
    if schedule == "constant":
        return first
    if schedule == "linear":
        return first * (1 - done) + final * done
    value: float = first ** (1 - done) * final**done
    return float(math.floor(value + 1e-9)) if schedule == "stepped" else value


_ENCOG = MapSettings(
    rows=50,
    columns=50,
    mode="sampled",
    epochs=1000,
    start="uniform",
    radius=30.0,
    final_radius=5.0,
    radius_schedule="linear",
    learning_rate=0.8,
    final_learning_rate=0.003,
    learning_rate_schedule="linear",
)

PRESETS: Mapping[str, MapSettings] = {
    "encog-online": _ENCOG,
    "encog-batch": replace(_ENCOG, mode="online", shuffle=False),
    "manhattan": MapSettings(
        rows=40,
        columns=40,
        mode="online",
        epochs=500,
        start="gaussian",
        neighborhood="bubble",
        grid_distance="manhattan",
        radius_share=1.0,
        final_radius=0.5,
        radius_schedule="stepped",
        learning_rate=0.2,
        learning_rate_schedule="constant",
    ),
}
