"""Prometheus metrics. Each worker writes its own to a shared folder, and one port serves their sum."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from wordvane_server.core.errors import InvalidArgument

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # prometheus_client reads it when it is first imported
_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 60, 600)


def serve_metrics(host: str, port: int, shared: Path) -> int:
    """Call before any worker starts. Returns the port."""
    (shared / "metrics").mkdir()
    os.environ[_FOLDER] = str(shared / "metrics")
    from prometheus_client import CollectorRegistry, multiprocess, start_http_server

    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise InvalidArgument(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. Choose another port."
        ) from None
    return server.server_port


def forget_worker(pid: int) -> None:
    """Drop a dead worker's gauges. Its counts stay."""
    if _FOLDER in os.environ:
        from prometheus_client import multiprocess

        multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]


class Metrics:
    """`timer(method, code)` gives the function that records one call's seconds."""

    def __init__(self, *, enabled: bool) -> None:
        self.timer: Callable[[str, str], Callable[[float], None]] | None = None
        self._gauges: list[Callable[[float], None]] = []
        if not enabled:
            return
        from prometheus_client import Gauge, Histogram

        calls = Histogram(
            "wordvane_call_seconds", "Finished calls and their latency.", ["method", "code"], buckets=_BUCKETS
        )
        self.timer = cache(lambda method, code: calls.labels(method, code).observe)
        self._gauges = [
            Gauge("wordvane_open_versions", "Versions mapped by the fullest worker.", multiprocess_mode="livemax").set,
            Gauge("wordvane_running_jobs", "Jobs that run.", multiprocess_mode="livesum").set,
            Gauge("wordvane_waiting_jobs", "Jobs that upload, wait or download.", multiprocess_mode="livesum").set,
        ]

    def set_gauges(self, open_versions: int, running_jobs: int, waiting_jobs: int) -> None:
        for set_gauge, value in zip(self._gauges, (open_versions, running_jobs, waiting_jobs), strict=False):
            set_gauge(value)
