import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.production.jobs import endless_job
from tests.servers import WORDVANE, Server, environment, wait_until
from wordvane import errors


@pytest.fixture(scope="module")
def pair(tmp_path_factory, sample):
    flags = ["--workers=2", "--log-level=debug", "--max-running-jobs=1", "--max-waiting-jobs=1"]
    with Server(tmp_path_factory.mktemp("pair"), *flags) as server:
        server.client().create_model("en", sample[0][:600], sample[1][:600])
        yield server


def answering(server):
    """The processes that answer a client with many connections."""
    before = len(server.events("call"))
    with server.client(connections=24) as client:
        for _ in range(24):
            client.neighbors("en", "the")
    return {line["pid"] for line in server.events("call")[before:]}


def test_calls_spread_over_workers_that_map_the_same_file(pair):
    workers = answering(pair)
    assert len(workers) == 2
    files = [{each.path for each in psutil.Process(pid).memory_maps() if "vectors.npy" in each.path} for pid in workers]
    assert files[0] == files[1] != set()


def test_a_write_through_one_worker_is_seen_at_once_by_all(pair):
    with pair.client(connections=12) as client:
        for number in range(3):
            client.create_model("toy", [f"w{number}"], [[1]])
            assert {next(client.words("toy")) for _ in range(12)} == {f"w{number}"}


def test_job_limits_cover_all_workers(pair):
    with pair.client(connections=12) as client, ThreadPoolExecutor(12) as pool:
        with endless_job(pair.address):
            calls = [pool.submit(client.create_model, "queued", ["a"], [[1]]) for _ in range(12)]
            wait_until(lambda: sum(call.done() for call in calls) >= 11)
            assert [type(call.exception()) for call in calls if call.done()] == [errors.OverloadedError] * 11
        assert sum(call.exception() is None for call in calls) == 1


def test_a_dead_worker_is_replaced_and_no_lookup_fails(pair):
    before = answering(pair)
    with pair.client(connections=8) as client:
        for number in range(100):
            if number == 20:
                psutil.Process(min(before)).send_signal(signal.SIGKILL)
            assert client.neighbors("en", "he", limit=1).words == ["him"]
    wait_until(lambda: len(answering(pair) - before) == 1, 60)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_another_wordvane_cannot_join_the_port(pair, tmp_path, workers):
    command = [*WORDVANE, "serve", "--listen", pair.address, "--data", tmp_path, "--workers", workers]
    run = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=60)
    assert run.returncode == 1
    assert "already in use" in run.stderr


def test_a_stock_grpc_server_cannot_join_the_port(pair):
    host, port = pair.address.split(":")
    with pytest.raises(OSError, match="already in use"):
        socket.create_server((host, int(port)), reuse_port=True).close()
