"""Failures that a user can act on. Each says its cause and its fix; any other exception is a bug."""

import errno
from collections.abc import Sequence
from typing import ClassVar


class UserError(Exception):
    """`reason` is the stable name that clients see; `suggestions` are known words or names spelled alike."""

    reason: ClassVar[str]

    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.suggestions = tuple(suggestions)


class InvalidArgument(UserError):
    reason = "INVALID_ARGUMENT"


class InvalidFile(UserError):
    reason = "INVALID_FILE"


class LimitExceeded(UserError):
    reason = "LIMIT_EXCEEDED"


class UnknownWord(UserError):
    reason = "UNKNOWN_WORD"


class NotFound(UserError):
    """No such model, map, translator, version or alias."""

    reason = "NOT_FOUND"


class InUse(UserError):
    reason = "IN_USE"


class Conflict(UserError):
    """Another caller changed the same thing first."""

    reason = "CONFLICT"


class NewerFormat(UserError):
    reason = "NEWER_FORMAT"


class DataLoss(UserError):
    reason = "DATA_LOSS"


class Overloaded(UserError):
    reason = "OVERLOADED"


class DiskFull(UserError):
    reason = "DISK_FULL"


class JobCrashed(UserError):
    reason = "JOB_CRASHED"


class Stalled(UserError):
    """The client stopped sending or reading."""

    reason = "DEADLINE_EXCEEDED"


class Unavailable(UserError):
    """The object store or the Dask cluster does not answer, or the server is stopping."""

    reason = "UNAVAILABLE"


class Unauthenticated(UserError):
    reason = "UNAUTHENTICATED"


class PermissionDenied(UserError):
    reason = "PERMISSION_DENIED"


def quoted(text: str, most: int = 60) -> str:
    """Users' text for a message: escaped, and short, since gRPC drops statuses over about 8 kB."""
    return repr(text if len(text) <= most else text[:most] + "...")


def listed(texts: Sequence[str], most: int = 5) -> str:
    """Several of users' texts for a message."""
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


def explained(error: BaseException) -> UserError | None:
    """The error as a user should hear it, or None for a bug."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DiskFull(
            "The server's disk is full, and nothing was stored. Free some space, such as by pruning versions."
        )
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return PermissionDenied(f"The server may not use {error.filename}: {error.strerror}. Fix that folder's rights.")
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return Overloaded("The server has too many files open. Try again shortly, or raise its `ulimit -n`.")
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return LimitExceeded("The server ran out of memory. Ask for less, or give the server more.")
    return None
