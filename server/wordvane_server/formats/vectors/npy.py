"""A NumPy matrix, whose words are in a second file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from wordvane_server.core.arrays import blocks
from wordvane_server.core.progress import Progress, Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors.matrices import mapped_array
from wordvane_server.formats.vectors.selection import Selection
from wordvane_server.formats.vectors.settings import ImportSettings

_BLOCK_NUMBERS = 1 << 20


def read(
    content: Content, words_for: Callable[[int], list[str]], settings: ImportSettings, into: Collector
) -> Work[None]:
    matrix = mapped_array(content, into.scratch)
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        raise into.error(f"it holds {matrix.dtype} of shape {matrix.shape}. Save a matrix of numbers, a row a word.")
    into.expect_dimensions(matrix.shape[1])
    words = words_for(len(matrix))
    rows = settings.most(len(matrix))
    for block in blocks(rows, _BLOCK_NUMBERS // into.dimensions):
        into.add(words[block], matrix[block])
        yield Progress("reading", block.stop, rows)


def write(path: Path, selection: Selection) -> Work[None]:
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(selection), selection.dimensions)}
        np.lib.format.write_array_header_1_0(file, header)
        yield from selection.feed(lambda _, vectors: file.write(vectors.astype("<f4", copy=False).tobytes()))
