"""What the handler of a streaming call is given: the upload, a job to run, and the way back to the client."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from google.protobuf.message import DecodeError, Message

from wordvane._methods import Method
from wordvane._wire import MESSAGE_BYTES
from wordvane.v1 import common_pb2 as pb
from wordvane_server.core.errors import InvalidArgument, LimitExceeded, Stalled, Unavailable
from wordvane_server.core.progress import Progress, Work
from wordvane_server.jobs.job import Job, JobSettings, Order
from wordvane_server.jobs.uploads import Uploaded
from wordvane_server.rpc.app import App
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.spool import Spool

P = ParamSpec("P")
T = TypeVar("T")

_REPORT_SECONDS = 0.1


def decoded(method: Method, data: bytes) -> Any:
    try:
        return method.request.FromString(data)
    except DecodeError:
        raise InvalidArgument(f"The request is not a {method.request.__name__}. Check the client's stubs.") from None


def encoded(reply: Message) -> bytes:
    data = reply.SerializeToString()
    if len(data) > MESSAGE_BYTES:
        raise LimitExceeded(f"A reply of {len(data):,} bytes is past gRPC's limit of {MESSAGE_BYTES:,}. Ask for less.")
    return data


class Stream(Call):
    def __init__(self, app: App, may_write: bool, method: Method, context: Any) -> None:
        super().__init__(app, may_write)
        self._method, self._context = method, context
        self._held = ExitStack()
        self._scratch: Path | None = None
        self._describe: Callable[[Progress], Message | None] = lambda _: None

    async def first_request(self) -> Any:
        request = await self._read()
        if request is None or not request.HasField("start"):
            raise InvalidArgument("The first message must be `start`. Send it, then the upload.")
        return request

    async def receive(self) -> Uploaded:
        """Read the upload to disk. Returns only when its size and checksum have arrived and match."""
        with closing(Spool(await self.scratch(), self.limits)) as spool:
            reported = time.monotonic()
            while (request := await self._read()) is not None:
                part: pb.Upload = request.upload
                if part.HasField("end"):
                    return await asyncio.to_thread(spool.finish, part.end)
                await asyncio.to_thread(spool.add, part)
                if time.monotonic() - reported > _REPORT_SECONDS:
                    await self._report(Progress("uploading", spool.size))
                    reported = time.monotonic()
        raise InvalidArgument("The upload stopped before its `end`, so nothing was used. Send it again.")

    async def run(self, work: Callable[Concatenate[Job, P], Work[T]], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a job in a worker process, and stream its progress. Its arguments and result are pickled."""
        app = self._app
        scratch = await self.scratch()
        settings = JobSettings(app.location, not self._may_write, self.limits, scratch, app.settings.dask_scheduler)
        result = await app.jobs.run(settings, Order(work, args, kwargs), self._report)
        with suppress(Unavailable):  # so that this worker's next call sees whatever the job published
            await self.in_store(self.store.catalog, fresh=True)
        return result

    def describe_progress(self, describe: Callable[[Progress], Message | None]) -> None:
        """Give events that say more a reply of their own. Where `describe` gives None, plain progress is sent."""
        self._describe = describe

    async def send(self, reply: Message) -> None:
        """Send a reply before the last one, which the handler returns."""
        async with self._patience("read the replies"):
            await self._context.write(encoded(reply))

    async def scratch(self) -> Path:
        """This call's folder. Taking it admits the call as a job, or sheds it."""
        if self._scratch is None:
            self._held.enter_context(self._app.jobs.admission())
            self._scratch = self._held.enter_context(self.store.backend.staging.folder())
            self._app.admitted_jobs += 1
        return self._scratch

    async def close(self) -> None:
        try:
            await asyncio.shield(asyncio.to_thread(self._held.close))  # removing gigabytes takes a while
        finally:
            self._app.admitted_jobs -= self._scratch is not None

    async def _report(self, event: Progress) -> None:
        reply_type: Any = self._method.response
        reply = self._describe(event)
        if reply is None:
            reply = reply_type(progress=pb.Progress(phase=event.phase, done=event.done, total=event.total))
        await self.send(reply)

    async def _read(self) -> Any:
        async with self._patience("sent anything"):
            data = await self._context.read()
        return decoded(self._method, data) if isinstance(data, bytes) else None

    @asynccontextmanager
    async def _patience(self, what: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.limits.max_idle_seconds):
                yield
        except TimeoutError:
            raise Stalled(
                f"The client has not {what} for {self.limits.max_idle_seconds} seconds, so the call was ended. "
                "Keep the stream moving, or raise the server's --max-idle-seconds."
            ) from None
