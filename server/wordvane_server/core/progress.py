"""Long algorithms are generators: they yield progress and return their result, so `yield from` composes them."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """Subclass it where an event says more, such as an epoch's error. A `total` of zero means unknown."""

    phase: str
    done: int = 0
    total: int = 0


Work: TypeAlias = Generator[Progress, None, T]


def finish(work: Work[T]) -> T:
    """Run work to its end, ignoring its progress."""
    while True:
        try:
            next(work)
        except StopIteration as stop:
            result: T = stop.value
            return result
