"""Threads that wait for the store, whose disk or network may hang."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class Waiters:
    """Unlike an executor's, these threads do not hold up the end of the process: the store survives any kill."""

    def __init__(self, most: int) -> None:
        self._most, self._free = most, asyncio.Semaphore(most)
        self._busy: dict[Hashable, asyncio.Event] = {}

    async def run(self, function: Callable[[], T]) -> T:
        """A function whose caller leaves while all threads are taken is not started."""
        await self._free.acquire()
        return await _in_thread(function, self._free.release)

    async def first(self, key: Hashable, function: Callable[[], T]) -> T | None:
        """Like `run`. While work for `key` is under way, only wait for its end, with no thread, and return None."""
        if key not in self._busy:
            await self._free.acquire()
            if key not in self._busy:
                self._busy[key] = asyncio.Event()
                return await _in_thread(function, lambda: self._finish(key))
            self._free.release()
        await self._busy[key].wait()
        return None

    async def close(self) -> None:
        """Wait until every thread has ended, and start no more."""
        for _ in range(self._most):
            await self._free.acquire()

    def _finish(self, key: Hashable) -> None:
        self._free.release()
        self._busy.pop(key).set()


def _in_thread(function: Callable[[], T], then: Callable[[], None]) -> asyncio.Future[T]:
    """`then` runs on the loop when the function has ended, even if its caller has left."""
    loop = asyncio.get_running_loop()
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(then)

    threading.Thread(target=work, name="store", daemon=True).start()
    return asyncio.wrap_future(outcome)
