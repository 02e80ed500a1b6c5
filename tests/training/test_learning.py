"""Training on arrays and files, without a server."""

import tracemalloc

import numpy as np
import pytest

from wordvane_server.core.errors import InvalidArgument, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.tokenizer import Tokenizer
from wordvane_server.core.training.corpus import read_corpus
from wordvane_server.core.training.corpus_file import write_corpus_file
from wordvane_server.core.training.settings import TokenSettings, TrainingSettings
from wordvane_server.core.training.trainer import train
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.texts import TextFormat, TextReader

LIMITS = Limits(max_job_memory=1 << 30)
FOUR_SENTENCES = [
    "I love machine learning and deep neural networks.",
    "The quick brown fox jumps over the lazy dog near the river bank every single morning.",
    "Paris is the capital of France",
    "Bake bread!",
]


@pytest.fixture
def source(tmp_path):
    def write(text):
        (tmp_path / "a.txt").write_text(text)
        return TextReader([UserFile("a.txt", tmp_path / "a.txt")], TextFormat(), LIMITS)

    return write


@pytest.fixture
def trained(source, tmp_path):
    def run(text, tokens=None, **settings):
        return finish(train(source(text), tokens or TokenSettings(), TrainingSettings(**settings), tmp_path, LIMITS))

    return run


@pytest.mark.parametrize("settings", [{}, {"seed": 7}, {"subwords": True}])
def test_four_sentences_put_each_word_nearer_its_own_sentences_than_the_others(trained, settings):
    space = trained("\n".join(FOUR_SENTENCES), **settings).space
    cosines = space.units(slice(None)) @ space.units(slice(None)).T
    sentences = [set(map(space.row_of, space.tokenizer.tokens(sentence))) for sentence in FOUR_SENTENCES]
    for row in range(len(space)):
        own = set().union(*(sentence for sentence in sentences if row in sentence))
        assert cosines[row, list(own)].min() > np.delete(cosines[row], list(own)).max()


@pytest.mark.parametrize("architecture", ["cbow", "skip-gram"])
@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax"])
def test_every_method_separates_two_topics(trained, architecture, objective):
    random = np.random.default_rng(0)
    text = "\n".join(" ".join(f"{topic}{n}" for n in random.integers(10, size=8)) for topic in "ab" * 200)
    space = trained(text, architecture=architecture, objective=objective, dimensions=16, epochs=5).space
    cosines = space.units(slice(None)) @ space.units(slice(None)).T
    for word, row in zip(space.vocabulary, cosines, strict=True):
        assert {other[0] for other in space.vocabulary.at(np.argsort(-row)[:10])} == {word[0]}


def test_every_word_of_one_long_uneven_line_is_trained(trained):
    from gensim.models.keyedvectors import prep_vectors

    # Each word occurs once, and long ones come first, so that equal shares of bytes hold unequal shares of words.
    words = [f"{n}{'x' * 30}" for n in range(20_000)] + [str(n) for n in range(20_000)]
    text = " ".join(words) + " a b" * 30_000
    settings = {"architecture": "skip-gram", "min_count": 1, "subsampling": 0, "workers": 2, "window": 2}
    vectors = trained(text, dimensions=4, epochs=2, **settings).space.vectors
    assert (vectors != prep_vectors(vectors.shape, seed=1)).any(axis=1).all()


def test_the_prepared_file_holds_the_kept_words_in_their_sentences(source, tmp_path):
    corpus = finish(read_corpus(source("a b rare a\n\nrare\nb a " * 20), Tokenizer(), tmp_path / "n", LIMITS))
    file = finish(write_corpus_file(corpus, np.array([1, 2]), tmp_path / "c"))
    word_of = dict(zip(file.codes, "ab", strict=True))
    lines = ["".join(word_of.get(code, "") for code in line.split()) for line in file.path.read_text().splitlines()]
    assert lines == ["aba", *["baaba"] * 19, "ba"]


def test_reading_more_text_takes_no_more_memory(source, tmp_path):
    def peak(repeats):
        reader = source("a b c d e f " * 4 * repeats)
        tracemalloc.start()
        corpus = finish(read_corpus(reader, Tokenizer(), tmp_path / "n", LIMITS))
        finish(write_corpus_file(corpus, np.arange(1, 7), tmp_path / "c"))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(70_000) < 1.2 * peak(23_000)


def test_phrases_are_learned_and_used_again_in_queries(trained):
    text = "".join(f"we flew to New York in week{n}, then to city{n % 7} by the sea\n" for n in range(40))
    space = trained(text, TokenSettings(phrases=True, english_stop_words=True), epochs=1).space
    assert space.tokenizer.tokens("To New York!") == ["new_york"]
    assert space.counts[space.row_of("new_york")] == 40
    assert space.vocabulary.find("the") is None


def test_subword_vectors_of_unseen_words_resemble_their_stems(trained):
    space = trained("\n".join(FOUR_SENTENCES), subwords=True).space
    nearest = np.argmax(space.units(slice(None)) @ space.subwords.vector("capitals"))
    assert space.vocabulary[int(nearest)] in FOUR_SENTENCES[2].lower().split()


def test_large_corpora_get_the_usual_word2vec_settings():
    chosen = TrainingSettings().suited_to(tokens=2_000_000, words=20_000)
    assert (chosen.architecture, chosen.window, chosen.min_count, chosen.epochs) == ("cbow", 5, 5, 5)
    assert (chosen.subsampling, chosen.add_context) == (0.001, False)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "corpus is empty"),
        ("... !!!\n\n", {}, "corpus is empty"),
        ("go go go", {}, "two distinct words"),
        ("one\ntwo\nthree", {}, "No sentence has two words"),
        ("a b a b a c", {"min_count": 9}, "min_count of 9 removes every word.*to 2 or less"),
        ("a b", {"window": 0}, "window is 0"),
        ("a b", {"workers": 0}, "workers is 0"),
        ("a b", {"seed": -1}, "seed is -1"),
        ("a b", {"learning_rate": float("nan")}, "learning_rate is nan"),
        ("a b", {"deterministic": True, "workers": 2}, "one thread"),
        ("a b", {"shortest_ngram": 7}, "above longest_ngram"),
        ("a b", {"dimensions": 10**6}, "dimensions is past the limit"),
        ("a b", {"subwords": True, "buckets": 10**9}, "bytes of memory.*buckets"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_its_cause(trained, text, settings, message):
    with pytest.raises((InvalidArgument, LimitExceeded), match=message):
        trained(text, **settings)
