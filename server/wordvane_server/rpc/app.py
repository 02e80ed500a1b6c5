"""What one server process holds between calls."""

import asyncio
import logging
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import platformdirs

from wordvane_server.core.errors import InvalidArgument, explained
from wordvane_server.jobs.pool import JobPool
from wordvane_server.rpc.access import Keys
from wordvane_server.rpc.metrics import Metrics
from wordvane_server.rpc.settings import Settings
from wordvane_server.rpc.waiting import Waiters
from wordvane_server.store.shelf import Shelf
from wordvane_server.store.store import Location, Store

_log = logging.getLogger(__name__)

REFRESH_SECONDS = 1  # how soon a replica sees another's change, and a deleted version is unmapped
_SWEEP_EVERY = 30  # refreshes
_STORE_THREADS = 32
_PARTING_SECONDS = 1  # how long stopping waits for the store; with the drain, within Docker's 10
_DESCRIPTORS = 65_536  # each open version maps a dozen files, and the usual soft limit is 1,024, or 256 on macOS


def location_of(settings: Settings) -> Location:
    data = settings.data or platformdirs.user_data_dir("wordvane")
    if "://" not in data:
        return Location(str(Path(data).expanduser().resolve()))
    cache = Path(settings.cache or platformdirs.user_cache_dir("wordvane")).expanduser().resolve()
    return Location(data, str(cache), settings.cache_bytes)


def open_store(location: Location) -> Store:
    try:
        store = Store(location.backend())
        store.check()
    except OSError as error:
        raise InvalidArgument(f"Cannot keep data in {error.filename}: {error.strerror}. Name another folder.") from None
    return store


def _allow_many_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_DESCRIPTORS, hard)), hard))


class App:
    """`shared` is a folder that all the workers of one server know."""

    def __init__(self, settings: Settings, store: Store, shared: Path, *, warm: bool) -> None:
        _allow_many_files()
        self.settings = settings
        self.limits = settings.limits
        self.keys = Keys(settings)
        self.location = location_of(settings)
        self.store = store
        self.shelf = Shelf(store, serving=True)
        self.metrics = Metrics(enabled=bool(settings.metrics_listen))
        self.lookup_threads = ThreadPoolExecutor(max(2, os.cpu_count() or 1), "lookups")
        # Apart, so that writes to an object store that hangs do not keep cached models from opening.
        self.store_waiters, self.openers = Waiters(_STORE_THREADS), Waiters(_STORE_THREADS)
        self.pending_lookups = 0
        self.admitted_jobs = 0
        self.jobs = JobPool(settings.limits, shared, niceness=settings.job_niceness, warm=warm)
        self._keeper = Waiters(1)
        self._housekeeping = asyncio.create_task(self._keep_house())

    async def _keep_house(self) -> None:
        rounds, trouble = 0, ""
        while True:
            self.metrics.set_gauges(len(self.shelf), self.jobs.running, self.admitted_jobs - self.jobs.running)
            try:
                await self._keeper.run(self.shelf.tidy)
                if rounds % _SWEEP_EVERY == 0:
                    await self._keeper.run(self.store.sweep)
                rounds, trouble = rounds + 1, ""
            except Exception as error:
                if trouble != (trouble := type(error).__name__):
                    _log.warning("store unusable", exc_info=not explained(error), extra={"cause": str(error)})
            await asyncio.sleep(REFRESH_SECONDS)

    async def close(self) -> None:
        self._housekeeping.cancel()
        while self.admitted_jobs:  # their calls are cancelled, and are ending their processes
            await asyncio.sleep(0.005)
        await self.jobs.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                for waiters in (self._keeper, self.store_waiters, self.openers):
                    await waiters.close()
        self.lookup_threads.shutdown(cancel_futures=True)
        self.shelf.close()
