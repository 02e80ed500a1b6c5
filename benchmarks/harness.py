"""What every benchmark shares: a real server, the user's vectors, timing and the report."""

import importlib
import statistics
import time
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.resizing import write_resized


def timed(function, *args, **kwargs):
    """Seconds and result of one call."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def median_seconds(function, inputs):
    """The median time of calling a function once on each input."""
    return statistics.median(timed(function, each)[0] for each in inputs)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


class Bench:
    def __init__(self, options, server, scratch):
        self.options = options  # the parsed command line
        self.vectors = Path(options.vectors)
        self.server = server  # a tests.servers.Server, with default settings
        self.client = server.client(timeout=None)
        self.scratch = scratch

    @cached_property
    def model(self):
        """The user's vector file, imported once. Its name is `bench.model.name`."""
        return self.client.import_model("bench", self.vectors)

    @cached_property
    def words(self):
        return list(self.client.words(self.model.name))

    @cached_property
    def keyed_vectors(self):
        """The same vectors in gensim, with their lengths computed."""
        from gensim.models import KeyedVectors

        vectors = KeyedVectors(self.model.dimensions)
        vectors.add_vectors(self.words, self._matrix(self.model.name))
        vectors.fill_norms()
        return vectors

    def _matrix(self, model):
        path = self.scratch / "matrix.npy"
        self.client.export_model(model, path)
        matrix = np.load(path)
        path.unlink()
        return matrix

    def resize(self, count):
        """Go on with a file of `count` words, made from the user's. Call it before anything else."""
        name = self.client.import_model("original", self.vectors).name
        self.vectors = self.scratch / f"{count}-words.bin"
        write_resized(self.vectors, list(self.client.words(name)), self._matrix(name), count)
        self.client.delete_model(name)
        print(f"\nResized to {count:,} words.")

    def peer(self, module):
        """A peer's module, or None after saying that it is missing."""
        try:
            return importlib.import_module(module)
        except ImportError:
            self.skip(module, "not installed; see benchmarks/requirements.txt")
            return None

    def skip(self, work, why):
        self.line(work, "", "", "", "", f"skipped: {why}")

    def compare(self, work, ours, peer, theirs, *, target=None, quality=""):
        """One row: our seconds beside a peer's. `target` is the least ratio of theirs to ours."""
        ratio = theirs / ours
        verdict = "" if target is None else f"{target:.3g}x {'met' if ratio >= target else 'MISSED'}"
        self.line(
            work,
            duration(ours),
            f"{peer} {duration(theirs)}",
            f"{ratio:,.{2 if ratio < 10 else 0}f}x",
            verdict,
            quality,
        )

    def report(self, work, figure, *, target="", met=None, quality=""):
        """One row with no peer. A number as `figure` is seconds."""
        verdict = target if met is None else f"{target} {'met' if met else 'MISSED'}"
        self.line(work, figure if isinstance(figure, str) else duration(figure), "", "", verdict, quality)

    def heading(self, title, columns=None):
        columns = columns or ("Work", "Wordvane", "Peer", "Ratio", "Target", "Quality")
        print(f"\n## {title}\n")
        self.line(*columns)
        print("|---" * len(columns) + "|")

    def line(self, *cells):
        print("| " + " | ".join(cells) + " |", flush=True)
