"""LookupService: vectors, similarities, neighbours and analogies."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from wordvane._wire import matrix_message
from wordvane.v1 import lookup_service_pb2 as pb
from wordvane.v1.common_pb2 import Neighbors
from wordvane_server.core.arrays import Floats
from wordvane_server.core.errors import LimitExceeded, UnknownWord, UserError
from wordvane_server.core.progress import Work, finish
from wordvane_server.core.query import Point, Query, Reading, embed, locate
from wordvane_server.core.search import Hits, Searcher
from wordvane_server.core.search.analogies import DEFAULT_METHOD, locate_analogy, solve_analogies
from wordvane_server.core.search.batches import each_alone, search_in_steps
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.queries import (
    QueryReader,
    chosen,
    failure_message,
    neighbors_message,
    read_options,
    reading_message,
)
from wordvane_server.rpc.routing import handler

T = TypeVar("T")

_MOST_NUMBERS = 900_000  # in one matrix, which leaves room for the rest of a reply


async def answer(call: Call, quick: bool, compute: Callable[[bool], T]) -> T:
    """Run `compute(suggest)` on the loop if it is quick, and else in a thread, where spelling suggestions are made."""
    if quick:
        try:
            return compute(False)
        except UnknownWord:
            pass
    return await call.compute(compute, True)


def batch_results(space: Space, readings: Sequence[Reading | UserError], found: Sequence[Hits]) -> list[Neighbors]:
    """One message for each item of a batch. `found` has the hits of the items that did not fail."""
    hits = iter(found)
    return [
        Neighbors(failure=failure_message(each))
        if isinstance(each, UserError)
        else neighbors_message(space, next(hits), each)
        for each in readings
    ]


def check_batch(call: Call, count: int, options: SearchOptions) -> None:
    call.limits.check("max_batch_size", count, "queries in one batch", "Split the batch")
    call.limits.check("max_results", count * options.limit, "results in one batch", "Split the batch")


async def search_batch(
    call: Call, searcher: Searcher, request: Any, place: Callable[[Query, bool], Point]
) -> list[Neighbors]:
    """Answer a request's `queries` under its `options`. `place(query, suggest)` gives the point to search from."""
    options = read_options(request.options, call.limits)
    check_batch(call, len(request.queries), options)

    def work() -> Work[list[Neighbors]]:
        items = each_alone(QueryReader(call.limits).each(request.queries), place)
        found = yield from search_in_steps(searcher, [p for p in items if not isinstance(p, UserError)], options)
        return batch_results(searcher.space, [p if isinstance(p, UserError) else p.reading for p in items], found)

    return await call.compute_steps(work())


def _check_matrix(rows: int, columns: int) -> None:
    if rows * columns > _MOST_NUMBERS:
        raise LimitExceeded(
            f"A reply of {rows:,} x {columns:,} numbers is past the limit of {_MOST_NUMBERS:,}. Split the request."
        )


@handler(Access.READ)
async def embed_queries(request: pb.EmbedRequest, call: Call) -> pb.EmbedResponse:
    model = await call.model(request.model)
    space, reader = model.space, QueryReader(call.limits)
    _check_matrix(len(request.queries), space.dimensions)
    queries = reader.each(request.queries)

    def read(query: Query, suggest: bool) -> tuple[Floats, Reading]:
        reading = Reading()
        return embed(space, query, reading, [], suggest=suggest), reading

    def compute(may_suggest: bool) -> pb.EmbedResponse:
        vectors = np.zeros((len(queries), space.dimensions), np.float32)
        reply = pb.EmbedResponse(model=model.reference)
        for number, result in enumerate(
            each_alone(queries, lambda query, suggest: read(query, suggest and may_suggest))
        ):
            if isinstance(result, UnknownWord) and not may_suggest:
                raise result
            if isinstance(result, UserError):
                reply.failures[number].MergeFrom(failure_message(result))
                continue
            vectors[number] = result[0]
            if message := reading_message(result[1]):
                reply.readings[number].MergeFrom(message)
        reply.vectors.MergeFrom(matrix_message(vectors))
        return reply

    return await answer(call, reader.is_light, compute)


