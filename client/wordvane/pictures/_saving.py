"""Writing a picture to a file in the format that its suffix names."""

from importlib.util import find_spec
from pathlib import Path

from wordvane._files import FilePath, check_writable, path_of, replacing
from wordvane.errors import InvalidArgumentError
from wordvane.pictures._content import Picture
from wordvane.pictures._page import page_html
from wordvane.pictures._table import write_table


def check_path(path: FilePath) -> None:
    """Raise now what `save` would raise for this path, so that no long work is done in vain."""
    suffix = path_of(path).suffix.lower()
    if suffix not in (".html", ".svg", ".png", ".tsv"):
        raise InvalidArgumentError(f"Cannot tell a picture format from {path}. End it in .html, .svg, .png or .tsv.")
    if suffix in (".svg", ".png") and find_spec("matplotlib") is None:
        raise InvalidArgumentError(
            f"Drawing {path} needs matplotlib. Install 'wordvane-client[plots]', or save as .html, which needs nothing."
        )
    check_writable(path)


def save(picture: Picture, path: FilePath, *, width: float | None = None) -> None:
    """Write `picture` as .html, .svg, .png or .tsv. A file already there is replaced only by a whole new one.

    `width` is that of an SVG or PNG, in inches. Type keeps its size, so a wider figure holds more labels.
    """
    check_path(path)
    if width is not None and not 3 <= width <= 40:
        raise InvalidArgumentError(f"A figure's width is in inches, from 3 to 40, not {width}.")
    suffix = Path(path).suffix.lower()
    with replacing(path) as draft:
        if suffix == ".html":
            draft.write_text(page_html(picture), encoding="utf-8")
        elif suffix == ".tsv":
            write_table(picture, draft)
        else:
            from wordvane.pictures._figure import write_figure

            write_figure(picture, draft, suffix[1:], width)
