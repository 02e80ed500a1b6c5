"""A finished map, with all that is known about it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, lengths
from wordvane_server.core.som.quality import quantization_error, topographic_error, u_matrix
from wordvane_server.core.som.regions import find_regions
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.sources import Source
from wordvane_server.core.som.training import Trained


@dataclass(frozen=True, eq=False)
class WordMap:
    """Most fields are those of `MapPart` and `MapInfo` in map_service.proto."""

    settings: MapSettings
    kind: str  # of its inputs; see `Source`
    pooling: Literal["mean", "sif"]
    quantization_error: float
    topographic_error: float
    labels: list[str]
    cell_names: list[str]
    region_names: list[str]
    skipped: list[str]
    winners: Ints
    distances: Floats
    positions: Ints
    codebook: Floats
    hits: Ints
    u_matrix: Floats
    regions: Ints
    errors: Floats
    estimated: NDArray[np.bool_]

    @classmethod
    def of(cls, settings: MapSettings, source: Source, trained: Trained, pooling: Literal["mean", "sif"]) -> "WordMap":
        grid, placement = settings.grid, trained.placement
        return cls(
            settings=settings,
            kind=source.kind,
            pooling=pooling,
            quantization_error=quantization_error(placement),
            topographic_error=topographic_error(placement, grid),
            labels=source.labels,
            cell_names=[source.labels[each] for each in placement.nearest_inputs.tolist()],
            region_names=[],
            skipped=source.skipped,
            winners=placement.winners,
            distances=placement.distances,
            positions=source.positions,
            codebook=trained.codebook,
            hits=np.bincount(placement.winners, minlength=grid.units),
            u_matrix=u_matrix(trained.codebook, grid),
            regions=np.zeros(0, np.int64),
            errors=trained.errors,
            estimated=trained.estimated,
        ).with_regions(settings.regions)

    def with_regions(self, count: int | None) -> "WordMap":
        regions, names = find_regions(
            self.codebook, self.settings.grid, self.labels, self.winners, self.distances, count, self.settings.seed
        )
        return replace(self, regions=regions, region_names=names)

    def nearest_unit(self, vector: Floats) -> tuple[int, float]:
        """For a vector that is scaled as the inputs were; and the distance to it."""
        distances = lengths(self.codebook - vector)
        unit = int(distances.argmin())
        return unit, float(distances[unit])
