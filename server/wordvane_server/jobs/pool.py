"""Runs jobs in warm worker processes. Cancelling a job kills its process, so no job needs to check."""

import asyncio
import os
import pickle
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from wordvane_server.core.arrays import blocks
from wordvane_server.core.errors import JobCrashed, Overloaded
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work
from wordvane_server.jobs import worker
from wordvane_server.jobs.job import Job, JobSettings
from wordvane_server.jobs.processes import kill_child, start_child
from wordvane_server.jobs.slots import Slots

T = TypeVar("T")

_QUIET_SECONDS = 5  # after which the last progress is repeated, so that no proxy takes the stream for dead


class _Process:
    def __init__(self, niceness: int) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.child = start_child(worker.__name__, sockets=[theirs.fileno()])
        with suppress(OSError):  # it already runs at a lower priority
            os.setpriority(os.PRIO_PGRP, self.child.pid, niceness)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def run(self, order: bytes, report: Callable[[Progress], Awaitable[None]]) -> Any:
        """Pass on progress until the outcome comes."""
        self._streams = self._streams or await asyncio.open_unix_connection(sock=self._socket, limit=1 << 20)
        reader, writer = self._streams
        writer.write(order)
        last = Progress("starting")
        while True:
            try:
                async with asyncio.timeout(_QUIET_SECONDS):
                    length = await reader.readexactly(worker.LENGTH.size)
            except TimeoutError:
                await report(Progress(last.phase, last.done, last.total))
                continue
            data, sizes = pickle.loads(await reader.readexactly(*worker.LENGTH.unpack(length)))
            message = pickle.loads(data, buffers=[await _read_array(reader, size) for size in sizes])
            if not isinstance(message, Progress):
                return message
            await report(last := message)

    async def end(self) -> None:
        kill_child(self.child)
        (self._streams[1] if self._streams else self._socket).close()
        await asyncio.to_thread(self.child.wait)


async def _read_array(reader: asyncio.StreamReader, size: int) -> memoryview:
    array = np.empty(size, np.uint8).data
    for block in blocks(size, worker.PIECE_BYTES):
        array[block] = await reader.readexactly(block.stop - block.start)
        await asyncio.sleep(0)
    return array


class JobPool:
    """With `warm`, one process always waits ready; otherwise the first job starts one."""

    def __init__(self, limits: Limits, shared: Path, *, niceness: int, warm: bool) -> None:
        self._limits, self._niceness, self._warm = limits, niceness, warm
        self._admitted = Slots(shared / "admitted", limits.max_running_jobs + limits.max_waiting_jobs)
        self._running = Slots(shared / "running", limits.max_running_jobs)
        self._queue = asyncio.Lock()
        self._idle: list[_Process] = []
        self.running = 0
        self._keep_warm()

    def _keep_warm(self) -> None:
        if self._warm and not self._idle:
            self._idle.append(_Process(self._niceness))

    @contextmanager
    def admission(self) -> Iterator[None]:
        """Hold a place among the jobs that upload, wait or run, or refuse at once."""
        with ExitStack() as held:
            if not self._admitted.take(held):
                raise Overloaded(
                    f"{self._limits.max_running_jobs} jobs may run and {self._limits.max_waiting_jobs} may wait, and "
                    "all those places are taken. Try again later, or raise the server's --max-waiting-jobs."
                )
            yield

    async def run(
        self, settings: JobSettings, work: Callable[[Job], Work[T]], report: Callable[[Progress], Awaitable[None]]
    ) -> T:
        order = worker.framed((settings, work))
        with ExitStack() as held:
            await self._wait_for_turn(held, report)
            process, retiring = await self._process(), True
            self.running += 1
            try:
                result: T
                result, error, retiring = await process.run(order, report)
            except (asyncio.IncompleteReadError, ConnectionError):
                await process.end()
                raise _crashed(process.child.returncode) from None
            finally:
                self.running -= 1
                if retiring:
                    await process.end()
                    self._keep_warm()
                else:
                    self._idle.append(process)
        if error:
            raise error
        return result

    async def _wait_for_turn(self, held: ExitStack, report: Callable[[Progress], Awaitable[None]]) -> None:
        async def turn() -> None:
            async with self._queue:
                while not self._running.take(held):  # another worker's job may hold the place, so there is no event
                    await asyncio.sleep(0.02)

        waiting = asyncio.ensure_future(turn())
        try:
            patience = 0.1
            while not (await asyncio.wait([waiting], timeout=patience))[0]:
                await report(Progress("waiting for another job"))
                patience = _QUIET_SECONDS
            waiting.result()
        finally:
            waiting.cancel()

    async def _process(self) -> _Process:
        while self._idle:
            process = self._idle.pop()
            if process.child.poll() is None:
                return process
            await process.end()
        return _Process(self._niceness)

    async def close(self) -> None:
        self._warm = False
        while self._idle:
            await self._idle.pop().end()


def _crashed(status: int) -> JobCrashed:
    how = (
        f"ended by {signal.Signals(-status).name}"
        if -status in list(signal.Signals)
        else f"exited with status {status}"
    )
    return JobCrashed(
        f"The job's process {how} before it finished. It may have run out of memory: try a smaller input, "
        "or see the server's log."
    )
