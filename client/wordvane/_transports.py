"""The only code that differs between the two clients: the same few actions, blocking or awaitable."""

import asyncio
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import grpc
from google.protobuf.message import Message

from wordvane._methods import Method

T = TypeVar("T")

# An operation yields what a transport's action returns, and is sent its outcome: `reply = yield link.unary(...)`.
Steps: TypeAlias = Generator[Any, Any, T]
Metadata: TypeAlias = Sequence[tuple[str, str]] | None

_MOST_STREAMS = 1024  # at once on one asyncio connection; threads start only as needed
_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all channels of a process share one connection, and so one worker
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.min_reconnect_backoff_ms", 4000),  # despite its name, the time allowed for connecting
    ("grpc.keepalive_time_ms", 30_000),  # the server allows a ping every 10 s
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.lb_policy_name", "round_robin"),  # over all the addresses of a host name
]


class _Link:
    """One channel, with its methods made as they are first needed."""

    _grpc: Any

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None, metadata: Metadata) -> None:
        self.address = address
        self._credentials, self._metadata = credentials, metadata
        self._channel: Any = None
        self._callables: dict[type[Message] | None, Any] = {}

    def _connected(self) -> Any:
        if self._channel is None:  # not sooner, because an asyncio channel belongs to the loop that makes it
            if self._credentials:
                self._channel = self._grpc.secure_channel(self.address, self._credentials, _OPTIONS)
            else:
                self._channel = self._grpc.insecure_channel(self.address, _OPTIONS)
        return self._channel

    def _callable(self, method: Method) -> Any:
        found = self._callables.get(method.request)
        if found is None:
            kind = f"{'stream' if method.uploads else 'unary'}_{'stream' if method.streams else 'unary'}"
            make = getattr(self._connected(), kind)
            found = self._callables[method.request] = make(method.path, None, method.response.FromString)
        return found

    def call(self, method: Method, request: bytes | Iterator[bytes], timeout: float | None) -> Any:
        """For a unary method, an action. For a stream, at once, the call that `read` and `cancel` take."""
        return self._callable(method)(request, timeout=timeout, metadata=self._metadata)

    def close(self) -> Any:
        channel = self._connected()
        self._channel, self._callables = None, {}
        return channel.close()


class BlockingLink(_Link):
    _grpc = grpc

    def read(self, call: Iterator[Message]) -> Message | None:
        return next(call, None)

    def probe(self, timeout: float | None) -> Any:
        """Ask the standard health service, whose request may be empty."""
        return self._connected().unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=timeout)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def run(self, function: Any, *args: Any) -> Any:
        return function(*args)

    @staticmethod
    def drive(steps: Steps[T]) -> T:
        outcome = None
        try:
            while True:
                outcome = steps.send(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        finally:
            steps.close()


class AsyncLink(_Link):
    _grpc = grpc.aio

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None, metadata: Metadata) -> None:
        super().__init__(address, credentials, metadata)
        # Streams use a blocking channel, read in threads. When a server refuses an upload early, grpc.aio can replace
        # the refusal with "Internal error from Core"; and it would read the user's files on the loop.
        self._streams = BlockingLink(address, credentials, metadata)
        self._readers = ThreadPoolExecutor(_MOST_STREAMS, "wordvane")

    def call(self, method: Method, request: bytes | Iterator[bytes], timeout: float | None) -> Any:
        if method.streams:
            return self._streams.call(method, request, timeout)
        return super().call(method, request, timeout)

    def read(self, call: Iterator[Message]) -> Any:
        return asyncio.wrap_future(self._readers.submit(self._streams.read, call))

    def probe(self, timeout: float | None) -> Any:
        return asyncio.wrap_future(self._readers.submit(self._streams.probe, timeout))

    def close(self) -> Any:
        self._streams.close()
        return super().close()

    def sleep(self, seconds: float) -> Any:
        return asyncio.sleep(seconds)

    def run(self, function: Any, *args: Any) -> Any:
        """Do blocking work, such as writing a file, without holding up the loop."""
        return asyncio.to_thread(function, *args)

    @staticmethod
    async def drive(steps: Steps[T]) -> T:
        try:
            action = next(steps)
            while True:
                try:
                    outcome = await action
                except Exception as error:
                    action = steps.throw(error)
                else:
                    action = steps.send(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        finally:
            steps.close()


Link: TypeAlias = BlockingLink | AsyncLink
