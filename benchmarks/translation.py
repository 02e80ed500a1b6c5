"""Precision and fitting time beside gensim and the plain recipes; lookups beside analogies and an exact scan."""

import random
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.harness import timed

PEERS_MOST_WORDS = 100_000  # the plain recipes compare every word with every word
LOOKUPS = 1000


def add_options(parser):
    parser.add_argument("--source-vectors", type=Path, help="the language to translate from; default: the main file")
    parser.add_argument("--target-vectors", type=Path, help="the language to translate into")
    files = {"nargs": 2, "type": Path, "metavar": ("TRAIN", "TEST")}
    parser.add_argument("--dictionaries", **files, help="source to target, one pair of words a line")
    parser.add_argument("--reverse-dictionaries", **files, help="the same, target to source")


def run(bench):
    options, client = bench.options, bench.client
    if not (options.target_vectors and options.dictionaries):
        bench.skip("Translation", "give --target-vectors and --dictionaries")
        return
    source = client.import_model("source", options.source_vectors) if options.source_vectors else bench.model
    target = client.import_model("target", options.target_vectors)
    train, test = options.dictionaries

    def fitted(name, models, dictionary, test, method=None):
        seconds, info = timed(client.fit_translator, name, *(model.name for model in models), dictionary, method=method)
        return seconds, info.method, 100 * client.score_translator(name, test).precision.at_1

    seconds, method, precision = fitted("default", (source, target), train, test)
    bench.report("Precision at 1, defaults", f"{precision:.1f}", target="73", met=precision >= 73, quality=method)
    compare_lookups(bench, source.name, read_pairs(test))
    if max(source.word_count, target.word_count) > PEERS_MOST_WORDS:
        bench.report("Fit, index and store", seconds, quality=f"{source.word_count:,} x {target.word_count:,} words")
        bench.skip("Peers and other dictionaries", f"a model has over {PEERS_MOST_WORDS:,} words")
        return

    peers = Peers(client, source.name, target.name, read_pairs(train), read_pairs(test))
    for peer, recipe, ratio in [
        ("VecMap's recipe + CSLS", peers.vecmap, 1 / 3),
        ("Procrustes + CSLS", peers.procrustes, None),
        ("gensim", peers.gensim, None),
    ]:
        theirs, reached = recipe()
        quality = f"precision at 1: {precision:.1f} against {reached:.1f}"
        bench.compare("Fit, index and store both directions", seconds, peer, theirs, target=ratio, quality=quality)

    seconds, _, precision = fitted("orthogonal", (source, target), train, test, "orthogonal")
    bench.report("Orthogonal", seconds, target="57", met=precision >= 57, quality=f"precision at 1: {precision:.1f}")
    others = {
        "500 random pairs": ((source, target), random.Random(0).sample(read_pairs(train), 500), test),
        "No dictionary": ((source, target), None, test),
    }
    if options.reverse_dictionaries:
        others["Target to source"] = ((target, source), *options.reverse_dictionaries)
    for work, arguments in others.items():
        seconds, method, precision = fitted("other", *arguments)
        bench.report(work, seconds, quality=f"precision at 1: {precision:.1f}, {method}")


def read_pairs(path):
    return [tuple(line.split()) for line in path.read_text(encoding="utf-8").splitlines() if len(line.split()) == 2]


