"""What the store needs from the place where it keeps bytes."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from wordvane_server.store.staging import Staging


class Backend(Protocol):
    staging: Staging

    def catalog(self, *, fresh: bool) -> bytes | None:
        """The same object while it is unchanged; None in a new store. Unless `fresh`, answers in microseconds."""

    def replace_catalog(self, old: bytes | None, new: bytes, *, freeing: bool = False) -> bool:
        """Replace it durably, unless it is no longer `old`. A change that is `freeing` space works on a full disk.

        False may also mean that it was replaced, and the answer was lost.
        """

    def is_empty(self) -> bool:
        """Whether no version's folder exists."""

    def publishing(self) -> AbstractContextManager[object]:
        """Held from the moment that a folder is announced as loose until it is published."""

    def abandoned_before(self) -> float:
        """A time such that no folder announced earlier still has a living publisher."""

    def put(self, folder: str, staged: Path) -> None:
        """Take over a staged folder."""

    def read(self, folder: str, file: str) -> bytes:
        """One small file of a version. Raises FileNotFoundError."""

    def fetch(self, folder: str, label: str) -> Path:
        """A version as a local folder that exists, ready to map. `label` names it in errors."""

    def original(self, folder: str, label: str) -> AbstractContextManager[Path]:
        """Like `fetch`, but it neither uses nor changes a cached copy."""

    def discard_copy(self, folder: str) -> None:
        """Drop any cached copy of a version, so that the next fetch reads the original."""

    def tidy_copies(self, stored: Collection[str], used: Collection[str]) -> None:
        """Drop the cached copies of folders that are no longer stored, and note which were just used."""

    def remove(self, folder: str) -> None:
        """Delete a version's folder, if it exists."""
