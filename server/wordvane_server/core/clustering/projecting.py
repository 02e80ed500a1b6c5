"""Brings items into a plane."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.clustering.items import Prepared
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work

_FEWEST_POINTS, _MOST_POINTS = 3, 200_000
_USUAL_POINTS = {"tsne": 3000, "pca": 50_000}
_PERPLEXITY = 30
_EXACT_TSNE = 100  # up to so many points; the tree's approximation is for more


@dataclass(frozen=True)
class ProjectionSettings:
    method: Literal["tsne", "pca"] = "tsne"
    most_points: int | None = None

    def __post_init__(self) -> None:
        if self.most_points is not None and not _FEWEST_POINTS <= self.most_points <= _MOST_POINTS:
            raise InvalidArgument(f"Cannot draw {self.most_points:,} points. Ask for 3 to {_MOST_POINTS:,}.")


def project(items: Prepared, settings: ProjectionSettings, seed: int, limits: Limits) -> Work[tuple[Ints, Floats]]:
    """The rows that were drawn, and their (rows, 2) places."""
    if len(items) < _FEWEST_POINTS:
        raise InvalidArgument(f"A projection needs at least 3 items with a vector, not {len(items)}. Give more.")
    rows = items.sample(settings.most_points or _USUAL_POINTS[settings.method], seed)
    limits.check("max_job_memory", 32 * len(rows) * items.dimensions, "bytes of memory", "Lower most_points")
    yield Progress("projecting")
    points = items[rows].astype(np.float64)
    points -= points.mean(axis=0)
    plane = _principal_plane(points)
    if settings.method == "tsne" and (spread := plane[:, 0].std()) > 0:
        from sklearn.manifold import TSNE

        tsne = TSNE(
            perplexity=min(_PERPLEXITY, max((len(rows) - 1) / 3, 1)),
            init=plane / spread * 1e-4,
            method="exact" if len(rows) <= _EXACT_TSNE else "barnes_hut",
            max_iter=750,
            random_state=seed,
        )
        plane = tsne.fit_transform(points / spread)
    return rows, plane.clip(-3e38, 3e38).astype(np.float32)


def _principal_plane(centered: NDArray[np.float64]) -> NDArray[np.float64]:
    """PCA through the smaller of the two Gram matrices. Each axis is signed so that its largest value is positive."""
    wide = centered.shape[1] > len(centered)
    values, vectors = np.linalg.eigh(centered @ centered.T if wide else centered.T @ centered)
    values, vectors = values[::-1][:2], vectors[:, ::-1][:, :2]
    plane = np.zeros((len(centered), 2))
    plane[:, : len(values)] = vectors * np.sqrt(np.maximum(values, 0)) if wide else centered @ vectors
    plane *= np.sign(plane[np.abs(plane).argmax(axis=0), [0, 1]])
    return plane
