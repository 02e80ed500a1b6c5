"""What a picture shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.errors import InvalidArgumentError


@dataclass(frozen=True)
class CurvePoint:
    """One epoch of training. `estimated` says that its error came from a sample or a coarser grid."""

    epoch: int
    quantization_error: float
    estimated: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class MapPicture:
    """A self-organizing map. Row 0 is at the top; on a hexagonal grid, odd rows are shifted right by half a cell."""

    title: str
    rows: int
    columns: int
    hexagonal: bool = False
    toroidal: bool = False
    words: Sequence[str] = field(repr=False)
    """Most important first: where space is short, earlier words get the labels."""
    cells: NDArray[np.integer[Any]] = field(repr=False)
    """(words, 2): the row and column of each word."""
    hits: NDArray[np.integer[Any]] = field(repr=False)
    """(rows, columns): how many inputs each cell won."""
    u_matrix: NDArray[np.floating[Any]] = field(repr=False)
    """(rows, columns): each unit's mean distance to the adjacent units."""
    cell_names: Sequence[str] | None = field(default=None, repr=False)
    """The word nearest each unit, row after row."""
    label_cells: bool = False
    """Label each cell with its name, rather than each word in its cell. The page can switch between the two."""
    regions: NDArray[np.integer[Any]] | None = field(default=None, repr=False)
    """(rows, columns): each cell's region, from 0, or -1 for none."""
    region_names: Sequence[str] = ()
    groups: Sequence[str] | None = field(default=None, repr=False)
    """The group of each word, such as its language. Each group's labels get a colour."""
    curve: Sequence[CurvePoint] = field(default=(), repr=False)
    quantization_error: float | None = None
    topographic_error: float | None = None

    def __post_init__(self) -> None:
        grid = (self.rows, self.columns)
        if min(grid) < 1:
            raise InvalidArgumentError(f"A map needs at least one row and one column, not {grid[0]} x {grid[1]}.")
        _check("cells", self.cells, (len(self.words), 2))
        _check("hits", self.hits, grid)
        _check("u_matrix", self.u_matrix, grid)
        if np.any(np.less(self.cells, 0) | np.greater_equal(self.cells, grid)):
            raise InvalidArgumentError(f"Some cells lie outside the {grid[0]} x {grid[1]} grid. Count them from 0.")
        if self.regions is not None:
            _check("regions", self.regions, grid)
        _check_length("cell_names", self.cell_names, self.rows * self.columns)
        if self.label_cells and self.cell_names is None:
            raise InvalidArgumentError("`label_cells` needs `cell_names`. Give them, or label the words instead.")
        _check_length("groups", self.groups, len(self.words))


@dataclass(frozen=True, eq=False, kw_only=True)
class ScatterPicture:
    """Words or texts as points in a plane. The second coordinate grows upwards."""

    title: str
    labels: Sequence[str] = field(repr=False)
    """Words or whole texts. Where space is short, earlier ones are shown."""
    points: NDArray[np.floating[Any]] = field(repr=False)
    """(labels, 2)."""
    clusters: NDArray[np.integer[Any]] | None = field(default=None, repr=False)
    """Each point's cluster, from 0, or -1 for none."""
    cluster_names: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check("points", self.points, (len(self.labels), 2))
        if self.clusters is not None:
            _check("clusters", self.clusters, (len(self.labels),))


Picture: TypeAlias = MapPicture | ScatterPicture


def _check(name: str, values: ArrayLike, shape: tuple[int, ...]) -> None:
    if np.shape(values) != shape:
        raise InvalidArgumentError(f"`{name}` must have the shape {shape}, not {np.shape(values)}.")
    if not np.isfinite(values).all():
        raise InvalidArgumentError(f"`{name}` holds NaN or infinity, which cannot be drawn. Leave those items out.")


def _check_length(name: str, values: Sequence[str] | None, length: int) -> None:
    if values is not None and len(values) != length:
        raise InvalidArgumentError(f"`{name}` must have {length} items, not {len(values)}.")
