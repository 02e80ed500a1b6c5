import asyncio
import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from tests.raw import outcome
from tests.servers import WORDVANE, Server, environment
from tests.services import program
from wordvane import AsyncClient, Client, errors
from wordvane._methods import METHODS

ADMIN, READER = "admin-3f9a1c", "reader-77b2e0"
# A new method fails the walk below until someone decides here whether a read-only key may call it.
WRITES = {
    "CreateModel", "ImportModel", "TrainModel", "EditModel", "DeleteModel", "PruneVersions", "SetAlias", "DeleteAlias",
    "FitTranslator", "DeleteTranslator", "PublishAligned", "DeleteMap",
}  # fmt: skip


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, sample):
    keys = {"WORDVANE_API_KEY": ADMIN, "WORDVANE_READ_KEYS": f"other-key, {READER}"}
    with Server(tmp_path_factory.mktemp("guarded"), "--log-level", "debug", env=keys) as server:
        server.client(ADMIN).create_model("en", sample[0][:100], sample[1][:100])
        yield server


@pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.name)
def test_every_method_needs_a_key_and_writes_need_the_admin_key(guarded, method):
    def code(header):
        with grpc.insecure_channel(guarded.address) as channel:
            return outcome(channel, method, [b""], metadata=header and [("authorization", header)]).code().name

    for header in (None, "Bearer wrong", "Bearer ", ADMIN, f"Bearer {ADMIN[:-1]}", f"Basic {ADMIN}"):
        assert code(header) == "UNAUTHENTICATED"
    assert (code(f"Bearer {READER}") == "PERMISSION_DENIED") == (method.name in WRITES)
    assert code(f"bearer {ADMIN}") in ("OK", "INVALID_ARGUMENT", "NOT_FOUND")
    if not method.streams:
        assert method.repeatable == (method.name not in WRITES)


def test_a_read_only_key_trains_a_map_but_cannot_store_it(guarded):
    with guarded.client(READER) as client:
        assert client.train_map("en", most_frequent=20, rows=2, columns=2).codebook.shape == (2, 2, 300)
        with pytest.raises(errors.PermissionDeniedError, match="read-only"):
            client.train_map("en", most_frequent=20, name="kept")
        assert not client.maps()


def test_health_is_open_and_reflection_is_not(guarded):
    with grpc.insecure_channel(guarded.address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(channel).get_services()


def test_keys_are_never_logged_or_echoed(guarded):
    with pytest.raises(errors.UnauthenticatedError) as caught:
        guarded.client("mistyped-key").models()
    guarded.client(READER).models()
    assert {"OK", "UNAUTHENTICATED"} <= {line["code"] for line in guarded.events("call")}
    assert not [key for key in (ADMIN, READER, "mistyped-key") if key in guarded.log + str(caught.value)]


def refusal(*flags):
    run = subprocess.run([*WORDVANE, "serve", *flags], capture_output=True, text=True, env=environment(), timeout=60)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_listening_beyond_loopback_without_a_key_is_refused(tmp_path, host):
    assert "Set WORDVANE_API_KEY" in refusal("--listen", f"{host}:0", "--data", tmp_path, "--read-keys", " , ")


def test_a_port_in_use_is_refused(guarded, tmp_path):
    assert "already in use" in refusal("--listen", guarded.address, "--data", tmp_path)


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """Three self-signed certificates for loopback, each its own authority."""
    folder = tmp_path_factory.mktemp("pem")
    for who in ("server", "client", "stranger"):
        command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        command += f" -subj /CN={who} -addext subjectAltName=IP:127.0.0.1 -keyout {who}.key -out {who}.crt"
        subprocess.run([program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("mutual", [False, True])
def test_tls_admits_only_the_right_clients(pem, tmp_path, cli, mutual, monkeypatch):
    monkeypatch.setattr("wordvane._operations._FIRST_CONTACT_SECONDS", 0.2)
    flags = ["--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key"]
    right = {"tls_ca": pem / "server.crt"}
    wrong = [{}, {"tls_ca": pem / "stranger.crt"}]
    if mutual:
        flags += ["--tls-client-ca", pem / "client.crt"]
        wrong = [right, right | {"tls_client_cert": pem / "stranger.crt", "tls_client_key": pem / "stranger.key"}]
        right = right | {"tls_client_cert": pem / "client.crt", "tls_client_key": pem / "client.key"}

    async def create(address):
        async with AsyncClient(address, **right) as client:
            await client.create_model("toy", ["a"], [[1]])
            return await client.models()

    with Server(tmp_path, *flags) as server:
        assert asyncio.run(create(server.address)) == Client(server.address, **right).models()
        options = [f"--{name.replace('_', '-')}={path}" for name, path in right.items()]
        assert cli("words", "toy", "--server", server.address, *options).out == "a\n"
        for settings in wrong:
            with pytest.raises(errors.UnavailableError, match="TLS"):
                Client(server.address, **settings).models()


def test_a_key_that_does_not_match_the_certificate_is_explained(pem, tmp_path):
    flags = ["--tls-cert", pem / "server.crt", "--tls-key", pem / "client.key"]
    assert "key that matches" in refusal("--listen", "127.0.0.1:0", "--data", tmp_path, *flags)
