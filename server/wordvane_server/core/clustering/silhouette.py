"""The silhouette (Rousseeuw 1987). scikit-learn has it too, but takes longer to import than a clustering takes."""

import numpy as np

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.kmeans import Metric


class Silhouette:
    """Scores any number of labellings of the same few thousand points. For cosine, they have unit length."""

    def __init__(self, points: Floats, metric: Metric) -> None:
        if metric == "cosine":
            self._distances = np.maximum(1 - points @ points.T, 0)
        else:
            points = points - points.mean(axis=0, dtype=np.float64)
            squares = np.einsum("ij,ij->i", points, points)
            self._distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
        np.fill_diagonal(self._distances, 0)

    def score(self, labels: Ints) -> float:
        """The mean over the points. One alone in its cluster counts as zero, and so does a single cluster."""
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            return 0
        sums = self._distances @ np.eye(len(sizes), dtype=np.float32)[labels]  # (points, clusters)
        own = np.arange(len(labels)), labels
        inside = sums[own] / np.maximum(sizes[labels] - 1, 1)
        sums[own] = np.inf
        outside = (sums / sizes).min(axis=1)
        larger = np.maximum(inside, outside)
        defined = (sizes[labels] > 1) & (larger > 0)
        return float(((outside - inside)[defined] / larger[defined]).sum() / len(labels))
