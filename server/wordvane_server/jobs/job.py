"""What a job is given. A job is a module-level generator function, `def work(job: Job, ...) -> Work[T]`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Work
from wordvane_server.store.models import MODEL, Model
from wordvane_server.store.shelf import Shelf
from wordvane_server.store.store import Location, Store

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    shelf: Shelf
    limits: Limits
    scratch: Path  # removed when the call ends; files that the job leaves here can be sent to the client first
    dask_scheduler: str  # empty without one

    @property
    def store(self) -> Store:
        return self.shelf.store

    def model(self, reference: str) -> Model:
        return self.shelf.open(MODEL, reference)


@dataclass(frozen=True)
class JobSettings:
    """What a worker process needs to make a `Job`."""

    location: Location
    read_only: bool
    limits: Limits
    scratch: Path
    dask_scheduler: str


@dataclass(frozen=True)
class Order(Generic[T]):
    """A job's function with its other arguments, in a form that can be pickled."""

    work: Callable[..., Work[T]]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, job: Job) -> Work[T]:
        return self.work(job, *self.args, **self.kwargs)
