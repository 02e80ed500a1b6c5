"""Clusters prepared items: k-means on as many as fit, then every item to its nearest centroid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.clustering.items import Prepared
from wordvane_server.core.clustering.silhouette import Silhouette
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.kmeans import Metric, assign, kmeans, largest_first
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work

_FITTED_ITEMS = 100_000
_FITTED_PER_CLUSTER = 50
_SILHOUETTE_ITEMS = 2000
_TRIED = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 25, 30, 40, 50)
_MOST_RESTARTS = 1000
_MOST_CLUSTERS = 10_000


@dataclass(frozen=True)
class ClusterSettings:
    clusters: int | None = None  # None chooses by silhouette
    metric: Metric = "cosine"
    restarts: int = 3

    def __post_init__(self) -> None:
        if not 1 <= self.restarts <= _MOST_RESTARTS:
            raise InvalidArgument(f"Cannot make {self.restarts:,} restarts. Ask for 1 to {_MOST_RESTARTS:,}.")
        if self.clusters is not None and not 1 <= self.clusters <= _MOST_CLUSTERS:
            raise InvalidArgument(f"Cannot make {self.clusters:,} clusters. Ask for 1 to {_MOST_CLUSTERS:,}.")


@dataclass(frozen=True, eq=False)
class Grouping:
    """Cluster 0 is the largest. There are fewer than were asked for only when there are fewer distinct items."""

    labels: Ints
    centroids: Floats
    squared_distances: NDArray[np.float64]  # of each item to its centroid
    silhouette: float
    silhouette_sample: int


def group(items: Prepared, settings: ClusterSettings, seed: int, limits: Limits) -> Work[Grouping]:
    if (settings.clusters or 0) > len(items):
        raise InvalidArgument(
            f"{settings.clusters:,} clusters cannot be made from {len(items):,} items with a vector. Ask for fewer."
        )
    fitted = items.sample(max(_FITTED_ITEMS, _FITTED_PER_CLUSTER * (settings.clusters or 0)), seed)
    limits.check("max_job_memory", 16 * len(fitted) * items.dimensions, "bytes of memory", "Use shorter vectors")
    sample = items[fitted]
    if len(fitted) == len(items):
        items = Prepared(sample, False, None)  # they fit in memory, so are prepared only once
    judged = items.sample(_SILHOUETTE_ITEMS, seed)
    silhouette = Silhouette(items[judged], settings.metric)
    count = settings.clusters or (yield from _best_count(items[judged], silhouette, settings.metric, seed))

    yield Progress("clustering")
    partition = kmeans(sample, count, metric=settings.metric, restarts=settings.restarts, seed=seed)
    centroids, labels, distances = partition.centroids, np.empty(len(items), np.int64), np.empty(len(items))
    origin = centroids.mean(axis=0)  # inner products lose their precision far from it
    for block in items.blocks():
        points = items[block]
        if len(fitted) == len(items):
            labels[block] = partition.labels[block]
        else:
            labels[block] = assign(points - origin, centroids - origin)[0]
        points -= centroids[labels[block]]
        distances[block] = np.einsum("ij,ij->i", points, points, dtype=np.float64)
        yield Progress("labelling", block.stop, len(items))
    order = largest_first(labels)
    renumbered = np.empty(len(centroids), np.int64)
    renumbered[order] = np.arange(len(order))
    return Grouping(renumbered[labels], centroids[order], distances, silhouette.score(labels[judged]), len(judged))


def _best_count(points: Floats, silhouette: Silhouette, metric: Metric, seed: int) -> Work[int]:
    counts = [count for count in _TRIED if count < len(points)]
    scores = {1: -np.inf}
    for count in counts:
        yield Progress("choosing the number of clusters", len(scores) - 1, len(counts))
        labels = kmeans(points, count, metric=metric, restarts=2, seed=seed).labels
        scores.setdefault(int(labels.max()) + 1, silhouette.score(labels))
    return max(scores, key=scores.__getitem__)
