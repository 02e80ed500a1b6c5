"""The palette. Colours are chosen in OKLCH, where equal lightness looks equally light at every hue."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

INK = "#1c2733"
MUTED = "#5f6b78"
DOT = "#5b93d3"

# Lightness, chroma and hue at even steps. The dark ends are light enough to read ink on.
RELIEF = ((0.978, 0.018, 95), (0.955, 0.03, 120), (0.915, 0.042, 165), (0.85, 0.058, 208), (0.765, 0.075, 243))
WARMTH = ((0.985, 0.008, 95), (0.94, 0.055, 90), (0.86, 0.10, 68), (0.76, 0.125, 40))
Ramp = tuple[tuple[float, float, float], ...]

# Blue, orange, green, rose, violet, gold, teal, red, olive, purple: the first few lie far apart.
_HUES = (252, 58, 152, 355, 295, 92, 200, 25, 122, 325)
_DOT_LIGHTNESS = (0.6, 0.74, 0.62, 0.74, 0.55, 0.83, 0.72, 0.57, 0.76, 0.66)

# Björn Ottosson's matrices: OKLab to the cube roots of cone responses, and cone responses to linear sRGB.
_TO_CONES = np.array([[1, 0.39633778, 0.21580376], [1, -0.10556135, -0.06385417], [1, -0.08948418, -1.29148555]])
_TO_RGB = np.array(
    [
        [4.07674166, -3.30771159, 0.23096993],
        [-1.2684380, 2.60975740, -0.34131940],
        [-0.00419609, -0.70341861, 1.7076147],
    ]
)


def oklch(lightness: ArrayLike, chroma: ArrayLike, hue: ArrayLike) -> list[str]:
    """`#rrggbb` for each colour. The arguments broadcast, and hues are in degrees."""
    angle = np.radians(hue)
    lab = np.column_stack(np.broadcast_arrays(lightness, chroma * np.cos(angle), chroma * np.sin(angle)))
    linear = np.clip((lab @ _TO_CONES.T) ** 3 @ _TO_RGB.T, 0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return [f"#{value:06x}" for value in (np.rint(encoded * 255).astype(int) @ [65536, 256, 1]).tolist()]


def along(ramp: Ramp, levels: NDArray[np.float64]) -> list[str]:
    """The ramp's colour at each level from 0 to 1."""
    steps = np.linspace(0, 1, len(ramp))
    return oklch(*(np.interp(levels, steps, channel) for channel in zip(*ramp, strict=True)))


def distinct_hues(count: int) -> NDArray[np.float64]:
    """Each round through the ten hues is turned a little, so that none repeats."""
    rounds, places = np.divmod(np.arange(count), len(_HUES))
    return np.asarray((np.take(_HUES, places) + rounds * 0.618 % 1 * 24) % 360, dtype=np.float64)


def dot_lightness(numbers: NDArray[np.intp]) -> NDArray[np.float64]:
    """The lightness that suits each of `distinct_hues`. Every second round swaps light and dark."""
    rounds, places = np.divmod(numbers, len(_HUES))
    lightness = np.take(_DOT_LIGHTNESS, places)
    return np.where(rounds % 2, lightness + np.where(lightness < 0.7, 0.2, -0.22), lightness)


def hues_apart(count: int, touching: NDArray[np.intp]) -> NDArray[np.float64]:
    """A hue for each of `count` areas, unlike those of the areas that it touches. `touching` is (pairs, 2)."""
    choices = distinct_hues(min(count, 2 * len(_HUES)))
    likeness = np.exp(4 * np.cos(np.radians(choices[:, None] - choices)))
    neighbors: list[set[int]] = [set() for _ in range(count)]
    for one, other in touching.tolist():
        neighbors[max(one, other)].add(min(one, other))
    chosen = np.zeros(count, dtype=np.intp)
    uses = np.zeros(len(choices))
    for area, earlier in enumerate(neighbors):
        chosen[area] = np.argmin(likeness[chosen[list(earlier)]].sum(axis=0) + 40 * uses)
        uses[chosen[area]] += 1
    return choices[chosen]
