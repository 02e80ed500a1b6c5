"""The results of clustering and projecting."""

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._files import FilePath, path_of, write_spreadsheet
from wordvane._records import Records
from wordvane._wire import Floats, matrix_array, unpacked
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import cluster_service_pb2 as pb

if TYPE_CHECKING:
    import pandas

    from wordvane.pictures import ScatterPicture

_NAMING_WORDS = 3


class Cluster(NamedTuple):
    label: int
    name: str
    size: int
    words: list[str]  # those nearest its centre
    examples: list[str]  # the items nearest its centre

    def __repr__(self) -> str:
        return f"Cluster({self.label}, {self.name!r}, size={self.size})"


def _cluster(label: int, message: pb.Cluster) -> Cluster:
    name = ", ".join(each[:40] for each in (message.words or message.examples)[:_NAMING_WORDS])
    return Cluster(label, name, message.size, list(message.words), list(message.examples))


class Arrangement:
    """Items with their clusters, their places in a plane, or both. Everything is in input order."""

    def __init__(self, parts: list[pb.ArrangementPart]) -> None:
        summary = parts[0].summary
        clusters = [part.cluster for part in parts if part.HasField("cluster")]
        points = [part.points for part in parts if part.HasField("points")]
        self._chunks = [part.items for part in parts if part.HasField("items")]

        self.version: str = summary.model
        self.labels: NDArray[np.int64] = np.concatenate([np.array(each.labels, np.int64) for each in self._chunks])
        """Each item's cluster, from 0, the largest. An item with no vector, such as a text of unknown words, has -1."""
        self.unknown_count: int = summary.unknown_count
        self.skipped = list(summary.skipped)
        """The most frequent tokens that the model lacks."""
        self.warnings = list(summary.warnings)
        self.clusters = Records(map(_cluster, range(len(clusters)), clusters))
        self.centroids: Floats = np.array([unpacked(each.centroid) for each in clusters], np.float32)
        self.inertia: float = summary.inertia
        self.silhouette: float = summary.silhouette
        self.silhouette_sample: int = summary.silhouette_sample
        self.projected: NDArray[np.int64] = np.array([place for each in points for place in each.indexes], np.int64)
        """Which items have `points`: those with a vector, or a sample of very many."""
        self.points: Floats = np.vstack([np.empty((0, 2), np.float32), *(matrix_array(each.points) for each in points)])

    @cached_property
    def texts(self) -> list[str]:
        """Each item's text, word or label, cut to 32,000 characters."""
        return [text for chunk in self._chunks for text in chunk.texts]

    @cached_property
    def lines(self) -> list[int]:
        """Where each item starts in its file or list, counted from 1."""
        return [line for chunk in self._chunks for line in chunk.lines]

    def _columns(self) -> dict[str, list[object]]:
        columns: dict[str, list[object]] = {}
        if len({chunk.file for chunk in self._chunks}) > 1:
            columns["file"] = [chunk.file for chunk in self._chunks for _ in chunk.lines]
        columns["line"] = list(self.lines)
        columns["text"] = list(self.texts)
        if self.clusters:
            names = [cluster.name for cluster in self.clusters] + [""]
            columns["cluster"] = self.labels.tolist()
            columns["cluster_name"] = [names[label] for label in self.labels.tolist()]
        for axis, values in zip("xy", self.points.T.tolist() if len(self.points) else (), strict=False):
            known = dict(zip(self.projected.tolist(), values, strict=True))
            columns[axis] = [known.get(place) for place in range(len(self.labels))]
        return columns

    def to_pandas(self) -> "pandas.DataFrame":
        """One row an item. Needs pandas, which Wordvane does not install."""
        import pandas

        return pandas.DataFrame(self._columns())

    def picture(self, title: str | None = None) -> "ScatterPicture":
        from wordvane.pictures import ScatterPicture

        if not len(self.points):
            raise InvalidArgumentError("A picture needs a projection. Cluster with projection='tsne', or save as .csv.")
        count = (
            f"{len(self.points):,} of {len(self.labels):,}"
            if len(self.points) < len(self.labels)
            else f"{len(self.points):,}"
        )
        return ScatterPicture(
            title=title or f"{count} items" + (f" in {len(self.clusters):,} clusters" if self.clusters else ""),
            labels=[self.texts[place] for place in self.projected.tolist()],
            points=self.points,
            clusters=self.labels[self.projected] if self.clusters else None,
            cluster_names=[cluster.name for cluster in self.clusters],
        )

    def save(self, path: FilePath, *, title: str | None = None, width: float | None = None) -> None:
        """Write every item to a .csv that is safe to open in a spreadsheet, or a picture to .html, .svg or .png."""
        suffix = path_of(path).suffix.lower()
        if suffix == ".csv":
            columns = self._columns()
            write_spreadsheet(path, chain([columns], zip(*columns.values(), strict=True)))
        elif suffix in (".html", ".svg", ".png"):
            from wordvane import pictures

            pictures.save(self.picture(title), path, width=width)
        else:
            raise InvalidArgumentError(f"Cannot tell a format from {path}. End it in .csv, .html, .svg or .png.")

    def _repr_html_(self) -> str | None:
        from wordvane.pictures import notebook_html

        return notebook_html(self.picture()) if len(self.points) else None

    def __repr__(self) -> str:
        facts = f"{len(self.labels):,} items, {self.unknown_count:,} without a vector"
        if len(self.points):
            facts += f", {len(self.points):,} projected"
        if not self.clusters:
            return f"Arrangement({facts})"
        return f"Arrangement({facts}, silhouette {self.silhouette:.3f}, clusters:\n{self.clusters!r})"
