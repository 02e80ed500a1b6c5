"""Operations: the vectors of queries, and the cosines between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wordvane._batches import in_batches, query_messages
from wordvane._operations import Operations, Steps, operation
from wordvane._query import Query, QueryLike
from wordvane._search import Reading, reading_of
from wordvane._wire import Floats, build, matrix_array
from wordvane.errors import WordvaneError, error_for
from wordvane.v1 import common_pb2
from wordvane.v1 import lookup_service_pb2 as pb

_EMBEDDED_AT_ONCE = 2900  # what one reply holds at 300 dimensions
_COMPARED_AT_ONCE = 900  # on each side


@dataclass(frozen=True, eq=False)
class Embeddings:
    """The vectors of some queries. `readings` and `errors` are keyed by position; a failed query's row is zero."""

    vectors: Floats
    readings: Mapping[int, Reading]
    errors: Mapping[int, WordvaneError]
    version: str

    def __repr__(self) -> str:
        return f"Embeddings(shape {self.vectors.shape}, {len(self.errors):,} failed, from {self.version})"


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cosine of each left query (a row) with each right query (a column)."""

    similarities: Floats
    reading: Reading
    version: str


class Vectors(Operations):
    @operation
    def embed(self, model: str, queries: Iterable[QueryLike] | Query) -> Steps[Floats]:
        """One float32 row for each query: a word as stored, a text pooled, a sum of unit vectors.

        A word or `Query` that is not in a list gives a 1-D array. A bad query raises; `embed_batch` goes on past it.
        """
        alone = isinstance(queries, str | Query)
        found = yield from self._embed(model, [queries] if isinstance(queries, str | Query) else queries)
        if found.errors:
            raise found.errors[min(found.errors)]
        vectors: Floats = found.vectors[0] if alone else found.vectors
        return vectors

    @operation
    def embed_batch(self, model: str, queries: Iterable[QueryLike]) -> Steps[Embeddings]:
        """Like `embed`, but a bad query fails alone, and the result says how each query was read."""
        return (yield from self._embed(model, queries))

    def _embed(self, model: str, queries: Iterable[QueryLike]) -> Steps[Embeddings]:
        def ask(version: str, some: Sequence[common_pb2.Query]) -> Steps[tuple[str, pb.EmbedResponse]]:
            reply = yield from self._call(build(pb.EmbedRequest, model=version, queries=some), pb.EmbedResponse)
            return reply.model, reply

        version, replies = yield from in_batches(model, query_messages(queries), _EMBEDDED_AT_ONCE, ask)
        parts = [matrix_array(reply.vectors) for reply in replies]
        readings, errors, start = {}, {}, 0
        for reply, part in zip(replies, parts, strict=True):
            for place, reading in sorted(reply.readings.items()):
                readings[start + place] = reading_of(reading)
            for place, failure in sorted(reply.failures.items()):
                errors[start + place] = error_for(failure.reason, failure.message, failure.suggestions)
            start += len(part)
        return Embeddings(np.concatenate(parts), readings, errors, version)

    @operation
    def similarity(self, model: str, left: QueryLike, right: QueryLike) -> Steps[float]:
        """The cosine between two queries, from -1 to 1."""
        return float((yield from self._compare(model, [left], [right])).similarities[0, 0])

    @operation
    def similarity_matrix(
        self, model: str, left: Iterable[QueryLike], right: Iterable[QueryLike] | None = None
    ) -> Steps[Floats]:
        """A row for each left query, with its cosine to each right query, or else to each left one."""
        return (yield from self._compare(model, left, right)).similarities

    @operation
    def compare(
        self, model: str, left: Iterable[QueryLike], right: Iterable[QueryLike] | None = None
    ) -> Steps[Comparison]:
        """`similarity_matrix`, with how the queries were read and the version that answered."""
        return (yield from self._compare(model, left, right))

    def _compare(self, model: str, left: Iterable[QueryLike], right: Iterable[QueryLike] | None) -> Steps[Comparison]:
        rows = query_messages(left, "left")
        columns = rows if right is None else query_messages(right, "right")
        reading = common_pb2.Reading()

        def ask_strip(version: str, some_columns: Sequence[common_pb2.Query]) -> Steps[tuple[str, Floats]]:
            def ask(version: str, some: Sequence[common_pb2.Query]) -> Steps[tuple[str, Floats]]:
                # No right side would mean "the same as the left".
                request = build(pb.CompareRequest, model=version, left=some if some_columns else (), right=some_columns)
                reply = yield from self._call(request, pb.CompareResponse)
                reading.MergeFrom(reply.reading)
                return reply.model, matrix_array(reply.similarities).reshape(len(some), len(some_columns))

            version, tiles = yield from in_batches(version, rows, _COMPARED_AT_ONCE, ask)
            return version, np.concatenate(tiles)

        version, strips = yield from in_batches(model, columns, _COMPARED_AT_ONCE, ask_strip)
        return Comparison(np.concatenate(strips, axis=1), reading_of(reading), version)
