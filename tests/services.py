"""Real SeaweedFS and nginx on loopback, configured from deploy/. A test that needs a missing one is skipped."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.servers import wait_until

ROOT = Path(__file__).parent.parent


def missing(what):
    """`.ci/run` installs everything, so there this is a failure."""
    (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"not installed: {what}")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, folder):
    with (folder / "log").open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


def bucket(variables):
    from obstore.store import S3Store

    config = {name.lower(): value for name, value in variables.items()}
    return S3Store("wordvane", config=config, client_options={"allow_http": True})


@contextmanager
def seaweedfs(folder):
    """Yields the process, and the variables with which a server reaches it."""
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        program("weed"),
        *("server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", f"-dir={folder}"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=0", "-master.raftHashicorp"),
        *("-s3", "-s3.port.iceberg=0", f"-s3.config={ROOT / 'deploy/seaweedfs.json'}"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "wordvane",
        "AWS_SECRET_ACCESS_KEY": "change-this-before-publishing-the-store",
    }
    with running(command, folder) as process:
        wait_until(lambda: listens(ports["s3.port"]), 90)
        master = f"127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        wait_until(lambda: not subprocess.run(["sh", ROOT / "deploy/seaweedfs-bucket.sh", master]).returncode, 60)
        assert not any(bucket(variables).list())  # fails without the bucket, which a PUT would create
        for _ in range(3):  # waits until its volumes are ready
            bucket(variables).put("ready", b"ready" * 1000)
        yield process, variables
    for port in ports.values():
        for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
            leftover.unlink()


@contextmanager
def nginx(folder, first, second):
    """Yields the address of the deployment's own configuration, in front of two replicas."""
    (port,) = free_ports(1)
    site = (ROOT / "deploy/nginx.conf").read_text().replace("listen 50052", f"listen 127.0.0.1:{port}")
    site = site.replace("replica-1:50051", first).replace("replica-2:50051", second)
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {temporary} {site} }}"
    )
    with running([program("nginx"), "-e", "stderr", "-c", str(folder / "nginx.conf")], folder):
        wait_until(lambda: listens(port))
        yield f"127.0.0.1:{port}"
