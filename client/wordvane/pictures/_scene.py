"""The positions, colours and wording of a picture, decided once for both the page and the figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wordvane.pictures import _colors
from wordvane.pictures._content import MapPicture, Picture, ScatterPicture
from wordvane.pictures._grid import Grid, Indices, Points
from wordvane.pictures._text import counted, shown

_NAME_LENGTH = 44


@dataclass(frozen=True)
class Category:
    """A region, a cluster or a group of words. `color` is for areas and dots, the darker `ink` for text."""

    name: str
    color: str
    ink: str
    count: int


@dataclass(frozen=True)
class Layer:
    """One way to label a picture, most important label first."""

    name: str
    noun: str
    texts: Sequence[str]
    points: Points
    cells: Indices | None = None
    categories: Sequence[Category] = ()
    category_of: Indices | None = None


@dataclass(frozen=True)
class Shading:
    """One way to colour a map's cells. `ramp` runs from `low` to `high`, and is empty for regions."""

    name: str
    fills: list[str]
    caption: str = ""
    ramp: list[str] = field(default_factory=list)
    low: str = ""
    high: str = ""


@dataclass(frozen=True)
class Regions:
    categories: Sequence[Category]
    category_of: Indices
    hearts: Points
    borders: Points


@dataclass(frozen=True)
class Scene:
    """Everything lies between (0, 0), at the top left, and `size`. The first layer and shading are the default."""

    title: str
    facts: list[str]
    size: Points
    layers: list[Layer]
    errors: dict[str, str] = field(default_factory=dict)
    grid: Grid | None = None
    shadings: list[Shading] = field(default_factory=list)
    regions: Regions | None = None


def scene_of(picture: Picture) -> Scene:
    return _map_scene(picture) if isinstance(picture, MapPicture) else _scatter_scene(picture)


def _map_scene(picture: MapPicture) -> Scene:
    grid = Grid(picture.rows, picture.columns, picture.hexagonal)
    cells = np.asarray(picture.cells, dtype=np.intp) @ np.array([grid.columns, 1])
    layers = [Layer("Words", "word", picture.words, grid.spread(cells), cells, *_groups(picture.groups))]
    if picture.cell_names is not None:
        busiest = np.argsort(-np.ravel(picture.hits).astype(np.intp), kind="stable")
        names = Layer("Cell names", "cell", [picture.cell_names[i] for i in busiest], grid.centers[busiest], busiest)
        layers.insert(0 if picture.label_cells else 1, names)

    low, high = np.percentile(picture.u_matrix, [2, 98])
    relief = _levels(np.ravel(picture.u_matrix), low, high)
    most = int(np.max(picture.hits))
    crowding = np.sqrt(_levels(np.ravel(picture.hits), 0, most))
    steps = np.linspace(0, 1, 48)
    shadings = [
        Shading(
            "U-matrix",
            _colors.along(_colors.RELIEF, relief),
            "Distance to adjacent cells",
            _colors.along(_colors.RELIEF, steps),
            f"{low:.3g}",
            f"{high:.3g}",
        ),
        Shading(
            "Hits",
            _colors.along(_colors.WARMTH, crowding),
            "Inputs in a cell",
            _colors.along(_colors.WARMTH, np.sqrt(steps)),
            "0",
            f"{most:,}",
        ),
    ]
    regions = None
    if picture.regions is not None:
        regions, shading = _regions(np.ravel(picture.regions), picture.region_names, grid, cells, relief)
        shadings.insert(0, shading)

    shape = f"{grid.rows} × {grid.columns} {'hexagonal' if grid.hexagonal else 'square'} grid"
    facts = [counted(len(cells), "word"), shape] + ["opposite edges meet"] * picture.toroidal
    measured = {"Quantization error": picture.quantization_error, "Topographic error": picture.topographic_error}
    errors = {name: f"{value:.3f}" for name, value in measured.items() if value is not None}
    return Scene(shown(picture.title, 100), facts, grid.size, layers, errors, grid, shadings, regions)


def _levels(values: Points, low: float, high: float) -> Points:
    return np.asarray(np.clip((values - low) / (high - low), 0, 1) if high - low > 1e-6 * high else values * 0.0)


def _groups(groups: Sequence[str] | None) -> tuple[Sequence[Category], Indices | None]:
    if groups is None:
        return (), None
    numbers = {name: number for number, name in enumerate(dict.fromkeys(groups))}
    group_of = np.array([numbers[name] for name in groups], dtype=np.intp)
    inks = _colors.oklch(0.42, 0.15, _colors.distinct_hues(len(numbers)))
    counts = np.bincount(group_of).tolist()
    return [Category(shown(name), inks[i], inks[i], counts[i]) for name, i in numbers.items()], group_of


def _regions(
    numbered: Indices, names: Sequence[str], grid: Grid, cells: Indices, relief: Points
) -> tuple[Regions, Shading]:
    numbers, region_of = np.unique(numbered, return_inverse=True)
    borders, touching = grid.borders(region_of)
    hues = _colors.hues_apart(len(numbers), touching)
    vivid = numbers >= 0
    categories = _categories(
        "Region",
        numbers,
        names,
        _colors.oklch(0.82, 0.09 * vivid, hues),
        _colors.oklch(0.36, 0.085 * vivid, hues),
        region_of[cells],
    )
    # The U-matrix shows through each region's colour, as hills do on an atlas.
    fills = _colors.oklch(0.95 - 0.1 * relief, (0.028 + 0.045 * relief) * vivid[region_of], hues[region_of])
    return Regions(categories, region_of, grid.hearts(region_of), borders), Shading("Regions", fills)


def _scatter_scene(picture: ScatterPicture) -> Scene:
    points = np.asarray(picture.points, dtype=np.float64) * (1, -1)
    size = np.array([100.0, 50.0])
    if len(points):
        # Both axes keep one scale, so that distances stay true.
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
        points *= 50 / (np.abs(points).max() or 1)
        size = np.maximum(2 * points.max(axis=0), 40)
    facts = [counted(len(points), "point")]
    categories: Sequence[Category] = ()
    cluster_of = None
    if picture.clusters is not None:
        numbers, cluster_of = np.unique(np.asarray(picture.clusters, dtype=np.intp), return_inverse=True)
        vivid = numbers >= 0
        order = np.maximum(np.cumsum(vivid) - 1, 0)
        hues = _colors.distinct_hues(len(numbers))[order]
        lightness = np.where(vivid, _colors.dot_lightness(order), 0.78)
        colors, inks = _colors.oklch(lightness, 0.145 * vivid, hues), _colors.oklch(0.4, 0.095 * vivid, hues)
        categories = _categories("Cluster", numbers, picture.cluster_names, colors, inks, cluster_of)
        facts.append(counted(int(vivid.sum()), "cluster"))
    layer = Layer("Points", "point", picture.labels, points + size / 2, None, categories, cluster_of)
    return Scene(shown(picture.title, 100), facts, size, [layer])


def _categories(
    kind: str, numbers: Indices, names: Sequence[str], colors: list[str], inks: list[str], members: Indices
) -> list[Category]:
    def name(number: int) -> str:
        if number < 0:
            return f"No {kind.lower()}"
        return shown(names[number], _NAME_LENGTH) if number < len(names) and names[number] else f"{kind} {number}"

    counts = np.bincount(members, minlength=len(numbers)).tolist()
    return [Category(name(number), colors[i], inks[i], counts[i]) for i, number in enumerate(numbers.tolist())]
