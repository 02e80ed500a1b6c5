"""Clustering short texts, beside gensim's mean vectors with scikit-learn's k-means."""

import random
import re
import statistics
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import timed
from tests.servers import Server

_RESTARTS = 3
_SEEDS = range(3)


def add_options(parser):
    parser.add_argument(
        "--texts", nargs=2, action="append", metavar=("TEXTS", "LABELS"), help="a line each; repeatable"
    )
    parser.add_argument("--million", action="store_true", help="also cluster 100,000 and 1,000,000 generated texts")


def _peer(keyed, texts, clusters, seed):
    from sklearn.cluster import KMeans

    tokens = (re.findall(r"\w+", text.lower()) or [""] for text in texts)
    means = np.array([keyed.get_mean_vector(each, pre_normalize=False) for each in tokens])
    return KMeans(clusters, n_init=_RESTARTS, random_state=seed).fit_predict(means)


def _labelled(bench, texts_path, labels_path):
    from sklearn.metrics import normalized_mutual_info_score as nmi

    truth = Path(labels_path).read_text().split()
    texts = Path(texts_path).read_text("utf-8-sig").split("\n")[: len(truth)]
    count, name, keyed = len(set(truth)), bench.model.name, bench.keyed_vectors
    ours = [timed(bench.client.cluster, name, texts, clusters=count, restarts=_RESTARTS, seed=seed) for seed in _SEEDS]
    theirs = [timed(_peer, keyed, texts, count, seed) for seed in _SEEDS]
    our_nmi = statistics.mean(nmi(truth, result.labels) for _, result in ours)
    their_nmi = statistics.mean(nmi(truth, labels) for _, labels in theirs)
    bench.compare(
        f"{len(texts):,} texts of {Path(texts_path).name}, {count} clusters",
        statistics.median(seconds for seconds, _ in ours),
        "gensim + scikit-learn",
        statistics.median(seconds for seconds, _ in theirs),
        target=3,
        quality=f"NMI {our_nmi:.3f} against {their_nmi:.3f}",
    )


def _generated(bench, count):
    chance, words = random.Random(0), [word for word in bench.words[:20_000] if word.isalpha()]
    path = bench.scratch / "texts.txt"
    path.write_text("".join(" ".join(chance.choices(words, k=8)) + "\n" for _ in range(count)))
    with Server(bench.server.data) as server, server.client() as client:
        peak = 0

        def watch(_):
            nonlocal peak
            memories = (child.memory_info() for child in psutil.Process(server.process.pid).children())
            peak = max([peak, *(memory.rss - memory.shared for memory in memories)])

        seconds, _ = timed(client.cluster, bench.model.name, path, clusters=20, on_progress=watch)
    bench.report(f"{count:,} generated texts", seconds, quality=f"{peak / 1e6:,.0f} MB private, sampled at each event")


def run(bench):
    if not bench.options.texts:
        bench.skip("Labelled texts", "give --texts TEXTS LABELS")
    for paths in bench.options.texts or ():
        _labelled(bench, *paths)
    for count in (100_000, 1_000_000) if bench.options.million else ():
        _generated(bench, count)
