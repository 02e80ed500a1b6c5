"""The searches that scan every word, beside one gensim query, which does too."""

import random
import statistics

from benchmarks.harness import timed


def run(bench):
    client, name, keyed = bench.client, bench.model.name, bench.keyed_vectors
    chance = random.Random(0)
    groups = [chance.sample(bench.words[:20_000], 6) for _ in range(40)]
    scans = {
        "Spectrum, 50 words": lambda words: client.spectrum(name, *words[:2], limit=50),
        "Related to 3 words, mean": lambda words: client.related(name, words[:3], limit=50),
        "Related to 6 words, mean": lambda words: client.related(name, words, limit=50),
        "Related to 6 words, nearest": lambda words: client.related(name, words, measure="nearest", limit=50),
        "Related to 6 words, plane": lambda words: client.related(name, words, measure="plane", limit=50),
        "Taxonomy of 500 words": lambda words: client.taxonomy(name, words[:2]),
    }
    theirs = statistics.median(timed(keyed.most_similar, words[0])[0] for words in groups)
    for work, scan in scans.items():
        ours = statistics.median(timed(scan, words)[0] for words in groups)
        bench.compare(work, ours, "one gensim query", theirs, target=None if "Taxonomy" in work else 0.5)
