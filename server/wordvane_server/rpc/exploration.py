"""LookupService: related words, spectra, orders and taxonomies."""

from collections.abc import Sequence
from dataclasses import replace

from wordvane.v1 import common_pb2
from wordvane.v1 import exploration_pb2 as pb
from wordvane_server.core.exploration.ordering import order
from wordvane_server.core.exploration.related import related
from wordvane_server.core.exploration.spectrum import spectrum
from wordvane_server.core.exploration.taxonomy import DEFAULT_WORDS, taxonomy
from wordvane_server.core.progress import Work
from wordvane_server.core.query import Point, Query, Reading, locate, name_of
from wordvane_server.core.space import Space
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.queries import chosen, given, neighbors_message, read_options, read_queries, reading_message
from wordvane_server.rpc.routing import handler


def _located(space: Space, queries: Sequence[Query]) -> tuple[list[Point], Reading]:
    points, reading = [locate(space, query) for query in queries], Reading()
    for point in points:
        reading.add(point.reading)
    return points, reading


@handler(Access.READ)
async def find_related(request: pb.FindRelatedRequest, call: Call) -> pb.FindRelatedResponse:
    model = await call.model(request.model)
    queries, options = read_queries(request.members, call.limits), read_options(request.options, call.limits)

    def work() -> Work[pb.FindRelatedResponse]:
        members, reading = _located(model.space, queries)
        hits = yield from related(model.space, members, options, **given(request, ["measure", "power"]))
        return pb.FindRelatedResponse(model=model.reference, neighbors=neighbors_message(model.space, hits, reading))

    return await call.compute_steps(work())


@handler(Access.READ)
async def find_spectrum(request: pb.FindSpectrumRequest, call: Call) -> pb.FindSpectrumResponse:
    model = await call.model(request.model)
    queries = read_queries([request.start, request.end], call.limits)
    options = read_options(request.options, call.limits)

    def work() -> Work[pb.FindSpectrumResponse]:
        (start, end), reading = _located(model.space, queries)
        rows, positions, offsets = yield from spectrum(model.space, start, end, options)
        found = zip(model.space.vocabulary.at(rows), positions.tolist(), offsets.tolist(), strict=True)
        stops = [pb.Stop(word=word, position=position, offset=offset) for word, position, offset in found]
        return pb.FindSpectrumResponse(model=model.reference, stops=stops, reading=reading_message(reading))

    return await call.compute_steps(work())


@handler(Access.READ)
async def order_words(request: pb.OrderWordsRequest, call: Call) -> pb.OrderWordsResponse:
    model = await call.model(request.model)
    count = len(request.members)
    queries = read_queries([*request.members, *given(request, ["start", "end"]).values()], call.limits)
    options = read_options(request.options, call.limits)
    if not request.options.HasField("limit"):
        options = replace(options, limit=count + 1)

    def compute() -> pb.OrderWordsResponse:
        points, reading = _located(model.space, queries)
        found = order(model.space, points[:count], options, chosen(pb.Ordering, request.by), points[count:])
        names = [name_of(query, place, reading) for place, query in enumerate(queries)]
        members = common_pb2.Neighbors(
            words=[names[place] for place in found.places], scores=found.scores, reading=reading_message(reading)
        )
        return pb.OrderWordsResponse(
            model=model.reference,
            members=members,
            indexes=found.places.tolist(),
            outlier=None if found.outlier is None else names[found.outlier],
            axis=names[count:] or [names[place] for place in found.ends or ()],
        )

    return await call.compute(compute)


@handler(Access.READ)
async def build_taxonomy(request: pb.BuildTaxonomyRequest, call: Call) -> pb.BuildTaxonomyResponse:
    model = await call.model(request.model)
    queries, options = read_queries(request.terms, call.limits), read_options(request.options, call.limits)
    if not request.options.HasField("limit"):
        options = replace(options, limit=DEFAULT_WORDS)
    vocabulary = model.space.vocabulary

    def work() -> Work[pb.BuildTaxonomyResponse]:
        terms, reading = _located(model.space, queries)
        rows, nodes = yield from taxonomy(model.space, terms, options, request.seed)
        reply = pb.BuildTaxonomyResponse(
            model=model.reference, words=vocabulary.at(rows), reading=reading_message(reading)
        )
        for node in nodes:
            name = vocabulary[node.central_row]
            reply.nodes.add(start=node.start, size=node.size, children=node.children, distance=node.distance, name=name)
        return reply

    return await call.compute_steps(work())
