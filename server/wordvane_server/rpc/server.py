"""One gRPC server: the five services, health and reflection."""

import asyncio
import importlib
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc

from wordvane._methods import SERVICES
from wordvane_server import rpc
from wordvane_server.core.errors import InvalidArgument, UserError
from wordvane_server.rpc.access import Access, Keys
from wordvane_server.rpc.app import App, location_of, open_store
from wordvane_server.rpc.failures import failure_of
from wordvane_server.rpc.routing import ROUTES, grpc_handler
from wordvane_server.rpc.settings import Settings

_SERVICE_NAMES = [service.full_name for service in SERVICES]
_OPTIONS = [
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.keepalive_permit_without_calls", 1),
]


class _Reflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    """Reflection for callers with a key. Only health is open."""

    def __init__(self, keys: Keys) -> None:
        super().__init__([*_SERVICE_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME])
        self._keys = keys

    async def ServerReflectionInfo(self, requests: Any, context: Any) -> AsyncIterator[Any]:
        try:
            self._keys.admit(context, Access.READ)
        except UserError as error:
            await context.abort(*failure_of(error, "ServerReflectionInfo"))
        async for reply in super().ServerReflectionInfo(requests, context):
            yield reply


@asynccontextmanager
async def serving(settings: Settings, shared: Path, *, warm: bool) -> AsyncIterator[None]:
    """Answer on `settings.listen` until the block ends; then report not-serving, drain, and end all jobs."""
    for module in pkgutil.iter_modules(rpc.__path__):  # handlers register as their modules load
        if module.name != "worker":
            importlib.import_module(f"{rpc.__name__}.{module.name}")
    # gRPC shares ports by default, so a second server would silently take half the calls.
    server = grpc.aio.server(options=[*_OPTIONS, ("grpc.so_reuseport", int(settings.workers > 1))])
    store = open_store(location_of(settings))
    _listen(server, settings)
    app = App(settings, store, shared, warm=warm)
    try:
        for service in _SERVICE_NAMES:
            handlers = {
                route.method.name: grpc_handler(app, route) for route in ROUTES if route.method.service == service
            }
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
        pulse = health.aio.HealthServicer()
        for service in _SERVICE_NAMES:
            await pulse.set(service, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(pulse, server)
        reflection_pb2_grpc.add_ServerReflectionServicer_to_server(_Reflection(app.keys), server)
        await server.start()
        try:
            yield
        finally:
            await pulse.enter_graceful_shutdown()
            await asyncio.sleep(0.01 if settings.drain_seconds else 0)  # lets watchers of health hear of it
            await server.stop(settings.drain_seconds)
    finally:
        await app.close()


def _listen(server: grpc.aio.Server, settings: Settings) -> None:
    try:
        if credentials := tls_credentials(settings):
            server.add_secure_port(settings.listen, credentials)
        else:
            server.add_insecure_port(settings.listen)
    except RuntimeError:
        raise InvalidArgument(f"Cannot listen on {settings.listen}. Choose another address with --listen.") from None


def tls_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not (settings.tls_cert or settings.tls_key or settings.tls_client_ca):
        return None
    if not (settings.tls_cert and settings.tls_key):
        raise InvalidArgument("TLS needs both --tls-cert and --tls-key. Give both.")
    import ssl

    try:
        check = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # gRPC itself only says that it could not listen
        check.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        if settings.tls_client_ca:
            check.load_verify_locations(settings.tls_client_ca)
    except OSError as error:
        raise InvalidArgument(
            f"Cannot use the TLS files: {error.strerror}. Give PEM files, with a key that matches the certificate and "
            "has no password."
        ) from None
    authority = Path(settings.tls_client_ca).read_bytes() if settings.tls_client_ca else None
    pair = Path(settings.tls_key).read_bytes(), Path(settings.tls_cert).read_bytes()
    return grpc.ssl_server_credentials([pair], authority, require_client_auth=bool(authority))
