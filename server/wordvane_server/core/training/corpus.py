"""A corpus as token numbers on disk, so that every pass after the first is array work in constant memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Ints
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.tokenizer import Tokenizer

BREAK = 0  # the number that ends a sentence; its word is the empty string
_BATCH_TOKENS = 100_000
_BYTES_PER_DISTINCT_WORD = 200


class Source(Protocol):
    """Text that can be read more than once."""

    def passages(self) -> Iterator[str | list[str]]:
        """Strings with a sentence on each line, or sentences as lists of tokens."""

    def progress(self) -> Progress: ...


@dataclass(frozen=True, eq=False)
class Corpus:
    path: Path  # int32 numbers, one for each token and sentence end
    words: list[str]  # by number
    counts: Ints  # by number; zero for BREAK

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def blocks(self, phase: str) -> Iterator[tuple[NDArray[np.int32], Progress]]:
        """All the numbers in order. A sentence may go on in the next block."""
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            while data := file.read(1 << 20):
                yield np.frombuffer(data, np.int32), Progress(phase, file.tell(), size)


def read_corpus(source: Source, tokenizer: Tokenizer, path: Path, limits: Limits) -> Work[Corpus]:
    numbers: defaultdict[str, int] = defaultdict(count(BREAK + 1).__next__, {"": BREAK})
    counts = np.zeros(1, np.int64)
    with path.open("wb") as file:
        for tokens in _batches(source.passages(), tokenizer):
            block = np.fromiter(map(numbers.__getitem__, tokenizer.refined(tokens)), np.int32)
            file.write(block.data)
            if len(numbers) > len(counts):
                limits.check(
                    "max_job_memory",
                    len(numbers) * _BYTES_PER_DISTINCT_WORD,
                    f"bytes to count {len(numbers):,} distinct words",
                    "Remove codes and other one-off tokens from the corpus",
                )
                counts = np.pad(counts, (0, len(numbers)))
            np.add.at(counts, block, 1)
            yield source.progress()
    counts[BREAK] = 0
    return Corpus(path, list(numbers), counts[: len(numbers)])


def _batches(passages: Iterable[str | list[str]], tokenizer: Tokenizer) -> Iterator[list[str]]:
    """Tokens, with an empty string after each sentence."""
    batch: list[str] = []
    for passage in passages:
        if isinstance(passage, list) and tokenizer.already_split:  # its tokens may hold spaces
            batch += [tokenizer.spaced(token) for token in passage if token.strip()]
            batch.append("")
        else:
            for line in tokenizer.spaced(passage if isinstance(passage, str) else " ".join(passage)).split("\n"):
                batch += line.split()
                batch.append("")
        if len(batch) >= _BATCH_TOKENS:
            yield batch
            batch = []
    yield batch
