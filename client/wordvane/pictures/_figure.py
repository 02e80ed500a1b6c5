"""A picture as SVG or PNG."""

from pathlib import Path

from matplotlib.figure import Figure

from wordvane.pictures._content import MapPicture, Picture


def write_figure(picture: Picture, path: Path, kind: str) -> None:
    figure = Figure()
    axes = figure.add_subplot()
    if isinstance(picture, MapPicture):
        axes.imshow(picture.u_matrix)
    else:
        axes.scatter(picture.points[:, 0], picture.points[:, 1])
    figure.savefig(path, format=kind)
