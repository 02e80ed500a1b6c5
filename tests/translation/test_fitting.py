from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes, sqrtm
from scipy.special import softmax

from tests.translation.languages import invent, pairs, plain_hubness, unit
from wordvane_server.core.errors import InvalidArgument, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.space import Space
from wordvane_server.core.translation import hubness
from wordvane_server.core.translation.contrastive import gradients
from wordvane_server.core.translation.fitting import FitSettings, fit
from wordvane_server.core.translation.projection import Language
from wordvane_server.core.translation.selection import Contest
from wordvane_server.core.translation.translator import score

METHODS = ["least-squares", "orthogonal", "whitened", "self-learning", "contrastive"]


def precision(fitted, entries):
    return finish(score(fitted.source, fitted.target, entries, "csls"))[0]


@pytest.mark.parametrize("method", [None, "orthogonal", "least-squares"])
@pytest.mark.parametrize("target_dimensions", [24, 40])
def test_a_known_rotation_is_recovered(method, target_dimensions):
    languages = invent(target_dimensions=target_dimensions)
    fitted = languages.fit(pairs(0, 100), method)
    assert fitted.report.method == (method or "orthogonal")
    np.testing.assert_allclose(fitted.source.projection.matrix, languages.rotation, atol=1e-5)
    assert precision(fitted, pairs(100, 600)).at_1 == 1


def test_the_closed_forms_equal_their_textbook_versions_on_the_whole_dictionary():
    languages = invent(dimensions=8, noise=0.3, stretch=3)
    x, y = unit(languages.source.vectors), unit(languages.target.vectors)
    for method, expected in ("least-squares", np.linalg.lstsq(x, y)), ("orthogonal", orthogonal_procrustes(x, y)):
        matrix = languages.fit(pairs(0, 600), method).source.projection.matrix
        np.testing.assert_allclose(matrix, expected[0], atol=1e-4)

    x, y = unit(x - x.mean(axis=0)), unit(y - y.mean(axis=0))
    root_x, root_y = sqrtm(x.T @ x), sqrtm(y.T @ y)
    x, y = x @ np.linalg.inv(root_x), y @ np.linalg.inv(root_y)
    u, s, vt = np.linalg.svd(x.T @ y)
    x, y = (x @ u * s**0.5) @ u.T @ root_x @ u, (y @ vt.T * s**0.5) @ vt @ root_y @ vt.T
    fitted = languages.fit(pairs(0, 600), "whitened")
    np.testing.assert_allclose(fitted.source.vectors @ fitted.target.vectors.T, unit(x) @ unit(y).T, atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dimensions", "target_dimensions"), [(24, 31), (31, 24)])
def test_every_method_works_both_ways_between_unequal_dimensions(method, dimensions, target_dimensions):
    fitted = invent(300, dimensions, target_dimensions=target_dimensions, noise=0.2).fit(pairs(0, 150), method)
    backwards = replace(fitted, source=fitted.target, target=fitted.source)
    assert fitted.report.method == method
    assert precision(fitted, pairs(150, 300)).at_1 > 0.95
    assert precision(backwards, [pair[::-1] for pair in pairs(150, 300)]).at_1 > 0.95


def test_held_out_precision_of_a_small_dictionary_is_that_of_a_fit_without_those_words():
    languages, entries = invent(1000, 200, noise=1.5), pairs(0, 250)
    source, target = Language(languages.source), Language(languages.target)
    held = set(Contest(source, target, np.arange(250).repeat(2).reshape(-1, 2), 0).split()[1].asked.tolist())
    without = languages.fit([pair for row, pair in enumerate(entries) if row not in held], "whitened")
    expected = precision(without, [entries[row] for row in held]).at_1
    assert 0.2 < expected < 0.9
    assert languages.fit(entries, "whitened").report.held_out.at_1 == pytest.approx(expected, abs=0.041)


@pytest.mark.parametrize(("learned", "keeps_its_pairs"), [(0.45, True), (0.3, False)])
def test_refinement_drops_the_self_learned_pairs_only_when_they_clearly_lose(monkeypatch, learned, keeps_its_pairs):
    languages = invent(noise=0.5)
    contest = Contest(
        Language(languages.source), Language(languages.target), np.arange(200).repeat(2).reshape(-1, 2), 0
    )
    training, quiz = contest.split()
    precisions = iter([0.5, learned])
    monkeypatch.setattr(quiz, "trial", lambda _: next(precisions, 0.6))
    assert bool(len(finish(contest.candidates(training, quiz, "contrastive"))[-1].found)) == keeps_its_pairs


def test_the_default_is_the_best_trial_and_beats_a_rotation_on_distorted_spaces():
    languages = invent(1000, noise=0.7, stretch=40)
    fitted = languages.fit(pairs(0, 500))
    assert set(fitted.report.trials) == set(METHODS)
    assert fitted.report.trials[fitted.report.method] == max(fitted.report.trials.values())
    unseen = pairs(500, 1000)
    assert precision(fitted, unseen).at_1 > precision(languages.fit(pairs(0, 500), "orthogonal"), unseen).at_1 + 0.05


def test_self_learning_makes_up_for_a_small_dictionary():
    languages = invent(dimensions=64, noise=0.8)
    assert precision(languages.fit(pairs(0, 40), "whitened"), pairs(40, 600)).at_1 < 0.9
    assert precision(languages.fit(pairs(0, 40), "self-learning"), pairs(40, 600)).at_1 > 0.99


def test_held_out_precision_exposes_a_dictionary_that_can_only_be_memorised():
    shuffled = [(f"s{row}", f"t{row * 7 % 101 + 200}") for row in range(100)]
    report = invent(dimensions=128).fit(shuffled, "least-squares").report
    assert (report.held_out.words, report.held_out.at_1) == (20, 0)
    assert "Only 0% of the 20 held-out words" in report.warnings[0]


def test_all_translations_of_a_word_are_held_out_together():
    languages = invent()
    rows = np.array([(row, row + shift) for row in range(100) for shift in (0, 100, 200)])
    training, quiz = Contest(Language(languages.source), Language(languages.target), rows, 0).split()
    assert sorted([*set(training[:, 0]), *quiz.asked]) == list(range(100))
    assert {len(answers) for answers in quiz.answers.values()} == {3}


def test_the_same_dictionary_in_any_order_gives_the_same_translator():
    languages = invent(200, noise=0.8)
    first, second = (languages.fit(entries, "contrastive") for entries in (pairs(0, 99), pairs(0, 99)[::-1] * 2))
    np.testing.assert_array_equal(first.source.vectors, second.source.vectors)


def test_without_a_dictionary_the_words_spelled_alike_are_used():
    languages = invent(noise=0.2)
    words = [f"S{row}" if row < 80 else f"t{row}" for row in range(600)]
    fitted = languages._replace(target=Space.of(words, languages.target.vectors)).fit(None)
    assert fitted.report.coverage.usable_pairs == 80
    assert precision(fitted, pairs(80, 600)).at_1 > 0.99


@pytest.mark.parametrize("method", METHODS)
def test_zero_vectors_and_tiny_models_give_finite_translators(method):
    languages = invent(7, 3, noise=0.1)
    vectors = languages.source.vectors.copy()
    vectors[2] = 0
    fitted = languages._replace(source=Space.of(list(languages.source.vocabulary), vectors)).fit(pairs(0, 7), method)
    assert fitted.report.coverage.usable_pairs == 6
    assert not fitted.source.vectors[2].any()
    assert all(np.isfinite(side.vectors).all() for side in (fitted.source, fitted.target))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([*pairs(0, 5), ("nope", "t1")], "Too few usable pairs: the models know 5 of the dictionary's 6.*'nope'"),
        ([], "Too few usable pairs"),
        (None, "Too few usable pairs: the models spell only 0 words alike"),
        ([pair[::-1] for pair in pairs(0, 100)] + pairs(100, 130), "columns look swapped.*'t0' and 's0'"),
    ],
)
def test_an_unusable_dictionary_is_refused_with_its_cause(entries, message):
    with pytest.raises(InvalidArgument, match=message):
        invent().fit(entries)


