"""What an operation sends after its first message: files, generated lines, or labelled vectors."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wordvane._files import FilePath, path_of
from wordvane._wire import CHUNK_BYTES, Tally, build, floats, matrix_message, strings
from wordvane.errors import InvalidArgumentError, InvalidFileError
from wordvane.v1.common_pb2 import Rows, Upload


@dataclass(frozen=True)
class Outgoing:
    parts: Iterable[Upload]  # read once, in a thread of its own
    size: int = 0  # bytes, for the progress bar; zero when unknown


def named_bytes(name: str, chunks: Iterable[bytes], size: int = 0) -> Outgoing:
    """A file from chunks of any size."""

    def parts() -> Iterator[Upload]:
        yield Upload(file=name.encode(errors="backslashreplace").decode())
        for chunk in chunks:
            for start in range(0, len(chunk), CHUNK_BYTES):
                yield Upload(data=chunk[start : start + CHUNK_BYTES])

    return Outgoing(parts(), size)


def local_file(path: FilePath, name: str | None = None) -> Outgoing:
    """A file on this machine. A missing one is refused now, before any call."""
    source = path_of(path)

    def unreadable(error: OSError) -> InvalidFileError:
        return InvalidFileError(f"Cannot read {path}: {error.strerror}. Check the path.")

    def chunks() -> Iterator[bytes]:
        try:
            with source.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk
        except OSError as error:
            raise unreadable(error) from None

    try:
        return named_bytes(name or source.name, chunks(), source.stat().st_size)
    except OSError as error:
        raise unreadable(error) from None


def json_lines(name: str, items: Iterable[Any]) -> Outgoing:
    """Python values as a JSON Lines file, made as it is sent."""

    def chunks() -> Iterator[bytes]:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        waiting = bytearray()
        for number, item in enumerate(items, 1):
            try:
                waiting += (encode(item) + "\n").encode()
            except (TypeError, ValueError) as error:
                raise InvalidArgumentError(f"Item {number:,} is not text: {error}. Remove or convert it.") from None
            if len(waiting) >= CHUNK_BYTES:
                yield bytes(waiting)
                waiting.clear()
        yield bytes(waiting)

    return named_bytes(name, chunks())


def row_labels(labels: Iterable[str] | None, vectors: Any) -> Sequence[str]:
    """By default a data frame's index, or else the rows' numbers."""
    if labels is not None:
        return strings(labels, "labels")
    if hasattr(vectors, "columns"):
        return [str(each) for each in vectors.index]
    shaped = vectors if getattr(vectors, "ndim", 0) == 2 else floats(vectors, 2, "vectors")
    return [str(row) for row in range(shaped.shape[0])]


def labelled_rows(labels: Sequence[str], vectors: Any) -> Outgoing:
    """`vectors` is anything like a 2-D array, or a scipy sparse matrix. It is converted a few rows at a time."""
    sparse = hasattr(vectors, "tocsr")
    if sparse:
        vectors = vectors.tocsr()
    elif getattr(vectors, "ndim", 0) != 2 or hasattr(vectors, "to_numpy"):
        vectors = floats(vectors, 2, "vectors")
    count, dimensions = vectors.shape
    if len(labels) != count:
        raise InvalidArgumentError(f"There are {len(labels):,} words but {count:,} vectors. Give one vector a word.")

    def rows(start: int, stop: int) -> Iterator[Upload]:
        block = floats(vectors[start:stop].toarray() if sparse else vectors[start:stop], 2, "vectors")
        part = Upload(rows=build(Rows, labels=labels[start:stop], vectors=matrix_message(block)))
        if stop - start == 1 or part.ByteSize() < 2 * CHUNK_BYTES:
            yield part
        else:  # long labels
            yield from rows(start, (start + stop) // 2)
            yield from rows((start + stop) // 2, stop)

    step = max(1, CHUNK_BYTES // (4 * dimensions + 16))
    parts = (part for start in range(0, count, step) for part in rows(start, min(start + step, count)))
    return Outgoing(parts, 4 * count * dimensions)


def upload_parts(outgoing: Iterable[Outgoing]) -> Iterator[Upload]:
    """The whole upload, with its end."""
    tally = Tally()
    for each in outgoing:
        yield from map(tally.add, each.parts)
    yield Upload(end=tally.end())
