"""Who runs a pass over the shards of the inputs: this process's threads, or a Dask cluster (see `jobs`)."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Protocol, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

from wordvane_server.core.som.inputs import Inputs

T = TypeVar("T")


class Crew(Protocol):
    def __call__(self, task: Callable[[Inputs, int], T], /, *, small: bool = False) -> Iterator[T]:
        """`task(shard, number)` for every shard, in order. A `small` task is not worth handing over."""


Hire: TypeAlias = Callable[[list[Inputs]], AbstractContextManager[Crew]]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def threads(shards: list[Inputs]) -> Iterator[Crew]:
    """As many threads as BLAS was allowed, each on whole shards, so the steps between products run side by side too."""
    count = min((library["num_threads"] for library in _blas().info()), default=1)
    with _blas().limit(limits=1), ThreadPoolExecutor(count) as pool:

        def run(task: Callable[[Inputs, int], T], /, *, small: bool = False) -> Iterator[T]:
            return (map if small or count == 1 else pool.map)(task, shards, range(len(shards)))

        yield run