def test_a_fit_that_cannot_fit_in_memory_is_refused_at_once():
    source, target, _ = invent()
    with pytest.raises(LimitExceeded, match="max-job-memory"):
        next(fit(source, target, None, FitSettings(), Limits(max_job_memory=10_000)))


def test_contrastive_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    inputs, matrices = list(random.normal(size=(2, 9, 4))), list(random.normal(size=(2, 4, 3)))
    right = np.eye(9, dtype=bool) & (np.arange(9) < 5)
    right[0, 7] = right[8, 1] = True

    def loss(a, b):
        logits = 15 * unit(inputs[0] @ a) @ unit(inputs[1] @ b).T
        ways = (logits, right), (logits.T, right.T)
        return sum(-np.log((softmax(each[:5], axis=1) * good[:5]).sum(axis=1)).sum() for each, good in ways)

    nudges = random.normal(size=(2, 4, 3)) * 1e-6
    expected = (loss(*(matrices + nudges)) - loss(*(matrices - nudges))) / 2
    assert 15 * np.sum(gradients(inputs, matrices, 5, right.nonzero()) * nudges) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("sizes", [(1, 1), (3, 25), (1500, 2200)])
def test_hubness_equals_the_plain_version(sizes):
    random = np.random.default_rng(0)
    x, y = (unit(random.normal(size=(size, 12))).astype(np.float32) for size in sizes)
    for_x, for_y = finish(hubness.both_ways(x, y))
    np.testing.assert_allclose(for_x, plain_hubness(x, y), atol=1e-6)
    np.testing.assert_allclose(for_y, plain_hubness(y, x), atol=1e-6)


def test_hubness_of_large_vocabularies_is_close_and_never_too_high():
    random = np.random.default_rng(0)
    x, y = (unit(random.normal(size=(size, 12))).astype(np.float32) for size in (400, 15_000))
    for found, expected in zip(
        finish(hubness.both_ways(x, y, exact_cosines=0)), (plain_hubness(x, y), plain_hubness(y, x)), strict=True
    ):
        assert (found <= expected + 1e-6).all()
        assert np.mean(expected - found) < 0.002
