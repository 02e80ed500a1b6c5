"""MapService."""

from dataclasses import replace

import numpy as np

from wordvane.v1 import common_pb2
from wordvane.v1 import map_service_pb2 as pb
from wordvane_server.core.arrays import unit
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.query import Text
from wordvane_server.core.query import locate as locate_query
from wordvane_server.core.som.settings import PRESETS, MapSettings, check_regions
from wordvane_server.core.som.training import Epoch
from wordvane_server.core.space import Space
from wordvane_server.jobs import maps as jobs
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.map_messages import epoch_message, map_parts, stored_info, unstored_info
from wordvane_server.rpc.models import list_page
from wordvane_server.rpc.queries import chosen, given, read_query, reading_message
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream
from wordvane_server.rpc.texts import read_text_format
from wordvane_server.store.maps import MAP, describe

_ONE_INPUT = "Give one kind of input: most_frequent, words, a word list, around, texts or vectors."


@handler(Access.READ)
async def train_map(request: pb.TrainMapRequest, call: Stream) -> None:
    await _train(call, await _order(request, call), pb.TrainMapResponse)


@handler(Access.READ)
async def train_map_from_upload(request: pb.TrainMapFromUploadRequest, call: Stream) -> None:
    start = request.start
    order = await _order(start.request, call, uploads=True)
    upload = await call.receive()
    is_list = not start.HasField("texts") and not upload.rows
    if bool(upload.rows) == bool(upload.files) or (is_list and len(upload.files) > 1):
        raise InvalidArgument("Upload one word list, files of texts, or at least one labelled vector.")
    if order.most_frequent and not is_list:
        raise InvalidArgument(_ONE_INPUT)
    text_format = read_text_format(start.texts) if start.HasField("texts") else None
    order = replace(order, upload=upload, text_format=text_format, encoding=start.encoding or None)
    await _train(call, order, pb.TrainMapFromUploadResponse)


@handler(Access.READ)
async def get_map(request: pb.GetMapRequest, call: Stream) -> None:
    stored = await call.open(MAP, request.map)
    await call.compute_steps(stored.version.verify())
    word_map, summary = stored.word_map, await call.in_store(call.store.describe, "map", str(stored.version.id))
    if request.HasField("regions"):
        check_regions(request.regions)
        word_map = await call.compute(word_map.with_regions, request.regions)
    for part in map_parts(word_map, stored_info(summary)):
        await call.send(pb.GetMapResponse(part=part))


@handler(Access.READ)
async def list_maps(request: pb.ListMapsRequest, call: Call) -> pb.ListMapsResponse:
    page, token = await list_page(call, "map", request.name, request.page_token)
    return pb.ListMapsResponse(maps=map(stored_info, page), next_page_token=token)


@handler(Access.READ)
async def locate(request: pb.LocateRequest, call: Call) -> pb.LocateResponse:
    stored, query = await call.open(MAP, request.map), read_query(request.query, call.limits)
    word_map, reference = stored.word_map, str(stored.version.id)
    if isinstance(query, Text) and not request.query.text.pooling:
        query = replace(query, pooling=word_map.pooling)
    if isinstance(query, np.ndarray):
        space = Space.of([], word_map.codebook[:0])  # a vector needs only its size checked
    elif stored.model:
        space = (await call.model(stored.model)).space
    else:
        raise InvalidArgument(f"{reference} was trained with no model, so it has no words. Locate a vector.")

    def compute() -> pb.LocateResponse:
        point = locate_query(space, query)
        found, distance = word_map.nearest_unit(unit(point.vector) if word_map.settings.unit_length else point.vector)
        row, column = divmod(found, word_map.settings.grid.columns)
        return pb.LocateResponse(
            map=reference,
            row=row,
            column=column,
            distance=distance,
            cell_name=word_map.cell_names[found],
            region_name=word_map.region_names[word_map.regions[found]] if word_map.region_names else "",
            reading=reading_message(point.reading),
        )

    return await call.compute(compute)


@handler(Access.WRITE)
async def delete_map(request: pb.DeleteMapRequest, call: Call) -> pb.DeleteMapResponse:
    deleted = await call.in_store(call.store.delete, "map", request.map, force=request.force)
    return pb.DeleteMapResponse(deleted=map(str, deleted))


async def _order(request: pb.TrainMapRequest, call: Stream, *, uploads: bool = False) -> jobs.MapOrder:
    """Refuses all that it can before any upload or work."""
    has = request.HasField
    name = call.will_store("map", request.name) if request.name else ""
    if uploads + has("words") + has("around") + bool(request.texts) > 1 or (request.texts and has("most_frequent")):
        raise InvalidArgument(_ONE_INPUT)
    if has("most_frequent") and not request.most_frequent:
        raise InvalidArgument("most_frequent is 0. Ask for at least 1 word.")
    changes, preset = given(request.settings), chosen(pb.MapPreset, request.preset)
    model, resume, pooling = request.model, "", chosen(common_pb2.Pooling, request.pooling)
    if request.resume:
        if preset:
            raise InvalidArgument("A map that is trained further keeps its own settings. Leave out the preset.")
        stored = await call.open(MAP, request.resume)
        model, resume, pooling = model or stored.model, str(stored.version.id), pooling or stored.word_map.pooling
        settings = stored.word_map.settings.resumed(changes)
    else:
        settings = (PRESETS[preset] if preset else MapSettings()).changed(changes)
    settings.check(call.limits)
    if settings.names_from_model and not model:
        raise InvalidArgument("names_from_model needs a model. Name one, or leave it out.")
    call.limits.check("max_word_length", max(map(len, request.words.words), default=0), "characters in a word")
    return jobs.MapOrder(
        settings=settings,
        model=(await call.model(model)).reference if model else "",
        name=name,
        resume=resume,
        pooling=pooling or "sif",
        most_frequent=request.most_frequent or None,
        words=list(request.words.words) if has("words") else None,
        around=read_query(request.around, call.limits) if has("around") else None,
        texts=list(request.texts) or None,
    )


async def _train(
    call: Stream, order: jobs.MapOrder, reply: type[pb.TrainMapResponse] | type[pb.TrainMapFromUploadResponse]
) -> None:
    call.describe_progress(lambda event: reply(epoch=epoch_message(event)) if isinstance(event, Epoch) else None)
    word_map, summary = await call.run(jobs.train_map, order)
    info = stored_info(summary) if summary else unstored_info(describe(word_map), order.model)
    for part in map_parts(word_map, info):
        await call.send(reply(part=part))
