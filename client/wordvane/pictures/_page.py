"""A picture as one HTML page that needs no network. The page's own sources are in `viewer/`."""

import html
import json
import math
from importlib.resources import files
from string import Template

import numpy as np

from wordvane.pictures import _colors
from wordvane.pictures._content import MapPicture, Picture
from wordvane.pictures._scene import Layer, Scene, scene_of
from wordvane.pictures._text import LABEL_LENGTH, TEXT_LENGTH, shown

_SCRIPTS = ("camera.js", "gestures.js", "cells.js", "dots.js", "labels.js", "panel.js", "search.js", "main.js")


def page_html(picture: Picture) -> str:
    scene = scene_of(picture)
    data = json.dumps(_data(picture, scene), default=_plain, ensure_ascii=False, separators=(",", ":"))
    return Template(_source("page.html")).substitute(
        title=html.escape(scene.title),
        style=_source("style.css"),
        script="\n".join(map(_source, _SCRIPTS)),
        data=data.replace("<", "\\u003c"),  # so that no text can end the element that holds it
    )


def notebook_html(picture: Picture) -> str:
    """The page inside a sandboxed frame, for a result's `_repr_html_`."""
    return (
        f'<iframe title="{html.escape(shown(picture.title))}" sandbox="allow-scripts" '
        'style="box-sizing:border-box;width:100%;height:600px;border:1px solid #dfe3e8;border-radius:8px" '
        f'srcdoc="{html.escape(page_html(picture))}"></iframe>'
    )


def _source(name: str) -> str:
    return (files("wordvane.pictures") / "viewer" / name).read_text(encoding="utf-8")


def _data(picture: Picture, scene: Scene) -> dict[str, object]:
    data = vars(scene) | {
        "layers": [_layer_data(layer) for layer in scene.layers],
        "ink": _colors.INK,
        "dot": _colors.DOT,
        "curve": [],
    }
    if isinstance(picture, MapPicture) and (grid := scene.grid):
        data["grid"] = {
            "rows": grid.rows,
            "columns": grid.columns,
            "centers": grid.centers,
            "corners": grid.corners,
            "pitch": grid.pitch.tolist(),
            "distances": np.asarray(picture.u_matrix),
        }
        data["curve"] = [point for point in picture.curve if math.isfinite(point.quantization_error)]
    return data


def _layer_data(layer: Layer) -> dict[str, object]:
    texts = [shown(text, TEXT_LENGTH) for text in layer.texts]
    shortened = {number: shown(text) for number, text in enumerate(texts) if len(text) > LABEL_LENGTH}
    return vars(layer) | {"texts": texts, "shortened": shortened}


def _plain(value: object) -> object:
    """Arrays go flat, so that point i is at 2i and 2i + 1."""
    if isinstance(value, np.ndarray):
        return (value.astype(float).round(4) if value.dtype.kind == "f" else value).ravel().tolist()
    return value.item() if isinstance(value, np.generic) else vars(value)
