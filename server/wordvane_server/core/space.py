"""A model in memory: words, their vectors, and what is needed to read new words and texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, lengths
from wordvane_server.core.errors import UnknownWord, listed, quoted
from wordvane_server.core.subwords import Subwords
from wordvane_server.core.tokenizer import Tokenizer
from wordvane_server.core.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Space:
    """Arrays may be read-only memory maps of several gigabytes: never copy one whole."""

    vocabulary: Vocabulary
    vectors: Floats  # (words, dimensions), exactly as the user gave them
    scales: Floats  # (words,) one over each vector's length; zero for a zero vector, which is never a result
    counts: Ints | None = None  # (words,) occurrences in the training corpus
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    subwords: Subwords | None = None

    @classmethod
    def of(cls, words: Sequence[str], vectors: Floats) -> "Space":
        """From distinct words and finite vectors. Set the other fields with `dataclasses.replace`."""
        size = lengths(vectors)
        scales = np.divide(1, size, out=np.zeros_like(size), where=size > np.finfo(np.float32).tiny)
        return cls(Vocabulary.of(words), vectors, scales)

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    @cached_property
    def zero_rows(self) -> Ints:
        return np.flatnonzero(self.scales == 0)

    def units(self, rows: Ints | slice) -> Floats:
        """The unit-length vectors of some rows, as a new array."""
        return self.vectors[rows] * self.scales[rows, None]

    def row_of(self, word: str) -> int:
        row = self.vocabulary.find(word)
        if row is None:
            raise self.unknown(word)
        return row

    def unknown(self, word: str, *, suggest: bool = True) -> UnknownWord:
        """The error for a missing word. Suggestions cost milliseconds, so a batch asks for only its first few."""
        suggestions = self.vocabulary.suggest(word) if suggest else []
        if suggestions:
            fix = f"Did you mean {listed(suggestions)}?"
        elif " " in word.strip():
            fix = "To look up several words together, ask for them as a text."
        else:
            fix = "Check its spelling, or list the model's words."
        return UnknownWord(f"The model has no word {quoted(word)}. {fix}", suggestions)
