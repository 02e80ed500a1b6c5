"""Writing users' files safely."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from wordvane.errors import InvalidArgumentError, InvalidFileError

FilePath: TypeAlias = str | os.PathLike[str]

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def path_of(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidArgumentError(f"A file's path cannot be {path!r:.60}. Give a string or a Path.")
    return Path(path).expanduser()


def check_writable(path: FilePath) -> None:
    target = path_of(path)
    if not target.parent.is_dir():
        raise InvalidFileError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    if target.is_dir():
        raise InvalidFileError(f"Cannot write {path}: it is a folder. Name a file.")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which becomes `path` only if the block ends well."""
    target = path_of(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".wordvane-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            if target.is_file():
                shutil.copymode(target, draft)
            elif target.exists() and not target.is_dir():
                raise InvalidFileError(f"Cannot write {path}: it is not an ordinary file. Name a file.")
            draft.replace(target)
    except OSError as error:
        if error.errno is None:  # the SDK's own connection and deadline errors
            raise
        raise InvalidFileError(
            f"Cannot write {path}: {error.strerror}. Check its folder and the free space."
        ) from error


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet shows as text rather than runs as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def write_spreadsheet(path: FilePath, rows: Iterable[Iterable[object]], delimiter: str = ",") -> None:
    """A CSV with no formula, and with the byte-order mark by which Excel knows UTF-8."""

    def safe(cell: object) -> object:
        return spreadsheet_text(cell) if isinstance(cell, str) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell

    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(safe, row) for row in rows)
