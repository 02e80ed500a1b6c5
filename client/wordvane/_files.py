"""Writing users' files safely."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from wordvane.errors import InvalidFileError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which becomes `path` only if the block ends well."""
    target = Path(path).expanduser().resolve()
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
