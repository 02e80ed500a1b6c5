"""A picture as a figure for print: a title, the labelled map or plot, and a legend. Lengths are in points."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wordvane.pictures._colors import DOT, INK, MUTED
from wordvane.pictures._content import Picture
from wordvane.pictures._grid import Grid, Points
from wordvane.pictures._scene import Category, Layer, Scene, Shading, scene_of
from wordvane.pictures._sheet import DOTTED, FREE, TAKEN, Place, Sheet
from wordvane.pictures._text import shown

_MARGIN = 20
_TOP = 40
_TYPE = 8
_LINE = 13
_MOST_KEYS = 40
_FEW_LABELS = 150
_CROWD = 1500  # more dots than labels can keep clear of


def write_figure(picture: Picture, path: Path, kind: str, inches: float | None) -> None:
    sheet, height = draw_figure(picture, inches)
    sheet.save(path, kind, height)


def draw_figure(picture: Picture, inches: float | None = None) -> tuple[Sheet, float]:
    """The sheet, and how much of its height is used."""
    scene = scene_of(picture)
    layer = scene.layers[0]
    width = 72 * (inches or min(10, max(6, 0.55 * math.sqrt(len(layer.texts)))))
    inset = 0 if scene.grid else 24  # room for the labels of the outermost dots
    scale = float(min((width - 2 * (_MARGIN + inset)) / scene.size[0], 1.1 * width / scene.size[1]))
    origin = np.array([(width - scale * scene.size[0]) / 2, _TOP + inset / 2])
    bottom = _TOP + scale * scene.size[1] + inset
    sheet = Sheet(width, bottom + (_MOST_KEYS + 8) * _LINE)

    title = sheet.cut_to(width - 2 * _MARGIN, scene.title, 13, bold=True)
    sheet.write(title, [(_MARGIN, 21, 0)], 13, INK, bold=True)
    sheet.mark(0, 0, width, _TOP - 4, TAKEN)
    sheet.mark(0, bottom + 4, width, sheet.height, TAKEN)
    if scene.grid:
        labelled, keys = _draw_map(sheet, scene, scene.grid, origin, scale)
    else:
        labelled, keys = _draw_scatter(sheet, layer, origin + layer.points * scale), list(layer.categories)
    sheet.mark(0, bottom + 4, width, sheet.height, FREE)

    y = _draw_keys(sheet, keys, bottom + 16)
    if scene.shadings and scene.shadings[0].ramp:
        y = _draw_ramp(sheet, scene.shadings[0], y)
    notes = scene.facts + [f"{name.lower()} {value}" for name, value in scene.errors.items()]
    if labelled < len(layer.texts):
        notes.insert(1, f"{labelled:,} labelled")
    return sheet, _draw_notes(sheet, notes, y) + 4


def _draw_map(sheet: Sheet, scene: Scene, grid: Grid, origin: Points, scale: float) -> tuple[int, list[Category]]:
    """Returns the number of labels written, and the categories that need a key."""
    layer, regions, fills = scene.layers[0], scene.regions, scene.shadings[0].fills
    assert layer.cells is not None
    outlines = origin + (grid.centers[:, None] + grid.corners) * scale
    sheet.polygons(outlines, fills, "white" if scale > 8 else fills, min(0.8, max(0.2, scale / 60)))
    rim = (origin[0] + 2, sheet.width - origin[0] - 2)
    inks = _inks(layer)
    keys = list(layer.categories)
    if regions:
        sheet.lines(origin + regions.borders * scale, "white", min(2.4, max(0.8, scale / 10)))
        if not layer.categories:
            inks = [regions.categories[region].ink for region in regions.category_of[layer.cells]]
        for region, (x, y) in zip(regions.categories, (origin + regions.hearts * scale).tolist(), strict=True):
            places = [(x, y + down, share) for down in (0, -8, 8) for share in (0.5, 0.35, 0.65, 0.2, 0.8)]
            named = len(layer.texts) > _FEW_LABELS and sheet.write(
                region.name, places, _TYPE + 1, region.ink, bold=True, backed=True, air=(6, 1), between=rim
            )
            if not named:
                keys.append(region)

    # A label may move off its point to find room, but its middle stays inside its cell.
    reach_x, reach_y = (grid.pitch * scale * (0.3, 0.42)).tolist()
    moves = [(x, y) for x in np.linspace(-reach_x, reach_x, 5) for y in np.linspace(-reach_y, reach_y, 13)]
    size = _TYPE if len(layer.texts) > _FEW_LABELS / 2 else _TYPE + 2
    misses: Counter[tuple[int, int]] = Counter()
    labelled = 0
    centers, points = (origin + grid.centers[layer.cells] * scale).tolist(), (origin + layer.points * scale).tolist()
    for text, ink, (center_x, center_y), (x, y) in zip(layer.texts, inks, centers, points, strict=True):
        if misses[spot := _spot(x, y)] >= 2:
            continue
        places = [(center_x + right, center_y + down, 0.5) for right, down in moves]
        places.sort(key=lambda place: 2 * abs(place[0] - x) + abs(place[1] - y))
        written = sheet.write(shown(text), [(x, y, 0.5), *places], size, ink, air=(5, 0.3), between=rim)
        labelled += written
        misses[spot] += not written
    return labelled, keys


def _draw_scatter(sheet: Sheet, layer: Layer, points: Points) -> int:
    if not len(points):
        return 0
    radius = min(3, 0.5 + 40 / math.sqrt(len(points)))
    colors = [DOT] if layer.category_of is None else [layer.categories[i].color for i in layer.category_of]
    sheet.dots(points, colors, radius)
    for x, y in points.tolist():
        sheet.mark(x - 0.7 * radius, y - 0.7 * radius, x + 0.7 * radius, y + 0.7 * radius, DOTTED)
    gap, line = radius + 2.2, radius + 0.65 * _TYPE
    inks = _inks(layer)
    labelled: set[int] = set()
    # Labels first keep clear of the dots. Then a few cover dots, or the thick of a cluster would have none.
    for backed in (True,) if len(points) > _CROWD else (False, True):
        misses: Counter[tuple[int, int]] = Counter()
        for index, (x, y) in enumerate(points.tolist()):
            if index in labelled or misses[spot := _spot(x, y)] >= 2:
                continue
            places: list[Place] = [(x + gap, y, 0), (x - gap, y, 1)]
            places += [(x, y + down, share) for share in (0.5, 0, 1) for down in (-line, line)]
            air = (16, 14) if backed else (1.5, 0)
            if sheet.write(shown(layer.texts[index]), places, _TYPE, inks[index], backed=backed, air=air):
                labelled.add(index)
            else:
                misses[spot] += 1
    return len(labelled)


def _spot(x: float, y: float) -> tuple[int, int]:
    """A patch about one line high. Where labels have twice failed to fit, no more are tried."""
    return int(x / _LINE), int(y / _LINE)


def _inks(layer: Layer) -> list[str]:
    if layer.category_of is None:
        return [INK] * len(layer.texts)
    return [layer.categories[number].ink for number in layer.category_of]


def _draw_keys(sheet: Sheet, categories: Sequence[Category], top: float) -> float:
    """Like the two functions below, returns the height of the next line."""
    if not categories:
        return top
    room = sheet.width - 2 * _MARGIN
    listed = categories[:_MOST_KEYS]
    names = [sheet.cut_to(room - 24, category.name, _TYPE) for category in listed]
    if len(categories) > len(listed):
        names.append(f"and {len(categories) - len(listed):,} more")
    step = max(sheet.width_of(name, _TYPE) for name in names) + 24
    rows, columns = np.divmod(np.arange(len(names)), max(1, int(room / step)))
    points = np.column_stack([_MARGIN + 3 + columns * step, top + rows * _LINE])
    sheet.dots(points[: len(listed)], [category.color for category in listed], 3)
    for name, (x, y) in zip(names, points.tolist(), strict=True):
        sheet.write(name, [(x + 7, y + down, 0) for down in (0, 1, 2, 3)], _TYPE, INK)
    return float(points[-1, 1] + _LINE + 3)


def _draw_ramp(sheet: Sheet, shading: Shading, y: float) -> float:
    lead = f"{shading.caption}:  {shading.low}"
    sheet.write(lead, [(_MARGIN, y, 0)], _TYPE - 1, MUTED)
    left = _MARGIN + sheet.width_of(lead, _TYPE - 1) + 4
    steps = np.array(
        [
            [(left + i, y - 3), (left + i + 1, y - 3), (left + i + 1, y + 3), (left + i, y + 3)]
            for i in range(len(shading.ramp))
        ]
    )
    sheet.polygons(steps, shading.ramp, shading.ramp, 0.3)
    sheet.write(shading.high, [(left + len(steps) + 4, y, 0)], _TYPE - 1, MUTED)
    return y + _LINE


def _draw_notes(sheet: Sheet, notes: Sequence[str], y: float) -> float:
    lines = [notes[0]]
    for note in notes[1:]:
        if sheet.width_of(joined := f"{lines[-1]}  ·  {note}", _TYPE - 1) <= sheet.width - 2 * _MARGIN:
            lines[-1] = joined
        else:
            lines.append(note)
    for number, line in enumerate(lines):
        sheet.write(line, [(_MARGIN, y + number * _LINE, 0)], _TYPE - 1, MUTED)
    return y + len(lines) * _LINE
