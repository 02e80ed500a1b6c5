import json
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import grpc
import numpy as np
import psutil
import pytest

from tests.production.jobs import endless_job
from tests.raw import CREATE, creation, outcome, start_call
from tests.servers import Server, wait_until
from wordvane import errors
from wordvane_server import embedded

WORDS, VECTORS = ["a", "b", "c"], np.eye(3) + 1


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[-1 if len(data) < 400 else len(data) // 2] ^= 0x10
    path.write_bytes(data)


def folder_of(data, name):
    versions = json.loads((data / "catalog.json").read_text())["names"]["model"][name]["versions"]
    return data / "versions" / versions["1"]["folder"]


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda messages: messages.pop(), "INVALID_ARGUMENT"),
        (lambda messages: messages.pop(0), "INVALID_ARGUMENT"),
        (lambda messages: messages.insert(1, messages[0]), "INVALID_ARGUMENT"),
        (lambda messages: messages.insert(1, b"\xff\xff"), "INVALID_ARGUMENT"),
        (lambda messages: messages.pop(1), "DATA_LOSS"),
        (lambda messages: messages[1].upload.rows.vectors.values.reverse(), "DATA_LOSS"),
    ],
)
def test_an_incomplete_or_altered_upload_stores_nothing(server, client, name, spoil, code):
    messages = creation(name, WORDS, np.arange(9).reshape(3, 3))
    spoil(messages)
    with grpc.insecure_channel(server.address) as channel:
        assert outcome(channel, CREATE, messages).code().name == code
    assert name not in [model.name for model in client.models()]


def test_a_cancelled_upload_stores_nothing(server, client, name):
    staging, cancelled = server.data / "staging", threading.Event()

    def requests():
        yield from creation(name, WORDS, VECTORS)[:-1]
        cancelled.wait(30)

    with grpc.insecure_channel(server.address) as channel:
        call = start_call(channel, CREATE, requests())
        wait_until(lambda: list(staging.glob("*/upload/vectors")))
        call.cancel()
        cancelled.set()
    wait_until(lambda: not list(staging.iterdir()))
    assert name not in [model.name for model in client.models()]


def test_a_crashed_job_fails_only_its_own_call(server, client, en, name):
    with endless_job(server.address) as call:
        for child in psutil.Process(server.process.pid).children():
            child.kill()
        assert call.code() == grpc.StatusCode.ABORTED
        assert "SIGKILL" in call.details()
    assert client.create_model(name, WORDS, VECTORS).version == 1


def test_a_full_disk_fails_only_the_write_and_a_delete_still_frees_space(tmp_path):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=8m none "$0" && exec "$@"', tmp_path]
    if subprocess.run(["env", *mount, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    large = list(map(str, range(2000))), np.random.default_rng(0).normal(size=(2000, 100))
    with Server(tmp_path, prefix=mount) as server, server.client() as client:
        client.create_model("kept", WORDS, VECTORS)
        with pytest.raises(errors.DiskFullError, match="disk is full"):
            for _ in range(20):
                client.create_model("large", *large)
        with pytest.raises(OSError, match="No space"):
            Path(f"/proc/{server.process.pid}/root{tmp_path}/filler").write_bytes(bytes(9 << 20))
        assert list(client.words("kept")) == WORDS
        for number in range(3):  # none of these may use up the room that is kept for deleting
            with suppress(errors.DiskFullError):
                client.set_alias("kept", f"alias{number}")
            client.models()
            with suppress(OSError), Path(f"/proc/{server.process.pid}/root{tmp_path}/filler").open("ab", 0) as filler:
                filler.write(bytes(1 << 20))
        assert client.delete_model("large")
        assert client.create_model("large", *large).word_count == 2000
        assert not any(verdict.damage for verdict in client.verify())
        assert not server.events("bug")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda folder: flip_a_byte(folder / "vectors.npy"),
        lambda folder: flip_a_byte(folder / "words.txt"),
        lambda folder: flip_a_byte(folder / "manifest.json"),
        lambda folder: (folder / "vectors.npy").write_bytes(b"?" * (folder / "vectors.npy").stat().st_size),
        lambda folder: (folder / "vectors.npy").write_bytes(b""),
        lambda folder: (folder / "scales.npy").unlink(),
    ],
)
def test_damage_is_data_loss_and_other_models_keep_serving(server, client, cli, en, name, spoil):
    client.create_model(name, WORDS, VECTORS)
    spoil(folder_of(server.data, name))
    for use in (lambda: client.neighbors(name, "a"), lambda: client.edit_model(name, remove=["a"])):
        with pytest.raises(errors.DataLossError, match=f"{name}@1 is damaged"):
            use()
    assert cli("verify", name).status == 1
    assert {name, en} <= {model.name for model in client.models()}
    assert client.neighbors(en, "he", limit=1).words == ["him"]
    assert client.delete_model(name) == [f"{name}@1"]


def test_damage_in_a_large_version_is_found_in_the_background(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane_server.store.shelf._CHECKED_AT_ONCE", 0)
    with embedded(tmp_path) as client:
        client.create_model("m", WORDS, VECTORS)
        flip_a_byte(folder_of(tmp_path, "m") / "vectors.npy")
        with pytest.raises(errors.DataLossError, match=r"vectors\.npy fails its checksum"):
            wait_until(lambda: not client.neighbors("m", "a"))


def test_a_version_in_a_newer_format_is_refused(server, client, name):
    client.create_model(name, WORDS, VECTORS)
    manifest = folder_of(server.data, name) / "manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "format": 2}))
    with pytest.raises(errors.NewerFormatError, match="Upgrade Wordvane"):
        client.neighbors(name, "a")
    client.delete_model(name)


@pytest.mark.parametrize("spoil", [flip_a_byte, lambda path: path.unlink()])
def test_a_damaged_index_is_rebuilt(server, client, sample, name, spoil):
    words, vectors = sample
    client.create_model(name, words + [f"not {each}" for each in words], np.vstack([vectors, -vectors]))
    index = folder_of(server.data, name) / "index"
    spoil(max(index.glob("*.npy"), key=lambda path: path.stat().st_size))
    assert client.verify(name) == [("model", f"{name}@1", "", True)]
    assert client.neighbors(name, "king").words == client.neighbors(name, "king", exact=True).words
    wait_until(lambda: not client.verify(name)[0].index_damaged, 60)
