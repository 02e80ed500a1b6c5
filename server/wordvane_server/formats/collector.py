"""The checks that every source of words and vectors shares, applied a block at a time on the way to disk."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import lengths
from wordvane_server.core.errors import InvalidArgument, InvalidFile, UserError, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.space import Space

MOST_REPAIRS = 10_000  # listed one by one; all are counted
_NAMED_IN_A_WARNING = 5
_SURROGATE = re.compile("[\ud800-\udfff]")
_BYTES_PER_WORD = 200  # a short Python string, its place in a dict, and the vocabulary's arrays


class Flaw(Enum):
    """What can be wrong with one row without spoiling the rest. Values are the warnings."""

    REPEATED_WORD = "Repeated words were dropped, and the first of each is kept"
    ZERO_VECTOR = "Words with an all-zero vector are kept, but are never a neighbour"
    EMPTY_WORD = "An empty word is kept, but cannot be typed"
    UNDECODABLE_WORD = (
        "Words with undecodable bytes are kept with backslash escapes (if the file has another encoding, "
        "name it with `encoding` or --encoding)"
    )


@dataclass(frozen=True)
class Repair:
    flaw: Flaw
    place: int  # the line or row, from 1
    word: str  # cut short if very long


class Collector:
    """Call `add` for each block, then `finish`. Vectors wait in a file in `scratch`, so memory holds only the words.

    `source` names the user's file; without one, bad rows are invalid arguments. `unit` is what places count.
    """

    def __init__(self, scratch: Path, limits: Limits, source: str | None = None, unit: str = "row") -> None:
        self.scratch, self.limits, self.source, self.unit = scratch, limits, source, unit
        self.rows_read = 0
        self.dimensions = 0
        self.repairs: list[Repair] = []
        self._flaws: Counter[Flaw] = Counter()
        self._examples: dict[Flaw, list[str]] = {}
        self._notes: list[str] = []
        self._words: dict[str, None] = {}
        self._characters = 0
        self._path = scratch / f"{uuid4().hex}.f32"

    def add(self, words: Sequence[str], vectors: NDArray[Any], places: Sequence[int] | None = None) -> None:
        """`vectors` is (words, dimensions), of any real type. `places` are the rows' lines, if not 1, 2, ..."""
        if vectors.ndim != 2 or len(vectors) != len(words):
            raise self.error(f"{len(words):,} words came with vectors of shape {vectors.shape}. Give one row a word.")
        if not words:
            return
        if places is None:
            places = range(self.rows_read + 1, self.rows_read + len(words) + 1)
        self.rows_read += len(words)
        self.expect_dimensions(vectors.shape[1], places[0])
        words = self._checked(words, places)
        with np.errstate(over="ignore", invalid="ignore"):
            block = np.ascontiguousarray(vectors, np.float32)
            sizes = lengths(block)
        for row in np.flatnonzero(~np.isfinite(sizes)).tolist():
            problem = f"the vector of {quoted(words[row])} holds NaN, infinity or numbers too large for float32."
            raise self.error(f"{problem} Correct or remove it.", places[row])
        fresh = self._admit(words, places)
        for row in np.flatnonzero(fresh & (sizes <= np.finfo(np.float32).tiny)).tolist():
            self.repair(Flaw.ZERO_VECTOR, places[row], words[row])
        with self._path.open("ab") as file:
            file.write((block if fresh.all() else block[fresh]).tobytes())

    def expect_dimensions(self, dimensions: int, place: int | None = None) -> None:
        """Readers call it with what a header claims, before they allocate anything."""
        self.limits.check("max_dimensions", dimensions, "numbers in one vector", "Use shorter vectors")
        if dimensions < 1:
            raise self.error("the vectors have no numbers. Give each word at least one.", place)
        if self.dimensions not in (0, dimensions):
            raise self.error(f"expected {self.dimensions} numbers, found {dimensions}. Give all the same size.", place)
        self.dimensions = dimensions

    def finish(self) -> Space:
        """The distinct words, with their vectors as a read-only map of the scratch file."""
        if not self._words:
            raise self.error("there are no words with vectors. Give at least one.")
        shape = (len(self._words), self.dimensions)
        return Space.of(list(self._words), np.asarray(np.memmap(self._path, np.float32, "r", shape=shape)))

    @property
    def warnings(self) -> list[str]:
        """The notes, then one sentence for each kind of repair."""
        sentences = list(self._notes)
        for flaw, examples in self._examples.items():
            more = self._flaws[flaw] - len(examples)
            sentences.append(f"{flaw.value}: {', '.join(examples)}{f' and {more:,} more' if more else ''}.")
        return sentences

    def note(self, warning: str) -> None:
        self._notes.append(warning)

    def repair(self, flaw: Flaw, place: int, word: str) -> None:
        self._flaws[flaw] += 1
        if self._flaws[flaw] <= _NAMED_IN_A_WARNING:
            self._examples.setdefault(flaw, []).append(f"{quoted(word)} ({self.unit} {place})")
        if len(self.repairs) < MOST_REPAIRS:
            self.repairs.append(Repair(flaw, place, word[:60]))

    def error(self, problem: str, place: int | None = None) -> UserError:
        """The error to raise, led by the file and the place."""
        where = ", ".join(filter(None, [self.source, f"{self.unit} {place}" if place else None]))
        message = f"{where}: {problem}" if where else problem
        return InvalidFile(message) if self.source else InvalidArgument(message[0].upper() + message[1:])

    def _checked(self, words: Sequence[str], places: Sequence[int]) -> Sequence[str]:
        """The words, with a backslash escape for each byte that "surrogateescape" decoding let through."""
        longest = max(words, key=len)
        place = f"{self.unit} {places[words.index(longest)]}"
        self.limits.check("max_word_length", len(longest), f"characters in the word of {place}", "Shorten it")
        text = "".join(words)
        self._characters += len(text)
        memory = len(self._words) * _BYTES_PER_WORD + 4 * self._characters
        self.limits.check("max_job_memory", memory, "bytes of memory for the words", "Read only the first words")
        if not _SURROGATE.search(text):
            return words
        escaped = [_SURROGATE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", word) for word in words]
        for row, word in enumerate(escaped):
            if word != words[row]:
                self.repair(Flaw.UNDECODABLE_WORD, places[row], word)
        return escaped

    def _admit(self, words: Sequence[str], places: Sequence[int]) -> NDArray[np.bool_]:
        """Record the words, and say which are new."""
        fresh = np.ones(len(words), np.bool_)
        distinct = dict.fromkeys(words)
        if len(distinct) == len(words) and "" not in distinct and self._words.keys().isdisjoint(distinct):
            self._words.update(distinct)
            return fresh
        for row, word in enumerate(words):
            if word in self._words:
                fresh[row] = False
                self.repair(Flaw.REPEATED_WORD, places[row], word)
            elif not word:
                self.repair(Flaw.EMPTY_WORD, places[row], word)
            self._words[word] = None
        return fresh
