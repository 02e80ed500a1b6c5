"""ModelService: vector files in and out."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from wordvane._wire import CHUNK_BYTES, Tally, choose
from wordvane.v1 import transfer_pb2 as pb
from wordvane.v1.common_pb2 import Upload
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.vectors.settings import ExportSettings, ImportSettings, VectorFormat
from wordvane_server.jobs import transfer as jobs
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.models import model_info
from wordvane_server.rpc.queries import given
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream


@handler(Access.WRITE)
async def import_model(request: pb.ImportModelRequest, call: Stream) -> pb.ImportModelResponse:
    name = call.will_store("model", request.start.name)
    settings = ImportSettings(**_settings(request.start, "first", "encoding", "member", "partial"))
    upload = await call.receive()
    if upload.rows:
        raise InvalidArgument("An import takes files. To store rows, call CreateModel.")
    report = await call.run(jobs.import_model, name, upload.files, settings)
    result = pb.ImportResult(
        model=model_info(report.model),
        format=choose(pb.VectorFormat, "format", report.format),
        rows_read=report.rows_read,
        repairs=[pb.Repair(reason=each.flaw.name, line=each.place, word=each.word) for each in report.repairs],
    )
    return pb.ImportModelResponse(result=result)


@handler(Access.READ)
async def export_model(request: pb.ExportModelRequest, call: Stream) -> None:
    settings = ExportSettings(
        request.file_name,
        words=list(request.words.words) if request.HasField("words") else None,
        groups=list(request.groups),
        **_settings(request, "most_frequent", "partitions"),
    )
    reference = (await call.model(request.model)).reference
    exported = await call.run(jobs.export_model, reference, settings)
    result = pb.ExportResult(
        model=reference,
        format=choose(pb.VectorFormat, "format", exported.format),
        word_count=exported.word_count,
        dimensions=exported.dimensions,
        size_bytes=sum(file.path.stat().st_size for file in exported.files),
        warnings=exported.warnings,
    )
    await call.send(pb.ExportModelResponse(result=result))
    async for part in download_parts(exported.files):
        await call.send(pb.ExportModelResponse(download=part))


async def download_parts(files: Sequence[UserFile]) -> AsyncIterator[Upload]:
    tally = Tally()
    for file in files:
        yield Upload(file=file.name)
        with file.path.open("rb") as content:
            while data := await asyncio.to_thread(content.read, CHUNK_BYTES):
                yield tally.add(Upload(data=data))
    yield Upload(end=tally.end())


def _settings(message: pb.ImportModelStart | pb.ExportModelRequest, *names: str) -> dict[str, Any]:
    values = given(message, ["format", *names])
    return values | {"format": VectorFormat(values["format"])} if "format" in values else values
