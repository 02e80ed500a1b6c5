"""ModelService: making models from rows, and managing what is stored."""

import json

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from wordvane._wire import CHUNK_BYTES, choose
from wordvane.v1 import model_service_pb2 as pb
from wordvane.v1.model_info_pb2 import ModelInfo
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.jobs import models as jobs
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.queries import chosen
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream
from wordvane_server.store.models import Model
from wordvane_server.store.references import Kind
from wordvane_server.store.store import Summary

_PAGE = 200
_WORDS_PAGE = 50_000
_KEPT_BY_PRUNING = 2


def create_time(summary: Summary) -> Timestamp:
    return Timestamp(seconds=int(summary.created))


async def list_page(call: Call, kind: Kind, name: str, page_token: str) -> tuple[list[Summary], str]:
    """A page of any kind's versions, and the token of the next."""
    page = await call.in_store(call.store.page, kind, name, page_token, _PAGE)
    return page, str(page[-1].id) if len(page) == _PAGE else ""


def model_info(summary: Summary, *, with_warnings: bool = True) -> ModelInfo:
    info = ModelInfo(
        name=summary.id.name,
        version=summary.id.number,
        aliases=summary.aliases,
        create_time=create_time(summary),
        size_bytes=summary.size,
        damage=summary.damage,
    )
    if description := summary.description:
        info.word_count, info.dimensions = description["word_count"], description["dimensions"]
        info.source, info.index = description["source"], description["index"].get("kind", "")
        info.has_subwords = bool(description["subwords"])
        info.settings.update({name: json.dumps(value) for name, value in description["settings"].items()})
        info.recall.update(description["index"].get("recall", {}))
        info.warnings.extend(description["warnings"] if with_warnings else ())
    return info


@handler(Access.WRITE)
async def create_model(request: pb.CreateModelRequest, call: Stream) -> pb.CreateModelResponse:
    name = call.will_store("model", request.start.name)
    upload = await call.receive()
    if upload.files or not upload.rows:
        raise InvalidArgument("A model needs at least one word and its vector. Send rows; for a file, import it.")
    return pb.CreateModelResponse(model=model_info(await call.run(jobs.create_model, name, upload.rows)))


@handler(Access.WRITE)
async def edit_model(request: pb.EditModelRequest, call: Stream) -> pb.EditModelResponse:
    await call.in_store(call.store.resolve, "model", request.start.model)
    upload = await call.receive()
    summary = await call.run(jobs.edit_model, request.start.model, upload, list(request.start.remove))
    return pb.EditModelResponse(model=model_info(summary))


@handler(Access.READ)
async def list_models(request: pb.ListModelsRequest, call: Call) -> pb.ListModelsResponse:
    page, token = await list_page(call, "model", request.name, request.page_token)
    return pb.ListModelsResponse(models=[model_info(each, with_warnings=False) for each in page], next_page_token=token)


@handler(Access.READ)
async def get_model(request: pb.GetModelRequest, call: Call) -> pb.GetModelResponse:
    return pb.GetModelResponse(model=model_info(await call.in_store(call.store.describe, "model", request.model)))


@handler(Access.READ)
async def list_words(request: pb.ListWordsRequest, call: Call) -> pb.ListWordsResponse:
    call.limits.check("max_word_length", len(request.prefix), "characters in a prefix", "Shorten it")
    return await call.compute(_words_page, await call.model(request.model), request)


def _words_page(model: Model, request: pb.ListWordsRequest) -> pb.ListWordsResponse:
    vocabulary = model.space.vocabulary
    matching = vocabulary.starting_with(request.prefix) if request.prefix else range(len(vocabulary))
    size = min(request.page_size, _WORDS_PAGE) if request.HasField("page_size") else _WORDS_PAGE
    start = min(request.offset, len(matching))
    rows = np.array(matching[start : start + size], np.int64)
    ends = np.cumsum(vocabulary.offsets[rows + 1] - vocabulary.offsets[rows])
    rows = rows[: np.searchsorted(ends, 2 * CHUNK_BYTES) + 1]
    words = vocabulary.at(rows) if request.prefix else vocabulary.between(start, start + len(rows))
    return pb.ListWordsResponse(model=model.reference, words=words, total=len(matching))


@handler(Access.WRITE)
async def delete_model(request: pb.DeleteModelRequest, call: Call) -> pb.DeleteModelResponse:
    deleted = await call.in_store(call.store.delete, "model", request.model, force=request.force)
    return pb.DeleteModelResponse(deleted=map(str, deleted))


@handler(Access.WRITE)
async def prune_versions(request: pb.PruneVersionsRequest, call: Call) -> pb.PruneVersionsResponse:
    keep = request.keep if request.HasField("keep") else _KEPT_BY_PRUNING
    deleted = await call.in_store(call.store.prune, _kind(request.kind), request.name, keep)
    return pb.PruneVersionsResponse(deleted=map(str, deleted))


@handler(Access.WRITE)
async def set_alias(request: pb.SetAliasRequest, call: Call) -> pb.SetAliasResponse:
    version, previous = await call.in_store(
        call.store.set_alias, _kind(request.kind), request.version, request.alias, _expected(request)
    )
    return pb.SetAliasResponse(version=str(version), previous_version=previous)


@handler(Access.WRITE)
async def delete_alias(request: pb.DeleteAliasRequest, call: Call) -> pb.DeleteAliasResponse:
    previous = await call.in_store(
        call.store.delete_alias, _kind(request.kind), request.name, request.alias, _expected(request)
    )
    return pb.DeleteAliasResponse(previous_version=previous)


@handler(Access.READ)
async def verify_store(request: pb.VerifyStoreRequest, call: Stream) -> None:
    for version, damage, index_damaged in await call.run(jobs.verify_store, request.model):
        kind = choose(pb.Kind, "kind", version.kind)
        verdict = pb.Verdict(kind=kind, version=str(version), damage=damage, index_damaged=index_damaged)
        await call.send(pb.VerifyStoreResponse(verdict=verdict))


def _kind(value: int) -> Kind:
    kind: Kind = chosen(pb.Kind, value) or "model"
    return kind


def _expected(request: pb.SetAliasRequest | pb.DeleteAliasRequest) -> int | None:
    return request.expected_version if request.HasField("expected_version") else None
