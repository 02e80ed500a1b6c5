import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import psutil
import pytest

from tests.production.jobs import ENDLESS_MAP, endless_job
from tests.raw import CREATE, creation, outcome, start_call
from tests.servers import Server, wait_until
from wordvane import errors, text
from wordvane._methods import METHODS
from wordvane.v1 import common_pb2, lookup_service_pb2, map_service_pb2
from wordvane_server.core.limits import container_memory

LIMITS = {
    "batch-size": 50,
    "results": 100,
    "query-depth": 3,
    "text-length": 1000,
    "word-length": 100,
    "dimensions": 400,
    "upload-bytes": 10_000_000,
    "unpacked-bytes": 100_000,
    "grid-units": 3000,
    "epochs": 500_000,
    "job-memory": 500_000_000,
    "running-jobs": 1,
    "waiting-jobs": 1,
    "pending-lookups": 2,
    "idle-seconds": 2,
}


@pytest.fixture(scope="module")
def strict(tmp_path_factory, sample):
    flags = [f"--max-{name}={value}" for name, value in LIMITS.items()]
    with Server(tmp_path_factory.mktemp("strict"), *flags, "--job-niceness=0") as server:
        server.client().create_model("en", *sample)
        yield server
        assert not server.events("bug")


def unpacks_large(client, folder):
    (folder / "v.txt.gz").write_bytes(gzip.compress("".join(f"w{n} 1 2\n" for n in range(30_000)).encode()))
    client.import_model("x", folder / "v.txt.gz")


PAST = {
    "results": lambda client, _: client.neighbors("en", "king", limit=101),
    "text-length": lambda client, _: client.neighbors("en", text("king " * 201)),
    "word-length": lambda client, _: client.neighbors("en", "k" * 101),
    "batch-size": lambda client, _: client.neighbors("en", sum(text("king") for _ in range(51))),
    "dimensions": lambda client, _: client.create_model("x", ["a"], np.ones((1, 401))),
    "upload-bytes": lambda client, _: client.create_model("x", map(str, range(9000)), np.ones((9000, 300))),
    "unpacked-bytes": unpacks_large,
    "grid-units": lambda client, _: client.train_map("en", most_frequent=10, rows=60, columns=60),
    "epochs": lambda client, _: client.train_map("en", most_frequent=10, epochs=500_001),
    "job-memory": lambda client, _: client.train_model(
        "x", [f"w{number} and" for number in range(400_000)], dimensions=400, min_count=1
    ),
}


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit_the_refusal_names_it(strict, tmp_path, limit):
    with strict.client() as client:
        with pytest.raises(errors.LimitExceededError, match=f"{LIMITS[limit]:,}.*--max-{limit}"):
            PAST[limit](client, tmp_path)
        assert [model.name for model in client.models()] == ["en"]


def test_sums_nest_only_so_deep(strict):
    query = common_pb2.Query(word="king")
    codes = []
    with grpc.insecure_channel(strict.address) as channel:
        for _ in range(4):
            query = common_pb2.Query(sum={"terms": [{"query": query}]})
            request = lookup_service_pb2.FindNeighborsRequest(model="en", query=query)
            codes.append((call := outcome(channel, METHODS[type(request)], [request])).code().name)
    assert codes == ["OK", "OK", "OK", "INVALID_ARGUMENT"]
    assert "--max-query-depth" in call.details()


def test_one_job_runs_one_waits_and_the_next_is_shed_while_lookups_answer(strict):
    waiting = threading.Event()
    with strict.client() as client, ThreadPoolExecutor(1) as pool:
        with endless_job(strict.address):
            second = pool.submit(client.create_model, "queued", ["a"], [[1]], on_progress=lambda _: waiting.set())
            assert waiting.wait(30)
            with pytest.raises(errors.OverloadedError, match="--max-waiting-jobs"):
                client.create_model("shed", ["a"], [[1]])
            assert client.neighbors("en", "he", limit=1).words == ["him"]
            assert not second.done()
        assert client.delete_model(second.result().name) == ["queued@1"]


def test_slow_lookups_are_shed_while_health_answers(strict):
    def browse(_):
        try:
            return len(list(client.words("en", prefix="a")))
        except errors.OverloadedError as error:
            return str(error)

    with strict.client() as client, ThreadPoolExecutor(32) as pool:
        answers = pool.map(browse, range(600))
        assert client.ping() > 0
        count, shed = sorted(set(answers), key=lambda answer: isinstance(answer, str))
    assert count > 100
    assert "--max-pending-lookups" in shed


@contextmanager
def stalled(messages):
    done = threading.Event()

    def requests():
        yield from messages
        done.wait(60)

    try:
        yield requests()
    finally:
        done.set()


def test_a_stalled_upload_fails_only_its_own_call(strict):
    with grpc.insecure_channel(strict.address) as channel, stalled(creation("x", ["a"], [[1]])[:-1]) as requests:
        call = outcome(channel, CREATE, requests)
    assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert "--max-idle-seconds" in call.details()
    assert not list((strict.data / "staging").iterdir())


def test_a_client_that_stops_reading_gives_up_its_job(strict):
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(strict.address, options) as channel, strict.client() as client:
        call = start_call(channel, METHODS[map_service_pb2.TrainMapRequest], [ENDLESS_MAP])
        next(call)
        client.delete_model(client.create_model("after", ["a"], [[1]]).name)  # needs the only running place
        wait_until(lambda: ("TrainMap", "Stalled") in [(at["method"], at.get("cause")) for at in strict.events("call")])


def test_a_deadline_stops_the_work_behind_it(strict):
    with strict.client(job_timeout=2) as client, pytest.raises(errors.DeadlineExceededError):
        client.train_map("en", most_frequent=2000, epochs=400_000)

    def busy_seconds():
        return sum(child.cpu_times().user for child in psutil.Process(strict.process.pid).children())

    def idle():
        before = busy_seconds()
        time.sleep(0.3)
        return abs(busy_seconds() - before) < 0.03

    assert wait_until(idle, 10)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": "1000"}),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "1000"}),
        ("4:memory:/docker/hidden\n1:cpu:/\n0::/", {"memory/memory.limit_in_bytes": "1000"}),
    ],
)
def test_a_containers_memory_limit_is_found(tmp_path, groups, files):
    for name, content in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": files[n] for n in files}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert list(container_memory(tmp_path)) == [1000]
