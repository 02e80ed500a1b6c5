"""Each fast path beside a plain version, through the real server."""

import numpy as np
import pytest

from wordvane import errors, text, word

FEELINGS = ["happy", "sad", "laughing", "crying", "depressed", "excited"]


@pytest.fixture(scope="module")
def units(sample):
    vectors = sample[1].astype(np.float64)
    return dict(zip(sample[0], vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))


def angle(u, v):
    return np.arccos(np.clip(u @ v, -1, 1))


def to_plane(w, members):
    spans = (members[1:] - members[0]).T
    return np.linalg.norm(w - members[0] - spans @ np.linalg.lstsq(spans, w - members[0], rcond=None)[0])


PLAIN = {
    ("mean", None): lambda w, members: angle(members, w).mean(),
    ("nearest", None): lambda w, members: angle(members, w).min(),
    ("farthest", None): lambda w, members: angle(members, w).max(),
    ("mean", 3): lambda w, members: (angle(members, w) ** 3).mean() ** (1 / 3),
    ("mean", -8): lambda w, members: (angle(members, w) ** -8.0).mean() ** (-1 / 8),
    ("mean", 0): lambda w, members: angle(members, w).prod() ** (1 / len(members)),
    ("mean", 1e6): lambda w, members: angle(members, w).max(),
    ("plane", None): to_plane,
}


@pytest.mark.parametrize(("measure", "power"), PLAIN)
@pytest.mark.parametrize(
    "words", [FEELINGS, ["guitar"], ["red", "blue", "green", "pink", "black", "white", "gold", "car"]]
)
def test_related_words_equal_the_plain_measure(client, en, units, measure, power, words):
    members = np.array([units[each] for each in words])
    plain = sorted(
        (PLAIN[measure, power](w, members), key) for key, w in list(units.items())[:3000] if key not in words
    )
    found = client.related(en, words, measure=measure, power=power, limit=15, most_frequent=3000)
    assert found.words == [key for _, key in plain[:15]]
    np.testing.assert_allclose([each.score for each in found], [score for score, _ in plain[:15]], atol=1e-5)


def test_the_plane_of_feelings_holds_more_feelings(client, en):
    assert client.related(en, FEELINGS, measure="plane", limit=2).words == ["laugh", "cry"]


@pytest.mark.parametrize(
    "members", [["a"], ["a", "a"], ["a", "b", "a", "twice a"], ["a", "b", "c", "d"], ["a", "minus a"]]
)
def test_members_are_at_zero_from_their_plane_even_when_repeated_or_dependent(client, name, members):
    # a, b, c and d lie on one circle, so the fourth adds no direction.
    circle = np.array([[np.cos(turn), np.sin(turn), 0.7, 0] for turn in (0.3, 1, 2, 4)])
    turned = (
        np.vstack([circle, 2 * circle[0], -circle[0], [0, 0, 0, 1]])
        @ np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    )
    client.create_model(name, ["a", "b", "c", "d", "twice a", "minus a", "off"], turned)
    found = dict(client.related(name, members, measure="plane", include_query=True, threshold=0))
    assert set(members) <= found.keys()
    assert set(found.values()) == {0}
    assert "off" not in found


def test_a_spectrum_equals_the_plain_version(client, en, units):
    start, end = units["happy"], units["sad"]
    plain = []
    for key, w in units.items():
        a, b, c = angle(start, w), angle(w, end), angle(start, end)
        plain.append(((a + b - c) / c, a / (a + b), key))
    wanted = sorted(sorted(plain)[:25], key=lambda each: each[1])
    found = client.spectrum(en, "happy", "sad", limit=25)
    assert [stop.word for stop in found] == [key for _, _, key in wanted]
    np.testing.assert_allclose(
        [(stop.offset, stop.position) for stop in found], [each[:2] for each in wanted], atol=1e-5
    )
    assert (found[0], found[-1]) == (("happy", 0, 0), ("sad", 1, 0))
    assert {stop.word: stop[1:] for stop in found}["glad"] == pytest.approx((0.440, 0.806), abs=1e-3)


