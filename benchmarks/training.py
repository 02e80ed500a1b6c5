"""Training from raw text beside gensim on ready tokens, memory at ten times the corpus, and evaluation."""

import os
import threading
import time
from pathlib import Path

from benchmarks.harness import timed
from tests.servers import Server
from wordvane_server.core.tokenizer import Tokenizer

SETTINGS = {"window": 5, "min_count": 5, "epochs": 5, "workers": os.cpu_count()}
MOST_FREQUENT = 30_000


def add_options(parser):
    parser.add_argument("--corpus", type=Path, help="English text, a sentence a line, of a few million words")


def run(bench):
    from gensim.test.utils import datapath

    questions = datapath("questions-words.txt")
    evaluation(bench, questions)
    if bench.options.corpus:
        training(bench, bench.options.corpus, questions)
        memory(bench, bench.options.corpus)
    else:
        bench.skip("Train from raw text", "no --corpus")


def evaluation(bench, questions):
    model, peer = bench.model.name, bench.keyed_vectors
    ours, scores = timed(bench.client.evaluate, model, questions, most_frequent=MOST_FREQUENT)
    theirs, (accuracy, _) = timed(peer.evaluate_word_analogies, questions, restrict_vocab=MOST_FREQUENT)
    quality = f"{scores[0].score or 0:.4f} on {scores[0].covered:,} questions; gensim {accuracy:.4f}"
    bench.compare(f"Analogy test set, top {MOST_FREQUENT:,} words", ours, "gensim", theirs, target=10, quality=quality)


def training(bench, corpus, questions):
    from gensim.models import Word2Vec

    ready = bench.scratch / "tokens.txt"
    tokenizer = Tokenizer(lowercase=True, split_clitics=False)
    with corpus.open(encoding="utf-8") as lines, ready.open("w", encoding="utf-8") as out:
        out.writelines(" ".join(tokenizer.tokens(line)) + "\n" for line in lines)

    def accuracy(name):
        return bench.client.evaluate(name, questions)[0].score or 0

    def peer(**settings):
        seconds, model = timed(Word2Vec, corpus_file=str(ready), **SETTINGS, **settings)
        bench.client.create_model("peer", model.wv.index_to_key, model.wv.vectors)
        return seconds, accuracy("peer")

    # The peer is already imported, so ours is timed both with that cost and without it.
    first, model = timed(bench.client.train_model, "trained", corpus, **SETTINGS)
    theirs, same_rate = peer(alpha=model.settings["learning_rate"])
    ours, _ = timed(bench.client.train_model, "trained", corpus, **SETTINGS)
    again, default_rate = peer()
    quality = f"analogies {accuracy('trained'):.4f}; gensim {same_rate:.4f}, or {default_rate:.4f} at its default rate"
    work, theirs = f"Train on {model.settings['corpus_tokens']:,} words of raw text, index included", min(theirs, again)
    bench.compare(work, ours, "gensim on ready tokens", theirs, target=1 / 1.2, quality=quality)
    bench.compare("The same, as the server's first training", first, "gensim on ready tokens", theirs, target=1 / 1.2)


def memory(bench, corpus):
    """The larger corpus is one long line, and ten times the minimum count keeps the vocabulary the same."""
    if not (psutil := bench.peer("psutil")):
        return
    text = corpus.read_text(encoding="utf-8").replace("\n", " ") + " "
    peaks = []
    for copies in (1, 10):
        path = bench.scratch / "copies.txt"
        path.write_text(text * copies, encoding="utf-8")
        with Server(bench.scratch / f"data-{copies}") as server, server.client() as client:
            settings = {"min_count": 5 * copies, "epochs": 1}
            training = threading.Thread(target=client.train_model, args=("copies", path), kwargs=settings)
            training.start()
            parent, sizes = psutil.Process(server.process.pid), []
            while training.is_alive():
                sizes.append(sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]))
                time.sleep(0.05)
            client.describe_model("copies")
        peaks.append(max(sizes) / 1e6)
    figure = f"{peaks[1]:,.0f} MB, from {peaks[0]:,.0f} MB"
    bench.report("Peak memory at ten times the corpus", figure, target="within 1.1x", met=peaks[1] < 1.1 * peaks[0])
