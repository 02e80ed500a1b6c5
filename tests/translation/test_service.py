import asyncio
import itertools

import numpy as np
import pandas
import pytest

from tests.servers import Server, wait_until
from tests.translation.languages import invent, pairs, plain_hubness, unit
from wordvane import AsyncClient, text, word
from wordvane.errors import (
    InUseError,
    InvalidArgumentError,
    InvalidFileError,
    NotFoundError,
    UnknownWordError,
)

LANGUAGES = invent(400, 24, target_dimensions=30, noise=0.4, stretch=3)
TRAINING = pairs(0, 200)


def create(client, prefix, languages=LANGUAGES):
    spaces = {"s": languages.source, "t": languages.target}
    return [client.create_model(prefix + end, list(each.vocabulary), each.vectors).name for end, each in spaces.items()]


@pytest.fixture(scope="module")
def models(client):
    return create(client, "invented-")


@pytest.fixture(scope="module")
def translator(client, models):
    return client.fit_translator("invented", *models, TRAINING, method="whitened").name


@pytest.fixture(scope="module")
def shared(client, translator):
    """Both sides' vectors, computed from the export as the docs say."""
    arrays = client.export_translator(translator)
    return (
        unit((unit(LANGUAGES.source.vectors) - arrays.source_mean) @ arrays.source_matrix),
        unit((unit(LANGUAGES.target.vectors) - arrays.target_mean) @ arrays.target_matrix),
    )


@pytest.fixture
def dictionary(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"{left}\t{right}\n" for left, right in [*TRAINING, ("s1", "nope")]))
    return path


def test_fitting_streams_progress_and_reports_coverage_and_precision(client, models, name, dictionary):
    events = []
    info = client.fit_translator(
        name, source=models[0], target=models[1], dictionary=dictionary, on_progress=events.append
    )
    assert (info.reference, info.source, info.target) == (f"{name}@1", "invented-s@1", "invented-t@1")
    assert (info.coverage.pairs, info.coverage.usable_pairs, info.coverage.unknown_examples) == (201, 200, ["nope"])
    assert info.held_out.words == 40
    assert 0.9 < info.held_out.at_1 <= info.held_out.at_5 <= info.held_out.at_10
    assert info.trials[info.method] == max(info.trials.values())
    assert events
    assert client.describe_translator(name) == info
    assert client.translators(name) == [info]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("retrieval", [None, "cosine"])
def test_scores_equal_the_plain_formula(client, translator, shared, reverse, retrieval):
    (x, y), (asked, answered) = (shared[::-1], "ts") if reverse else (shared, "st")
    expected = x[300] @ y.T if retrieval else 2 * x[300] @ y.T - plain_hubness(y, x)
    best = np.argsort(-expected)[:5]
    found = client.translate(translator, f"{asked}300", reverse=reverse, retrieval=retrieval, limit=5)
    assert found.words == [f"{answered}{row}" for row in best]
    assert (found.words[0], found.version) == (f"{answered}300", "invented@1")
    np.testing.assert_allclose([score for _, score in found], expected[best], atol=1e-5)


def test_every_kind_of_query_and_option_works(client, translator):
    def words(query, **options):
        return client.translate(translator, query, **options).words

    for query in ("S300", LANGUAGES.source.vectors[300], text("s300 unknown"), word("s300") + 0.1 * word("s5")):
        assert words(query) == words(query, exact=True)
        assert words(query)[0] == "t300"
    assert client.translate(translator, "S300").reading.matched == {"S300": "s300"}
    assert "t300" not in words("s300", excluded=["t300"]) + words("s300", most_frequent=300)
    assert words("s300", allowed=["t1", "t300"]) == ["t300", "t1"]
    assert words("s300", threshold=client.translate(translator, "s300")[2].score) == words("s300", limit=3)
    with pytest.raises(InvalidArgumentError, match=r"30 numbers.*24 dimensions"):
        words(np.ones(30))