def test_searches_take_the_usual_options_and_any_query(client, name, en):
    assert client.related(en, ["cat", text("a small dog")], allowed=["car", "puppy", "dog"]).words == ["puppy", "car"]
    assert "glad" not in [stop.word for stop in client.spectrum(en, "happy", word("sad") * 2, excluded=["glad"])]
    assert client.related(en, ["Cat"], allowed=[]) == []
    assert client.taxonomy(en, ["cat"], allowed=[]).words == []
    vectors = [[1, 0], [1, 0.1], [1, 0.2], [1, 0.3], [1, 0.4], [0, 0]]
    client.create_model(name, ["sad", "happy", "happy,", "Happy", "glad", "zero"], vectors)
    assert client.related(name, ["sad"], clean=True).words == ["happy", "glad"]
    assert [stop.word.lower() for stop in client.spectrum(name, "sad", "glad", clean=True)] == ["sad", "happy", "glad"]
    assert client.order(name, ["happy", "Happy", "happy,", "sad"], clean=True).words == ["happy", "sad"]
    assert sorted(client.taxonomy(name, ["sad"], clean=True).words) == ["glad", "happy", "sad"]


def test_a_group_is_ordered_by_centrality_or_along_an_axis(client, en, units):
    meals = ["breakfast", "guitar", "lunch", "dinner"]
    totals = {key: sum(angle(units[key], units[other]) for other in meals if other != key) for key in meals}
    central = client.order(en, meals)
    assert central.words == sorted(meals, key=totals.get) == [meals[place] for place in central.indexes]
    assert dict(central) == pytest.approx(totals, abs=1e-5)
    assert central.outlier == "guitar"
    assert client.order(en, meals, limit=1).outlier == "guitar"

    numbers = ["five", "two", "nine", "three", "eight"]
    along = client.order(en, numbers, start="two", end="nine")
    assert (along.words, along.axis) == (["two", "three", "five", "eight", "nine"], ("two", "nine"))
    assert client.order(en, numbers, by="axis") == along
    assert client.order(en, ["cat", "cat"], by="axis") == [("cat", 0), ("cat", 0)]


def test_a_taxonomy_splits_the_words_nearest_the_plane(client, en):
    tree = client.taxonomy(en, ["happy", "sad"], limit=300)
    distances = dict(client.related(en, ["happy", "sad"], measure="plane", limit=300, include_query=True))
    assert sorted(tree.words) == sorted(distances)

    def check(node):
        assert len(node.children) == (7 if len(node.words) > 100 else 3 if len(node.words) > 13 else 0)
        assert node.distance == pytest.approx(np.mean([distances[each] for each in node.words]), abs=1e-5)
        assert [child.distance for child in node.children] == sorted(child.distance for child in node.children)
        if node.children:
            assert [each for child in node.children for each in child.words] == node.words
        else:
            assert client.order(en, node.words, by="axis").words == node.words
        for child in node.children:
            check(child)

    check(tree)
    assert client.taxonomy(en, ["happy", "sad"], limit=300) == tree


def test_a_taxonomy_of_identical_vectors_is_one_leaf(client, name):
    client.create_model(name, map(str, range(40)), np.ones((40, 3)))
    tree = client.taxonomy(name, ["0"])
    assert (len(tree.words), tree.children) == (40, [])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda client: client.spectrum("en", "hot", "Hot"), "two ends point the same way"),
        (lambda client: client.related("en", []), "set is empty"),
        (lambda client: client.taxonomy("en", []), "set is empty"),
        (lambda client: client.order("en", []), "group is empty"),
        (lambda client: client.order("en", ["a", "the"], start="a"), "both ends or none"),
        (lambda client: client.related("en", ["cat"], measure="plane", power=2), "only for the measure"),
        (lambda client: client.related("en", ["cat"], power=float("nan")), "power"),
        (lambda client: client.related("en", "cat"), "in a list"),
        (lambda client: client.related("en", ["cat", "dgo"]), "Did you mean"),
    ],
)
def test_bad_requests_are_explained(client, en, ask, message):
    with pytest.raises(errors.WordvaneError, match=message):
        ask(client)


def test_the_commands_print_tables_trees_and_json(cli, client, en):
    assert cli("related", en, "red", "blue", "-n", 1).out.split()[:2] == ["word", "distance"]
    assert cli("spectrum", en, "hot", "cold", "--json").json[0] == {"word": "hot", "position": 0, "offset": 0}
    assert "The odd one out is 'guitar'" in cli("order", en, "lunch", "guitar", "dinner").err
    tree = client.taxonomy(en, ["cat"], limit=30)
    assert cli("taxonomy", en, "cat", "-n", 30).out == f"{tree}\n"
    assert "├─ " in str(tree)
    assert cli("taxonomy", en, "cat", "-n", 30, "--json").json == tree.to_dict()
