"""Binds handlers to methods, and wraps each in access, error mapping, logs and metrics.

One plain wrapper does all this, because each gRPC interceptor would add to every lookup's latency.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar, get_type_hints

import grpc
from google.protobuf.message import Message

from wordvane._methods import METHODS, Method
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.app import App
from wordvane_server.rpc.call import Call
from wordvane_server.rpc.failures import failure_of
from wordvane_server.rpc.stream import Stream, decoded, encoded

H = TypeVar("H", bound=Callable[[Any, Any], Awaitable[Message | None]])

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Route:
    method: Method
    access: Access
    handle: Callable[[Any, Any], Awaitable[Any]]


ROUTES: list[Route] = []


def handler(access: Access) -> Callable[[H], H]:
    """Serve the method whose request type annotates the handler's `request`. No method is served until it is classed.

    A unary handler takes a `Call`, and a streaming one a `Stream`. Either returns the last reply; a stream may return
    None. Where the requests are a stream, `request` is the first, with `start` set.
    """

    def register(handle: H) -> H:
        ROUTES.append(Route(METHODS[get_type_hints(handle)["request"]], access, handle))
        return handle

    return register


def grpc_handler(app: App, route: Route) -> "grpc.RpcMethodHandler[Any, Any]":
    method, access, handle = route.method, route.access, route.handle
    admit, timer = app.keys.admit, app.metrics.timer
    level = logging.DEBUG if method.repeatable and not method.streams else logging.INFO

    async def run_stream(data: Any, context: Any, may_write: bool) -> None:
        stream = Stream(app, may_write, method, context)
        try:
            reply = await handle(await stream.first_request() if method.uploads else decoded(method, data), stream)
            if reply is not None:
                await stream.send(reply)
        finally:
            await stream.close()

    async def answer(data: Any, context: Any) -> bytes | None:
        start, code, cause = perf_counter(), "OK", ""
        try:
            may_write = admit(context, access)
            if method.streams:
                await run_stream(data, context, may_write)
                return None
            return encoded(await handle(decoded(method, data), Call(app, may_write)))
        except asyncio.CancelledError:
            code = "CANCELLED"
            raise
        except Exception as error:
            if context.done() or isinstance(error, grpc.aio.BaseError):  # a write to a client that has left
                code = "CANCELLED"
                return None
            failure = failure_of(error, method.name)
            code, cause = failure.code.name, type(error).__name__
        finally:
            seconds = perf_counter() - start
            if timer:
                timer(method.name, code)(seconds)
            if _log.isEnabledFor(level):
                fields = {"method": method.name, "code": code, "cause": cause, "seconds": round(seconds, 6)}
                _log.log(level, "call", extra={**fields, "peer": context.peer()})
        await context.abort(*failure)
        return None

    # Messages are decoded and encoded above, where a failure can be explained.
    if method.uploads:
        return grpc.stream_stream_rpc_method_handler(answer)
    return (grpc.unary_stream_rpc_method_handler if method.streams else grpc.unary_unary_rpc_method_handler)(answer)
