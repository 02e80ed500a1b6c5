"""The one mapping from errors to gRPC statuses."""

import json
import logging
from typing import NamedTuple

from google.protobuf.any_pb2 import Any
from grpc import StatusCode

from wordvane._status import DETAILS
from wordvane.v1.errors_pb2 import ErrorInfo, Status
from wordvane_server.core import errors

_log = logging.getLogger(__name__)

CODES: dict[type[errors.UserError], StatusCode] = {
    errors.InvalidArgument: StatusCode.INVALID_ARGUMENT,
    errors.InvalidFile: StatusCode.INVALID_ARGUMENT,
    errors.LimitExceeded: StatusCode.INVALID_ARGUMENT,  # unlike overload, no retry can help
    errors.UnknownWord: StatusCode.NOT_FOUND,
    errors.NotFound: StatusCode.NOT_FOUND,
    errors.InUse: StatusCode.FAILED_PRECONDITION,
    errors.NewerFormat: StatusCode.FAILED_PRECONDITION,
    errors.Conflict: StatusCode.ABORTED,
    errors.JobCrashed: StatusCode.ABORTED,
    errors.Stalled: StatusCode.DEADLINE_EXCEEDED,
    errors.DataLoss: StatusCode.DATA_LOSS,
    errors.Overloaded: StatusCode.RESOURCE_EXHAUSTED,
    errors.DiskFull: StatusCode.RESOURCE_EXHAUSTED,
    errors.Unavailable: StatusCode.UNAVAILABLE,
    errors.Unauthenticated: StatusCode.UNAUTHENTICATED,
    errors.PermissionDenied: StatusCode.PERMISSION_DENIED,
}
# The message travels twice, once percent-encoded, and gRPC drops trailers over 8 kB at random.
_MESSAGE_BYTES = 1400
_SUGGESTION_BYTES = 600


class Failure(NamedTuple):
    """The arguments of `context.abort`."""

    code: StatusCode
    message: str
    trailers: tuple[tuple[str, bytes], ...]


def failure_of(error: Exception, method: str) -> Failure:
    """A bug's own text may hold anything, so it goes only to the log."""
    known = errors.explained(error)
    info = ErrorInfo(reason=known.reason if known else "INTERNAL", domain="wordvane")
    if known:
        code = next(CODES[kind] for kind in type(known).__mro__ if kind in CODES)
        message = str(known).encode(errors="backslashreplace")[:_MESSAGE_BYTES].decode(errors="ignore")
        if known.suggestions and len(suggestions := json.dumps(known.suggestions)) <= _SUGGESTION_BYTES:
            info.metadata["suggestions"] = suggestions
    else:
        _log.error("bug", exc_info=error, extra={"method": method})
        code, message = StatusCode.INTERNAL, "Wordvane hit a bug. Please report it, with the server's log."
    detail = Any(type_url="type.googleapis.com/google.rpc.ErrorInfo", value=info.SerializeToString())
    status = Status(code=code.value[0], message=message, details=[detail])
    return Failure(code, message, ((DETAILS, status.SerializeToString()),))
