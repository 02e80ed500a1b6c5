"""Generated requests with odd values, against every method. ODD_REQUESTS sets how many for each."""

import os
import random
import re
from contextlib import suppress

import grpc
import pytest

from tests.production.odd_requests import DIMENSIONS, requests
from tests.raw import start_call
from tests.servers import Server
from wordvane._methods import METHODS

COUNT = int(os.environ.get("ODD_REQUESTS", 20))


def stock(client, sample):
    """Store whatever the sound requests name that is not there, or no longer."""
    words, vectors = [*sample[0][:300], "zero"], sample[1][:301, :DIMENSIONS].copy()
    vectors[-1] = 0
    models = client.models()
    for name in {"en", "fr", "spare"} - {each.name for each in models}:
        client.create_model(name, words, vectors[:, ::-1] if name == "fr" else vectors)
    if not any(each.name == "spare" and "prod" in each.aliases for each in models):
        client.set_alias("spare", "prod")
    for name in {"same", "spare"} - {each.name for each in client.translators()}:
        client.fit_translator(name, source="en", target="fr", method="orthogonal")
    for name in {"grid", "spare"} - {each.name for each in client.maps()}:
        client.train_map("en", most_frequent=50, rows=3, columns=3, name=name)


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    limits = ["--max-epochs=1000", "--max-job-memory=1000000000", "--max-grid-units=2000", "--job-niceness=0"]
    with Server(tmp_path_factory.mktemp("odd"), *limits) as server:
        yield server


@pytest.mark.timeout(180 + 3 * COUNT)
@pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.name)
def test_no_request_gives_an_unexplained_error_a_hang_a_crash_or_nan(target, sample, method):
    faults, answered = [], 0
    with target.client() as client, grpc.insecure_channel(target.address) as channel:
        stock(client, sample)
        for seed in range(COUNT):
            sent = requests(method, random.Random(f"{method.name} {seed}")) if seed else [b"\xff\xff"]
            logged, replies = len(target.log), []
            call = start_call(channel, method, sent, timeout=60)
            with suppress(grpc.RpcError):
                replies.extend(call)
            code, said = call.code().name, target.log[logged:]
            conflict = b"CONFLICT" in dict(call.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
            if (
                not (conflict or code in ("OK", "INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION"))
                or re.search(r": -?(nan|inf)$", "".join(map(str, replies)), re.MULTILINE)
                or not all(line.startswith("{") for line in said.splitlines())  # such as a warning from numpy
            ):
                faults.append(f"Seed {seed}, {code}: {' '.join(str(sent).split())[:500]}\n{said[-900:]}")
            answered += code == "OK"
            if code == "OK" and method.name.startswith("Delete"):
                stock(client, sample)
        if method.name == "DeleteModel":  # a forced delete may have left maps and translators with no model
            for each in client.translators():
                client.delete_translator(f"{each.name}@{each.version}", force=True)
            for each in client.maps():
                client.delete_map(f"{each.name}@{each.version}", force=True)
    assert not faults, "\n".join(faults[:5])
    assert answered >= COUNT / 10, "too few requests get past the first checks"
