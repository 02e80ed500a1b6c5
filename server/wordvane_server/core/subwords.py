"""fastText's vectors for unseen words: the mean of the vectors of their hashed character n-grams."""

from dataclasses import dataclass

import numpy as np

from wordvane_server.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Subwords:
    buckets: Floats  # (buckets, dimensions)
    shortest: int  # characters in an n-gram
    longest: int

    def vector(self, word: str) -> Floats | None:
        """None for a word too short to have an n-gram."""
        marked = f"<{word}>"
        rows = [
            _hash(marked[start : start + size]) % len(self.buckets)
            for size in range(self.shortest, min(self.longest, len(marked)) + 1)
            for start in range(len(marked) - size + 1)
            if size > 1 or 0 < start < len(marked) - 1
        ]
        return self.buckets[rows].mean(axis=0, dtype=np.float32) if rows else None


def _hash(ngram: str) -> int:
    """FNV-1a over UTF-8, with each byte sign-extended as fastText does."""
    value = 2166136261
    for byte in ngram.encode():
        value = ((value ^ (byte if byte < 128 else byte + 0xFFFFFF00)) * 16777619) & 0xFFFFFFFF
    return value
