"""Import and export: time beside gensim, and peak memory. The lookups benchmark compares import with pgvector."""

import threading
from contextlib import contextmanager

import numpy as np

from benchmarks.harness import timed
from tests.servers import Server

TEXT_WORDS = 50_000


@contextmanager
def peak_memory(server):
    """Gives a dict with the highest resident and private bytes of any one server process, once the block ends."""
    import psutil

    peak, done = {"resident": 0, "private": 0}, threading.Event()
    parent = psutil.Process(server.process.pid)

    def watch():
        while not done.wait(0.05):
            try:
                for memory in [process.memory_info() for process in [parent, *parent.children(recursive=True)]]:
                    peak["resident"] = max(peak["resident"], memory.rss)
                    peak["private"] = max(peak["private"], memory.rss - getattr(memory, "shared", 0))
            except psutil.NoSuchProcess:
                continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def import_alone(bench, path, work):
    """On a server of its own, so that nothing earlier counts as its memory."""
    with Server(bench.scratch / "alone") as server, server.client() as client:
        client.create_model("warm", ["a", "b"], [[1, 2], [3, 4]])
        with peak_memory(server) as peak:
            seconds, model = timed(client.import_model, "alone", path)
        client.delete_model("alone")
    size = 4 * model.word_count * model.dimensions
    bench.report(f"{work}, {model.word_count:,} x {model.dimensions}, index included", seconds)
    bench.report(
        f"{work}, peak memory",
        f"{peak['resident'] / 1e6:,.0f} MB, {peak['resident'] / size:.2f}x the vectors",
        target="2x",
        met=peak["resident"] <= 2 * size,
        quality=f"{peak['private'] / 1e6:,.0f} MB without mapped files",
    )


def run(bench):
    from gensim.models import KeyedVectors

    client, name = bench.client, bench.model.name
    words = [word for word in bench.words if word.split() == [word]][:TEXT_WORDS]
    small = client.create_model("transfer", words, client.embed(name, words)).name
    size = f"{len(words):,} words"

    text = bench.scratch / "transfer.txt"
    export_seconds, _ = timed(client.export_model, small, text)
    ours, _ = timed(client.import_model, "transfer-again", text)
    theirs, vectors = timed(KeyedVectors.load_word2vec_format, str(text))
    same = np.array_equal(client.embed("transfer-again", vectors.index_to_key), vectors.vectors)
    quality = "the same vectors" if same else "DIFFERENT vectors"
    bench.compare(f"Import text, {size}, index included", ours, "gensim", theirs, target=2, quality=quality)
    bench.compare(f"Export text, {size}", export_seconds, "gensim", timed(vectors.save_word2vec_format, str(text))[0])
    text.unlink()

    for suffix in (".bin", ".csv", ".parquet", ".npy"):
        path = text.with_suffix(suffix)
        bench.report(f"Export {suffix}, {size}", timed(client.export_model, small, path)[0])
        bench.report(f"Import {suffix}, {size}, index included", timed(client.import_model, "transfer-again", path)[0])
        path.unlink()
    client.delete_model("transfer-again")
    client.delete_model(small)

    import_alone(bench, bench.vectors, f"Import {bench.vectors.name}")
