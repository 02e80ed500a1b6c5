"""A server's settings. Each field, and each limit, is a `serve` flag and a WORDVANE_* variable."""

import os
from dataclasses import dataclass, field, fields
from typing import Any

from wordvane_server.core.errors import InvalidArgument, quoted
from wordvane_server.core.limits import GIB, Limits


def _setting(default: Any, meaning: str, *, least: int = 0, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"help": meaning, "least": least})


def variable(name: str) -> str:
    return f"WORDVANE_{name.upper()}"


@dataclass(frozen=True)
class Settings:
    listen: str = _setting("127.0.0.1:50051", "HOST:PORT to listen on, or unix:PATH. Port 0 picks a free one.")
    data: str = _setting("", "The store: a folder, or s3://BUCKET/PREFIX. Default: your user's data folder.")
    workers: int = _setting(1, "Processes that answer calls, on one port and one copy of the vectors.", least=1)
    api_key: str = _setting("", "The admin key. Prefer the variable: other users can see a flag.", secret=True)
    read_keys: str = _setting("", "Read-only keys, joined by commas. They cannot store or delete.", secret=True)
    allow_anonymous: bool = _setting(False, "Listen beyond loopback although no key is set.")
    tls_cert: str = _setting("", "PEM file of the server's certificate chain. Turns TLS on.")
    tls_key: str = _setting("", "PEM file of the server's private key.")
    tls_client_ca: str = _setting(
        "", "PEM file of the authority that signs clients' certificates. Turns mutual TLS on."
    )
    metrics_listen: str = _setting("", "PORT (on loopback) or HOST:PORT for Prometheus metrics. Default: none.")
    log_level: str = _setting("info", "debug (which logs every lookup), info, warning or error.")
    drain_seconds: int = _setting(8, "How long running calls may go on after SIGTERM.")
    job_niceness: int = _setting(15, "How far jobs give way to lookups for the CPU, from 0 to 19.")
    cache: str = _setting("", "With an S3 store, the folder for local copies. Default: your user's cache folder.")
    cache_bytes: int = _setting(20 * GIB, "With an S3 store, the most that the local copies take.", least=1)
    dask_scheduler: str = _setting("", "A Dask scheduler's address, to train large batch maps on its workers.")
    limits: Limits = field(default_factory=Limits)


def from_environment() -> Settings:
    """The settings that an embedded server takes from WORDVANE_* variables: the store's, the jobs' and the limits."""

    def given(kind: type, names: list[str]) -> dict[str, Any]:
        values = {}
        for each in fields(kind):
            if each.name in names and (text := os.environ.get(variable(each.name))):
                if each.type is int and not text.isdecimal():
                    raise InvalidArgument(f"{variable(each.name)} is {quoted(text)}. Set it to a whole number.")
                values[each.name] = int(text) if each.type is int else text
        return values

    limits = Limits(**given(Limits, [each.name for each in fields(Limits)]))
    return Settings(**given(Settings, ["data", "cache", "cache_bytes", "dask_scheduler"]), limits=limits)