def test_a_word_of_the_other_language_points_to_reverse(client, translator):
    with pytest.raises(UnknownWordError, match="reverse"):
        client.translate(translator, "t300")


def test_a_batch_is_split_and_fails_by_item(client, translator):
    asked = [*itertools.islice(itertools.cycle(LANGUAGES.source.vocabulary), 10_400), "nope", np.zeros(24), "s7"]
    found = client.translate_batch(translator, asked, limit=2)
    assert [number for number, each in enumerate(found) if each.error] == [10_400, 10_401]
    assert isinstance(found[10_400].error, UnknownWordError)
    assert found[-1].words == found[10_007].words == client.translate(translator, "s7", limit=2).words
    assert client.translate_batch(translator, []) == []


def test_the_async_client_gives_the_same(server, client, translator):
    async def ask():
        async with AsyncClient(server.address) as connected:
            return await connected.translate_batch(translator, ["t9"], reverse=True)

    assert asyncio.run(ask())[0].words == client.translate(translator, "t9", reverse=True).words


def test_scoring_counts_any_listed_translation_and_skips_the_unknown(client, translator):
    ranked = client.translate(translator, "s300", limit=11).words
    for rank, expected in (0, (1, 1, 1)), (4, (0, 1, 1)), (5, (0, 0, 1)), (10, (0, 0, 0)):
        score = client.score_translator(translator, {"s300": [ranked[10], ranked[rank]], "nope": "t1"})
        assert score.precision == (1, *expected)
        assert score.coverage.unknown_source_words == 1
    backwards = [pair[::-1] for pair in pairs(200, 400)]
    assert client.score_translator(translator, backwards, reverse=True).precision.at_1 > 0.95
    with pytest.raises(InvalidArgumentError, match="swapped"):
        client.score_translator(translator, backwards)


@pytest.mark.parametrize(
    "form",
    [dict, iter, np.array, lambda rows: pandas.DataFrame(rows, columns=["a", "b"]), lambda rows: [*rows, ("s1", None)]],
)
def test_pairs_may_come_in_any_python_form(client, translator, form):
    assert client.score_translator(translator, form(TRAINING)).coverage.usable_pairs == 200


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"dictionary": TRAINING[:3]}, InvalidArgumentError, "Too few usable pairs"),
        ({"dictionary": [pair[::-1] for pair in TRAINING]}, InvalidArgumentError, "columns look swapped"),
        ({"dictionary": []}, InvalidFileError, "no pairs"),
        ({"dictionary": ["s1", "t1"]}, InvalidArgumentError, "'s1' is not a pair"),
        ({"dictionary": "no-such-file.tsv"}, InvalidFileError, "Cannot read"),
        ({"target": "invented-s"}, InvalidArgumentError, "both invented-s@1"),
        ({"target": "missing"}, NotFoundError, "no model 'missing'"),
        ({"method": "magic"}, InvalidArgumentError, "least-squares"),
        ({"name": "../x"}, InvalidArgumentError, "not a valid translator name"),
    ],
)
def test_a_bad_fit_names_its_cause_and_stores_nothing(client, models, name, change, error, message):
    before = client.translators()
    with pytest.raises(error, match=message):
        client.fit_translator(
            **{"name": name, "source": models[0], "target": models[1], "dictionary": TRAINING} | change
        )
    assert client.translators() == before


def test_a_translator_is_bound_to_its_model_versions(client, name):
    source, target = create(client, name)
    client.fit_translator(name, source, target, TRAINING, method="orthogonal")
    client.create_model(target, ["other"], [[1.0]])
    assert client.translate(name, "s300")[0].word == "t300"
    with pytest.raises(InUseError, match=f"the translator {name}@1"):
        client.delete_model(f"{target}@1")
    client.delete_model(f"{target}@1", force=True)
    with pytest.raises(NotFoundError, match=f"needs the model {target}@1, which was deleted"):
        client.translate(name, "s300")
    assert client.export_translator(name).source_matrix.shape == (24, 30)
    assert client.delete_translator(name) == [f"{name}@1"]


