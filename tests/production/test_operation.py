import mmap
import re
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.production.jobs import endless_job
from tests.raw import CREATE, creation, outcome
from tests.servers import Server, environment, wait_until
from wordvane import Client, errors
from wordvane_server import embedded
from wordvane_server.store.store import Store


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def small_en(server, sample):
    with server.client() as client:
        client.create_model("en", sample[0][:600], sample[1][:600])


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_reports_not_serving_drains_and_ends_jobs(tmp_path, sample, workers):
    with Server(tmp_path, "--drain-seconds", 5, "--workers", workers, "--job-niceness", 0) as server:
        small_en(server, sample)
        with grpc.insecure_channel(server.address) as channel, endless_job(server.address) as job:
            health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
            assert next(health).status == health_pb2.HealthCheckResponse.SERVING
            processes, heard = family(server), []

            def requests():
                *first, end = creation("drained", ["a"], [[1]])
                yield from first
                wait_until(lambda: list(tmp_path.glob("staging/*/upload/vectors")))
                server.process.terminate()
                heard.append(next(health).status)
                yield end

            drained = outcome(channel, CREATE, requests())
            assert heard == [health_pb2.HealthCheckResponse.NOT_SERVING]
            assert drained.code() == grpc.StatusCode.OK
            assert server.process.wait(30) == 0
            assert job.code() == grpc.StatusCode.UNAVAILABLE
        assert not any(map(alive, processes))
        assert not list((tmp_path / "staging").iterdir())
        assert all(line.startswith("{") for line in server.log.splitlines()), server.log


@pytest.mark.parametrize("workers", [1, 2])
def test_no_process_outlives_a_killed_server(tmp_path, sample, workers):
    with Server(tmp_path, "--workers", workers) as server:
        small_en(server, sample)
        with endless_job(server.address):
            processes = family(server)
            assert len(processes) >= 2 * workers - 1
            server.process.kill()
            wait_until(lambda: not any(map(alive, processes)), 10)


def test_a_deleted_version_is_unmapped_everywhere(server, client, sample, name):
    def mapped():
        processes = [psutil.Process(server.process.pid), *family(server)]
        return {each.path for process in processes for each in process.memory_maps() if str(server.data) in each.path}

    before = mapped()
    client.create_model(name, sample[0][:200], sample[1][:200])
    client.neighbors(name, "the")
    client.train_map(name, most_frequent=50)
    assert mapped() - before
    client.delete_model(name)
    wait_until(lambda: mapped() <= before, 10)


def test_metrics_count_calls_errors_jobs_and_models_over_all_workers(tmp_path, sample):
    with Server(tmp_path, "--metrics-listen", 0, "--workers", 2) as server, server.client(connections=16) as client:

        def metric(pattern):
            page = urllib.request.urlopen(f"http://127.0.0.1:{server.facts['metrics_port']}/metrics").read().decode()
            return sum(map(float, re.findall(rf"^wordvane_{pattern} (\S+)$", page, re.MULTILINE)))

        small_en(server, sample)
        for _ in range(48):
            client.neighbors("en", "the")
        with pytest.raises(errors.UnknownWordError):
            client.neighbors("en", "zzzz")
        assert metric('call_seconds_count{code="OK",method="FindNeighbors"}') == 48
        assert metric('call_seconds_count{code="NOT_FOUND",method="FindNeighbors"}') == 1
        with endless_job(server.address):
            wait_until(lambda: metric("running_jobs") == metric("open_versions") == 1)
        wait_until(lambda: metric("running_jobs") == 0)
        listening = {each.laddr.ip for each in psutil.Process(server.process.pid).net_connections() if not each.raddr}
        assert listening == {"127.0.0.1"}


def test_lookups_are_retried_over_a_restart(tmp_path):
    with Server(tmp_path) as first:
        client = first.client()
        client.create_model("toy", ["a", "b"], [[1, 0], [1, 1]])
    with client, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.neighbors, "toy", "a")
        with Server(tmp_path, "--listen", first.address):
            assert answer.result().words == ["b"]


