"""Writes a corpus in the one shape that gensim's fast `corpus_file` mode trains on completely.

That mode loses text in three ways, all in silence. Workers start at equal shares of the bytes but stop after equal
shares of the words, so every word is written as a code of one width. Only 10,000 words of a line are used, so lines
are short. And a batch takes lines until it is past 10,000 tokens, then drops the known words beyond 10,000, so
unknown filler tokens, which count as no context, leave room for the last line.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Ints
from wordvane_server.core.progress import Work
from wordvane_server.core.training.corpus import BREAK, Corpus

_LONGEST_LINE = 500
_FILLER_EVERY = 18  # one token in 19 is filler: 526 of a batch, which is more than a line
_FIRST_DIGIT, _BASE = ord("!"), 94  # the printable ASCII characters


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    codes: list[str]  # how each kept word is written
    words: int  # occurrences of kept words
    tokens: int  # with the filler
    has_context: bool  # some line has two words


def write_corpus_file(corpus: Corpus, kept: Ints, path: Path) -> Work[CorpusFile]:
    """Only the words whose numbers are in `kept` are written."""
    filler = len(kept)
    width = next(width for width in range(1, 9) if _BASE**width > filler)
    spelled = np.full((filler + 1, width + 1), ord(" "), np.uint8)
    spelled[:, :width] = _FIRST_DIGIT + np.arange(filler + 1)[:, None] // _BASE ** np.arange(width) % _BASE
    row_of = np.full(len(corpus.words), -1)
    row_of[kept] = np.arange(len(kept))

    has_context = False
    with path.open("wb") as file:
        for block, progress in corpus.blocks("preparing"):
            rows = row_of[block]
            sentences = np.cumsum(block == BREAK)[rows >= 0]
            rows = rows[rows >= 0]
            ends = _line_ends(sentences)
            has_context |= not ends.all()
            gaps = np.arange(0, len(rows), _FILLER_EVERY)
            text = spelled.take(np.insert(rows, gaps, filler), axis=0)
            text[np.insert(ends, gaps, False), width] = ord("\n")
            file.write(text.tobytes())
            yield progress
    codes = spelled[:filler].tobytes().decode().split()
    return CorpusFile(path, codes, int(corpus.counts[kept].sum()), path.stat().st_size // (width + 1), has_context)


def _line_ends(sentences: Ints) -> NDArray[np.bool_]:
    """For each word, given its sentence's number, whether a line ends after it."""
    positions = np.arange(len(sentences))
    starts = np.maximum.accumulate(np.where(np.diff(sentences, prepend=-1) != 0, positions, 0))
    ends: NDArray[np.bool_] = np.roll((positions - starts) % _LONGEST_LINE == 0, -1)
    return ends
