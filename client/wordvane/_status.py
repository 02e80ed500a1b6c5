"""Turns a failed gRPC call into a typed error."""

import json
from typing import Any

import grpc

from wordvane import errors
from wordvane.v1.errors_pb2 import ErrorInfo, Status

DETAILS = "grpc-status-details-bin"
_DOUBT = "If the call changes the store, it may have done so: look before you repeat it."


def typed_error(failure: Any, address: str, *, once: bool = False) -> errors.WordvaneError:
    """`failure` is a grpc.RpcError of either kind. Without Wordvane's details, it came from gRPC or a proxy.

    `once` marks a call that is never repeated, sent to a server that had just answered.
    """
    for key, value in failure.trailing_metadata() or ():
        if key == DETAILS and (status := Status.FromString(value)).details:
            info = ErrorInfo.FromString(status.details[0].value)
            return errors.error_for(info.reason, status.message, json.loads(info.metadata.get("suggestions", "[]")))
    code, details = failure.code(), failure.details()
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        cause = (details or "no answer").rpartition("last error: ")[2]
        if once:
            return errors.UnavailableError(f"The connection to {address} broke during the call. {_DOUBT} ({cause})")
        return errors.UnavailableError(
            f"Cannot reach the Wordvane server at {address}. Start one with `wordvane serve`, or check the address "
            f"and the TLS settings. ({cause})"
        )
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return errors.DeadlineExceededError(
            f"The server at {address} did not answer in time. Check that it is up, or raise the client's timeout."
            + (f" {_DOUBT}" if once else "")
        )
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return errors.WordvaneError(f"The server at {address} lacks this call. Check that it is a recent Wordvane.")
    return errors.WordvaneError(f"The call to {address} failed with {code.name}: {details}")
