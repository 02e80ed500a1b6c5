"""Scratch folders on the store's own volume, so that finished work can be renamed into place."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wordvane_server.store.locks import locked


class Staging:
    """A folder in use is locked by its owner; one that can be locked was left by a dead process."""

    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with ExitStack() as stack:
            with locked(self._root, shared=True):  # so that no sweep sees the folder before it is locked
                folder = Path(tempfile.mkdtemp(dir=self._root))
                stack.enter_context(locked(folder))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    def sweep(self) -> None:
        with locked(self._root):
            folders = list(self._root.iterdir())
        for folder in folders:
            with suppress(BlockingIOError, FileNotFoundError), locked(folder, wait=False):
                shutil.rmtree(folder, ignore_errors=True)
