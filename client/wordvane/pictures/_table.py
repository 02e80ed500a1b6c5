"""A picture as tab-separated values."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from wordvane._files import spreadsheet_text
from wordvane.pictures._content import MapPicture, Picture, ScatterPicture


def write_table(picture: Picture, path: Path) -> None:
    columns = _map_columns(picture) if isinstance(picture, MapPicture) else _scatter_columns(picture)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, dialect="excel-tab")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _map_columns(picture: MapPicture) -> dict[str, Iterable[object]]:
    rows, columns = np.asarray(picture.cells).T
    table: dict[str, Iterable[object]] = {
        "word": map(spreadsheet_text, picture.words),
        "row": rows.tolist(),
        "column": columns.tolist(),
    }
    if picture.regions is not None:
        table["region"] = np.asarray(picture.regions)[rows, columns].tolist()
    if picture.groups is not None:
        table["group"] = map(spreadsheet_text, picture.groups)
    return table


def _scatter_columns(picture: ScatterPicture) -> dict[str, Iterable[object]]:
    x, y = np.asarray(picture.points).T
    table: dict[str, Iterable[object]] = {"label": map(spreadsheet_text, picture.labels), "x": x, "y": y}
    if picture.clusters is not None:
        table["cluster"] = picture.clusters
    return table
