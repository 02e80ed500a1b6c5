"""Cluster a file of texts, one a line, and draw them.

Usage: python cluster_texts.py [TEXTS [VECTOR_FILE]]. Without arguments it uses a few sentences and the demo's sample.
"""

import sys
import tempfile

from wordvane_server import embedded
from wordvane_server.sample import load_sample

SENTENCES = [
    "We cooked pasta with cheese",
    "The soup needs more salt",
    "Fresh bread and butter for breakfast",
    "The team won the football game",
    "Our coach praised the players",
    "Fans watched the final match",
    "My laptop needs a new battery",
    "The software update broke my computer",
    "Install the app on your phone",
]


def main(texts=SENTENCES, vectors=None):
    with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
        if vectors:
            client.import_model("words", vectors)
        else:
            client.create_model("words", *load_sample())
        result = client.cluster("words", texts, projection="pca")
    for cluster in result.clusters:
        print(f"{cluster.name} ({cluster.size}): {cluster.examples[0]}")
    result.save("clusters.csv")
    result.save("clusters.html")


main(*sys.argv[1:])