def test_one_model_holds_both_languages_even_where_they_share_a_spelling(client, name):
    languages = invent(50, 8)
    words = [f"w{row}" for row in range(50)]
    source = client.create_model(f"{name}a", words, languages.source.vectors).name
    target = client.create_model(f"{name}b", words[::-1][:47], languages.target.vectors[:47]).name
    client.fit_translator(name, source, target, zip(words[:40], words[::-1], strict=False))

    assert client.publish_aligned(name, name, labels=["en", "de"]).word_count == 97
    stored = list(client.words(name))
    assert stored[:4] + stored[-4:] == ["en:w0", "de:w49", "en:w1", "de:w48", "de:w3", "en:w47", "en:w48", "en:w49"]
    assert client.neighbors(name, "en:w45")[0] == ("de:w4", pytest.approx(1, abs=1e-5))
    client.publish_aligned(name, name, most_frequent=1)
    assert list(client.words(name)) == [f"{source}:w0", f"{target}:w49"]
    client.publish_aligned(name, name, side="source")
    np.testing.assert_allclose(client.embed(name, words), unit(languages.target.vectors), atol=1e-5)
    with pytest.raises(InvalidArgumentError, match="cannot tell the languages apart"):
        client.publish_aligned(name, name, labels=["x", "x"])


def test_commands(cli, models, dictionary, tmp_path):
    name = "invented-s-invented-t"
    assert "200 of 201" in cli("align", *models, dictionary).out
    assert cli("translate", name, "s300").out.splitlines()[1].startswith("t300 ")
    assert cli("translate", name, "t300", "--reverse", "-n", "1", "--json").json[0]["word"] == "s300"
    assert cli("score-translator", name, dictionary, "--json").json["precision"]["words"] == 200
    assert name in cli("translators").out
    assert "pairs.tsv" in cli("describe-translator", name).out
    assert cli("export-translator", name, tmp_path / "out.npz").status == 0
    assert np.load(tmp_path / "out.npz")["target_hubness"].shape == (400,)
    assert cli("publish-aligned", name, "two", "--labels", "a", "b", "--json").json["word_count"] == 800
    assert cli("delete-translator", name).out == f"Deleted {name}@1.\n"
    assert "There is no translator" in cli("translate", name, "s300").err


def test_a_real_but_tiny_pair_of_models_reproduces_its_dictionary(client, name):
    from gensim.test.utils import datapath

    english, italian = (
        client.import_model(name + code, datapath(f"{code}.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt")).name
        for code in ("EN", "IT")
    )
    client.fit_translator(name, english, italian, datapath("OPUS_en_it_europarl_train_one2ten.txt"))
    assert client.translate(name, "dog")[0].word == "cane"


def test_the_index_keeps_its_recall_and_is_rebuilt_when_lost(tmp_path):
    random = np.random.default_rng(0)
    source = random.normal(size=(300, 192))[random.integers(300, size=12_000)] + random.normal(size=(12_000, 192))
    words, asked = [f"w{row}" for row in range(12_000)], [f"w{row}" for row in range(0, 2000, 10)]
    with Server(tmp_path, "--job-niceness", "0") as server, server.client() as client:
        client.create_model("a", words[:2000], source[:2000])
        client.create_model("b", words, source + random.normal(size=source.shape))
        assert client.fit_translator("a-b", "a", "b", method="orthogonal").recall["forward, frequent words"] >= 0.99
        next(tmp_path.rglob("forward/index.npy")).unlink()
        exact = client.translate_batch("a-b", asked, exact=True)
        wait_until(lambda: any(tmp_path.rglob("translator-*/forward/index.npy")))
        found = client.translate_batch("a-b", asked)
    assert np.mean([len(set(a.words) & set(b.words)) for a, b in zip(found, exact, strict=True)]) >= 9.9
