"""Choosing installed fonts for a figure's texts, and measuring texts in them."""

import unicodedata
import warnings
from collections.abc import Iterator

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import TextToPath

# The last one comes with matplotlib.
_PREFERRED = ("Inter", "Noto Sans", "Source Sans 3", "Segoe UI", "Arial", "Liberation Sans", "DejaVu Sans")


def _font(families: list[str], weight: str, size: float) -> FontProperties:
    return FontProperties(family=families, style="normal", variant="normal", weight=weight, stretch="normal", size=size)


class Typesetter:
    """Gives each text the first installed families that, between them, have all of its characters."""

    def __init__(self) -> None:
        upright = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
        others = sorted(upright - set(_PREFERRED), key=lambda name: ("Sans" not in name, len(name), name))
        self._families = [name for name in _PREFERRED if name in upright]
        self._families += [name for name in others if not name.startswith(("Last Resort", "cm"))]
        self._characters: dict[str, frozenset[int]] = {}
        self._family_of: dict[str, str | None] = {}
        self._outlines = TextToPath()
        self._right_to_left = False

    def choose(self, text: str, size: float, bold: bool = False) -> tuple[str, FontProperties]:
        """The text, with a mark for each character that no font has, and the font to draw it in."""
        for character in set(text).difference(self._family_of):
            self._family_of[character] = next(self._having(character), None)
            self._right_to_left |= unicodedata.bidirectional(character) in ("R", "AL")
        text = "".join(character if self._family_of[character] else "\ufffd" for character in text)
        needed = {self._family_of.get(character) or _PREFERRED[-1] for character in text}
        # A word that one family can set alone is left to it, so that its letters join and match.
        whole = [name for name in needed if all(ord(character) in self._covered(name) for character in text)]
        families = sorted(whole or needed or self._families[:1], key=self._families.index)
        weight = "bold" if bold and set(families) <= set(_PREFERRED) else "normal"
        return text, _font(families, weight, size)

    def measure(self, text: str, font: FontProperties) -> tuple[float, float, float]:
        """Width, height above the baseline and depth below it, in points. The last two cover at least a Latin line."""
        width, height, depth = self._outlines.get_text_width_height_descent(text, font, ismath=False)
        return width, max(height - depth, 0.78 * font.get_size()), max(depth, 0.24 * font.get_size())

    def warn_of_gaps(self) -> None:
        missing = sorted(character for character, family in self._family_of.items() if family is None)
        if missing:
            warnings.warn(
                f"No installed font has {len(missing)} of the characters, such as U+{ord(missing[0]):04X}. "
                f"Install one and delete the font list in {matplotlib.get_cachedir()}, or save as .html.",
                stacklevel=2,
            )
        if self._right_to_left and matplotlib.__version_info__ < (3, 11):
            warnings.warn("Right-to-left words need matplotlib 3.11. Upgrade it, or save as .html.", stacklevel=2)

    def _having(self, character: str) -> Iterator[str]:
        return (family for family in self._families if ord(character) in self._covered(family))

    def _covered(self, family: str) -> frozenset[int]:
        if family not in self._characters:
            path = findfont(_font([family], "normal", 10))
            self._characters[family] = frozenset(get_font(path).get_charmap())
        return self._characters[family]
