"""Saves the files that a server sends: all of them whole, or none."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from wordvane._files import FilePath, replacing
from wordvane._wire import Tally
from wordvane.errors import DataLossError
from wordvane.v1.common_pb2 import Upload


class Download:
    """Files wait under temporary names until `stack` closes without an exception."""

    def __init__(self, path: FilePath, stack: ExitStack) -> None:
        self._target = Path(path).expanduser()
        self._stack = stack
        self._draft = stack.enter_context(replacing(path))  # a bad folder fails now, before the server's work
        self._open = stack.enter_context(ExitStack())
        self._file: BinaryIO | None = None
        self._tally = Tally()
        self._whole = False
        self.paths: list[Path] = []

    @property
    def size(self) -> int:
        return self._tally.size

    def add(self, part: Upload) -> None:
        self._tally.add(part)
        if part.HasField("data") and self._file:
            self._file.write(part.data)
            return
        self._open.close()
        if part.HasField("end"):
            self._whole = part.end == self._tally.end()
        else:
            self._file = self._open.enter_context(self._draft_for(part.file).open("wb"))

    def check(self) -> None:
        if not self._whole:
            raise DataLossError(f"The export of {self._target} arrived damaged, so nothing was saved. Try again.")

    def _draft_for(self, name: str) -> Path:
        """A server may name only the target, a file inside it, or a word list beside it."""
        own = self._target.name
        inner = name.removeprefix(own + "/")
        if name == own:
            draft = self._draft
        elif Path(inner).name != inner or not inner.endswith((".parquet", ".words.txt", ".metadata.tsv")):
            raise DataLossError(f"The server sent a file called {name!r:.80}, so nothing was saved. Check the server.")
        elif inner != name:
            self._draft.mkdir(exist_ok=True)
            draft = self._draft / inner
        else:
            draft = self._stack.enter_context(replacing(self._target.with_name(name)))
        self.paths.append(self._target.parent / name)
        return draft
