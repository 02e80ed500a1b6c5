"""Real vectors for the demo, the examples and the tests. CREDITS.md says where they come from."""

from importlib.resources import files

import numpy as np

from wordvane_server.core.arrays import Floats


def load_sample() -> tuple[list[str], Floats]:
    """Common English words, most frequent first, and their vectors of 300 dimensions."""
    folder = files(__name__)
    with (folder / "vectors.npy").open("rb") as file:
        return (folder / "words.txt").read_text("utf-8").split(), np.load(file).astype(np.float32)
