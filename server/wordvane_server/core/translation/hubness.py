"""The r(y) of CSLS (Conneau et al. 2018): a word's mean cosine to its nearest words of the other language."""

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.progress import Progress, Work

NEIGHBORS = 10
EXACT_COSINES = 4_000_000_000  # two vocabularies of about 63,000 words
_PHASE = "measuring hubness"
_TILE = 720  # small enough for the cache, and no power of two, whose columns would share cache lines
_CLUSTER_SIZE = 500
_PROBED_CLUSTERS = 12


def both_ways(source: Floats, target: Floats, exact_cosines: int = EXACT_COSINES) -> Work[tuple[Floats, Floats]]:
    """The hubness of every source and every target vector. All are of unit length, in the shared space."""
    if len(source) * len(target) > exact_cosines:
        return (yield from _clustered(source, target)), (yield from _clustered(target, source))
    # One matrix of cosines serves both languages: its rows for one, and its columns for the other.
    for_source, for_target = _Nearest(len(source), len(target)), _Nearest(len(target), len(source))
    for rows in blocks(len(source), _TILE):
        yield Progress(_PHASE, rows.start, len(source))
        for columns in blocks(len(target), _TILE):
            cosines = source[rows] @ target[columns].T
            for_source.offer(np.arange(rows.start, rows.stop), cosines)
            for_target.offer(np.arange(columns.start, columns.stop), cosines.T)
    return for_source.means(), for_target.means()


def one_way(vectors: Floats, others: Floats) -> Floats:
    nearest = _Nearest(len(vectors), len(others))
    nearest.compare(vectors, np.arange(len(vectors)), others)
    return nearest.means()


def _clustered(vectors: Floats, others: Floats) -> Work[Floats]:
    """Each vector meets only the nearest clusters of the others, so a few results are slightly too low.

    This is an inverted file searched list by list, which makes it matrix products; faiss goes query by query.
    """
    import faiss

    count = max(len(others) // _CLUSTER_SIZE, 1)
    probes = min(_PROBED_CLUSTERS, count)
    yield Progress(_PHASE, 0, count)
    kmeans = faiss.Kmeans(
        others.shape[1], count, niter=6, spherical=True, min_points_per_centroid=1, max_points_per_centroid=50
    )
    kmeans.train(others)
    centres = np.asarray(kmeans.centroids)
    members = _grouped(_nearest_centres(others, centres, 1), count)
    visitors = _grouped(_nearest_centres(vectors, centres, probes), count)
    nearest = _Nearest(len(vectors), len(others))
    for cluster in range(count):
        yield Progress(_PHASE, cluster, count)
        nearest.compare(vectors, visitors[cluster], others[members[cluster]])
    return nearest.means()


def _nearest_centres(vectors: Floats, centres: Floats, count: int) -> Ints:
    parts = (np.argpartition(vectors[block] @ centres.T, -count)[:, -count:] for block in blocks(len(vectors), _TILE))
    return np.concatenate([part.copy() for part in parts])  # a view would keep its whole block alive


def _grouped(labels: Ints, count: int) -> list[Ints]:
    """For each label, the rows of (rows, labels in a row) that have it."""
    flat = labels.ravel()
    ends = np.bincount(flat, minlength=count).cumsum()
    return np.split(np.argsort(flat, kind="stable") // labels.shape[1], ends[:-1])


class _Nearest:
    """The highest cosines that each vector has met so far, with the lowest of them first."""

    def __init__(self, count: int, others: int) -> None:
        self.best = np.full((count, min(NEIGHBORS, others)), -1, np.float32)

    def compare(self, vectors: Floats, rows: Ints, others: Floats) -> None:
        for block in blocks(len(rows), _TILE):
            gathered = vectors[rows[block]]
            for columns in blocks(len(others), _TILE):
                self.offer(rows[block], gathered @ others[columns].T)

    def offer(self, rows: Ints, cosines: Floats) -> None:
        kept = self.best.shape[1]
        gaining = np.flatnonzero(cosines.max(axis=1) > self.best[rows, 0])
        merged = np.empty((len(gaining), kept + cosines.shape[1]), np.float32)
        merged[:, :kept], merged[:, kept:] = self.best[rows[gaining]], cosines[gaining]
        merged.partition(-kept)
        self.best[rows[gaining]] = merged[:, -kept:]

    def means(self) -> Floats:
        means: Floats = self.best.mean(axis=1)
        return means
