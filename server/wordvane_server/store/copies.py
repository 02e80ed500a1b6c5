"""Local copies of a remote store's versions, kept within a number of bytes."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from wordvane_server.core.errors import LimitExceeded
from wordvane_server.store.locks import locked
from wordvane_server.store.staging import Staging


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


class Copies:
    """Several processes may share the folder. A copy's modification time is when it was last used."""

    def __init__(self, root: Path, most_bytes: int, staging: Staging) -> None:
        self._root, self._most_bytes, self._staging = root, most_bytes, staging
        root.mkdir(parents=True, exist_ok=True)

    def find(self, folder: str) -> Path | None:
        try:
            os.utime(self._root / folder)
        except FileNotFoundError:
            return None
        return self._root / folder

    def check_fits(self, size: int) -> None:
        if size > self._most_bytes:
            raise LimitExceeded(
                f"A version of {size:,} bytes does not fit in the local cache of {self._most_bytes:,}. "
                "Raise the server's --cache-bytes."
            )

    def adopt(self, folder: str, staged: Path) -> Path:
        """Take over a whole copy, and drop the least recently used ones to make room."""
        with locked(self._root):
            if found := self.find(folder):
                return found
            room = self._most_bytes - _size(staged)
            for copy in sorted(self._root.iterdir(), key=lambda each: -each.stat().st_mtime):
                room -= _size(copy)
                if room < 0:
                    self._drop(copy)
            os.utime(staged)
            return staged.rename(self._root / folder)

    def discard(self, folder: str) -> None:
        with locked(self._root):
            self._drop(self._root / folder)

    def tidy(self, stored: Collection[str], used: Collection[str]) -> None:
        for folder in used:
            self.find(folder)
        for copy in self._root.iterdir():
            if copy.name not in stored:
                self.discard(copy.name)

    def _drop(self, copy: Path) -> None:
        with suppress(FileNotFoundError), self._staging.folder() as scratch:  # so that no half of a copy is ever seen
            shutil.move(copy, scratch)
