"""The one query type, and its reading as a point in a model's space."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from wordvane_server.core.arrays import Floats, lengths, unit
from wordvane_server.core.errors import InvalidArgument, UnknownWord, quoted
from wordvane_server.core.space import Space
from wordvane_server.core.text_vectors import text_vector

_SKIPPED_REPORTED = 100
_CANCELLED = 1e-6  # a sum this much shorter than its weights is rounding noise


@dataclass(frozen=True)
class Text:
    content: str
    pooling: Literal["mean", "sif"] = "mean"


@dataclass(frozen=True)
class Sum:
    terms: tuple[tuple[float, "Query"], ...]


Query: TypeAlias = str | Floats | Text | Sum


@dataclass(slots=True)
class Reading:
    """How a query was read, where that differs from how it was written."""

    matched: dict[str, str] = field(default_factory=dict)
    from_subwords: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.matched or self.from_subwords or self.skipped)

    def add(self, other: "Reading") -> None:
        if other:
            self.matched |= other.matched
            self.from_subwords = list(dict.fromkeys(self.from_subwords + other.from_subwords))
            self.skipped = list(dict.fromkeys(self.skipped + other.skipped))[:_SKIPPED_REPORTED]


@dataclass(slots=True)
class Point:
    vector: Floats  # a word as stored, a text pooled, a sum of unit vectors
    direction: Floats  # the same at unit length
    own_rows: list[int]  # the query's own words, which a search leaves out
    row: int | None  # set when the query is exactly one stored word
    reading: Reading


def name_of(query: Query, place: int, reading: Reading) -> str:
    """What to call a query in a result: its key or its text, or else its place among the queries."""
    if isinstance(query, str):
        return reading.matched.get(query, query)
    return query.content if isinstance(query, Text) else f"query {place + 1}"


def embed(space: Space, query: Query, reading: Reading, own_rows: list[int], *, suggest: bool = True) -> Floats:
    """A query's vector, which may be zero. Adds to `reading` and `own_rows`."""
    if isinstance(query, str):
        return _embed_word(space, query, reading, own_rows, suggest)
    if isinstance(query, Text):
        return _embed_text(space, query, reading, own_rows)
    if isinstance(query, Sum):
        return _embed_sum(space, query, reading, own_rows, suggest)
    if len(query) != space.dimensions:
        raise InvalidArgument(
            f"The vector has {len(query):,} numbers, but the model has {space.dimensions:,} dimensions. "
            "Send a vector from the same model."
        )
    if not np.isfinite(query).all():
        raise InvalidArgument("The vector holds NaN or infinity. Send finite numbers that fit in float32.")
    return query


def locate(space: Space, query: Query, *, suggest: bool = True) -> Point:
    """A query as a point that has a direction, ready to search from."""
    reading = Reading()
    own_rows: list[int] = []
    vector = embed(space, query, reading, own_rows, suggest=suggest)
    row = own_rows[0] if isinstance(query, str) and own_rows else None
    scale = 0 if row is None else space.scales[row]
    return Point(vector, vector * scale if scale else _direction(vector, query), own_rows, row, reading)


def _direction(vector: Floats, query: Query) -> Floats:
    length = lengths(vector)
    if not 0 < length < np.inf:
        what = f"The vector of {quoted(query)}" if isinstance(query, str) else "The query's vector"
        state = "all zeros" if length == 0 else "too long for float32"
        raise InvalidArgument(f"{what} is {state}, so it has no direction to compare. Use another query.")
    direction: Floats = vector / length
    return direction


def _embed_word(space: Space, word: str, reading: Reading, own_rows: list[int], suggest: bool) -> Floats:
    row = space.vocabulary.find(word)
    if row is None:
        built = space.subwords.vector(word) if space.subwords and word else None
        if built is None:
            raise space.unknown(word, suggest=suggest)
        reading.from_subwords.append(word)
        return built
    if (key := space.vocabulary[row]) != word:
        reading.matched[word] = key
    own_rows.append(row)
    stored: Floats = space.vectors[row]
    return stored


def _embed_text(space: Space, text: Text, reading: Reading, own_rows: list[int]) -> Floats:
    vector, rows, unknown = text_vector(space, text.content, text.pooling)
    if vector is None:
        raise UnknownWord(
            f"The model knows no word of the text {quoted(text.content)}. Check that it is in the model's language."
        )
    reading.skipped.extend(unknown[: _SKIPPED_REPORTED - len(reading.skipped)])
    own_rows.extend(rows)
    return vector


def _embed_sum(space: Space, query: Sum, reading: Reading, own_rows: list[int], suggest: bool) -> Floats:
    terms = list(_flattened(query, 1.0))
    if not terms:
        raise InvalidArgument("The sum has no terms. Add at least one.")
    weights = [weight for weight, _ in terms]
    mass = sum(map(abs, weights))
    if not mass < 1e30:
        raise InvalidArgument("A weight is NaN, infinite or huge. Use weights near 1.")
    vectors = np.array([embed(space, term, reading, own_rows, suggest=suggest) for _, term in terms])
    for (_, term), vector in zip(terms, vectors, strict=True):
        if not vector.any():
            _direction(vector, term)
    total: Floats = np.array(weights, np.float32) @ unit(vectors)
    return total if np.abs(total).max() > _CANCELLED * mass else np.zeros_like(total)


def _flattened(query: Query, weight: float) -> Iterator[tuple[float, Query]]:
    if isinstance(query, Sum):
        for factor, term in query.terms:
            yield from _flattened(term, weight * factor)
    else:
        yield weight, query
