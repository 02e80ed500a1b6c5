"""Runs a map's passes on a Dask cluster: the inputs go out once, and only codebooks and totals travel after that."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from wordvane_server.core.errors import Unavailable
from wordvane_server.core.som.crews import Crew
from wordvane_server.core.som.inputs import Inputs

T = TypeVar("T")

_PATIENCE_SECONDS = 10  # for the scheduler, and for a first worker
_ATTEMPTS = 6
_FIRST_PAUSE_SECONDS = 0.1  # for the scheduler to notice a death; it doubles with each attempt


@contextmanager
def dask_workers(address: str, shards: list[Inputs]) -> Iterator[Crew]:
    try:
        import distributed
    except ImportError:
        raise Unavailable("The server names a Dask scheduler, but lacks Dask. Install its `dask` extra.") from None
    library: Any = distributed
    try:
        with library.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False) as client:
            yield _Cluster(client, shards)
    except OSError as error:
        raise Unavailable(
            f"The Dask cluster does not answer, or has no worker ({type(error).__name__}). "
            "Start it, or drop the server's --dask-scheduler."
        ) from None


class _Cluster:
    def __init__(self, client: Any, shards: list[Inputs]) -> None:
        self._client, self._shards = client, shards
        self._scattered: dict[int, Any] = {}

    def __call__(self, task: Callable[[Inputs, int], T], /, *, small: bool = False) -> Iterator[T]:
        numbers = range(len(self._shards))
        if small:
            yield from map(task, self._shards, numbers)
            return
        done = 0
        for attempt in range(_ATTEMPTS):
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            try:
                for future in self._submit(task, numbers[done:]):
                    yield future.result()
                    done += 1
                return
            except (CancelledError, OSError):
                # A worker died with the only copy of something, or while receiving it. What is lost goes out again.
                time.sleep(_FIRST_PAUSE_SECONDS * 2**attempt)
        raise Unavailable("The Dask cluster keeps losing workers. Check their logs and their memory.")

    def _submit(self, task: Callable[[Inputs, int], T], numbers: range) -> list[Any]:
        client = self._client
        for number in numbers:
            if number not in self._scattered or self._scattered[number].status != "finished":
                shard = replace(self._shards[number], vectors=np.ascontiguousarray(self._shards[number].vectors))
                self._scattered[number] = client.scatter(shard, hash=False)
        shared = client.scatter([task], hash=False)[0]
        return [client.submit(_apply, shared, self._scattered[each], each, pure=False) for each in numbers]


def _apply(task: Callable[[Inputs, int], T], shard: Inputs, number: int) -> T:
    return task(shard, number)
