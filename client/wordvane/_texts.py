"""Turns whatever holds a user's texts into an upload, and says how the server is to read it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TypeAlias

from wordvane._files import FilePath
from wordvane._uploads import Outgoing, json_lines, local_file
from wordvane._wire import build, choose
from wordvane.errors import InvalidArgumentError, InvalidFileError
from wordvane.v1 import texts_pb2 as pb

Texts: TypeAlias = FilePath | Iterable[os.PathLike[str]] | Iterable[str] | Iterable[Iterable[str]]
TextLayout: TypeAlias = Literal["lines", "table", "json-lines", "documents"]

_RECORD_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson"}


def text_upload(
    texts: Texts,
    *,
    layout: TextLayout | None = None,
    column: str | int | None = None,
    encoding: str | None = None,
    member: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    corpus: bool = False,
    documents: bool = False,
) -> tuple[pb.TextFormat, list[Outgoing]]:
    """`texts` is a file or folder, several as `Path`s, strings, token lists, or a pandas column or frame.

    A folder holds one text in each file, and a string in a list is always a text. But a `corpus` has a sentence on
    each line of its folders' files, and may be a list of file names. With `documents`, any plain file is one text.
    """
    if hasattr(texts, "columns"):
        texts, column = _frame_column(texts, column), None
    if isinstance(texts, bytes | Mapping) or not isinstance(texts, os.PathLike | Iterable):
        raise InvalidArgumentError(f"Texts cannot be a {type(texts).__name__}. Give a file, a folder or a list.")
    items: Iterator[Any] = iter([texts] if isinstance(texts, str | os.PathLike) else texts)
    first = list(islice(items, 1))
    items = chain(first, items)
    column = None if column is None else str(column)
    if not (isinstance(texts, str) or any(_is_path(item, corpus) for item in first)):
        return build(pb.TextFormat, column=column), [json_lines("texts.jsonl", map(_json_value, items))]

    paths = [_existing(item) for item in items]
    files = [file for path in paths for file in _files(path)]
    has_records = column is not None or any(_RECORD_SUFFIXES & set(Path(name.lower()).suffixes) for _, name in files)
    if layout is None and not corpus and not has_records and (documents or all(map(Path.is_dir, paths))):
        layout = "documents"
    text_format = build(
        pb.TextFormat,
        layout=choose(pb.TextLayout, "layout", layout),
        column=column,
        encoding=encoding,
        member=member,
        header=header,
        delimiter=delimiter,
    )
    return text_format, [local_file(path, name) for path, name in files]


def _is_path(item: Any, corpus: bool) -> bool:
    # Unlike Path.is_file, this says no to a sentence too long to be a name.
    return isinstance(item, os.PathLike) or (corpus and isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113


def _existing(item: Any) -> Path:
    if not isinstance(item, str | os.PathLike):
        raise InvalidArgumentError(f"Among the files is {item!r:.60}. Give only files, or only texts.")
    if not (item and os.path.exists(os.path.expanduser(item))):  # noqa: PTH110, PTH111
        fix = "Check the path, or to pass a text itself put it in a list" if " " in str(item) else "Check the path"
        raise InvalidFileError(f"There is no file or folder {os.fspath(item)!r:.200}. {fix}.")
    return Path(item).expanduser()


def _files(path: Path) -> list[tuple[Path, str]]:
    """With their names: the file itself, or those at any depth of a folder that are not hidden, sorted by name."""
    if not path.is_dir():
        return [(path, path.name)]

    def unreadable(error: OSError) -> None:
        raise InvalidFileError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    files = []
    for folder, subfolders, names in os.walk(path, onerror=unreadable):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        files += [Path(folder, name) for name in names if not name.startswith((".", "~$")) and name != "Thumbs.db"]
    if not files:
        raise InvalidFileError(f"The folder {path} holds no files. Check the path.")
    return [(file, file.relative_to(path).as_posix()) for file in sorted(files)]


def _frame_column(frame: Any, column: str | int | None) -> Any:
    names = list(frame.columns)
    if column is None:
        column = names[0] if len(names) == 1 else "text"
    if column in names:
        return frame[column]
    if alike := [name for name in names if str(name).strip().casefold() == str(column).casefold()]:
        return frame[alike[0]]
    if isinstance(column, int) and 1 <= column <= len(names):
        return frame[names[column - 1]]
    raise InvalidArgumentError(f"The frame has no column {column!r}. Set `column` to one of {names!r:.200}.")


def _json_value(item: Any) -> Any:
    if isinstance(item, str | list | dict | bytes):
        return item
    if type(item).__name__ == "NAType":  # pandas' missing value
        return None
    return list(item) if isinstance(item, Iterable) else item
