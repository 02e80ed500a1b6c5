"""One process that answers calls: the whole of a plain server, or one of several under a supervisor."""

import asyncio
import gc
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvloop

from wordvane_server.jobs.processes import end_with_parent
from wordvane_server.rpc.logs import start_logs
from wordvane_server.rpc.server import serving
from wordvane_server.rpc.settings import Settings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def answer_until_stopped(settings: Settings, shared: Path, on_ready: Callable[[], object]) -> None:
    async def run() -> None:
        stop = asyncio.Event()
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(settings, shared, warm=True):
            gc.freeze()  # or each full collection walks every imported module, in the middle of some lookup
            on_ready()
            await stop.wait()

    uvloop.run(run())


def main() -> None:
    end_with_parent()
    with socket.socket(fileno=int(sys.argv[1])) as supervisor, supervisor.makefile("rb") as orders:
        settings, shared = pickle.load(orders)  # not as arguments, where other users could read the keys
        start_logs(settings.log_level)
        answer_until_stopped(settings, shared, lambda: supervisor.sendall(b"."))


if __name__ == "__main__":
    main()
