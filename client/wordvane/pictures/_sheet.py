"""A matplotlib figure to draw on in points, from the top left, that keeps texts from overlapping.

Every style is given outright, so that the caller's matplotlib settings are neither used nor changed.
"""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import CircleCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from wordvane.pictures._grid import Points
from wordvane.pictures._type import Typesetter

Place = tuple[float, float, float]
"""x, y of a text's middle line, and the share of its width that lies left of x: 0, 0.5 or 1."""

_DOTS_PER_INCH = 300
_MOST_PIXELS = 6000  # along one side
_TILES_PER_POINT = 2
_EDGE = 6  # points kept clear at each side, since a long text may be drawn a little wider than it measures
FREE, DOTTED, TAKEN = range(3)


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        """`height` is the most that may be used; `cut_at` shortens the sheet."""
        self.width = width
        self.figure = Figure(dpi=72, facecolor="white", frameon=True)
        self.figure.set_layout_engine("none")
        self._to_fractions = Affine2D()
        self._transform = self._to_fractions + self.figure.transFigure
        self._typesetter = Typesetter()
        self._taken = np.zeros((math.ceil(height * _TILES_PER_POINT), math.ceil(width * _TILES_PER_POINT)), np.uint8)
        self.cut_at(height)

    def cut_at(self, height: float) -> None:
        self.height = height
        self.figure.set_size_inches(self.width / 72, height / 72)
        self._to_fractions.clear().scale(1 / self.width, -1 / height).translate(0, 1)

    def polygons(self, outlines: Points, fills: Sequence[str], edge: str | Sequence[str], line_width: float) -> None:
        shapes = PolyCollection(list(outlines), facecolors=fills, edgecolors=edge, linewidths=line_width, zorder=1)
        shapes.set(transform=self._transform, antialiased=True, snap=False)
        self.figure.add_artist(shapes)

    def lines(self, ends: Points, color: str, line_width: float) -> None:
        lines = LineCollection(list(ends), colors=color, linewidths=line_width, linestyles="solid", capstyle="round")
        lines.set(transform=self._transform, antialiased=True, snap=False, zorder=2)
        self.figure.add_artist(lines)

    def dots(self, points: Points, colors: Sequence[str], radius: float) -> None:
        area = [math.pi * radius**2]
        dots = CircleCollection(area, offsets=points, offset_transform=self._transform, facecolors=colors, linewidths=0)
        dots.set(transform=Affine2D(), antialiased=True, zorder=2)
        self.figure.add_artist(dots)

    def width_of(self, text: str, size: float, bold: bool = False) -> float:
        return self._typesetter.measure(*self._typesetter.choose(text, size, bold))[0]

    def height_of(self, texts: Iterable[str], size: float) -> float:
        """The height of a line that holds any of the texts."""
        _, rises, depths = zip(
            *(self._typesetter.measure(*self._typesetter.choose(t, size)) for t in texts), strict=True
        )
        return float(max(rises) + max(depths))

    def cut_to(self, width: float, text: str, size: float, bold: bool = False) -> str:
        while len(text) > 1 and self.width_of(text, size, bold) > width:
            text = text[:-2].rstrip() + "…"
        return text

    def mark(self, left: float, top: float, right: float, bottom: float, state: int) -> None:
        self._tiles(left, top, right, bottom)[:] = state

    def write(
        self,
        text: str,
        places: Iterable[Place],
        size: float,
        color: str,
        *,
        bold: bool = False,
        backed: bool = False,
        air: tuple[float, float] = (0, 0),
        between: tuple[float, float] | None = None,
    ) -> bool:
        """Write at the first place with `air` points of free room across and down, if there is one.

        A `backed` text has a pale box behind it, and may cover dots. A text is pushed sideways to lie `between` two x.
        """
        text, font = self._typesetter.choose(text, size, bold)
        width, rise, depth = self._typesetter.measure(text, font)
        margin = 0.25 * size * backed
        for x, y, share in places:
            left, baseline = x - share * width, y + 0.27 * size
            if between and width < between[1] - between[0]:
                left = min(max(left, between[0]), between[1] - width)
            box = (left - margin, baseline - rise - margin, left + width + margin, baseline + depth + margin)
            inside = min(box[0] - _EDGE, box[1], self.width - box[2] - _EDGE, self.height - box[3]) >= 0
            around = self._tiles(box[0] - air[0], box[1] - air[1], box[2] + air[0], box[3] + air[1])
            if inside and around.max() <= (DOTTED if backed else FREE):
                break
        else:
            return False
        self.mark(*box, TAKEN)
        label = Text(
            left + share * width, baseline, text, color=color, fontproperties=font, usetex=False, parse_math=False
        )
        label.set(transform=self._transform, ha={0: "left", 0.5: "center", 1: "right"}[share], va="baseline", zorder=3)
        if backed:
            label.set_bbox({"boxstyle": "round,pad=0.22,rounding_size=0.35", "fc": "#ffffffdd", "lw": 0})
        self.figure.add_artist(label)
        return True

    def save(self, path: Path, kind: str) -> None:
        self._typesetter.warn_of_gaps()
        self.figure.savefig(
            path,
            format=kind,
            dpi=min(_DOTS_PER_INCH, _MOST_PIXELS * 72 / max(self.width, self.height)),
            bbox_inches=self.figure.bbox_inches.frozen(),
            facecolor="white",
            transparent=False,
            metadata={"Date": None} if kind == "svg" else None,
        )

    def _tiles(self, left: float, top: float, right: float, bottom: float) -> NDArray[np.uint8]:
        rows = slice(max(0, int(top * _TILES_PER_POINT)), math.ceil(bottom * _TILES_PER_POINT))
        return self._taken[rows, max(0, int(left * _TILES_PER_POINT)) : math.ceil(right * _TILES_PER_POINT)]
