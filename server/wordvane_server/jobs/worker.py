"""The process that runs jobs, one after another. Orders and events are pickled between it and its own server."""

import gc
import importlib
import math
import pickle
import pkgutil
import resource
import socket
import struct
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from wordvane_server import jobs
from wordvane_server.core.errors import Unavailable, explained
from wordvane_server.core.progress import Progress, Work
from wordvane_server.jobs.job import Job, JobSettings
from wordvane_server.jobs.processes import end_with_parent
from wordvane_server.store.shelf import Shelf
from wordvane_server.store.store import Location, Store

LENGTH = struct.Struct("<Q")
PIECE_BYTES = 1 << 20
_REPORT_SECONDS = 0.05
_RETIRE_BYTES = 1 << 29  # a process that still holds this much after a job gives way to a new one

_backend = cache(Location.backend)  # keeps its connections between jobs


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _send(server: socket.socket, message: object) -> None:
    """Large arrays follow the pickle as plain bytes, which the server reads in pieces between its lookups."""
    large: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if (raw := buffer.raw()).nbytes > PIECE_BYTES:
            large.append(raw)
        return raw.nbytes <= PIECE_BYTES

    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL, buffer_callback=stays_inside)
    server.sendall(framed((data, [each.nbytes for each in large])))
    for each in large:
        server.sendall(each)


def _run(settings: JobSettings, work: Callable[[Job], Work[Any]], report: Callable[[Progress], object]) -> object:
    store = Store(_backend(settings.location), read_only=settings.read_only)
    with suppress(Unavailable):  # cached models can still be read
        store.catalog(fresh=True)
    steps = work(Job(Shelf(store), settings.limits, settings.scratch, settings.dask_scheduler))
    phase, reported = "", -math.inf
    while True:
        try:
            event = next(steps)
        except StopIteration as stop:
            return stop.value
        # Plain counts are thinned out; an event that says more, such as an epoch's error, is always sent.
        if type(event) is not Progress or event.phase != phase or time.monotonic() - reported > _REPORT_SECONDS:
            report(event)
            phase, reported = event.phase, time.monotonic()


def _answer(order: bytes, server: socket.socket) -> None:
    outcome: tuple[object, Exception | None]
    try:
        settings, work = pickle.loads(order)
        outcome = _run(settings, work, lambda event: _send(server, event)), None
    except Exception as error:
        outcome = None, explained(error) or RuntimeError(traceback.format_exc())
    _send(server, (*outcome, _heap_bytes() > _RETIRE_BYTES))


def _heap_bytes() -> int:
    """Linux's own figure for the peak will not do: it counts mapped vectors, and starts at the parent's peak."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * resource.getpagesize()


def main() -> None:
    end_with_parent()
    for module in pkgutil.iter_modules(jobs.__path__):  # warm: a small job pays for no import
        if module.name not in ("worker", "pool"):  # this module, and the server's side with its asyncio
            importlib.import_module(f"{jobs.__name__}.{module.name}")
    gc.freeze()
    with socket.socket(fileno=int(sys.argv[1])) as server, server.makefile("rb") as orders, suppress(ConnectionError):
        while length := orders.read(LENGTH.size):
            _answer(orders.read(*LENGTH.unpack(length)), server)
            gc.collect()  # unmaps what the job opened, so that a deleted version's space returns
            gc.freeze()  # what is left is mostly libraries, which the next job should not wait to have walked again


if __name__ == "__main__":
    main()