def compare_lookups(bench, source, test_pairs):
    """Analogies are asked of the target model, so that both search the same vocabulary. No query is timed twice."""
    client, draw = bench.client, random.Random(0)
    words, targets = list(client.words(source)), list(client.words("target", limit=20_000))
    client.translate("default", words[0])
    client.analogy("target", *targets[:3])
    time.sleep(5)  # indexes load in the background

    common = draw.sample(words[:20_000], min(2 * LOOKUPS, len(words)))
    analogies = [draw.sample(targets, 3) for _ in common]
    in_turns = [
        (timed(client.translate, "default", word)[0], timed(client.analogy, "target", *terms)[0])
        for word, terms in zip(common[::2], analogies[::2], strict=True)
    ]
    ours, theirs = np.median(in_turns, axis=0)
    bench.compare("Translate one word", ours, "one analogy", theirs, target=1)
    ours, _ = timed(client.translate_batch, "default", common[1::2])
    theirs, _ = timed(client.analogy_batch, "target", analogies[1::2])
    bench.compare(f"Translate {len(common[1::2]):,} words", ours, "as many analogies", theirs, target=1)

    known = set(words)
    for kind, asked in [
        ("test words", sorted({word for word, _ in test_pairs} & known)),
        ("any words", draw.sample(words, min(LOOKUPS, len(words)))),
    ]:
        found, exact = (client.translate_batch("default", asked, exact=exact) for exact in (False, True))
        shared = sum(len(set(a.words) & set(b.words)) for a, b in zip(found, exact, strict=True))
        recall = shared / sum(map(len, exact))
        bench.report(f"Recall against an exact CSLS scan, {kind}", f"{recall:.4f}", target="0.99", met=recall >= 0.99)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


class Peers:
    """Each recipe gives its seconds, from vectors in memory until it can translate one way, and its precision at 1."""

    def __init__(self, client, source, target, train, test):
        self.words = [list(client.words(model)) for model in (source, target)]
        self.vectors = [client.embed(model, words) for model, words in zip((source, target), self.words, strict=True)]
        left, right = ({word: row for row, word in enumerate(words)} for words in self.words)
        self.train, test = (
            [(left[a], right[b]) for a, b in each if a in left and b in right] for each in (train, test)
        )
        self.answers = defaultdict(set)
        for asked, answer in test:
            self.answers[asked].add(answer)

    def procrustes(self):
        def align(x, y, left, right):
            u, _, vt = np.linalg.svd(x[left].T @ y[right], full_matrices=False)
            return x @ (u @ vt), y

        return self._with_csls(align)

    def vecmap(self):
        def align(x, y, left, right):
            x, y = unit(x - x.mean(axis=0)), unit(y - y.mean(axis=0))
            (whiten_x, restore_x), (whiten_y, restore_y) = whitening(x[left]), whitening(y[right])
            u, s, vt = np.linalg.svd((x[left] @ whiten_x).T @ (y[right] @ whiten_y), full_matrices=False)
            return (
                x @ ((whiten_x @ u * s**0.5) @ u.T @ restore_x @ u),
                y @ ((whiten_y @ vt.T * s**0.5) @ vt @ restore_y @ vt.T),
            )

        def whitening(rows):
            _, s, vt = np.linalg.svd(rows, full_matrices=False)
            return (vt.T / s) @ vt, (vt.T * s) @ vt

        return self._with_csls(align)

    def _with_csls(self, align):
        start = time.perf_counter()
        x, y = map(unit, align(*map(unit, self.vectors), *np.array(self.train).T))
        blocks = np.array_split(y, len(y) // 500 + 1)
        hubness = np.concatenate([np.partition(block @ x.T, -10)[:, -10:].mean(axis=1) for block in blocks])
        seconds = time.perf_counter() - start
        return seconds, self._precision((2 * x[list(self.answers)] @ y.T - hubness).argmax(axis=1))

    def gensim(self):
        """Its matrix, with the plain cosine search that its `translate` does by default."""
        from gensim.models import KeyedVectors, TranslationMatrix

        models = [KeyedVectors(vectors.shape[1]) for vectors in self.vectors]
        for model, words, vectors in zip(models, self.words, self.vectors, strict=True):
            model.add_vectors(words, vectors)
        pairs = [(self.words[0][a], self.words[1][b]) for a, b in self.train]
        seconds, fitted = timed(TranslationMatrix, *models, pairs)
        mapped = unit(self.vectors[0][list(self.answers)]) @ fitted.translation_matrix
        return seconds, self._precision((mapped @ unit(self.vectors[1]).T).argmax(axis=1))

    def _precision(self, found):
        return 100 * np.mean([row in right for row, right in zip(found.tolist(), self.answers.values(), strict=True)])
