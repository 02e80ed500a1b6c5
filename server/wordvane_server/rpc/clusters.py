"""ClusterService."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from wordvane._wire import matrix_message, vector_message
from wordvane.v1 import cluster_service_pb2 as pb
from wordvane_server.core.arrays import blocks
from wordvane_server.core.clustering.grouping import ClusterSettings
from wordvane_server.core.clustering.projecting import ProjectionSettings
from wordvane_server.core.query import Text
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.jobs import clusters as jobs
from wordvane_server.jobs.items import Items, ItemSource, joined
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.queries import given, read_queries, read_query
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream
from wordvane_server.rpc.texts import read_text_format
from wordvane_server.rpc.transfer import download_parts

_POINTS_A_MESSAGE = 50_000


@handler(Access.READ)
async def cluster_items(request: pb.ClusterItemsRequest, call: Stream) -> None:
    request.start.clustering.SetInParent()
    async for part in _arrange(request.start, call):
        await call.send(pb.ClusterItemsResponse(part=part))


@handler(Access.READ)
async def project_items(request: pb.ProjectItemsRequest, call: Stream) -> None:
    request.start.projection.SetInParent()
    async for part in _arrange(request.start, call):
        await call.send(pb.ProjectItemsResponse(part=part))


def _summary(model: str, items: Items) -> pb.ArrangementSummary:
    unknown = items.count - len(items.places())
    return pb.ArrangementSummary(
        model=model, item_count=items.count, unknown_count=unknown, skipped=items.common_skipped()
    )


async def _arrange(start: pb.Arrangement, call: Stream) -> AsyncIterator[pb.ArrangementPart]:
    clustering = ClusterSettings(**given(start.clustering)) if start.HasField("clustering") else None
    projection = ProjectionSettings(**given(start.projection)) if start.HasField("projection") else None
    source = ItemSource(
        start.items.model and (await call.model(start.items.model)).reference,
        read_queries(start.items.queries, call.limits),
        text_format=read_text_format(start.items.text_format),
        **given(start.items, ["most_frequent", "words", "pooling", "center"]),
    )
    upload = await call.receive()
    result = await call.run(jobs.arrange, source, upload, clustering, projection, start.seed, start.projector_file_name)

    summary = _summary(source.model, result.items)
    summary.inertia, summary.silhouette = result.inertia, result.silhouette
    summary.silhouette_sample = result.silhouette_sample
    summary.warnings.extend(result.warnings)
    yield pb.ArrangementPart(summary=summary)
    for size, centroid, words, examples in result.clusters:
        yield pb.ArrangementPart(
            cluster=pb.Cluster(size=size, centroid=vector_message(centroid), words=words, examples=examples)
        )
    chunks = result.items.chunks()
    while chunk := await asyncio.to_thread(next, chunks, None):
        labels = result.labels[chunk.start : chunk.start + len(chunk.texts)].tolist()
        yield pb.ArrangementPart(
            items=pb.ItemChunk(texts=chunk.texts, labels=labels, file=chunk.file, lines=chunk.lines)
        )
    if result.projected:
        places, points = result.projected
        for block in blocks(len(places), _POINTS_A_MESSAGE):
            yield pb.ArrangementPart(
                points=pb.PointChunk(indexes=places[block].tolist(), points=matrix_message(points[block]))
            )
    if result.files:
        async for part in download_parts(result.files):
            yield pb.ArrangementPart(download=part)


@handler(Access.READ)
async def rank_texts(request: pb.RankTextsRequest, call: Stream) -> pb.RankTextsResponse:
    start = request.start
    call.limits.check("max_results", start.limit, "results", "Lower the limit")
    options = SearchOptions(**given(start, ["limit", "threshold"]))
    reference = (await call.model(start.model)).reference
    source = ItemSource(reference, text_format=read_text_format(start.text_format), **given(start, ["pooling"]))
    query = read_query(start.query, call.limits) if start.HasField("query") else None
    if isinstance(query, Text) and not start.query.text.pooling:
        query = replace(query, pooling=source.pooling)
    items, ranked = await call.run(jobs.rank_texts, source, await call.receive(), query, start.sentences, options)
    for place, score, (content, file, line) in ranked:
        text = pb.RankedText(text=joined(content), score=score, index=place, file=file, line=line)
        await call.send(pb.RankTextsResponse(text=text))
    return pb.RankTextsResponse(summary=_summary(reference, items))
