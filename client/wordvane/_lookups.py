"""Operations: neighbours and analogies."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from wordvane._batches import in_batches, query_messages, searches_at_once
from wordvane._operations import Steps, operation
from wordvane._query import QueryLike, query_message
from wordvane._search import Batch, Neighbors, search_options
from wordvane._vectors import Vectors
from wordvane._wire import build, choose
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import common_pb2
from wordvane.v1 import lookup_service_pb2 as pb

AnalogyMethod: TypeAlias = Literal["additive", "multiplicative", "angular"]


def _analogy_message(terms: Iterable[QueryLike]) -> pb.Analogy:
    queries = query_messages(terms, "An analogy")
    if len(queries) != 3:
        raise InvalidArgumentError(f"An analogy has 3 queries, not {len(queries)}. Give (a, b, c) for each.")
    return pb.Analogy(a=queries[0], b=queries[1], c=queries[2])


class Lookups(Vectors):
    @operation
    def neighbors(
        self,
        model: str,
        query: QueryLike,
        *,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Neighbors]:
        """The words with the highest cosine to a word, a vector, a `text(...)` or a sum of them.

        Every search takes these options. It gives at most `limit` words (10 by default): of the model's first
        `most_frequent`, among `allowed`, not among `excluded`, and scoring at least `threshold` (for a distance, at
        most). `exact` scans every vector instead of asking the index. `clean` drops debris such as "happy," and case
        variants. `include_query` lets the query's own words be results.
        """
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        request = build(pb.FindNeighborsRequest, model=model, query=query_message(query), options=options)
        reply = yield from self._call(request, pb.FindNeighborsResponse)
        return Neighbors(reply.neighbors, reply.model)

    @operation
    def neighbors_batch(
        self,
        model: str,
        queries: Iterable[QueryLike],
        *,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Batch]:
        """`neighbors` for any number of queries, or the rows of an array. A bad one is empty, and has an `error`."""
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)

        def ask(version: str, some: Sequence[common_pb2.Query]) -> Steps[tuple[str, Sequence[common_pb2.Neighbors]]]:
            request = build(pb.BatchFindNeighborsRequest, model=version, queries=some, options=options)
            reply = yield from self._call(request, pb.BatchFindNeighborsResponse)
            return reply.model, reply.results

        version, parts = yield from in_batches(model, query_messages(queries), searches_at_once(options), ask)
        return Batch(Neighbors(result, version) for part in parts for result in part)

    @operation
    def analogy(
        self,
        model: str,
        a: QueryLike,
        b: QueryLike,
        c: QueryLike,
        *,
        method: AnalogyMethod | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Neighbors]:
        """Complete "`a` is to `b` as `c` is to ...", with the options of `neighbors`.

        "additive" (the default) scores by the cosine with b - a + c, and "multiplicative" by 3CosMul. "angular" gives
        a distance, lowest first: how far a word is from making the same angles with c and b as a does with b and c.
        """
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        request = build(
            pb.SolveAnalogyRequest,
            model=model,
            analogy=_analogy_message((a, b, c)),
            method=choose(pb.AnalogyMethod, "method", method),
            options=options,
        )
        reply = yield from self._call(request, pb.SolveAnalogyResponse)
        return Neighbors(reply.neighbors, reply.model)

    @operation
    def analogy_batch(
        self,
        model: str,
        analogies: Iterable[Iterable[QueryLike]],
        *,
        method: AnalogyMethod | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
        include_query: bool = False,
    ) -> Steps[Batch]:
        """`analogy` for any number of (a, b, c). A bad one is empty, and has an `error`."""
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, include_query)
        chosen = choose(pb.AnalogyMethod, "method", method)

        def ask(version: str, some: Sequence[pb.Analogy]) -> Steps[tuple[str, Sequence[common_pb2.Neighbors]]]:
            request = build(
                pb.BatchSolveAnalogiesRequest, model=version, analogies=some, method=chosen, options=options
            )
            reply = yield from self._call(request, pb.BatchSolveAnalogiesResponse)
            return reply.model, reply.results

        most = searches_at_once(options, scans=chosen not in (None, pb.ANALOGY_METHOD_ADDITIVE))
        version, parts = yield from in_batches(model, list(map(_analogy_message, analogies)), most, ask)
        return Batch(Neighbors(result, version) for part in parts for result in part)
