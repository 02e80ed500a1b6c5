"""The real server, in a thread of the caller's process."""

import asyncio
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import uvloop

from wordvane import Client
from wordvane.errors import error_for
from wordvane_server.core.errors import UserError
from wordvane_server.rpc.server import serving
from wordvane_server.rpc.settings import Settings, from_environment

_SOCKET_FOLDER_LENGTH = 64  # a Unix socket's path holds about 100 bytes


@contextmanager
def embedded_client(changes: dict[str, Any], *, warm: bool) -> Iterator[Client]:
    parent = None if len(tempfile.gettempdir().encode()) < _SOCKET_FOLDER_LENGTH else "/tmp"
    with tempfile.TemporaryDirectory(prefix="wordvane-", dir=parent) as private:  # only this user can enter it
        address = f"unix:{private}/socket"
        started: Future[None] = Future()
        stop: Future[None] = Future()

        def run() -> None:
            try:
                settings = replace(from_environment(), listen=address, drain_seconds=0, job_niceness=0, **changes)
                uvloop.run(_serve(settings, Path(private), warm, started, stop))
            except Exception as error:
                if started.done():
                    raise
                known = isinstance(error, UserError) and error_for(error.reason, str(error))
                started.set_exception(known or error)

        thread = threading.Thread(target=run, name="wordvane-server", daemon=True)
        thread.start()
        try:
            started.result()
            with Client(address, timeout=None) as client:
                yield client
        finally:
            stop.set_result(None)
            thread.join()


async def _serve(settings: Settings, shared: Path, warm: bool, started: Future[None], stop: Future[None]) -> None:
    asyncio.get_running_loop().set_exception_handler(_ignore_lost_wakeups)
    async with serving(settings, shared, warm=warm):
        started.set_result(None)
        await asyncio.wrap_future(stop)


def _ignore_lost_wakeups(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """All of a process's loops that use gRPC read one wake-up socket, and whichever comes second finds it empty."""
    if not isinstance(context.get("exception"), BlockingIOError):
        loop.default_exception_handler(context)
