import asyncio

import grpc
import numpy as np
import pytest

from tests.servers import Server
from wordvane import AsyncClient, errors, text, word
from wordvane.v1 import common_pb2, lookup_service_pb2
from wordvane_server.core.arrays import unit


@pytest.fixture(scope="module")
def gensim(sample):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(300)
    vectors.add_vectors(*sample)
    return vectors


def assert_same(found, expected):
    assert found.words == [key for key, _ in expected]
    np.testing.assert_allclose([each.score for each in found], [score for _, score in expected], atol=1e-5)


def test_neighbors_equal_gensim_s(client, en, gensim):
    noise = np.random.default_rng(0).normal(size=300)
    royal = word("king") - word("man") + 0.5 * word("woman")

    assert_same(client.neighbors(en, "king"), gensim.most_similar("king"))
    assert_same(client.neighbors(en, noise, limit=300), gensim.similar_by_vector(noise, 300))
    assert_same(client.neighbors(en, royal), gensim.most_similar([("king", 1), ("man", -1), ("woman", 0.5)]))
    assert_same(client.neighbors(en, "dog", most_frequent=900), gensim.most_similar("dog", restrict_vocab=900))


def test_each_analogy_method_equals_its_reference(client, en, gensim):
    terms = ["man", "king", "woman"]
    a, b, c = unit(gensim[terms])
    angles = np.arccos(np.clip(unit(gensim.vectors) @ np.array([b, c]).T, -1, 1))
    distances = np.hypot(angles[:, 1] - np.arccos(a @ b), angles[:, 0] - np.arccos(a @ c))
    angular = [(gensim.index_to_key[row], distances[row]) for row in np.argsort(distances)]
    references = {
        None: gensim.most_similar(["king", "woman"], ["man"]),
        "multiplicative": gensim.most_similar_cosmul(["king", "woman"], ["man"]),
        "angular": [pair for pair in angular if pair[0] not in terms][:10],
    }
    for method, expected in references.items():
        assert_same(client.analogy(en, *terms, method=method), expected)
        for found in client.analogy_batch(en, [terms] * 4, method=method):
            assert_same(found, expected)
        threshold = (expected[2][1] + expected[3][1]) / 2
        assert_same(client.analogy(en, *terms, method=method, threshold=threshold), expected[:3])
        assert client.analogy(en, *terms, method=method, allowed=[]) == []


def test_options_narrow_a_search(client, en):
    assert client.neighbors(en, "king", allowed=["car", "QUEEN", "zzzz", "king"]).words == ["queen", "car"]
    assert "queen" not in client.neighbors(en, "king", excluded=["Queen"]).words
    assert client.neighbors(en, "king", include_query=True)[0] == ("king", pytest.approx(1))
    assert client.neighbors(en, "king", threshold=1.5) == []


def test_replies_say_how_a_query_was_read(client, en):
    assert client.neighbors(en, "KING").reading.matched == {"KING": "king"}
    assert client.analogy(en, "man", "KING", "Woman").reading.matched == {"KING": "king", "Woman": "woman"}
    assert client.compare(en, ["HE"], [text("she zzzz")]).reading.skipped == ("zzzz",)
    assert client.neighbors(en, "king").version == f"{en}@1"


