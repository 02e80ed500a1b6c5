"""Publishing, finding and deleting versions: the logic that all backends share."""

import random
import secrets
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from wordvane_server.core.derived import Derived
from wordvane_server.core.errors import DataLoss, InvalidArgument, NewerFormat, NotFound, PermissionDenied, UserError
from wordvane_server.core.progress import Work
from wordvane_server.store.backend import Backend
from wordvane_server.store.bundle import MANIFEST, Bundle, Manifest, damaged, write_bundle
from wordvane_server.store.catalog import DISCARDED, Catalog, Entry
from wordvane_server.store.local import LocalBackend
from wordvane_server.store.references import Kind, VersionId, check_name, parse

T = TypeVar("T")

_MARKS_KEPT = 100


@dataclass(frozen=True)
class Location:
    """Where a store is: a folder or an s3:// address, and for the latter its local cache."""

    data: str
    cache: str = ""
    cache_bytes: int = 0

    def backend(self) -> Backend:
        if "://" not in self.data:
            return LocalBackend(Path(self.data))
        if not self.data.startswith("s3://"):
            raise InvalidArgument(f"Cannot keep data at {self.data}. Name a folder, or s3://BUCKET/PREFIX.")
        try:
            from wordvane_server.store.s3 import S3Backend
        except ImportError:
            raise InvalidArgument("An S3 store needs obstore. Install Wordvane with its `s3` extra.") from None
        return S3Backend(self.data, Path(self.cache), self.cache_bytes)


@dataclass(frozen=True)
class Summary:
    """What a listing shows of a version. With `damage` set, its description is empty."""

    id: VersionId
    aliases: list[str]
    uses: list[str]
    created: float
    description: Mapping[str, Any]
    size: int
    damage: str = ""


def label(version: VersionId) -> str:
    return f"The {version.kind} {version}"


