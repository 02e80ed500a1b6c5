import functools

import numpy as np
import pytest

from wordvane_server.core.arrays import unit
from wordvane_server.core.progress import finish
from wordvane_server.core.query import locate
from wordvane_server.core.search import Searcher, Targets, build_index, building, searcher
from wordvane_server.core.search.probing import Care
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

COUNT = 12_000
WORDS = [f"w{row}" for row in range(COUNT)]


@pytest.fixture(autouse=True)
def index_small_models(monkeypatch):
    monkeypatch.setattr(building, "CHEAP_SCAN", 0)


def make_vectors(shape, rng):
    def clusters(count, dimensions, spread):
        centres = rng.normal(size=(count, dimensions))
        return centres[rng.integers(count, size=COUNT)] + spread * rng.normal(size=(COUNT, dimensions))

    vectors = {
        "clustered": lambda: clusters(300, 51, 0.8) * rng.lognormal(size=(COUNT, 1)),
        "random": lambda: rng.normal(size=(COUNT, 25)),
        "tight": lambda: clusters(30, 30, 0.2) + 1,
        "partly repeated": lambda: np.where(rng.random((COUNT, 1)) < 0.3, clusters(60, 3, 0), clusters(200, 3, 1)),
        "repeated": lambda: clusters(200, 3, 0),
    }[shape]().astype(np.float32)
    vectors[5::100] = 0
    return vectors


@functools.cache
def indexed(shape):
    space = Space.of(WORDS, make_vectors(shape, np.random.default_rng(0)))
    derived = finish(build_index(space))
    for array in derived.arrays.values():
        array.flags.writeable = False  # as the store gives them
    found = Searcher(space)
    found.attach(derived)
    return found, derived


def recall(found, points, options, gain=1, bias=0):
    """Against a plain scan; on the way, checks that every result is allowed and exactly scored."""
    units = unit(found.space.vectors)
    right = 0
    for point, (rows, scores) in zip(points, found.search(points, options), strict=True):
        true = gain * (units @ point.direction) + bias
        true[[*found.space.zero_rows, *point.own_rows]] = -9
        true[options.most_frequent or COUNT :] = -9
        assert len(set(rows)) == options.limit
        assert (np.diff(scores) <= 0).all()
        np.testing.assert_allclose(scores, true[rows], atol=1e-5)
        right += (scores >= np.sort(true)[-options.limit] - 2e-6).sum()
    return right / options.limit / len(points)


@pytest.mark.parametrize("shape", ["clustered", "random", "tight", "partly repeated"])
def test_recall_holds_for_new_queries_on_any_shape_of_model(shape):
    found, derived = indexed(shape)
    space, rng = found.space, np.random.default_rng(1)
    words = [locate(space, WORDS[row]) for row in range(0, COUNT, 70)]
    vectors = [locate(space, each) for each in rng.standard_normal((150, space.dimensions), np.float32)]

    assert derived.description["kind"].startswith("IVF")
    assert len(derived.description["recall"]) == 8
    assert min(derived.description["recall"].values()) >= 0.99
    for points in (words, vectors):
        for options in (SearchOptions(), SearchOptions(limit=80), SearchOptions(most_frequent=4000)):
            assert recall(found, points, options) >= 0.99
    assert np.mean([recall(found, [point], SearchOptions(limit=3)) for point in vectors]) >= 0.99


def test_the_index_answers_without_a_scan_unless_asked_to_be_exact(monkeypatch):
    found, _ = indexed("clustered")
    points = [locate(found.space, word) for word in ("w1", "w9000")]
    scans = []
    scan = searcher.scan
    monkeypatch.setattr(searcher, "scan", lambda *arguments: scans.append(len(arguments[1])) or scan(*arguments))

    found.search(points, SearchOptions())
    assert scans == []
    assert recall(found, points, SearchOptions(exact=True)) == 1
    assert scans == [2]


@pytest.mark.parametrize("word", ["w1", "w9000"])
def test_excluding_all_the_near_words_still_fills_the_limit(word):
    found, _ = indexed("clustered")
    points = [locate(found.space, word)]
    rows = found.search(points, SearchOptions(limit=305, exact=True))[0].rows

    hits = found.search(points, SearchOptions(limit=5, excluded=tuple(found.space.vocabulary.at(rows[:300]))))[0]

    assert hits.rows.tolist() == rows[300:].tolist()


def test_a_bias_for_each_word_is_served_from_the_index():
    space, rng = indexed("clustered")[0].space, np.random.default_rng(2)
    targets = Targets(space, gain=2, bias=-rng.uniform(0.3, 0.8, COUNT).astype(np.float32))
    directions = unit(space.units(rng.integers(COUNT, size=500)) + rng.normal(0, 0.1, (500, 51)).astype(np.float32))
    derived = finish(build_index(targets, {"words": directions[:400]}))
    found = Searcher(targets)
    found.attach(derived)

    assert derived.description["recall"]["words"] >= 0.99
    assert recall(found, [locate(space, each) for each in directions[400:]], SearchOptions(), 2, targets.bias) >= 0.99


def test_an_index_that_could_rarely_answer_is_not_used():
    assert indexed("repeated")[1].description["kind"] == "exact scan"


def test_an_index_that_misses_its_recall_is_not_used(monkeypatch):
    monkeypatch.setattr(building, "_CARES", [Care(reach=0, margin=-9)])
    assert finish(build_index(indexed("random")[0].space)).description["kind"] == "exact scan"


@pytest.mark.parametrize("dimensions", [1, 2, 301])
def test_two_words_are_each_other_s_neighbor(dimensions):
    space = Space.of(["a", "b"], np.ones((2, dimensions), np.float32) * np.float32([[1], [-2]]))
    found = Searcher(space)
    found.attach(finish(build_index(space)))

    ((rows, scores),) = found.search([locate(space, "a")], SearchOptions())

    assert (rows.tolist(), scores.tolist()) == ([1], [pytest.approx(-1)])
