import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordvane_server.core.arrays import unit
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.search import Targets
from wordvane_server.core.search.selection import Selection
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

WORDS = [f"w{row}" for row in range(4000)]
VECTORS = np.random.default_rng(0).normal(size=(4000, 50)).astype(np.float32)
VECTORS[::7] = 0
SPACE = Space.of(WORDS, VECTORS)
some_words = st.lists(st.sampled_from([*WORDS[:60], "unknown"]), max_size=50).map(tuple)


def best_rows(space, values, options, own_rows=(), *, distances=False):
    selection = Selection(space, options)
    return selection.best(values[selection.rows], own_rows, distances=distances)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.builds(
        SearchOptions,
        limit=st.sampled_from([1, 3, 40, 5000]),
        most_frequent=st.none() | st.integers(1, 5000),
        allowed=st.none() | some_words,
        excluded=some_words,
        threshold=st.none() | st.sampled_from([-2.5, 0.0, 2.5]),
        include_query=st.booleans(),
    ),
    st.booleans(),
)
def test_best_rows_equal_a_plain_sort(options, distances):
    values = np.random.default_rng(1).normal(size=4000).round(1).astype(np.float32)  # with many ties
    values[::5] = np.nan
    sign = -1 if distances else 1
    own = [int(np.nanargmax(sign * values)), 1]
    expected = [
        row
        for row in range(4000)[: options.most_frequent]
        if row % 7
        and row % 5
        and (options.allowed is None or WORDS[row] in options.allowed)
        and WORDS[row] not in options.excluded
        and (options.include_query or row not in own)
        and (options.threshold is None or sign * values[row] >= sign * options.threshold)
    ]
    expected = sorted(expected, key=lambda row: -sign * values[row])[: options.limit]

    rows, scores = best_rows(SPACE, values, options, own, distances=distances)

    assert rows.tolist() == expected
    assert scores.tolist() == values[expected].tolist()


def test_clean_drops_debris_and_case_variants_and_still_fills_the_limit():
    words = ["Mr.", "glad", "happy", "Happy", "happy,", "glad.", '"glad', "happy.I", "...", "GLAD", "U.S.", "C++"]
    words += ["well-being", "don't", "amazon.com", "-1,000", "🙂", "Mr", "last"]
    space = Space.of(words, np.ones((len(words), 2), np.float32))

    rows, _ = best_rows(space, -np.arange(len(words), dtype=np.float32), SearchOptions(limit=10, clean=True), [2])

    assert " ".join(space.vocabulary.at(rows)) == "Mr. glad U.S. C++ well-being don't amazon.com -1,000 🙂 Mr"


@pytest.mark.parametrize("count", [1, 3, 20])
def test_cosines_equal_a_plain_product(count):
    directions = unit(np.random.default_rng(2).normal(size=(count, 50)).astype(np.float32))
    np.testing.assert_allclose(Targets(SPACE).scores(directions, slice(None)), directions @ unit(VECTORS).T, atol=1e-6)


@pytest.mark.parametrize("bad", [{"limit": 0}, {"most_frequent": 0}, {"threshold": float("nan")}])
def test_options_that_mean_nothing_are_refused(bad):
    with pytest.raises(InvalidArgument, match=next(iter(bad))):
        SearchOptions(**bad)
