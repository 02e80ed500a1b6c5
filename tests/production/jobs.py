"""A job that runs until its caller hangs up."""

import threading
from contextlib import contextmanager, suppress

import grpc
from google.protobuf.json_format import ParseDict

from tests.raw import start_call
from wordvane._methods import METHODS
from wordvane.v1.map_service_pb2 import TrainMapRequest

ENDLESS_MAP = ParseDict({"model": "en", "most_frequent": 500, "settings": {"epochs": 400_000}}, TrainMapRequest())


@contextmanager
def endless_job(address):
    """Yields the call once its first epoch has come. Needs the model "en"."""
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        call = start_call(channel, METHODS[TrainMapRequest], [ENDLESS_MAP], timeout=120)
        while not next(call).HasField("epoch"):
            pass

        def drain():
            with suppress(grpc.RpcError):
                for _ in call:
                    pass

        reader = threading.Thread(target=drain)
        reader.start()
        try:
            yield call
        finally:
            call.cancel()
            reader.join()
