"""Two replicas on SeaweedFS, behind nginx with the deployment's own configuration."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import numpy as np
import pytest

from tests.raw import CREATE, creation, outcome
from tests.servers import Server, wait_until
from tests.services import bucket, nginx
from wordvane import Client, errors
from wordvane._uploads import named_bytes, upload_parts
from wordvane.v1.model_service_pb2 import CreateModelRequest

WORDS = ["a", "b", "c"]


def vectors(number):
    return np.eye(3, dtype=np.float32) + number


def copies(server, name):
    """The folders of a model in a replica's cache, which may change meanwhile."""
    while True:
        with suppress(FileNotFoundError):
            manifests = server.cache.glob("*/versions/*/manifest.json")
            return [path.parent for path in manifests if f'"{name}"' in path.read_text()]


@pytest.fixture(scope="module")
def replica(object_store, tmp_path_factory):
    with ExitStack() as stack:

        def start(*flags):
            cache = tmp_path_factory.mktemp("cache")
            server = Server("s3://wordvane/replicas", "--cache", cache, *flags, env=object_store[1])
            server.cache = cache
            return stack.enter_context(server)

        yield start


@pytest.fixture(scope="module")
def replicas(replica):
    return replica(), replica()


@pytest.fixture(scope="module")
def balancer(replicas, tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx"), *(each.address for each in replicas)) as address:
        yield address


def test_what_one_replica_imports_the_other_answers(replicas, name, tmp_path):
    first, second = (each.client() for each in replicas)
    (tmp_path / "v.txt").write_text("a 1 0\nb 1 1\nc 0 1\n")
    first.import_model(name, tmp_path / "v.txt")
    assert second.neighbors(name, "a").words == ["b", "c"]  # at once: a miss reads the catalog again
    first.create_model(name, WORDS, vectors(2))
    assert first.neighbors(name, "a").version == f"{name}@2"
    wait_until(lambda: second.neighbors(name, "a").version == f"{name}@2", 5)
    assert all(copies(each, name) for each in replicas)
    first.delete_model(name)
    wait_until(lambda: not any(copies(each, name) for each in replicas), 10)


def test_racing_publishers_get_whole_distinct_versions(replicas, name):
    clients = [each.client() for each in replicas]
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda number: clients[number % 2].create_model(name, WORDS, vectors(number)), range(8)))
    assert sorted(model.version for model in made) == list(range(1, 9))
    for number, model in enumerate(made):
        np.testing.assert_array_equal(clients[1 - number % 2].embed(model.reference, WORDS), vectors(number))


@pytest.mark.parametrize("through", ["nginx", "addresses"])
def test_no_lookup_fails_when_a_replica_is_killed(replicas, replica, name, tmp_path, through):
    victim, answers, stop = replica(), [], threading.Event()
    addresses = replicas[0].address, victim.address

    def ask():
        for _ in range(20_000):
            if stop.is_set():
                return
            answers.append(client.neighbors(name, "a", limit=1).words)

    with nginx(tmp_path, *addresses) as balancer, ThreadPoolExecutor(4) as pool:
        client = Client(balancer if through == "nginx" else addresses)
        client.create_model(name, WORDS, [[1, 0], [1, 1], [0, 1]])
        callers = [pool.submit(ask) for _ in range(4)]
        try:
            wait_until(lambda: len(answers) > 300 and copies(victim, name))
            victim.process.kill()
            count = len(answers)
            wait_until(lambda: len(answers) > count + 600 or any(caller.done() for caller in callers))
        finally:
            stop.set()
        assert [caller.result() for caller in callers] == [None] * 4
    assert {tuple(answer) for answer in answers} == {("b",)}


def test_a_400_mb_upload_passes_through_nginx(balancer, name):
    """The server gives this verdict only after the size and checksum of the whole upload have matched."""
    parts = upload_parts([named_bytes("large", (bytes(1_000_000) for _ in range(400)))])
    requests = (CreateModelRequest(upload=part) for part in parts)
    with grpc.insecure_channel(balancer) as channel:
        call = outcome(
            channel,
            CREATE,
            (each for part in ([CreateModelRequest(start={"name": name})], requests) for each in part),
            timeout=150,
        )
    assert "for a file, import it" in call.details()


def test_a_quiet_stream_passes_through_nginx(balancer, name):
    """QUIET_SECONDS=70 passes nginx's default time-outs of 60."""

    def requests():
        *first, end = creation(name, WORDS, vectors(0))
        yield from first
        time.sleep(float(os.environ.get("QUIET_SECONDS", 2)))
        yield end

    with grpc.insecure_channel(balancer) as channel:
        assert outcome(channel, CREATE, requests(), timeout=170).code() == grpc.StatusCode.OK


def test_the_cache_is_bounded_and_heals_a_damaged_copy(replicas, replica, name):
    words, random = list(map(str, range(500))), np.random.default_rng(0)
    contents = [random.normal(size=(500, 200)).astype(np.float32) for _ in range(4)]
    made = [replicas[0].client().create_model(name, words, content).reference for content in contents]
    small = replica("--cache-bytes", 1_200_000)
    client = small.client()
    for _ in range(2):
        for reference, content in zip(made, contents, strict=True):
            np.testing.assert_array_equal(client.embed(reference, words), content)
            assert sum(path.stat().st_size for path in small.cache.glob("*/versions/**/*.*")) <= 1_200_000
    small.stop()

    assert copies(small, name)
    for copy in (folder / "vectors.npy" for folder in copies(small, name)):
        copy.write_bytes(copy.read_bytes()[:-4] + b"oops")
    client = replica("--cache", small.cache, "--cache-bytes", 1_200_000).client()
    for reference, content in reversed(list(zip(made, contents, strict=True))):
        np.testing.assert_array_equal(client.embed(reference, words), content)
    with pytest.raises(errors.LimitExceededError, match="--cache-bytes"):
        client.create_model(name, words, np.ones((500, 1000)))


def test_verifying_finds_a_damaged_original_and_keeps_the_whole_cached_copy(object_store, replicas, name):
    client = replicas[0].client()
    client.create_model(name, WORDS, vectors(0))
    (copy,) = copies(replicas[0], name)
    bucket(object_store[1]).put(f"replicas/versions/{copy.name}/vectors.npy", b"oops")
    assert "vectors.npy has 4 bytes" in client.verify(name)[0].damage
    np.testing.assert_array_equal(client.embed(name, WORDS), vectors(0))


def test_with_the_object_store_down_cached_models_answer_and_writes_fail_clearly(object_store, replicas, name):
    client = replicas[0].client()
    client.create_model(name, WORDS, vectors(0))
    object_store[0].send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(errors.UnavailableError, match="only cached models answer and nothing can be stored"):
            client.set_alias(name, "prod")
        assert len(client.neighbors(name, "a")) == 2
    finally:
        object_store[0].send_signal(signal.SIGCONT)
    assert client.create_model(name, WORDS, vectors(1)).version == 2
