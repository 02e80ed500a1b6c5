"""A store in one folder, which several processes may share."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

from wordvane_server.store.bundle import damaged, sync
from wordvane_server.store.locks import locked
from wordvane_server.store.staging import Staging


class LocalBackend:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._catalog = root / "catalog.json"
        self._catalog_name = str(self._catalog)
        self._versions = root / "versions"
        self._versions.mkdir(parents=True, exist_ok=True)
        self.staging = Staging(root / "staging")
        self._last: tuple[tuple[int, int], bytes, _Held] | None = None

    def catalog(self, *, fresh: bool) -> bytes | None:
        try:
            status = os.stat(self._catalog_name)  # noqa: PTH116 - every lookup passes here
            last = self._last
            if last is None or last[0] != (status.st_ino, status.st_mtime_ns):
                file = self._catalog.open("rb")
                status = os.fstat(file.fileno())
                last = self._last = (status.st_ino, status.st_mtime_ns), file.read(), _Held(file)
        except FileNotFoundError:
            return None
        return last[1]

    def replace_catalog(self, old: bytes | None, new: bytes, *, freeing: bool = False) -> bool:
        with locked(self._root):
            if self.catalog(fresh=True) != old:
                return False
            # The spare file keeps its blocks, so that a delete can still be recorded when the disk is full.
            spare, written = self._root / "catalog.spare", self._root / "catalog.new"
            try:
                _overwrite(spare, bytes(len(new) + 4096))
                _overwrite(written, new)
            except OSError:
                if not freeing:
                    raise
                _overwrite(written := spare, new)
            sync(written)
            written.replace(self._catalog)
            sync(self._root)
            return True

    def is_empty(self) -> bool:
        return not any(self._versions.iterdir())

    def publishing(self) -> AbstractContextManager[None]:
        return locked(self._versions, shared=True)

    def abandoned_before(self) -> float:
        try:
            with locked(self._versions, wait=False):
                return time.time()
        except BlockingIOError:
            return 0

    def put(self, folder: str, staged: Path) -> None:
        staged.rename(self._versions / folder)
        sync(self._versions)

    def read(self, folder: str, file: str) -> bytes:
        return (self._versions / folder / file).read_bytes()

    def fetch(self, folder: str, label: str) -> Path:
        if not (path := self._versions / folder).is_dir():
            raise damaged(label, "its folder is missing")
        return path

    def original(self, folder: str, label: str) -> AbstractContextManager[Path]:
        return nullcontext(self._versions / folder)

    def discard_copy(self, folder: str) -> None:
        """The folder is the original."""

    def tidy_copies(self, stored: Collection[str], used: Collection[str]) -> None:
        """There are no copies."""

    def remove(self, folder: str) -> None:
        shutil.rmtree(self._versions / folder, ignore_errors=True)


def _overwrite(path: Path, data: bytes) -> None:
    """Write without first giving up the file's blocks."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
        file.write(data)
        file.truncate()


class _Held:
    """Keeps the catalog that was last read open, so that no later one can take its inode and pass for it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __del__(self) -> None:
        self._file.close()