class Store:
    def __init__(self, backend: Backend, *, read_only: bool = False) -> None:
        self.backend = backend
        self._read_only = read_only
        self._decoded: tuple[bytes | None, Catalog] = None, Catalog()

    def catalog(self, *, fresh: bool = False) -> Catalog:
        """Not to be changed. The same object until the store changes."""
        data = self.backend.catalog(fresh=fresh)
        decoded = self._decoded
        if data is not decoded[0]:
            decoded = self._decoded = data, self._decode(data)
        return decoded[1]

    def _decode(self, data: bytes | None) -> Catalog:
        if data is not None:
            return Catalog.decode(data)
        if not self.backend.is_empty() and self.backend.catalog(fresh=True) is None:
            raise DataLoss("The store has versions but no catalog.json. Restore that file from a backup.")
        return Catalog()

    def check(self) -> None:
        """Refuse a store that this release cannot use."""
        self._decode(self.backend.catalog(fresh=True))

    def _change(self, edit: Callable[[Catalog], T], *, freeing: bool = False) -> T:
        """Apply an edit to the newest catalog, again and again until no other writer gets in between."""
        if self._read_only:
            raise PermissionDenied("This API key is read-only. Use the admin key to store or delete.")
        tried: dict[str, T] = {}
        while True:
            old = self.backend.catalog(fresh=True)
            catalog = self._decode(old)
            for mark in tried.keys() & catalog.changes:  # that try succeeded, though its answer was lost
                return tried[mark]
            mark = secrets.token_hex(6)
            tried[mark] = edit(catalog)
            catalog.revision += 1
            catalog.changes = [*catalog.changes, mark][-_MARKS_KEPT:]
            if self.backend.replace_catalog(old, catalog.encode(), freeing=freeing):
                return tried[mark]
            time.sleep(random.uniform(0, 0.02))

    def resolve(self, kind: Kind, reference: str) -> tuple[VersionId, Catalog]:
        """The version, and the catalog that has it. A miss may be another replica's news, so it looks again."""
        try:
            catalog = self.catalog()
            return catalog.resolve(kind, reference), catalog
        except NotFound:
            catalog = self.catalog(fresh=True)
            return catalog.resolve(kind, reference), catalog

    def fetch(self, kind: Kind, reference: str) -> tuple[VersionId, Entry, Bundle]:
        """Map a version. A first failure may be a race with a delete, or a bad cached copy, so it tries again."""
        failed = None
        while True:
            version, catalog = self.resolve(kind, reference)
            entry, folder = catalog.entry(version), None
            try:
                folder = self.backend.fetch(entry.folder, label(version))
                return version, entry, Bundle(folder, label(version), entry.sha256)
            except DataLoss:
                if folder and not folder.exists():  # other downloads pushed it out of the cache, or it was just deleted
                    continue
                if failed == (failed := version):
                    raise
                self.backend.discard_copy(entry.folder)
                self.catalog(fresh=True)

    def describe(self, kind: Kind, reference: str) -> Summary:
        while True:
            version, catalog = self.resolve(kind, reference)
            if summary := self._summary(catalog, version):
                return summary

    def page(self, kind: Kind, name: str, after: str, size: int) -> list[Summary]:
        """Versions in order, of one name or of all, after the reference that ended the last page."""
        catalog = self.resolve(kind, name)[1] if name else self.catalog()
        versions = catalog.matching(kind, name) if name else [version for version, _ in catalog.versions(kind)]
        if after:
            last_name, number = parse(kind, after)
            if not isinstance(number, int):
                raise InvalidArgument("The page token is not one that this call gave. Start again with none.")
            versions = [version for version in versions if version > (kind, last_name, number)]
        return list(islice(filter(None, (self._summary(catalog, version) for version in versions)), size))

    def has(self, version: VersionId) -> bool:
        """Whether a version is stored now. Missing files are damage only if it is."""
        return version.number in self.catalog(fresh=True).names[version.kind][version.name].versions

    def _summary(self, catalog: Catalog, version: VersionId) -> Summary | None:
        """None for a version that has been deleted since."""
        entry = catalog.entry(version)
        known = version, catalog.aliases(version), entry.uses, entry.created
        try:
            manifest = Manifest.parse(self.backend.read(entry.folder, MANIFEST), label(version), entry.sha256)
        except FileNotFoundError:
            damage = damaged(label(version), f"{MANIFEST} is missing")
            return Summary(*known, {}, 0, str(damage)) if self.has(version) else None
        except (DataLoss, NewerFormat) as error:
            return Summary(*known, {}, 0, str(error))
        return Summary(*known, manifest.description, manifest.size)

    def publish(
        self,
        kind: Kind,
        name: str,
        description: Mapping[str, Any],
        arrays: Mapping[str, NDArray[Any]],
        *,
        indexes: Mapping[str, Derived] | None = None,
        uses: Sequence[VersionId] = (),
        after: int | None = None,
    ) -> Work[Summary]:
        """Store a new version, whole or not at all. With `after`, only if that version is still the newest."""
        folder = f"{kind}-{uuid.uuid4().hex}"
        check_name(kind, name)
        with self.backend.staging.folder() as scratch:
            staged = scratch / folder
            sha256 = yield from write_bundle(staged, {**description, "indexes": list(indexes or {})}, arrays)
            for index, derived in (indexes or {}).items():
                yield from write_bundle(staged / index, derived.description, derived.arrays)
            size = Manifest.parse((staged / MANIFEST).read_bytes(), name, sha256).size
            entry = Entry(folder, sha256, time.time(), [str(model) for model in uses])
            try:
                with self.backend.publishing():
                    self._change(lambda catalog: catalog.loose.update({folder: time.time()}))
                    self.backend.put(folder, staged)
                    version = self._change(lambda catalog: catalog.add(kind, name, entry, after))
            except (UserError, OSError):
                with suppress(UserError, OSError):
                    self._remove_loose(lambda loose, _: loose == folder)
                raise
        return Summary(version, [], entry.uses, entry.created, description, size)

    def delete(self, kind: Kind, reference: str, *, force: bool = False) -> list[VersionId]:
        """Delete one version, or every version of a bare name."""
        return self._delete(lambda catalog: catalog.remove(catalog.matching(kind, reference), force))

    def prune(self, kind: Kind, name: str, keep: int) -> list[VersionId]:
        """Delete all but the newest `keep` versions and those in use."""
        if keep < 1:
            raise InvalidArgument("Pruning keeps at least 1 version. To remove them all, delete the name.")

        def edit(catalog: Catalog) -> list[VersionId]:
            old = catalog.matching(kind, check_name(kind, name))[:-keep]
            return catalog.remove([version for version in old if not catalog.users(version)], force=False)

        return self._delete(edit)

    def _delete(self, edit: Callable[[Catalog], list[VersionId]]) -> list[VersionId]:
        deleted = self._change(edit, freeing=True)
        with suppress(UserError, OSError):  # the delete is recorded; a later sweep can finish it
            self._remove_loose(lambda _, since: since == DISCARDED)
        return deleted

    def set_alias(self, kind: Kind, reference: str, alias: str, expected: int | None) -> tuple[VersionId, int]:
        """Returns the version that the alias now names, and the number that it named before, or zero."""

        def edit(catalog: Catalog) -> tuple[VersionId, int]:
            version = catalog.resolve(kind, reference)
            return version, catalog.point(kind, version.name, alias, version.number, expected)

        return self._change(edit)

    def delete_alias(self, kind: Kind, name: str, alias: str, expected: int | None) -> int:
        return self._change(lambda catalog: catalog.point(kind, check_name(kind, name), alias, None, expected))

    def sweep(self) -> None:
        """Remove what dead processes left behind."""
        self.backend.staging.sweep()
        abandoned = self.backend.abandoned_before()
        self._remove_loose(lambda _, since: since <= abandoned)

    def _remove_loose(self, chosen: Callable[[str, float], bool]) -> None:
        def choose(catalog: Catalog) -> list[str]:
            return [folder for folder, since in catalog.loose.items() if chosen(folder, since)]

        def discard(catalog: Catalog) -> list[str]:
            folders = choose(catalog)
            catalog.loose.update(dict.fromkeys(folders, DISCARDED))
            return folders

        catalog = self.catalog(fresh=True)
        folders = choose(catalog)
        if any(catalog.loose[folder] != DISCARDED for folder in folders):
            # First, so that a publisher who does come back cannot use them.
            folders = self._change(discard, freeing=True)
        for folder in folders:
            self.backend.remove(folder)
        if folders:
            self._change(lambda catalog: [catalog.loose.pop(folder, None) for folder in folders])
