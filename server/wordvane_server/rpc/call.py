"""What a handler is given beside its request."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from wordvane_server.core.errors import Overloaded
from wordvane_server.core.progress import Work
from wordvane_server.rpc.access import read_only
from wordvane_server.rpc.app import App
from wordvane_server.store.models import MODEL, Model
from wordvane_server.store.references import Kind, check_name
from wordvane_server.store.shelf import Opener

P = ParamSpec("P")
T = TypeVar("T")


class Call:
    """A handler runs on the event loop: whatever may take more than a few milliseconds goes through one of these."""

    def __init__(self, app: App, may_write: bool) -> None:
        self._app = app
        self._may_write = may_write
        self.limits = app.limits
        self.store = app.store

    async def open(self, opener: Opener[T], reference: str) -> T:
        ready = self._app.shelf.peek(opener, reference)
        return ready if ready is not None else await self._opened(opener, reference)

    async def _opened(self, opener: Opener[T], reference: str) -> T:
        """However many callers want a version that is still downloading, they take one thread."""
        shelf, waiters = self._app.shelf, self._app.openers
        work = partial(shelf.open, opener, reference)
        ready = await waiters.first((opener.kind, reference), work)
        if ready is None:
            ready = shelf.peek(opener, reference)
        return ready if ready is not None else await waiters.run(work)

    async def model(self, reference: str) -> Model:
        return await self.open(MODEL, reference)

    def will_store(self, kind: Kind, name: str) -> str:
        """Refuse a bad name or a read-only key now, rather than after the upload and the work."""
        if not self._may_write:
            raise read_only()
        return check_name(kind, name)

    async def in_store(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a method of the store, which may wait for a disk or a network."""
        return await self._app.store_waiters.run(partial(function, *args, **kwargs))

    async def compute(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a slow lookup in a thread, or shed it. One whose caller has left is not started."""
        app = self._app
        if app.pending_lookups >= self.limits.max_pending_lookups:
            raise Overloaded(
                f"{app.pending_lookups:,} slow lookups are already running or waiting. Try again shortly, add "
                "workers, or raise the server's --max-pending-lookups."
            )
        app.pending_lookups += 1
        try:
            return await asyncio.wrap_future(app.lookup_threads.submit(function, *args, **kwargs))
        finally:
            app.pending_lookups -= 1

    async def compute_steps(self, work: Work[T]) -> T:
        """Like `compute`, for a lookup that may take seconds: it stops at its next step once the caller has left."""
        left = threading.Event()
        try:
            return await self.compute(partial(_finish_unless, left, work))
        finally:
            left.set()


def _finish_unless(left: threading.Event, work: Work[T]) -> T:
    while not left.is_set():
        try:
            next(work)
        except StopIteration as stop:
            result: T = stop.value
            return result
    raise TimeoutError("The caller has left.")
