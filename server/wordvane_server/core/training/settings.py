"""What a user may set for training, and what is chosen for them from the size of the corpus."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits
from wordvane_server.core.tokenizer import Tokenizer
from wordvane_server.core.training.stop_words import ENGLISH_STOP_WORDS

_TINY_CORPUS = 20_000  # tokens; below this, CBOW learns too little and subsampling discards most words
_SMALL_CORPUS = 200_000
_TOKENS_PER_WORKER = 50_000  # gensim's workers each read whole batches of 10,000, so small shares overlap

# Outside these, gensim hangs, overflows or returns untrained vectors.
_RANGES = {
    "dimensions": (1, math.inf),
    "window": (1, 10_000),
    "min_count": (1, math.inf),
    "epochs": (1, math.inf),
    "learning_rate": (1e-9, 1),
    "subsampling": (0, 0.5),
    "negatives": (1, 1_000),
    "workers": (1, 1_024),
    "seed": (0, 2**32 - 1),
    "max_words": (2, math.inf),
    "shortest_ngram": (1, 100),
    "longest_ngram": (1, 100),
    "buckets": (1, math.inf),
}


@dataclass(frozen=True)
class TokenSettings:
    """See the message of this name in training.proto."""

    lowercase: bool | None = None
    keep_punctuation: bool = False
    already_split: bool | None = None
    stop_words: Sequence[str] = ()
    english_stop_words: bool = False
    phrases: bool = False
    phrase_threshold: float = 0.5

    def __post_init__(self) -> None:
        _check_range("phrase_threshold", self.phrase_threshold, -1, 1)

    def tokenizer(self, *, token_lists: bool) -> Tokenizer:
        """Without phrases, which come from the corpus."""
        already_split = token_lists if self.already_split is None else self.already_split
        return Tokenizer(
            lowercase=not already_split if self.lowercase is None else self.lowercase,
            keep_punctuation=self.keep_punctuation,
            already_split=already_split,
            split_clitics=False,
            stop_words=(*self.stop_words, *(ENGLISH_STOP_WORDS if self.english_stop_words else ())),
        )


@dataclass(frozen=True)
class TrainingSettings:
    """See the message of this name in training.proto. None is chosen from the corpus."""

    architecture: Literal["cbow", "skip-gram"] | None = None
    objective: Literal["negative-sampling", "hierarchical-softmax"] = "negative-sampling"
    subwords: bool = False
    dimensions: int = 100
    window: int | None = None
    min_count: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    subsampling: float | None = None
    negatives: int = 5
    workers: int | None = None
    seed: int = 0
    deterministic: bool = False
    max_words: int | None = None
    shortest_ngram: int = 3
    longest_ngram: int = 6
    buckets: int | None = None
    add_context: bool | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None:
                _check_range(name, value, least, most)
        if self.shortest_ngram > self.longest_ngram:
            raise InvalidArgument(
                f"shortest_ngram ({self.shortest_ngram}) is above longest_ngram ({self.longest_ngram}). Lower it."
            )
        if self.deterministic and self.workers not in (None, 1):
            raise InvalidArgument("Deterministic training runs on one thread. Leave `workers` unset.")
        if self.add_context and not self._has_context_vectors:
            raise InvalidArgument("Hierarchical softmax learns no context vectors. Leave `add_context` unset.")

    @property
    def _has_context_vectors(self) -> bool:
        return self.objective == "negative-sampling"

    def check(self, limits: Limits) -> None:
        limits.check("max_dimensions", self.dimensions, "dimensions")
        limits.check("max_epochs", self.epochs or 0, "epochs")

    def min_count_for(self, tokens: int) -> int:
        return self.min_count or (1 if tokens < _TINY_CORPUS else 2 if tokens < _SMALL_CORPUS else 5)

    def suited_to(self, tokens: int, words: int) -> "TrainingSettings":
        """With every choice made, for a corpus of so many tokens of which so many distinct words are kept."""
        tiny = tokens < _TINY_CORPUS
        architecture = self.architecture or ("skip-gram" if tiny else "cbow")
        # Less text needs more passes. A tiny corpus gets by on fewer, as skip-gram does more with each word.
        epochs = min(5_000 / math.sqrt(tokens), 500) if tiny else min(max(5_000_000 / tokens, 5), 100)
        workers = 1 if self.deterministic else self.workers or _cores()
        return replace(
            self,
            architecture=architecture,
            window=self.window or (15 if tiny else 5),
            min_count=self.min_count_for(tokens),
            epochs=self.epochs or round(epochs),
            learning_rate=self.learning_rate or (0.05 if architecture == "cbow" else 0.025),
            subsampling=(0.0 if tiny else 0.001) if self.subsampling is None else self.subsampling,
            workers=max(min(workers, tokens // _TOKENS_PER_WORKER), 1),
            # A word brings about ten n-grams of its own, so this leaves collisions rare.
            buckets=(self.buckets or min(20 * words, 2_000_000)) if self.subwords else None,
            add_context=tiny and self._has_context_vectors if self.add_context is None else self.add_context,
        )

    def memory(self, words: int) -> int:
        """Bytes needed to train and publish: input and output weights, a copy, and gensim's records of each word."""
        rows = (4 if self.subwords else 3) * words + (self.buckets or 0)
        return 4 * self.dimensions * rows + 1_000 * words


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        allowed = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InvalidArgument(f"{name} is {value}, but must be {allowed}. Change it, or leave it unset.")