def test_embed_and_similarity_use_the_stored_vectors(client, en, gensim):
    vectors = client.embed(en, ["king", text("fine day")])

    assert vectors.dtype == np.float32
    np.testing.assert_array_equal(vectors[0], gensim["king"])
    np.testing.assert_allclose(vectors[1], gensim[["fine", "day"]].mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(client.embed(en, "king"), gensim["king"])
    assert client.similarity(en, "he", "she") == pytest.approx(gensim.similarity("he", "she"), abs=1e-6)


def test_results_past_one_message_come_back_whole(client, en, sample):
    words, vectors = sample
    units = unit(vectors)

    np.testing.assert_array_equal(client.embed(en, words), vectors)
    np.testing.assert_allclose(client.similarity_matrix(en, words[:1200]), units[:1200] @ units[:1200].T, atol=1e-5)
    assert [found[0].word for found in client.neighbors_batch(en, vectors[:1500], limit=1)] == words[:1500]


def test_nothing_asked_gives_nothing(client, en):
    assert client.neighbors_batch(en, []) == client.analogy_batch(en, []) == []
    assert client.embed(en, []).shape == (0, 300)
    assert client.similarity_matrix(en, ["he"], []).shape == (1, 0)
    assert client.similarity_matrix(en, [], ["he"]).shape == (0, 1)
    with pytest.raises(errors.NotFoundError):
        client.neighbors_batch("absent", [])


def test_a_bad_item_fails_alone(client, en):
    queries = ["kingg", np.zeros(300), "x" * 20_000, [1.0], "king", *["kingg"] * 4]

    found = client.neighbors_batch(en, queries)
    analogies = client.analogy_batch(en, [("man", query, "woman") for query in queries])
    embedded = client.embed_batch(en, queries)

    for results in (found, analogies):
        reasons = [each.error and each.error.reason for each in results[:5]]
        assert reasons == ["UNKNOWN_WORD", "INVALID_ARGUMENT", "LIMIT_EXCEEDED", "INVALID_ARGUMENT", None]
        assert [len(each) for each in results[:6]] == [0, 0, 0, 0, 10, 0]
        assert ["king" in each.error.suggestions for each in results[5:]] == [True, True, False, False]
    assert sorted(embedded.errors) == [0, 2, 3, 5, 6, 7, 8]
    assert embedded.vectors.any(axis=1).nonzero()[0].tolist() == [4]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("kingg", errors.UnknownWordError, "Did you mean 'king'"),
        (text("zzzz qqqq"), errors.UnknownWordError, "no word of the text"),
        (np.zeros(300), errors.InvalidArgumentError, "all zeros"),
        (word("king") - word("king"), errors.InvalidArgumentError, "all zeros"),
        (np.full(300, np.nan), errors.InvalidArgumentError, "NaN"),
        (np.ones(299), errors.InvalidArgumentError, "299 numbers"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(client, en, query, error, message):
    for ask in (
        lambda: client.neighbors(en, query),
        lambda: client.similarity(en, "king", query),
        lambda: client.analogy(en, "man", query, "woman"),
    ):
        with pytest.raises(error, match=message):
            ask()


def test_misuse_of_a_batch_is_explained(client, en):
    with pytest.raises(errors.InvalidArgumentError, match="Put them in a list"):
        client.neighbors_batch(en, "king")
    with pytest.raises(errors.InvalidArgumentError, match="3 queries, not 2"):
        client.analogy_batch(en, [("man", "king")])
    with pytest.raises(errors.UnknownWordError, match="Did you mean"):
        client.embed(en, ["king", "kingg"])
    with pytest.raises(errors.LimitExceededError, match="--max-results"):
        client.neighbors_batch(en, ["king", "man"], limit=10**6)


def test_a_batch_fits_itself_to_a_server_s_limits_and_stays_on_one_version(client, server, name):
    words, vectors = list("abcdefghijkl"), np.random.default_rng(0).normal(size=(12, 4))
    client.create_model(name, words, vectors)
    expected = client.neighbors_batch(name, words, limit=2)

    with Server(server.data, "--max-batch-size", "5") as strict, strict.client() as other:
        asked, call = [], other._call
        other._call = lambda request, reply: asked.append(request.model) or call(request, reply)

        assert [each.words for each in other.neighbors_batch(name, words, limit=2)] == [each.words for each in expected]
        assert asked[0] == name
        assert asked[-2:] == [f"{name}@1"] * 2
        np.testing.assert_allclose(other.similarity_matrix(name, words), unit(vectors) @ unit(vectors).T, atol=1e-6)


def test_the_asyncio_client_and_raw_stubs_agree_with_the_client(client, server, en):
    async def ask():
        async with AsyncClient(server.address) as other:
            return await asyncio.gather(other.neighbors(en, "king"), other.neighbors_batch(en, ["king"]))

    request = lookup_service_pb2.FindNeighborsRequest(model=en, query=common_pb2.Query(word="king"))
    with grpc.insecure_channel(server.address) as channel:
        data = channel.unary_unary("/wordvane.v1.LookupService/FindNeighbors")(request.SerializeToString())
    single, (batched,) = asyncio.run(ask())

    assert single == batched == client.neighbors(en, "king")
    assert lookup_service_pb2.FindNeighborsResponse.FromString(data).neighbors.words == single.words
