"""How an operation is written once, without I/O, and run by both clients."""

import functools
import itertools
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import grpc
from google.protobuf.message import Message

from wordvane._files import FilePath
from wordvane._methods import METHODS, Method
from wordvane._status import typed_error
from wordvane._transports import AsyncLink, BlockingLink, Link, Steps
from wordvane._uploads import Outgoing, upload_parts
from wordvane._wire import MESSAGE_BYTES
from wordvane.errors import InvalidArgumentError, InvalidFileError, LimitExceededError, UnavailableError, WordvaneError

__all__ = ["OnProgress", "Operations", "Page", "Progress", "Steps", "iteration", "operation"]

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
M = TypeVar("M", bound=Message)

_SERVING = b"\x08\x01"  # grpc.health.v1.HealthCheckResponse(status=SERVING)
_FIRST_CONTACT_SECONDS = 2  # how long to keep trying a server that has never answered
_RESTART_SECONDS = 15  # and one that has


@dataclass(frozen=True)
class Progress:
    """How far long work has come. A `total` of zero means unknown."""

    phase: str
    done: int = 0
    total: int = 0


OnProgress: TypeAlias = Callable[[Progress], object] | None


class Operations:
    """The connection, and the two kinds of call from which every operation is made."""

    _link_type: ClassVar[type[Link]]

    def __init__(
        self,
        address: str | Sequence[str] = "127.0.0.1:50051",
        api_key: str | None = None,
        *,
        timeout: float | None = 30,
        job_timeout: float | None = None,
        connections: int = 1,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_client_cert: FilePath | None = None,
        tls_client_key: FilePath | None = None,
    ) -> None:
        """Connect, when first used, to one server or to several replicas (a list, or joined by commas).

        `timeout` is the seconds allowed for each lookup, and `job_timeout` for each long call; None waits for ever.
        Calls take turns over `connections` connections to each address, which spreads them over a server's workers.
        `tls` trusts the public authorities and `tls_ca` a PEM file; a client certificate and key give mutual TLS.
        """
        given = address.split(",") if isinstance(address, str) else address if isinstance(address, Iterable) else ()
        addresses = [each.strip() if isinstance(each, str) else "" for each in given]
        if not addresses or not all(addresses) or not isinstance(connections, int) or connections < 1:
            raise InvalidArgumentError('Give at least one connection, and an address such as "127.0.0.1:50051".')
        if not all(each is None or (isinstance(each, int | float) and each > 0) for each in (timeout, job_timeout)):
            raise InvalidArgumentError("A timeout is a number of seconds above zero, or None to wait for ever.")
        if web := next((each for each in addresses if each.startswith(("http://", "https://"))), None):
            raise InvalidArgumentError(f"An address is a host and port, such as {web.partition('//')[2]}, not a URL.")
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise InvalidArgumentError("The API key holds a line end or a character outside ASCII. Copy it again.")
        credentials = _credentials(tls, tls_ca, tls_client_cert, tls_client_key)
        metadata = (("authorization", f"Bearer {api_key}"),) if api_key else None
        self.address = ",".join(addresses)
        self._links = [self._link_type(each, credentials, metadata) for each in addresses * connections]
        self._turns = itertools.cycle(self._links)
        self._timeout, self._job_timeout = timeout, job_timeout
        self._patience = _FIRST_CONTACT_SECONDS

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.address!r})"

    def _call(self, request: Message, reply_type: type[M]) -> Steps[M]:
        """One request and its reply. Only a call that changes nothing is ever sent twice."""
        method, data = METHODS[type(request)], _encoded(request)
        reply: M
        if method.repeatable:
            _, reply = yield from self._persisting(functools.partial(_ask, method, data))
            return reply
        link = yield from self._living_link()
        try:
            reply = yield link.call(method, data, self._timeout)
        except grpc.RpcError as failure:
            raise typed_error(failure, link.address, once=True) from None
        return reply

    def _pages(self, request: Any, reply_type: type[M]) -> Steps[list[M]]:
        """Every reply of a listing, following its `next_page_token`."""
        pages: list[Any] = []
        while not pages or request.page_token:
            pages.append((yield from self._call(request, reply_type)))
            request.page_token = pages[-1].next_page_token
        return pages

    def _stream(
        self,
        request: Message,
        reply_type: type[M],
        on_progress: OnProgress,
        *,
        upload: Iterable[Outgoing] = (),
        on_reply: Callable[[M], object] | None = None,
    ) -> Steps[M]:
        """A long call. Returns its last reply, and hands `on_reply` each one that is not plain progress.

        Leaving early, by an exception in a callback or by Ctrl-C, hangs up, which cancels the work.
        """
        if on_progress is not None and not callable(on_progress):
            raise InvalidArgumentError("on_progress is a function that is handed each event. Try on_progress=print.")
        method, first = METHODS[type(request)], _encoded(request)
        size = sum(each.size for each in upload) if isinstance(upload, Sequence) else 0
        upload_errors: list[Exception] = []

        def requests() -> Iterator[bytes]:
            yield first
            try:
                for part in upload_parts(upload):
                    yield _encoded(cast("Any", method.request)(upload=part))
            except Exception as error:  # gRPC would only log it. With no end, the server refuses the upload.
                upload_errors.append(error)

        link = yield from self._living_link()
        call = link.call(method, requests() if method.uploads else first, self._job_timeout)
        last = reply_type()
        try:
            while (reply := (yield link.read(call))) is not None:
                if "progress" not in reply.DESCRIPTOR.fields_by_name or not reply.HasField("progress"):
                    last = reply
                    if on_reply:
                        on_reply(reply)
                elif on_progress:
                    phase, done, total = reply.progress.phase, reply.progress.done, reply.progress.total
                    on_progress(Progress(phase, done, max(size, done) if size and phase == "uploading" else total))
        except grpc.RpcError as failure:
            raise upload_errors[0] if upload_errors else typed_error(failure, link.address, once=True) from None
        finally:
            call.cancel()
        return last

    def _blocking(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Steps[T]:
        """Slow local work, such as drawing a picture, which the asyncio client does in a thread."""
        result: T = yield self._links[0].run(functools.partial(function, *args, **kwargs))
        return result

    def _living_link(self) -> Steps[Link]:
        """A connection that answers now, for a call that must not be repeated."""
        link, _ = yield from self._persisting(_probe)
        return link

    def _persisting(self, action: Callable[[Link, float | None], Steps[Any]]) -> Steps[tuple[Link, Any]]:
        """Try connection after connection, for as long as a restart may take."""
        start, waited, pause = time.monotonic(), 0.0, 0.02
        link = next(self._turns)
        for attempt in itertools.count(1):
            try:
                outcome = yield from action(link, self._timeout and self._timeout - waited)
            except grpc.RpcError as failure:
                error: WordvaneError = typed_error(failure, link.address)
            except UnavailableError as stopping:
                error = stopping
            else:
                self._patience = _RESTART_SECONDS
                return link, outcome
            if not isinstance(error, UnavailableError):
                break
            if attempt % len(self._links) == 0:
                if time.monotonic() - start + pause > min(self._patience, self._timeout or self._patience):
                    break
                yield link.sleep(pause)
                pause = min(2 * pause, 0.4)
            waited = time.monotonic() - start
            link = self._links[(self._links.index(link) + 1) % len(self._links)]
        raise error

    def _close(self) -> Steps[None]:
        for link in self._links:
            yield link.close()


class Blocking(Operations):
    _link_type = BlockingLink


class Awaiting(Operations):
    _link_type = AsyncLink


def _ask(method: Method, request: bytes, link: Link, timeout: float | None) -> Steps[Any]:
    return (yield link.call(method, request, timeout))


def _probe(link: Link, timeout: float | None) -> Steps[None]:
    if (yield link.probe(timeout)) != _SERVING:
        raise UnavailableError(f"The server at {link.address} is stopping. Try again when it is back.")


def _encoded(request: Message) -> bytes:
    data = request.SerializeToString()
    if len(data) > MESSAGE_BYTES:
        raise LimitExceededError(
            f"A request of {len(data):,} bytes is past gRPC's limit of {MESSAGE_BYTES:,}. Send less in one call."
        )
    return data


def _credentials(
    tls: bool, ca: FilePath | None, cert: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials | None:
    if bool(cert) != bool(key):
        raise InvalidArgumentError("Mutual TLS needs both the client's certificate and its key. Give both.")
    try:
        files = [Path(path).expanduser().read_bytes() if path else None for path in (ca, key, cert)]
    except OSError as error:
        raise InvalidFileError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from None
    return grpc.ssl_channel_credentials(*files) if tls or ca or cert else None


class _Operation(Protocol[P, T_co]):
    @overload
    def __get__(self, client: Blocking, owner: type, /) -> Callable[P, T_co]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type, /) -> Callable[P, Coroutine[Any, Any, T_co]]: ...


class _Iteration(Protocol[P, T_co]):
    @overload
    def __get__(self, client: Blocking, owner: type, /) -> Callable[P, Iterator[T_co]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type, /) -> Callable[P, AsyncIterator[T_co]]: ...


def operation(steps: Callable[Concatenate[Any, P], Steps[T]]) -> _Operation[P, T]:
    """Make a generator of steps into a method that blocks on `Client` and is awaited on `AsyncClient`."""

    @functools.wraps(steps)
    def method(self: Operations, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._link_type.drive(steps(self, *args, **kwargs))

    return cast("_Operation[P, T]", method)


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    following: "Steps[Page[T]] | None"  # not started until the caller has used these items


def iteration(first: Callable[Concatenate[Any, P], Steps[Page[T]]]) -> _Iteration[P, T]:
    """Make the steps for a first page into a method for `for` on `Client` and `async for` on `AsyncClient`."""

    def blocking(steps: Steps[Page[T]] | None) -> Iterator[T]:
        while steps:
            page = BlockingLink.drive(steps)
            yield from page.items
            steps = page.following

    async def awaiting(steps: Steps[Page[T]] | None) -> AsyncIterator[T]:
        while steps:
            page = await AsyncLink.drive(steps)
            for item in page.items:
                yield item
            steps = page.following

    @functools.wraps(first)
    def method(self: Operations, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return (blocking if isinstance(self, Blocking) else awaiting)(first(self, *args, **kwargs))

    return cast("_Iteration[P, T]", method)
