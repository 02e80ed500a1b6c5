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
_COLUMN = 42  # room for a typical word
_MOST_KEYS = 40
_FEW_LABELS = 150
_CROWD = 1500  # more dots than labels can keep clear of


def write_figure(picture: Picture, path: Path, kind: str, inches: float | None) -> None:
    draw_figure(picture, inches).save(path, kind)


def draw_figure(picture: Picture, inches: float | None = None) -> Sheet:
    """Without `inches`, the figure is the narrowest of three that has room for every label."""
    scene = scene_of(picture)
    count = len(scene.layers[0].texts)
    for width in [inches] if inches else [6, 8, 10] if count <= 2 * _FEW_LABELS else [10]:
        sheet, labelled = _draw(scene, 72 * width)
        if labelled == count:
            break
    return sheet


def _draw(scene: Scene, width: float) -> tuple[Sheet, int]:
    layer = scene.layers[0]
    tallest = width * min(1.1, 0.3 + math.sqrt(len(layer.texts)) / 12)
    inset = 0 if scene.grid else 24  # room for the labels of the outermost dots
    scale = float(min((width - 2 * (_MARGIN + inset)) / scene.size[0], tallest / scene.size[1]))
    origin = np.array([(width - scale * scene.size[0]) / 2, _TOP + inset / 2])
    bottom = _TOP + scale * scene.size[1] + inset
    sheet = Sheet(width, bottom + 2 * _MOST_KEYS * _LINE)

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
    sheet.cut_at(_draw_notes(sheet, notes, y) + 4)
    return sheet, labelled


def _draw_map(sheet: Sheet, scene: Scene, grid: Grid, origin: Points, scale: float) -> tuple[int, list[Category]]:
    """Returns the number of labels written, and the categories that need a key."""
    layer, regions, fills = scene.layers[0], scene.regions, scene.shadings[0].fills
    assert layer.cells is not None
    outlines = origin + (grid.centers[:, None] + grid.corners) * scale
    sheet.polygons(outlines, fills, "white" if scale > 8 else fills, min(0.8, max(0.2, scale / 60)))
    rim = (origin[0] + 2, sheet.width - origin[0] - 2)
    cell_width, row = (grid.pitch * scale).tolist()
    inks = _inks(layer)
    keys = list(layer.categories)
    if regions:
        sheet.lines(origin + regions.borders * scale, "white", min(2.4, max(0.8, scale / 10)))
        if not layer.categories:
            inks = [regions.categories[region].ink for region in regions.category_of[layer.cells]]
        for region, (x, y) in zip(regions.categories, (origin + regions.hearts * scale).tolist(), strict=True):
            places = [(x + right, y + down * row, 0.5) for down in (0, -1, 1) for right in (0, -12, 12, -24, 24)]
            named = len(layer.texts) > _FEW_LABELS and sheet.write(
                region.name, places, _TYPE + 1, region.ink, bold=True, backed=True, air=(6, 1), between=rim
            )
            if not named:
                keys.append(region)

    size = _TYPE if len(layer.texts) > _FEW_LABELS / 2 else _TYPE + 2
    leading = 1.16 * size
    lines = max(1, int(row * (0.86 if grid.hexagonal else 0.98) / leading))
    crowds = np.bincount(layer.cells).tolist()
    centers = (origin + grid.centers * scale).tolist()
    written: Counter[int] = Counter()
    missed: Counter[tuple[float, float]] = Counter()
    air = (5, 0) if row >= leading else (8, 3)
    for text, ink, cell in zip(layer.texts, inks, layer.cells.tolist(), strict=True):
        x, y = centers[cell]
        patch = (x // _LINE, y // _LINE)  # a cell, or several small ones
        if missed[patch] > lines + 1:
            continue
        moves = _moves(written[cell], crowds[cell], lines, cell_width)
        places = [(x + right, y + down * leading, 0.5) for right, down in moves]
        if sheet.write(shown(text), places, size, ink, air=air, between=rim):
            written[cell] += 1
        else:
            missed[patch] += 1
    return written.total(), keys


def _moves(rank: int, crowd: int, lines: int, cell_width: float) -> list[tuple[float, float]]:
    """Where a cell's next label may go, best first, in points to the right of the centre and lines below it.

    The labels form a centred list, in several columns if need be. One that meets a neighbour's may move, but its
    middle stays inside its cell.
    """
    columns = max(1, min(math.ceil(crowd / lines), int(cell_width / _COLUMN)))
    used = min(lines, math.ceil(crowd / columns))
    right = (rank % columns - (columns - 1) / 2) * cell_width / columns
    down = min(rank // columns, used - 1) - (used - 1) / 2
    others = [
        (across * cell_width, half / 2) for across in (0, -0.15, 0.15, -0.3, 0.3) for half in range(1 - lines, lines)
    ]
    return sorted([(right, down), *others], key=lambda move: abs(move[0] - right) / 4 + abs(move[1] - down))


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
        misses: Counter[tuple[float, float]] = Counter()
        for index, (x, y) in enumerate(points.tolist()):
            patch = (x // _LINE, y // _LINE)
            if index in labelled or misses[patch] >= 2:
                continue
            places: list[Place] = [(x + gap, y, 0), (x - gap, y, 1)]
            places += [(x, y + down, share) for share in (0.5, 0, 1) for down in (-line, line)]
            air = (16, 14) if backed else (1.5, 0)
            if sheet.write(shown(layer.texts[index]), places, _TYPE, inks[index], backed=backed, air=air):
                labelled.add(index)
            else:
                misses[patch] += 1
    return len(labelled)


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
    line = max(_LINE, sheet.height_of(names, _TYPE) + 1)
    rows, columns = np.divmod(np.arange(len(names)), max(1, int(room / step)))
    points = np.column_stack([_MARGIN + 3 + columns * step, top + line - _LINE + rows * line])
    sheet.dots(points[: len(listed)], [category.color for category in listed], 3)
    for name, (x, y) in zip(names, points.tolist(), strict=True):
        sheet.write(name, [(x + 7, y, 0)], _TYPE, INK)
    return float(points[-1, 1] + line + 3)


def _draw_ramp(sheet: Sheet, shading: Shading, y: float) -> float:
    lead = f"{shading.caption}:  {shading.low}"
    sheet.write(lead, [(_MARGIN, y, 0)], _TYPE - 1, MUTED)
    left = _MARGIN + sheet.width_of(lead, _TYPE - 1) + 4
    step = np.array([(0, -3), (1, -3), (1, 3), (0, 3)], dtype=np.float64)
    steps = np.array([step + np.array([left + number, y]) for number in range(len(shading.ramp))])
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
