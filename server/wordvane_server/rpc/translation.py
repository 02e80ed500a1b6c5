"""TranslationService."""

from dataclasses import asdict
from functools import partial

from wordvane._wire import CHUNK_BYTES, choose, matrix_message
from wordvane.v1 import translation_service_pb2 as pb
from wordvane_server.core.arrays import blocks
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.translation.fitting import FitSettings
from wordvane_server.core.translation.publishing import PublishSettings
from wordvane_server.core.translation.translator import Retrieval, locate_across
from wordvane_server.formats.containers import UserFile
from wordvane_server.jobs import translation as jobs
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.lookups import answer, search_batch
from wordvane_server.rpc.models import create_time, list_page, model_info
from wordvane_server.rpc.queries import QueryReader, chosen, given, neighbors_message, read_options
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream
from wordvane_server.store.references import Kind
from wordvane_server.store.store import Summary
from wordvane_server.store.translators import INDEXES, TRANSLATOR, Translator


@handler(Access.WRITE)
async def fit_translator(request: pb.FitTranslatorRequest, call: Stream) -> pb.FitTranslatorResponse:
    start = request.start
    name, settings = call.will_store("translator", start.name), FitSettings(**given(start, ["method", "seed"]))
    models = await _pinned(call, "model", start.source), await _pinned(call, "model", start.target)
    if models[0] == models[1]:
        raise InvalidArgument(f"The source and the target are both {models[0]}. Name two models, or two versions.")
    file = await _dictionary(call)
    summary = await call.run(jobs.fit_translator, name, models, file, start.encoding or None, settings)
    return pb.FitTranslatorResponse(translator=_info(summary))


@handler(Access.READ)
async def translate(request: pb.TranslateRequest, call: Call) -> pb.TranslateResponse:
    translator, reader = await _opened(call, request.translator), QueryReader(call.limits)
    query, options = reader.one(request.query), read_options(request.options, call.limits)
    sides = translator.sides(request.reverse)
    searcher = translator.searcher(request.reverse, _retrieval(request.retrieval))

    def compute(suggest: bool) -> pb.TranslateResponse:
        point = locate_across(*sides, query, suggest)
        neighbors = neighbors_message(searcher.space, searcher.search([point], options)[0], point.reading)
        return pb.TranslateResponse(translator=translator.reference, neighbors=neighbors)

    return await answer(call, reader.is_light and searcher.is_quick(options), compute)


@handler(Access.READ)
async def batch_translate(request: pb.BatchTranslateRequest, call: Call) -> pb.BatchTranslateResponse:
    translator = await _opened(call, request.translator)
    searcher = translator.searcher(request.reverse, _retrieval(request.retrieval))
    place = partial(locate_across, *translator.sides(request.reverse))
    results = await search_batch(call, searcher, request, place)
    return pb.BatchTranslateResponse(translator=translator.reference, results=results)


@handler(Access.READ)
async def score_translator(request: pb.ScoreTranslatorRequest, call: Stream) -> pb.ScoreTranslatorResponse:
    start = request.start
    reference, retrieval = await _pinned(call, "translator", start.translator), _retrieval(start.retrieval)
    if (file := await _dictionary(call)) is None:
        raise InvalidArgument("Scoring needs a test dictionary. Upload one file.")
    precision, coverage = await call.run(
        jobs.score_translator, reference, file, start.encoding or None, start.reverse, retrieval
    )
    score = pb.TranslatorScore(
        translator=reference,
        precision=pb.TranslationPrecision(**asdict(precision)),
        coverage=pb.DictionaryCoverage(**asdict(coverage)),
    )
    return pb.ScoreTranslatorResponse(score=score)


@handler(Access.READ)
async def list_translators(request: pb.ListTranslatorsRequest, call: Call) -> pb.ListTranslatorsResponse:
    page, token = await list_page(call, "translator", request.name, request.page_token)
    return pb.ListTranslatorsResponse(translators=map(_info, page), next_page_token=token)


@handler(Access.READ)
async def get_translator(request: pb.GetTranslatorRequest, call: Call) -> pb.GetTranslatorResponse:
    summary = await call.in_store(call.store.describe, "translator", request.translator)
    return pb.GetTranslatorResponse(translator=_info(summary))


@handler(Access.WRITE)
async def delete_translator(request: pb.DeleteTranslatorRequest, call: Call) -> pb.DeleteTranslatorResponse:
    deleted = await call.in_store(call.store.delete, "translator", request.translator, force=request.force)
    return pb.DeleteTranslatorResponse(deleted=map(str, deleted))


@handler(Access.READ)
async def export_translator(request: pb.ExportTranslatorRequest, call: Stream) -> None:
    translator = await call.open(TRANSLATOR, request.translator)
    await call.compute_steps(translator.version.verify())
    for name, array in translator.exported.items():
        rows = array.reshape(len(array), -1)
        for block in blocks(len(rows), CHUNK_BYTES // rows[0].nbytes):
            chunk = matrix_message(rows[block])
            await call.send(pb.ExportTranslatorResponse(translator=translator.reference, array=name, rows=chunk))


@handler(Access.WRITE)
async def publish_aligned(request: pb.PublishAlignedRequest, call: Stream) -> pb.PublishAlignedResponse:
    name = call.will_store("model", request.name)
    settings = PublishSettings(**given(request, ["side", "most_frequent"]))
    summary = await call.run(jobs.publish_aligned, request.translator, name, list(request.labels), settings)
    return pb.PublishAlignedResponse(model=model_info(summary))


async def _opened(call: Call, reference: str) -> Translator:
    translator = await call.open(TRANSLATOR, reference)
    if not translator.is_ready:
        await call.in_store(translator.open_models)
    return translator


async def _pinned(call: Call, kind: Kind, reference: str) -> str:
    """The exact version, so that an unknown name fails before the upload."""
    version, _ = await call.in_store(call.store.resolve, kind, reference)
    return str(version)


async def _dictionary(call: Stream) -> UserFile | None:
    upload = await call.receive()
    if upload.rows or len(upload.files) > 1:
        raise InvalidArgument("A dictionary is one file of words. Join several files into one, and send no rows.")
    return upload.files[0] if upload.files else None


def _retrieval(value: int) -> Retrieval:
    retrieval: Retrieval = chosen(pb.Retrieval, value) or "csls"
    return retrieval


def _info(summary: Summary) -> pb.TranslatorInfo:
    info = pb.TranslatorInfo(
        name=summary.id.name,
        version=summary.id.number,
        source=summary.uses[0],
        target=summary.uses[1],
        aliases=summary.aliases,
        create_time=create_time(summary),
        size_bytes=summary.size,
        damage=summary.damage,
    )
    if description := summary.description:
        info.method = choose(pb.TranslationMethod, "method", description["method"])
        info.dictionary, info.dimensions = description["dictionary"], description["dimensions"]
        info.coverage.CopyFrom(pb.DictionaryCoverage(**description["coverage"]))
        info.held_out.CopyFrom(pb.TranslationPrecision(**description["held_out"]))
        info.warnings.extend(description["warnings"])
        for method, precision in description["trials"].items():
            info.trials.add(method=choose(pb.TranslationMethod, "method", method), precision=precision)
        for index in INDEXES:
            info.recall.update({f"{index}, {kind}": value for kind, value in description[index]["recall"].items()})
    return info
