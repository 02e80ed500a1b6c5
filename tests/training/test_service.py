"""Training and evaluation through the real server, the SDK and the command line."""

import asyncio
import gzip
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.servers import wait_until
from wordvane import AsyncClient, TrainingEpoch, WordvaneError, text

SENTENCES = ["Cats purr, and cats chase mice.", "Stocks fell; markets closed.", "Bake bread with flour!"]
WORDS = "cats purr and chase mice stocks fell markets closed bake bread with flour".split()  # noqa: SIM905
QUICK = {"dimensions": 8, "epochs": 3, "deterministic": True}


def test_every_kind_of_input_gives_the_very_same_model(client, name, tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "body": pd.array([*SENTENCES, None], "string")})
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress("\r\n".join(SENTENCES).encode("utf-16")))
    frame.to_csv(tmp_path / "a.csv", sep=";")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    parts = [tmp_path / "folder" / file for file in ("1.txt", "2.txt", "deeper/3.txt", ".hidden")]
    for part, sentence in zip(parts, [*SENTENCES, "never read"], strict=True):
        part.parent.mkdir(exist_ok=True)
        part.write_text(sentence)
    inputs = [
        (iter(SENTENCES), {}),
        (tmp_path / "a.txt.gz", {"encoding": "utf-16"}),
        (tmp_path / "a.csv", {"column": "body"}),
        (str(tmp_path / "a.jsonl"), {"column": 2}),
        (tmp_path / "folder", {}),
        (list(map(str, parts[:3])), {}),
        (frame["body"], {}),
        (frame, {"column": "body"}),
        ([sentence.split() for sentence in SENTENCES], {"already_split": False}),
    ]
    models = [client.train_model(name, corpus, **options, **QUICK).reference for corpus, options in inputs]
    for model in models:
        assert list(client.words(model)) == WORDS
        assert np.array_equal(client.embed(model, WORDS), client.embed(models[0], WORDS))
    other = client.train_model(name, SENTENCES, seed=2, **QUICK)
    assert not np.array_equal(client.embed(other.reference, WORDS), client.embed(models[0], WORDS))


def test_token_lists_are_kept_exactly(client, name):
    client.train_model(name, [("New York", "C++", "C++"), np.array(["a,b", " ", "C++"])], **QUICK)
    assert list(client.words(name)) == ["C++", "New York", "a,b"]


@pytest.mark.parametrize("stop_words", ["english", ["AND", "with"], Path("stop.txt")])
def test_stop_words_are_dropped(client, name, tmp_path, monkeypatch, stop_words):
    monkeypatch.chdir(tmp_path)
    Path("stop.txt").write_text("and\nWith\n")
    client.train_model(name, SENTENCES, stop_words=stop_words, **QUICK)
    assert list(client.words(name)) == [word for word in WORDS if word not in ("and", "with")]


def test_text_queries_use_the_stored_tokenizer(client, name):
    client.train_model(name, [f"New York isn't {word}" for word in WORDS], phrases=True, **QUICK)
    as_text, phrase, contraction = client.embed(name, [text("NEW YORK isn’t!"), "new_york", "isn't"])
    assert as_text == pytest.approx((phrase + contraction) / 2, abs=1e-6)


def test_each_epoch_reports_its_own_loss_and_the_model_records_its_settings(client, name):
    events = []
    model = client.train_model(name, SENTENCES * 20, epochs=20, on_progress=events.append)
    epochs = [event for event in events if isinstance(event, TrainingEpoch)]
    assert [epoch.epoch for epoch in epochs] == list(range(1, 21))
    assert epochs[-1].loss < epochs[0].loss and epochs[0].words_per_second > 0
    assert {"reading", "preparing", "training"} <= {event.phase for event in events}
    assert model.settings.items() >= {"architecture": "skip-gram", "epochs": 20, "corpus_tokens": 280}.items()


def test_subwords_give_unseen_words_vectors_but_no_loss(server, client, name):
    events = []

    async def train():
        async with AsyncClient(server.address) as awaiting:
            return await awaiting.train_model(name, SENTENCES, subwords=True, on_progress=events.append)

    assert asyncio.run(train()).has_subwords
    assert {event.loss for event in events if isinstance(event, TrainingEpoch)} == {None}
    assert client.neighbors(name, "marketsx", limit=1)[0].word in ("stocks", "fell", "markets", "closed")


def test_hanging_up_ends_the_training_process_and_publishes_nothing(server, client, name):
    busy = []

    def hang_up(event):
        if isinstance(event, TrainingEpoch):
            children = psutil.Process(server.process.pid).children(recursive=True)
            before = [child.cpu_times().user for child in children]
            time.sleep(0.3)
            busy.append(max(children, key=lambda child: child.cpu_times().user - before[children.index(child)]))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.train_model(name, SENTENCES * 500, epochs=1_000_000, on_progress=hang_up)
    wait_until(lambda: not busy[0].is_running(), 10)
    assert name not in [model.name for model in client.models()]


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "corpus is empty"),
        ("Cats chase mice", {}, "no file or folder.*put it in a list"),
        (SENTENCES, {"window": -1}, "window is -1"),
        (SENTENCES, {"epochs": 2.5}, "epochs cannot be 2.5"),
        (SENTENCES, {"architecture": "glove"}, "Choose from: cbow, skip-gram"),
        (["a b", b"c d"], {}, "Item 2 is not text"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {}, "no column 'text'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, name, corpus, options, message):
    with pytest.raises(WordvaneError, match=message):
        client.train_model(name, corpus, **options)


def test_the_command_trains_and_names_a_wrong_encoding(cli, name, tmp_path):
    (tmp_path / "a.txt").write_bytes("one two\ncafé au lait".encode("cp1252"))
    refused = cli("train", name, tmp_path / "a.txt")
    assert refused.status == 1 and "a.txt, line 2" in refused.err and "--encoding" in refused.err
    run = cli("train", name, tmp_path / "a.txt", "--encoding", "cp1252", "--epochs", 2, "--keep-case", "--json")
    assert (run.json["word_count"], run.json["settings"]["lowercase"]) == (5, False)
    assert "epoch 2 of 2" in run.err


def test_real_vectors_score_well_on_the_standard_sets(client, en):
    scores = {(score.test_set, score.section): score for score in client.evaluate(en)}
    assert scores["questions-words", "family"].score > 0.8
    assert scores["wordsim353", ""].score > 0.6
    assert 0 < scores["simlex999", ""].coverage < 1


def test_models_are_compared_side_by_side_on_a_users_file(client, cli, name, tmp_path):
    client.create_model(name, list("abcd"), [[1, 0], [1, 1], [0, 1], [-1, 0]])
    client.create_model(name, list("adcb"), [[1, 0], [1, 1], [0, 1], [-1, 0]])
    (tmp_path / "mine.csv").write_text("w1,w2,score\na,b,9\nA,c,5\na,d,1\na,zz,3\n")
    table = cli("evaluate", f"{name}@1", name, "--test-set", tmp_path / "mine.csv").out
    assert [line.split()[-4:] for line in table.splitlines()] == [
        [f"{name}@1", "covered", f"{name}@2", "covered"],
        ["1.0000", "75.0%", "-1.0000", "75.0%"],
    ]
