"""One vector for a text: a weighted mean of the stored vectors of its tokens.

A token that the model lacks gets a vector from subwords where the model has them, and is skipped otherwise.
`mean` weights all tokens alike; `sif` takes its weights from `word_weights`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats
from wordvane_server.core.space import Space
from wordvane_server.core.word_weights import sif_weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Pooling: TypeAlias = Literal["mean", "sif"]
Find: TypeAlias = Callable[[str], int | None]

_BLOCK_TEXTS = 8192
_BLOCK_CHARACTERS = 2_000_000
_REMEMBERED_TOKENS = 50_000


def text_vector(space: Space, text: str, pooling: Pooling) -> tuple[Floats | None, list[int], list[str]]:
    """The vector (None without a known token), the rows of the distinct known tokens, and the distinct unknown ones."""
    tokens = Counter(space.tokenizer.tokens(text))
    lexicon = _look_up(space, list(tokens), space.vocabulary.find)
    if not lexicon.used:
        return None, [], lexicon.unknown
    occurrences = list(tokens.values())
    weights = np.array([occurrences[position] for position in lexicon.used], np.float32)
    return _pooled(space, lexicon.rows, lexicon.built, weights, pooling), list(set(lexicon.rows)), lexicon.unknown


def rows_vector(space: Space, occurrences: Mapping[int, int], pooling: Pooling) -> Floats:
    """The vector of a text that holds each of some rows so many times."""
    return _pooled(space, list(occurrences), [], np.array(list(occurrences.values()), np.float32), pooling)


def _pooled(space: Space, rows: list[int], built: list[Floats], counts: Floats, pooling: Pooling) -> Floats:
    weights = counts * _weights(space, rows, len(built)) if pooling == "sif" else counts
    vector: Floats = (weights / weights.sum()) @ _vectors(space, rows, built)
    return vector


def text_vectors(space: Space, texts: Sequence[str], pooling: Pooling) -> tuple[Floats, NDArray[np.bool_]]:
    """One row for each text, and which texts have a known token. The rows of the others are zero: leave them out."""
    vectors = np.empty((len(texts), space.dimensions), np.float32)
    known = np.empty(len(texts), np.bool_)
    start = 0
    for bags in bag_blocks(space, texts):
        rows = slice(start, start + len(bags.known))
        vectors[rows], known[rows] = bags.vectors(space, pooling), bags.known
        start = rows.stop
    return vectors, known


def bag_blocks(space: Space, texts: Iterable[str]) -> Iterator["Bags"]:
    """Consecutive texts, few enough to tokenize at once whether they are phrases or books."""
    find = lru_cache(_REMEMBERED_TOKENS)(space.vocabulary.find)  # every block has much the same words
    block: list[str] = []
    characters = 0
    for text in texts:
        block.append(text)
        characters += len(text)
        if len(block) == _BLOCK_TEXTS or characters >= _BLOCK_CHARACTERS:
            yield Bags.of(space, block, find)
            block, characters = [], 0
    if block:
        yield Bags.of(space, block, find)


@dataclass(frozen=True, eq=False)
class Bags:
    """Texts as counts of their tokens: far smaller than their vectors, and quickly turned into them."""

    counts: "csr_array[np.float32]"  # (texts, tokens): first the stored tokens, then those built from subwords
    rows: list[int]  # the model's row for each stored token
    built: list[Floats]  # the vector of each token built from subwords
    skipped: dict[str, int]  # occurrences of each token that has no vector

    @classmethod
    def of(cls, space: Space, texts: Sequence[str], find: Find) -> "Bags":
        from scipy.sparse import csr_array

        split = list(map(space.tokenizer.tokens, texts))
        ends = np.cumsum([0, *map(len, split)])
        columns: dict[str, int] = defaultdict(count().__next__)
        indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(split)), np.int32, ends[-1])
        totals = np.bincount(indices).tolist()
        lexicon = _look_up(space, list(columns), find)
        counts = csr_array((np.ones(len(indices), np.float32), indices, ends), shape=(len(texts), len(columns)))
        counts.sum_duplicates()
        skipped = {token: totals[columns[token]] for token in lexicon.unknown}
        return cls(counts[:, np.array(lexicon.used, np.int32)], lexicon.rows, lexicon.built, skipped)

    @property
    def known(self) -> NDArray[np.bool_]:
        """Which texts have a token with a vector."""
        return np.diff(self.counts.indptr) > 0

    def occurrences(self) -> Counter[int]:
        """How often each of the model's rows occurs. Tokens that differ in case may share one."""
        found: Counter[int] = Counter()
        totals = np.bincount(self.counts.indices, self.counts.data, len(self.rows))
        for row, total in zip(self.rows, totals.tolist(), strict=False):
            found[row] += int(total)
        return found

    def vectors(self, space: Space, pooling: Pooling) -> Floats:
        """(texts, dimensions), with zeros for a text that is not `known`."""
        shares = self.counts.copy()
        if pooling == "sif":
            shares.data *= _weights(space, self.rows, len(self.built))[shares.indices]
        shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
        pooled: Floats = shares @ _vectors(space, self.rows, self.built)
        return pooled


@dataclass(slots=True)
class _Lexicon:
    used: list[int]  # the positions of the tokens behind `rows`, then of those behind `built`
    rows: list[int]
    built: list[Floats]
    unknown: list[str]


def _look_up(space: Space, tokens: list[str], find: Find) -> _Lexicon:
    lexicon = _Lexicon([], [], [], [])
    built_positions = []
    for position, token in enumerate(tokens):
        if (row := find(token)) is not None:
            if space.scales[row]:
                lexicon.used.append(position)
                lexicon.rows.append(row)
                continue
        elif space.subwords and (vector := space.subwords.vector(token)) is not None and vector.any():
            built_positions.append(position)
            lexicon.built.append(vector)
            continue
        lexicon.unknown.append(token)  # a vector of zeros says as little as none
    lexicon.used += built_positions
    return lexicon


def _vectors(space: Space, rows: list[int], built: list[Floats]) -> Floats:
    stored = space.vectors.take(rows, axis=0)
    return np.vstack([stored, *built]) if built else stored


def _weights(space: Space, rows: list[int], built: int) -> Floats:
    """A token outside the vocabulary is rarer than any in it, so it has the full weight of 1."""
    weights = np.ones(len(rows) + built, np.float32)
    if (stored := sif_weights(space)) is not None:
        weights[: len(rows)] = stored.take(rows)
    return weights
