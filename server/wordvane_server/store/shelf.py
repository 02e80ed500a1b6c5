"""Opened versions. A server keeps them between calls, and checks and indexes them in the background."""

import logging
import shutil
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from numpy.typing import NDArray

from wordvane_server.core.derived import Derived
from wordvane_server.core.errors import DataLoss, NewerFormat, NotFound
from wordvane_server.core.progress import Work, finish
from wordvane_server.store.bundle import Bundle, write_bundle
from wordvane_server.store.catalog import Catalog, Entry
from wordvane_server.store.locks import locked
from wordvane_server.store.references import Kind, VersionId
from wordvane_server.store.store import Store

T = TypeVar("T")

_log = logging.getLogger(__name__)
_CHECKED_AT_ONCE = 32 << 20  # bytes; a version this small is verified before its first answer
_MOST_OPEN = 512  # each holds a dozen file descriptors


class Version:
    """A stored version, mapped into memory."""

    def __init__(self, shelf: "Shelf", version: VersionId, entry: Entry, bundle: Bundle) -> None:
        self._shelf, self._bundle = shelf, bundle
        self.id = version
        self.folder = entry.folder
        self.uses = entry.uses
        self.description: Mapping[str, Any] = bundle.manifest.description
        self.arrays: Mapping[str, NDArray[Any]] = bundle.arrays
        self.indexes: list[str] = self.description["indexes"]
        self.size = bundle.manifest.size
        self.damage = ""

    @property
    def on_disk(self) -> bool:
        """False once it was deleted, or its cached copy was dropped. It still answers while it is mapped."""
        return self._bundle.folder.exists()

    def verify(self) -> Work[None]:
        """Check every byte. Work that copies a version does this first, so that damage cannot spread."""
        return self._bundle.verify()

    def attach_index(self, name: str, attach: Callable[[Derived], None], build: Callable[[], Work[Derived]]) -> None:
        """Hand a stored index to `attach`: later in a server, which builds a bad one again, and at once in a job."""
        if self._shelf.serving:
            self._shelf.in_background(self._load_index(name, attach, build))
        elif derived := finish(self.stored_index(name)):
            attach(derived)

    def stored_index(self, name: str) -> Work[Derived | None]:
        try:
            bundle = Bundle(self._bundle.folder / name, f"The index of {self.id}")
            yield from bundle.verify()
        except (DataLoss, NewerFormat):
            return None
        return Derived(bundle.manifest.description, bundle.arrays)

    def _load_index(
        self, name: str, attach: Callable[[Derived], None], build: Callable[[], Work[Derived]]
    ) -> Work[None]:
        if derived := (yield from self.stored_index(name)):
            try:
                return attach(derived)
            except Exception:  # such as an index that only another release of faiss reads
                _log.exception("index unreadable", extra={"version": str(self.id)})
        if self.on_disk:
            self._shelf.in_background(self._rebuild_index(name, attach, build), slow=True)
        return None

    def _rebuild_index(
        self, name: str, attach: Callable[[Derived], None], build: Callable[[], Work[Derived]]
    ) -> Work[None]:
        _log.warning("rebuilding index", extra={"version": str(self.id)})
        yield from self.verify()
        derived = yield from build()
        attach(derived)
        target = self._bundle.folder / name
        with suppress(OSError), self._shelf.store.backend.staging.folder() as scratch:  # it serves even if unsaved
            yield from write_bundle(scratch / name, derived.description, derived.arrays)
            with locked(self._bundle.folder):
                shutil.rmtree(target, ignore_errors=True)
                (scratch / name).rename(target)


@dataclass(frozen=True)
class Opener(Generic[T]):
    """How one kind of version becomes an object that answers calls."""

    kind: Kind
    load: Callable[["Shelf", Version], T]


class Shelf:
    """Safe to share between threads. A job has a shelf of its own that is not `serving`, and starts no threads."""

    def __init__(self, store: Store, *, serving: bool = False) -> None:
        self.store = store
        self.serving = serving
        self._opened: dict[str, tuple[Version, object]] = {}  # by folder
        self._recent: tuple[Catalog | None, dict[tuple[Kind, str], tuple[Version, object]]] = None, {}
        self._opening: dict[str, threading.Lock] = {}
        self._closed = False
        # Apart, so that an index never waits behind the checksums of gigabytes.
        self._quick, self._slow = ThreadPoolExecutor(1, "indexes"), ThreadPoolExecutor(1, "checks")

    def __len__(self) -> int:
        return len(self._opened)

    def peek(self, opener: Opener[T], reference: str) -> T | None:
        """What `open` would give, if that is already open. Takes microseconds."""
        catalog = self.store.catalog()
        seen, recent = self._recent
        if catalog is not seen:
            _, recent = self._recent = catalog, {}
        found = recent.get((opener.kind, reference))
        if found is None:
            with suppress(NotFound):
                found = self._opened.get(catalog.entry(catalog.resolve(opener.kind, reference)).folder)
            if found is None:
                return None
            recent[opener.kind, reference] = found
        if found[0].damage:
            raise DataLoss(found[0].damage)
        return cast("T", found[1])

    def open(self, opener: Opener[T], reference: str) -> T:
        wanted, catalog = self.store.resolve(opener.kind, reference)
        with self._opening.setdefault(catalog.entry(wanted).folder, threading.Lock()):
            if (ready := self.peek(opener, reference)) is not None:
                return ready
            version = self._fetch(opener.kind, reference)
            if version.damage:  # perhaps only the cached copy was
                version = self._fetch(opener.kind, reference)
            if version.damage:
                raise DataLoss(version.damage)
            loaded = opener.load(self, version)
            self._opened[version.folder] = version, loaded
            return loaded

    def _fetch(self, kind: Kind, reference: str) -> Version:
        version = Version(self, *self.store.fetch(kind, reference))
        if self.serving and version.size <= _CHECKED_AT_ONCE:
            finish(self._check(version))
        elif self.serving:
            self.in_background(self._check(version), slow=True)
        return version

    def _check(self, version: Version) -> Work[None]:
        try:
            yield from version.verify()
        except DataLoss as error:
            _log.error("damaged version", extra={"version": str(version.id), "cause": str(error)})
            version.damage = str(error)
            self.store.backend.discard_copy(version.folder)

    def in_background(self, work: Work[None], *, slow: bool = False) -> None:
        def run() -> None:
            try:
                for _ in work:
                    if self._closed:
                        break
            except Exception:
                _log.exception("background work failed")
            finally:
                work.close()

        with suppress(RuntimeError):  # raised once the shelf is closed
            (self._slow if slow else self._quick).submit(run)

    def tidy(self) -> None:
        """Let go of deleted versions, which returns their space, and of idle ones when too many are open."""
        catalog = self.store.catalog(fresh=True)
        stored = {entry.folder for _, entry in catalog.versions()}
        used = {version.folder for version, _ in list(self._recent[1].values())}
        self.store.backend.tidy_copies(stored | catalog.loose.keys(), used)
        living = [version.folder for version, _ in list(self._opened.values()) if version.on_disk]
        kept = sorted((folder for folder in living if folder in stored), key=used.__contains__)[-_MOST_OPEN:]
        for folder in (self._opening.keys() | self._opened.keys()) - set(kept):
            if not self._opening.setdefault(folder, threading.Lock()).locked():
                del self._opening[folder]
                self._opened.pop(folder, None)
        self._recent = None, {}

    def close(self) -> None:
        self._closed = True
        self._quick.shutdown(cancel_futures=True)
        self._slow.shutdown(cancel_futures=True)
        self._opened.clear()
        self._recent = None, {}
