"""A model's words, held in four flat arrays so that millions open at once and are shared between processes."""

import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Ints, blocks

_SUGGESTED_FROM = 200_000  # the most frequent words; rarer ones are mostly misspellings themselves


def fold(word: str) -> str:
    """The form that all of a word's letter cases and Unicode normal forms share."""
    return word.lower() if word.isascii() else _composed(_composed(word).casefold())


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _hash(word: str) -> int:
    return zlib.crc32(fold(word).encode())


class Vocabulary:
    """Distinct words, numbered by row.

    `text` is every word in UTF-8, each followed by a line feed; word i starts at `offsets[i]`. `hashes` is the sorted
    CRC-32 of each folded word, and `hash_rows` the row behind each hash, so one table finds every spelling.
    """

    def __init__(
        self, text: NDArray[np.uint8], offsets: Ints, hashes: NDArray[np.uint32], hash_rows: NDArray[np.uint32]
    ) -> None:
        self.text, self.offsets, self.hashes, self.hash_rows = text, offsets, hashes, hash_rows
        # Memory views give plain integers several times faster than arrays do.
        self._text, self._offsets = text.data, offsets.data
        self._hashes, self._hash_rows = hashes.data, hash_rows.data
        self._common: list[str] | None = None

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        offsets = np.zeros(len(words) + 1, np.int64)
        np.cumsum(np.fromiter((len(word.encode()) + 1 for word in words), np.int64, len(words)), out=offsets[1:])
        hashes = np.fromiter(map(_hash, words), np.uint32, len(words))
        order = np.argsort(hashes, kind="stable")
        text = np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)
        return cls(text, offsets, hashes[order], order.astype(np.uint32))

    def __len__(self) -> int:
        return len(self._hashes)

    def __getitem__(self, row: int) -> str:
        return str(self._text[self._offsets[row] : self._offsets[row + 1] - 1], "utf-8")

    def __iter__(self) -> Iterator[str]:
        for block in blocks(len(self), 65_536):
            yield from self.between(block.start, block.stop)

    def at(self, rows: Ints) -> list[str]:
        text, offsets = self._text, self._offsets
        return [str(text[offsets[row] : offsets[row + 1] - 1], "utf-8") for row in rows.tolist()]

    def between(self, start: int, stop: int) -> list[str]:
        """The words of consecutive rows; much faster than `at`."""
        bounds = self.offsets[start : stop + 1]
        if len(bounds) < 2:
            return []
        text = self.text[bounds[0] : bounds[-1]].tobytes()
        words = text.decode().split("\n")[:-1]
        if len(words) == len(bounds) - 1:
            return words
        # Some word holds a line feed of its own.
        return [text[left : right - 1].decode() for left, right in pairwise((bounds - bounds[0]).tolist())]

    def spellings(self, word: str) -> dict[str, int]:
        """The row of every key that differs from `word` at most in letter case and normal form, first row first."""
        folded = fold(word)
        wanted = zlib.crc32(folded.encode())
        found = {}
        position = bisect_left(self._hashes, wanted)
        while position < len(self._hashes) and self._hashes[position] == wanted:
            row = self._hash_rows[position]
            key = self[row]
            if key == word or fold(key) == folded:
                found[key] = row
            position += 1
        return found

    def find(self, word: str) -> int | None:
        """The row of the exact key, else of another normal form, else of the first other letter case."""
        found = self.spellings(word)
        if word in found or not found:
            return found.get(word)
        # Case folding also equates "Maße" with "Masse", so plain lower-casing gets the earlier turn.
        composed = _composed(word)
        best = min(found, key=lambda key: (_composed(key) != composed, _composed(key).lower() != composed.lower()))
        return found[best]

    def find_all(self, words: Iterable[str]) -> Ints:
        """`find` for each word, with -1 for the unknown."""
        return np.fromiter((-1 if (row := self.find(word)) is None else row for word in words), np.int64)

    def starting_with(self, prefix: str) -> Ints:
        """The rows of the words with exactly this prefix, in order."""
        wanted = prefix.encode()
        rows = np.flatnonzero(np.diff(self.offsets) > len(wanted))
        for position, byte in enumerate(wanted):
            rows = rows[self.text[self.offsets[rows] + position] == byte]
        return rows

    def suggest(self, word: str, count: int = 3) -> list[str]:
        """Known words a typing slip or two away, the closest and most frequent first."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        if self._common is None:
            self._common = self.between(0, _SUGGESTED_FROM)
        slips = 1 if len(word) < 5 else 2
        matches = extract(word.lower(), self._common, scorer=OSA.distance, score_cutoff=slips, limit=count)
        return [key for key, _, _ in matches]