@handler(Access.READ)
async def compare(request: pb.CompareRequest, call: Call) -> pb.CompareResponse:
    model = await call.model(request.model)
    space, reader = model.space, QueryReader(call.limits)
    rows = len(request.left)
    _check_matrix(rows, len(request.right) or rows)
    queries = reader.all([*request.left, *request.right])

    def compute(suggest: bool) -> pb.CompareResponse:
        directions, reading = np.empty((len(queries), space.dimensions), np.float32), Reading()
        for number, query in enumerate(queries):
            point = locate(space, query, suggest=suggest)
            directions[number] = point.direction
            reading.add(point.reading)
        cosines = directions[:rows] @ (directions[rows:] if request.right else directions).T
        similarities = matrix_message(cosines.clip(-1, 1))
        return pb.CompareResponse(model=model.reference, similarities=similarities, reading=reading_message(reading))

    return await answer(call, reader.is_light, compute)


@handler(Access.READ)
async def find_neighbors(request: pb.FindNeighborsRequest, call: Call) -> pb.FindNeighborsResponse:
    model = await call.model(request.model)
    reader = QueryReader(call.limits)
    query, options = reader.one(request.query), read_options(request.options, call.limits)

    def compute(suggest: bool) -> pb.FindNeighborsResponse:
        point = locate(model.space, query, suggest=suggest)
        neighbors = neighbors_message(model.space, model.searcher.search([point], options)[0], point.reading)
        return pb.FindNeighborsResponse(model=model.reference, neighbors=neighbors)

    return await answer(call, reader.is_light and model.searcher.is_quick(options), compute)


@handler(Access.READ)
async def batch_find_neighbors(request: pb.BatchFindNeighborsRequest, call: Call) -> pb.BatchFindNeighborsResponse:
    model = await call.model(request.model)
    results = await search_batch(
        call, model.searcher, request, lambda query, suggest: locate(model.space, query, suggest=suggest)
    )
    return pb.BatchFindNeighborsResponse(model=model.reference, results=results)


@handler(Access.READ)
async def solve_analogy(request: pb.SolveAnalogyRequest, call: Call) -> pb.SolveAnalogyResponse:
    model = await call.model(request.model)
    reader, asked = QueryReader(call.limits), request.analogy
    queries, options = reader.all([asked.a, asked.b, asked.c]), read_options(request.options, call.limits)
    method = chosen(pb.AnalogyMethod, request.method) or DEFAULT_METHOD

    def compute(suggest: bool) -> pb.SolveAnalogyResponse:
        analogy = locate_analogy(model.space, queries, suggest=suggest)
        (hits,) = finish(solve_analogies(model.searcher, [analogy], method, options))
        neighbors = neighbors_message(model.space, hits, analogy.reading)
        return pb.SolveAnalogyResponse(model=model.reference, neighbors=neighbors)

    scans = 1 if method == "additive" else 3
    return await answer(call, reader.is_light and model.searcher.is_quick(options, scans), compute)


@handler(Access.READ)
async def batch_solve_analogies(request: pb.BatchSolveAnalogiesRequest, call: Call) -> pb.BatchSolveAnalogiesResponse:
    model = await call.model(request.model)
    space, options = model.space, read_options(request.options, call.limits)
    method = chosen(pb.AnalogyMethod, request.method) or DEFAULT_METHOD
    check_batch(call, len(request.analogies), options)

    def work() -> Work[pb.BatchSolveAnalogiesResponse]:
        reader = QueryReader(call.limits)
        triples = each_alone(
            request.analogies, lambda each, _: [reader.read(each.a), reader.read(each.b), reader.read(each.c)]
        )
        reader.check_total()
        items = each_alone(triples, lambda queries, suggest: locate_analogy(space, queries, suggest=suggest))
        analogies = [each for each in items if not isinstance(each, UserError)]
        found = yield from solve_analogies(model.searcher, analogies, method, options)
        results = batch_results(space, [each if isinstance(each, UserError) else each.reading for each in items], found)
        return pb.BatchSolveAnalogiesResponse(model=model.reference, results=results)

    return await call.compute_steps(work())
