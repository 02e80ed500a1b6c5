"""Everything that the SDK raises. Each message gives the cause and the fix."""

from collections.abc import Sequence
from typing import ClassVar


class WordvaneError(Exception):
    """`reason` is a stable name for the kind of failure; `suggestions` are known words or names spelled alike."""

    reason: ClassVar[str] = "INTERNAL"

    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.suggestions = tuple(suggestions)


class InvalidArgumentError(WordvaneError, ValueError):
    reason = "INVALID_ARGUMENT"


class InvalidFileError(InvalidArgumentError):
    """A file cannot be read or written, or does not hold what it should."""

    reason = "INVALID_FILE"


class LimitExceededError(InvalidArgumentError):
    reason = "LIMIT_EXCEEDED"


class NotFoundError(WordvaneError, LookupError):
    """No such model, map, translator, version, alias or word."""

    reason = "NOT_FOUND"


class UnknownWordError(NotFoundError):
    reason = "UNKNOWN_WORD"


class InUseError(WordvaneError):
    """An alias, map or translator still uses the version."""

    reason = "IN_USE"


class ConflictError(WordvaneError):
    """Another caller changed the same thing first."""

    reason = "CONFLICT"


class NewerFormatError(WordvaneError):
    """A newer release of Wordvane stored this data."""

    reason = "NEWER_FORMAT"


class DataLossError(WordvaneError):
    """Stored or transferred bytes fail their checksum."""

    reason = "DATA_LOSS"


class OverloadedError(WordvaneError):
    """The server shed this call without starting it, so it is safe to try again."""

    reason = "OVERLOADED"


class DiskFullError(WordvaneError):
    reason = "DISK_FULL"


class JobCrashedError(WordvaneError):
    reason = "JOB_CRASHED"


class UnavailableError(WordvaneError, ConnectionError):
    """The server, or something that it needs, does not answer."""

    reason = "UNAVAILABLE"


class DeadlineExceededError(WordvaneError, TimeoutError):
    reason = "DEADLINE_EXCEEDED"


class UnauthenticatedError(WordvaneError):
    reason = "UNAUTHENTICATED"


class PermissionDeniedError(WordvaneError):
    reason = "PERMISSION_DENIED"


_BY_REASON = {
    kind.reason: kind for kind in list(globals().values()) if isinstance(kind, type) and issubclass(kind, WordvaneError)
}


def error_for(reason: str, message: str, suggestions: Sequence[str] = ()) -> WordvaneError:
    """The typed error for a reason that the server gave."""
    return _BY_REASON.get(reason, WordvaneError)(message, suggestions)