def test_a_write_whose_answer_is_lost_is_not_sent_again():
    received = []

    def drop(request, context):
        received.append(request)
        context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")

    mock = grpc.server(ThreadPoolExecutor(2))
    services = {
        "wordvane.v1.ModelService": {"DeleteModel": grpc.unary_unary_rpc_method_handler(drop)},
        "grpc.health.v1.Health": {"Check": grpc.unary_unary_rpc_method_handler(lambda *_: b"\x08\x01")},
    }
    mock.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(*each) for each in services.items()])
    port = mock.add_insecure_port("127.0.0.1:0")
    mock.start()
    try:
        with Client(f"127.0.0.1:{port}") as client, pytest.raises(errors.UnavailableError, match="may have done so"):
            client.delete_model("news")
    finally:
        mock.stop(0)
    assert len(received) == 1


def test_a_lookup_has_a_deadline(server, en):
    server_process = psutil.Process(server.process.pid)
    with server.client(timeout=0.5) as client:
        client.models()
        server_process.suspend()
        resume = threading.Timer(10, server_process.resume)
        resume.start()
        try:
            with pytest.raises(errors.DeadlineExceededError):
                client.neighbors(en, "king")
        finally:
            resume.cancel()
            server_process.resume()


def test_an_embedding_script_needs_no_main_guard_and_ignores_proxies_and_local_modules(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/numpy.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "script.py").write_text(
        "from wordvane_server import embedded\n"
        "print('ran')\n"
        "for _ in range(2):\n"
        "    with embedded('data') as client:\n"
        "        print(client.create_model('toy', ['a'], [[1]]).version)\n"
    )
    long_folder = tmp_path / ("t" * 120)
    long_folder.mkdir()
    variables = environment(http_proxy="http://127.0.0.1:9", TMPDIR=str(long_folder))
    run = subprocess.run([sys.executable, "../script.py"], cwd=tmp_path / "work", env=variables, capture_output=True)
    assert (run.stdout, run.stderr) == (b"ran\n1\n2\n", b"")


def test_a_large_server_keeps_its_job_process_warm_and_its_keys_to_itself(tmp_path, monkeypatch):
    """A child inherits its parent's peak memory, which must not count as its own."""
    monkeypatch.setenv("WORDVANE_API_KEY", "admin-3f9a1c")
    with mmap.mmap(-1, 1100 << 20) as ballast:
        ballast[:: mmap.PAGESIZE] = bytes(len(ballast) // mmap.PAGESIZE)
    others = set(psutil.Process().children())
    with embedded(tmp_path) as client:
        (warm,) = set(psutil.Process().children()) - others
        client.create_model("toy", ["a"], [[1]])
        assert alive(warm)
        assert "admin-3f9a1c" not in warm.environ().values()


def test_an_embedded_server_opens_more_models_than_the_usual_limit_on_files_allows(tmp_path):
    script = (
        "import resource, wordvane_server\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (80, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))\n"
        "with wordvane_server.embedded('data') as client:\n"
        "    for _ in range(15):\n"
        "        client.embed(client.create_model('toy', ['a'], [[1]]).reference, ['a'])\n"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment(), capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")


def test_a_store_that_hangs_holds_up_neither_other_models_nor_stopping(tmp_path, monkeypatch):
    fetch, fetching, released = Store.fetch, threading.Event(), threading.Event()

    def hang(store, kind, reference):
        if reference.startswith("stuck"):
            fetching.set()
            released.wait(40)
        return fetch(store, kind, reference)

    monkeypatch.setattr(Store, "fetch", hang)
    monkeypatch.setattr("wordvane._operations._RESTART_SECONDS", 0)
    with ThreadPoolExecutor(100) as pool:
        try:
            with embedded(tmp_path) as local, Client(local.address, timeout=10, job_timeout=20) as client:
                client.create_model("stuck", ["a"], [[1]])
                waiting = [pool.submit(client.embed, "stuck", ["a"]) for _ in range(100)]
                assert fetching.wait(10)
                client.create_model("other", ["a"], [[2]])
                assert client.embed("other", ["a"]) == [[2]]
                assert not any(each.done() for each in waiting)
                stopping = time.monotonic()
            assert time.monotonic() - stopping < 20
        finally:
            released.set()


def test_a_large_result_comes_whole_from_its_job(client, en, name):
    trained = client.train_map(en, most_frequent=200, rows=45, columns=45, epochs=1, name=name)
    assert trained.codebook.nbytes > 2 << 20
    assert (trained.codebook == client.get_map(name).codebook).all()
    client.delete_map(name)
