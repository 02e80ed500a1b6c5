"""Spreads blocks of work over the cores. OpenMP would spread only the faiss calls, and spin while NumPy runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import faiss

T = TypeVar("T")
R = TypeVar("R")

CORES: int = faiss.omp_get_max_threads()


@contextmanager
def faiss_alone() -> Iterator[None]:
    """Keep this thread's faiss calls on this thread."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, on all cores."""
    if len(items) == 1:
        with faiss_alone():
            result = function(items[0])
        yield result
        return
    pool = ThreadPoolExecutor(CORES, "search", faiss.omp_set_num_threads, (1,))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
