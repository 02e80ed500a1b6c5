"""k-means on faiss: greedy k-means++ starts, restarts on a sample, then the best one refined on every point."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

import faiss
import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks, unit
from wordvane_server.core.errors import InvalidArgument

Metric: TypeAlias = Literal["cosine", "euclidean"]

_SAMPLE_PER_CLUSTER = 256  # points that a restart trains on
_SEEDING_PER_CLUSTER = 32  # points that its start is chosen from
_SMALLEST_SAMPLE = 1024
_RESTART_STEPS = 20
_REFINING_STEPS = 100
_SETTLED = 0.001  # once fewer points than this share move, further steps only trade those on the borders
_SAME = 1e-5  # a squared distance this small, among points of size 1, is rounding noise
_BLOCK_SCORES = 1 << 20
_FEW_CLUSTERS = 32
_BLAS_THRESHOLD: int = faiss.cvar.distance_compute_blas_threshold


@dataclass(frozen=True, eq=False)
class Partition:
    """No cluster is empty, and cluster 0 is the largest. Every point is labelled with its nearest centroid."""

    labels: Ints  # (points,)
    centroids: Floats  # (clusters, dimensions); of unit length for cosine
    inertia: float  # summed squared distance to the centroids; for cosine, between unit vectors


def kmeans(points: Floats, clusters: int, *, metric: Metric = "cosine", restarts: int = 3, seed: int = 0) -> Partition:
    """Cluster finite points. There are fewer than `clusters` clusters only when there are fewer distinct points."""
    if clusters < 1 or restarts < 1:
        raise InvalidArgument(f"Clusters and restarts must be at least 1, not {clusters} and {restarts}.")
    if clusters > len(points):
        raise InvalidArgument(f"{clusters:,} clusters cannot be made from {len(points):,} items. Ask for fewer.")
    spherical = metric == "cosine"
    if spherical:
        points, origin, scale = unit(points), np.float32(0), 1.0
    else:
        # Distances come from inner products, which lose their precision far from the origin.
        origin = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        points = points - origin
        scale = float(max(points.max(), -points.min())) or 1.0
        points /= scale
    random = np.random.default_rng(seed)
    tries = (_restart(points, clusters, spherical, random) for _ in range(restarts))
    best = max(tries, key=lambda centroids: _nearest(points, centroids)[1].sum(dtype=np.float64))
    labels, centroids = _refine(points, best, clusters, spherical)
    inertia = sum(
        np.square(points[block] - centroids[labels[block]]).sum(dtype=np.float64) for block in blocks(len(points), 1024)
    )
    order = largest_first(labels)
    return Partition(np.argsort(order)[labels], centroids[order] * scale + origin, float(inertia) * scale**2)


def assign(points: Floats, centroids: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centroid, and its squared distance."""
    labels, closeness = _nearest(points, centroids)
    return labels, np.maximum(np.vecdot(points, points) - 2 * closeness, 0)


def _nearest(points: Floats, centroids: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centroid c, and x . c - c . c / 2, which is highest for that one."""
    labels, closeness = np.empty(len(points), np.int64), np.empty(len(points), np.float32)
    halves = np.vecdot(centroids, centroids) / 2
    for block in blocks(len(points), _BLOCK_SCORES // len(centroids)):
        scores = points[block] @ centroids.T
        scores -= halves
        labels[block] = scores.argmax(axis=1)
        closeness[block] = scores[np.arange(len(scores)), labels[block]]
    return labels, closeness


def largest_first(labels: Ints) -> Ints:
    """The labels in use by falling size; of two equal clusters, the one whose member comes first leads."""
    used, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    return used[np.lexsort((first, -sizes))]


def _sample(points: Floats, size: int, random: np.random.Generator) -> Floats:
    size = max(size, _SMALLEST_SAMPLE)
    return points if len(points) <= size else points[np.sort(random.choice(len(points), size, replace=False))]


def _restart(points: Floats, clusters: int, spherical: bool, random: np.random.Generator) -> Floats:
    sample = _sample(points, _SAMPLE_PER_CLUSTER * clusters, random)
    start = _spread_out(_sample(sample, _SEEDING_PER_CLUSTER * clusters, random), clusters, random)
    trainer = faiss.Kmeans(
        points.shape[1],
        len(start),
        niter=_RESTART_STEPS,
        spherical=spherical,
        min_points_per_centroid=1,  # more makes faiss warn on standard error
        max_points_per_centroid=len(sample),
    )
    with _faiss_kernel_for(len(start)):
        trainer.train(sample, init_centroids=start)
    return np.asarray(trainer.centroids)


@contextmanager
def _faiss_kernel_for(clusters: int) -> Iterator[None]:
    """For few clusters faiss's own loop matches its BLAS, and takes half the time on CPUs newer than that BLAS."""
    faiss.cvar.distance_compute_blas_threshold = 1 << 30 if clusters <= _FEW_CLUSTERS else _BLAS_THRESHOLD
    try:
        yield
    finally:
        faiss.cvar.distance_compute_blas_threshold = _BLAS_THRESHOLD


def _spread_out(points: Floats, clusters: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++: of a few points drawn by squared distance, add the one that lowers the inertia most."""
    squares = np.einsum("ij,ij->i", points, points)
    distances = np.full(len(points), np.inf, np.float32)
    candidates = random.integers(len(points), size=1)
    chosen: list[int] = []
    while len(chosen) < clusters:
        after = np.minimum(distances, squares[candidates, None] + squares - 2 * points[candidates] @ points.T)
        best = after.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = np.where(after[best] > _SAME * squares, after[best], 0)
        running = distances.cumsum(dtype=np.float64)
        if not running[-1]:
            break
        candidates = running.searchsorted(random.random(2 + int(np.log(clusters))) * running[-1], side="right")
    return points[chosen]


def _refine(points: Floats, centroids: Floats, clusters: int, spherical: bool) -> tuple[Ints, Floats]:
    """Lloyd's steps until the labels settle. faiss would go on splitting clusters of repeated points."""
    labels, centroids = _fill(points, centroids, clusters)
    sums = _sums(points, labels, len(centroids)).astype(np.float64)
    for _ in range(_REFINING_STEPS):
        means = (sums / np.bincount(labels)[:, None]).astype(np.float32)
        means = unit(means) if spherical else means
        nearest = _nearest(points, means)[0]
        if not np.bincount(nearest, minlength=len(means)).all():
            break
        moved = np.flatnonzero(nearest != labels)
        sums += _sums(points[moved], nearest[moved], len(means)) - _sums(points[moved], labels[moved], len(means))
        labels, centroids = nearest, means
        if len(moved) <= _SETTLED * len(points):
            break
    return labels, centroids


def _fill(points: Floats, centroids: Floats, clusters: int) -> tuple[Ints, Floats]:
    """Drop centroids that win no point, and add the worst-served points, which a sample may have missed."""
    labels, distances = assign(points, centroids)
    for _ in range(2 * clusters):
        used, labels = np.unique(labels, return_inverse=True)
        centroids, worst = centroids[used], points[distances.argmax()]
        if len(centroids) == clusters or distances.max() <= _SAME * (worst @ worst):
            break
        centroids = np.vstack([centroids, worst])
        labels, distances = assign(points, centroids)
    used, labels = np.unique(labels, return_inverse=True)
    return labels, centroids[used]


def _sums(points: Floats, labels: Ints, clusters: int) -> Floats:
    from scipy.sparse import csc_array

    members = (np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1))
    sums: Floats = csc_array(members, shape=(clusters, len(labels))) @ points
    return sums
