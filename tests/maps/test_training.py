"""The fast code against plain versions of the same mathematics."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from wordvane_server.core.progress import finish
from wordvane_server.core.som import quality
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.online import input_order
from wordvane_server.core.som.settings import PRESETS, MapSettings
from wordvane_server.core.som.training import train

POINTS = np.random.default_rng(0).normal(size=(90, 6)).astype(np.float32)
START = np.random.default_rng(1).normal(size=(42, 6)).astype(np.float32)
GRIDS = list(itertools.product(["square", "hexagonal"], [False, True]))
KINDS = list(itertools.product(["gaussian", "bubble"], ["euclidean", "manhattan"]))


def trained(points=POINTS, first=None, **settings):
    settings = MapSettings(**{"rows": 6, "columns": 7, "unit_length": False} | settings)
    return settings, finish(train(settings, Inputs.of(points, settings.unit_length), first))


def grid_distances(settings, distance):
    rows, columns, hexagonal = settings.rows, settings.columns, settings.shape == "hexagonal"
    height = math.sqrt(3) / 2 if hexagonal else 1
    places = np.array([(r * height, c + hexagonal * (r % 2) / 2) for r in range(rows) for c in range(columns)])
    turns = (-1, 0, 1) if settings.toroidal else (0,)
    copies = [places + np.array([a * rows * height, b * columns]) for a in turns for b in turns]
    straight = np.min([cdist(places, copy) for copy in copies], axis=0)
    if distance == "euclidean":
        return straight
    from scipy.sparse.csgraph import shortest_path

    return shortest_path(np.isclose(straight, 1).astype(float), unweighted=True)


def pulls(settings, epoch):
    apart, radius = grid_distances(settings, settings.grid_distance), settings.radius_after(epoch)
    return (
        np.exp(-(apart**2) / (2 * radius**2)) if settings.neighborhood == "gaussian" else 1.0 * (apart <= radius + 1e-6)
    )


@pytest.mark.parametrize(("shape", "toroidal"), GRIDS)
@pytest.mark.parametrize(("neighborhood", "grid_distance"), KINDS)
@pytest.mark.parametrize("mode", ["batch", "online", "sampled"])
def test_training_equals_the_plain_loop(mode, neighborhood, grid_distance, shape, toroidal):
    epochs = 70 if mode == "sampled" else 3
    kind = {"neighborhood": neighborhood, "grid_distance": grid_distance, "shape": shape, "toroidal": toroidal}
    settings, fast = trained(first=START, mode=mode, epochs=epochs, radius=2, exact=True, learning_rate=0.1, **kind)
    units, order = START.astype(float), input_order(settings, len(POINTS), np.random.default_rng(0))
    for epoch in range(epochs):
        pull = pulls(settings, epoch)
        if mode == "batch":
            weights = pull[cdist(POINTS, units).argmin(1)].T
            reached = weights.sum(1) > 0
            units[reached] = weights[reached] @ POINTS / weights[reached].sum(1, keepdims=True)
            continue
        for point in POINTS[list(itertools.islice(order, 1 if mode == "sampled" else len(POINTS)))]:
            winner = ((units - point) ** 2).sum(1).argmin()
            units += settings.learning_rate_after(epoch) * pull[winner][:, None] * (point - units)
    assert np.abs(fast.codebook - units).max() < 1e-5


@pytest.mark.parametrize(("shape", "toroidal"), GRIDS)
def test_the_u_matrix_and_topographic_error_follow_adjacency(shape, toroidal):
    settings, result = trained(shape=shape, toroidal=toroidal, epochs=4)
    apart = grid_distances(settings, "euclidean")
    adjacent = (apart > 0) & (apart < (1.5 if shape == "square" else 1.1))
    expected = (cdist(result.codebook, result.codebook) * adjacent).sum(1) / adjacent.sum(1)
    assert np.allclose(quality.u_matrix(result.codebook, settings.grid), expected, atol=1e-5)
    first, second = cdist(POINTS, result.codebook).argsort(1)[:, :2].T
    assert quality.topographic_error(result.placement, settings.grid) == (~adjacent[first, second]).mean()


@pytest.mark.parametrize(("shape", "topology"), [("square", "rectangular"), ("hexagonal", "hexagonal")])
def test_both_errors_equal_minisom(shape, topology):
    settings, result = trained(rows=7, columns=5, shape=shape)
    peer = pytest.importorskip("minisom").MiniSom(5, 7, 6, topology=topology)
    peer._weights = result.codebook.reshape(7, 5, 6).transpose(1, 0, 2).astype(float)
    assert quality.quantization_error(result.placement) == pytest.approx(peer.quantization_error(POINTS), rel=1e-5)
    assert (
        0 < quality.topographic_error(result.placement, settings.grid) == pytest.approx(peer.topographic_error(POINTS))
    )


@pytest.mark.parametrize(("shape", "toroidal"), GRIDS)
def test_the_shortcuts_cost_no_quality(sample, shape, toroidal):
    common = {"rows": 14, "columns": 20, "shape": shape, "toroidal": toroidal, "unit_length": True}
    fast, exact = (trained(sample[1][:800], exact=each, **common)[1].placement for each in (False, True))
    assert quality.quantization_error(fast) < 1.01 * quality.quantization_error(exact)


@pytest.mark.parametrize("mode", ["batch", "online", "sampled"])
def test_watching_does_not_change_the_map(mode):
    watched = trained(mode=mode, topographic_error=True, snapshot_every=2)[1]
    assert np.array_equal(trained(mode=mode)[1].codebook, watched.codebook)


@pytest.mark.parametrize("start", ["pca", "samples", "uniform", "gaussian"])
def test_every_start_orders_points_far_from_the_origin(start):
    line = (10_000 + np.linspace(0, 1, 200)[:, None] * np.ones(2)).astype(np.float32)
    steps = np.diff(trained(line, rows=1, columns=10, start=start)[1].placement.winners)
    assert np.abs(steps).sum() == abs(steps.sum()) == 9


def test_reseeding_fills_idle_units():
    used = [len(set(trained(rows=9, columns=9, reseed=each)[1].placement.winners)) for each in (False, True)]
    assert used[0] < 65 < used[1]


def test_early_stopping_waits_for_a_small_radius():
    settings, result = trained(epochs=200, patience=2, tolerance=0.05)
    assert len(result.errors) < 200 and settings.radius_after(len(result.errors)) <= 1.6


def test_the_manhattan_radius_steps_down_from_the_side():
    settings = PRESETS["manhattan"].changed({"rows": 20, "columns": 20})
    expected = [math.floor(20 * (0.5 / 20) ** (epoch / 500)) for epoch in range(501)]
    assert [settings.radius_after(epoch) for epoch in range(501)] == expected


def test_the_sampled_mode_gets_enough_updates_by_default():
    assert MapSettings().changed({"mode": "sampled"}).epochs == 10_000
    assert PRESETS["encog-online"].changed({"mode": "sampled"}).epochs == 1_000
