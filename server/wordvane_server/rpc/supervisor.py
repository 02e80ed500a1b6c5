"""`wordvane serve`: checks the settings, then answers in this process or keeps several workers alive."""

import logging
import pickle
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wordvane_server.core.errors import Unavailable
from wordvane_server.jobs.processes import kill_child, start_child
from wordvane_server.rpc import worker
from wordvane_server.rpc.access import Keys, is_local
from wordvane_server.rpc.app import location_of, open_store
from wordvane_server.rpc.listening import claim_address, host_and_port
from wordvane_server.rpc.logs import start_logs
from wordvane_server.rpc.metrics import forget_worker, serve_metrics
from wordvane_server.rpc.server import tls_credentials
from wordvane_server.rpc.settings import Settings
from wordvane_server.rpc.shared_port import SharedPort

_log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Run until SIGTERM or Ctrl-C."""
    start_logs(settings.log_level)
    settings = replace(settings, listen=claim_address(settings))
    keys, tls = Keys(settings), tls_credentials(settings)
    location = location_of(settings)
    open_store(location)
    if keys and not tls and not settings.listen.startswith("unix:") and not is_local(host_and_port(settings.listen)[0]):
        _log.warning("keys cross the network unencrypted; set --tls-cert and --tls-key, or end TLS at a proxy")

    # Not in the store: a full data disk must not reach the mapped files of the metrics.
    with tempfile.TemporaryDirectory(prefix="wordvane-") as folder:
        shared = Path(folder)
        facts = {"address": settings.listen, "data": location.data, "workers": settings.workers}
        if settings.metrics_listen:
            facts["metrics_port"] = serve_metrics(*host_and_port(settings.metrics_listen), shared)
        run = worker.answer_until_stopped if settings.workers == 1 else _supervise
        run(settings, shared, lambda: _log.info("serving", extra=facts))
    _log.info("stopped")


def _supervise(settings: Settings, shared: Path, on_ready: Callable[[], object]) -> None:
    stops: list[int] = []
    for number in worker.STOP_SIGNALS:
        signal.signal(number, lambda number, _: stops.append(number))
    children: list[subprocess.Popen[bytes]] = []
    port = SharedPort(*host_and_port(settings.listen))
    try:
        with port.open_to_workers():
            if not _start(settings, shared, settings.workers, children):
                raise Unavailable("A worker could not start. See the log above.")
        on_ready()
        while not stops:
            for child in [child for child in children if child.poll() is not None]:
                _log.error("worker died", extra={"worker": child.pid, "status": child.returncode})
                kill_child(child)
                forget_worker(child.pid)
                children.remove(child)
            started = True
            if missing := settings.workers - len(children):
                with port.open_to_workers():
                    started = _start(settings, shared, missing, children)
            time.sleep(0.1 if started else 2)
    finally:
        port.close()
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(settings.drain_seconds + 5)
            kill_child(child)


def _start(settings: Settings, shared: Path, count: int, children: list[subprocess.Popen[bytes]]) -> bool:
    """Start workers, and wait until each listens or has died."""
    lines = []
    for _ in range(count):
        ours, theirs = socket.socketpair()
        with theirs:
            children.append(start_child(worker.__name__, sockets=[theirs.fileno()]))
        ours.sendall(pickle.dumps((settings, shared)))
        lines.append(ours)
    ready = 0
    for line in lines:
        with line, suppress(ConnectionError):
            ready += len(line.recv(1))
    return ready == count
