"""The fast paths beside plain versions and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane_server.core.arrays import unit
from wordvane_server.core.clustering.grouping import ClusterSettings, group
from wordvane_server.core.clustering.items import Prepared
from wordvane_server.core.clustering.projecting import ProjectionSettings, project
from wordvane_server.core.clustering.sentences import sentences
from wordvane_server.core.clustering.silhouette import Silhouette
from wordvane_server.core.kmeans import kmeans
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.space import Space
from wordvane_server.core.text_vectors import text_vector, text_vectors
from wordvane_server.core.word_weights import sif_weights


def blobs(count, clusters, dimensions=6, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    truth = np.arange(count) % clusters
    centers = random.normal(size=(clusters, dimensions))
    return (centers[truth] + noise * random.normal(size=(count, dimensions))).astype(np.float32), truth


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("pooling", ["mean", "sif", "sif from counts"])
def test_text_vectors_equal_a_plain_weighted_mean(sample, pooling):
    words, vectors = sample
    space, frequencies = Space.of(words, vectors), 1 / (np.arange(len(words)) + 2.7)
    if pooling == "sif from counts":
        frequencies = np.random.default_rng(0).integers(1, 10_000, len(words))
        space = replace(space, counts=frequencies)
    weights = np.ones(len(words)) if pooling == "mean" else 0.001 / (0.001 + frequencies / frequencies.sum())
    texts = ["The cat sat on the zzyzx, the end", "", "zzyzx", "ocean " * 50_000 + "wave"]
    found, known = text_vectors(space, texts, pooling.split()[0])
    assert known.tolist() == [True, False, False, True]
    for text, vector in [(texts[0], found[0]), (texts[3], found[3])]:
        rows_of = {each: row for row, each in enumerate(words)}
        rows = [rows_of[token] for token in text.lower().replace(",", "").split() if token in rows_of]
        plain = np.average(vectors[rows].astype(float), axis=0, weights=weights[rows])
        np.testing.assert_allclose(vector, plain, atol=1e-5)
        np.testing.assert_allclose(text_vector(space, text, pooling.split()[0])[0], plain, atol=1e-5)


def test_rank_stands_for_frequency_only_in_frequency_order(sample):
    words, vectors = sample
    shuffled = np.random.default_rng(0).permutation(words).tolist()
    assert [sif_weights(Space.of(each, vectors)) is None for each in (words, sorted(words), shuffled)] == [
        False,
        True,
        True,
    ]


@given(
    st.integers(1, 40),
    st.integers(1, 8),
    st.integers(1, 4),
    st.sampled_from(["cosine", "euclidean"]),
    st.integers(0, 99),
)
def test_every_point_has_its_nearest_centroid_even_among_repeats(count, clusters, dimensions, metric, seed):
    points = np.random.default_rng(seed).integers(1, 4, (count, dimensions)).astype(np.float32)
    found = kmeans(points, min(clusters, count), metric=metric, seed=seed)
    points = unit(points) if metric == "cosine" else points
    squares = ((points[:, None] - found.centroids) ** 2).sum(axis=2)
    np.testing.assert_allclose(squares[np.arange(count), found.labels], squares.min(axis=1), atol=1e-5)
    assert found.inertia == pytest.approx(squares.min(axis=1).sum(), abs=1e-4)
    assert len(found.centroids) == min(clusters, len(np.unique(points.round(4), axis=0)))
    assert np.bincount(found.labels).all()


def test_inertia_is_as_low_as_scikit_learns(sample):
    from sklearn.cluster import KMeans

    points = sample[1][:1500]
    assert (
        kmeans(points, 12, metric="euclidean").inertia
        < 1.005 * KMeans(12, n_init=3, random_state=0).fit(points).inertia_
    )


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_the_silhouette_equals_scikit_learns(metric):
    from sklearn.metrics import silhouette_score

    points, labels = blobs(200, 4, noise=0.8)
    points, labels[0] = unit(points), 9
    assert Silhouette(points, metric).score(labels) == pytest.approx(
        silhouette_score(points, labels, metric=metric), abs=1e-5
    )


@pytest.mark.parametrize("fitted", [100_000, 400])
def test_the_silhouette_finds_the_number_of_clusters_also_far_from_the_origin_and_on_a_sample(fitted, monkeypatch):
    monkeypatch.setattr("wordvane_server.core.clustering.grouping._FITTED_ITEMS", fitted)
    points, truth = blobs(900, 7)
    found = finish(group(Prepared(points + 1000, False, None), ClusterSettings(metric="euclidean"), 0, Limits()))
    assert same_partition(found.labels, truth)


@pytest.mark.parametrize("shape", [(50, 8), (5, 40)])
def test_pca_equals_scikit_learns(shape):
    from sklearn.decomposition import PCA

    points = blobs(shape[0], 3, shape[1], noise=1)[0]
    _, plane = finish(project(Prepared(points, False, None), ProjectionSettings("pca"), 0, Limits()))
    np.testing.assert_allclose(np.abs(plane), np.abs(PCA(2).fit_transform(points)), atol=1e-4)


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize(
    "points", [np.eye(3), np.ones((4, 5)), [[1], [2], [4]], [[1, 1], [1, 1], [2, 0]], blobs(110, 3)[0]]
)
def test_a_projection_is_finite_and_repeats_from_three_points_up(method, points):
    items = Prepared(np.array(points, np.float32), False, None)
    first, second = (finish(project(items, ProjectionSettings(method), 3, Limits()))[1] for _ in range(2))
    assert first.shape == (len(points), 2)
    assert np.isfinite(first).all()
    np.testing.assert_allclose(first, second, atol=1e-3)
    if len(points) > 100:
        assert same_partition(kmeans(first, 3, metric="euclidean").labels, np.arange(110) % 3)


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Smith paid 3.50 dollars, e.g. in cash.", '"Why?" she asked.', "So did I.", "Nobody knew!"],
        ["all small. ", "still split"],
        ["今日は晴れです。", "明日は雨。"],
        ["A title\r\n\r\n", "A line that\nwraps."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    assert sentences(" ".join(parts)) == [" ".join(part.split()) for part in parts]
