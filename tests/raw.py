"""Calls as a stock gRPC client makes them, without the SDK."""

import grpc

from wordvane._methods import METHODS
from wordvane._uploads import labelled_rows, upload_parts
from wordvane.v1 import model_service_pb2 as pb


def start_call(channel, method, requests, **options):
    """An iterator over a call's replies, for any kind of method. `requests` are messages or bytes."""
    encoded = (each if isinstance(each, bytes) else each.SerializeToString() for each in requests)
    make = channel.stream_stream if method.uploads else channel.unary_stream
    return make(method.path, None, method.response.FromString)(encoded if method.uploads else next(encoded), **options)


def outcome(channel, method, requests, **options):
    """The finished call, with `code()` and `details()`."""
    call = start_call(channel, method, requests, **{"timeout": 60, **options})
    try:
        list(call)
    except grpc.RpcError as error:
        return error
    return call


CREATE = METHODS[pb.CreateModelRequest]


def creation(name, words, vectors):
    """The messages of a whole CreateModel call."""
    parts = upload_parts([labelled_rows(words, vectors)])
    return [pb.CreateModelRequest(start={"name": name}), *(pb.CreateModelRequest(upload=part) for part in parts)]
