"""Between Python values and messages. The server uses these too."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from wordvane.errors import InvalidArgumentError
from wordvane.v1.common_pb2 import Matrix, Upload, UploadEnd, Vector

Floats: TypeAlias = NDArray[np.float32]
M = TypeVar("M", bound=Message)
P = ParamSpec("P")

MESSAGE_BYTES = 4 << 20  # gRPC's default, which no message passes
CHUNK_BYTES = 1 << 20
_REFERENCES = ("model", "name", "map", "translator")
_NOT_ENCODABLE = (TypeError, ValueError, OverflowError, SystemError)


def build(kind: Callable[P, M], /, *args: P.args, **fields: P.kwargs) -> M:
    """A message from a user's arguments. A value that does not fit its field is refused by name."""
    for name in _REFERENCES:
        if fields.get(name, "") is None:  # protobuf would take it for an empty string
            raise InvalidArgumentError(f'{name} cannot be None. Give a name, such as "news".')
    try:
        return kind(*args, **fields)
    except _NOT_ENCODABLE:
        untyped: Any = kind
        for name, value in fields.items():
            try:
                untyped(**{name: value})
            except _NOT_ENCODABLE as error:
                raise InvalidArgumentError(f"{name} cannot be {value!r:.60}. {_fix(name, value, error)}") from None
        raise


def _fix(name: str, value: object, error: Exception) -> str:
    if hasattr(value, "reference"):
        return "Give its .reference, or its .name for the newest version."
    if isinstance(value, int) and value < 0:
        return "It cannot be negative."
    return "Give a string." if name in (*_REFERENCES, "alias") else f"Check its type and range ({error})."


class _Enum(Protocol):
    def items(self) -> list[tuple[str, Any]]: ...


def choices(enum: _Enum) -> dict[str, Any]:
    """An enum's values by the names that users write: METHOD_LEAST_SQUARES is "least-squares"."""
    (unspecified, _), *values = enum.items()
    prefix = unspecified.removesuffix("UNSPECIFIED")
    return {name.removeprefix(prefix).lower().replace("_", "-"): value for name, value in values}


def choose(enum: _Enum, setting: str, name: str | None) -> Any:
    """The enum value for a user's choice. None leaves the field unset."""
    if name is None:
        return None
    known = choices(enum)
    value = known.get(str(name).lower().replace("_", "-"))
    if value is None:
        raise InvalidArgumentError(f"{setting} cannot be {name!r:.60}. Choose from: {', '.join(known)}.")
    return value


def strings(values: Iterable[str], setting: str) -> list[str]:
    """A user's list of words. One string is refused, as it would pass for a list of letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InvalidArgumentError(f"{setting} takes several words, not {values!r:.60}. Put them in a list.")
    return list(values)


def floats(values: ArrayLike, axes: int, setting: str) -> Floats:
    """A user's numbers as float32, with so many axes."""
    try:
        with np.errstate(over="ignore"):  # becomes infinity, which the server refuses
            array = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{setting} must be numbers, in rows of equal length: {error}") from None
    if array.ndim != axes:
        raise InvalidArgumentError(f"{setting} must be a {axes}-D array, not one of shape {array.shape}.")
    return array


def packed(field: int, values: NDArray[Any]) -> bytes:
    """A `repeated float` field, numbered below 16, as `MergeFromString` takes it: 100 times faster than `extend`."""
    data = values.astype("<f4", copy=False).tobytes()
    head, size = bytearray([field << 3 | 2]), len(data)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    head.append(size)
    return bytes(head) + data


def unpacked(message: Vector | Matrix) -> Floats:
    """A message's `values`, flat and read-only. They are its first field, so they follow a tag and a length."""
    count = len(message.values)
    start = 1 + ((4 * count).bit_length() + 6) // 7 if count else 0
    return np.frombuffer(message.SerializeToString()[start : start + 4 * count], "<f4")


def vector_message(values: NDArray[Any]) -> Vector:
    return Vector.FromString(packed(1, values))


def matrix_message(values: NDArray[Any]) -> Matrix:
    message = Matrix.FromString(packed(1, values))
    message.columns = values.shape[1]
    return message


def matrix_array(message: Matrix) -> Floats:
    """Read-only, with shape (rows, columns)."""
    return unpacked(message).reshape(-1, message.columns) if message.columns else np.zeros((0, 0), np.float32)


class Tally:
    """The size and checksum of a transfer so far, as `UploadEnd` defines them."""

    def __init__(self) -> None:
        self.size = self._crc32 = 0

    def add(self, part: Upload) -> Upload:
        is_rows = part.HasField("rows")
        for data in ("".join(part.rows.labels).encode(), unpacked(part.rows.vectors).data) if is_rows else (part.data,):
            self.size += memoryview(data).nbytes
            self._crc32 = zlib.crc32(data, self._crc32)
        return part

    def end(self) -> UploadEnd:
        return UploadEnd(size=self.size, crc32=self._crc32)
