import contextlib
import io
import itertools
import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests.servers import Server
from tests.services import seaweedfs
from wordvane_server.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
for variable in [name for name in os.environ if name.startswith("WORDVANE_")]:
    del os.environ[variable]

_names = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server process that all tests share. Use `name` for whatever a test stores."""
    with Server(tmp_path_factory.mktemp("data"), "--job-niceness", "0") as running:
        yield running
        assert not running.events("bug"), running.events("bug")[0]["traceback"]


@pytest.fixture(scope="session")
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def name():
    """A name that no other test uses."""
    return f"test{next(_names)}"


@pytest.fixture(scope="session")
def sample():
    """The demo's real words and vectors, most frequent first."""
    from wordvane_server.sample import load_sample

    return load_sample()


@pytest.fixture(scope="session")
def en(client, sample):
    """The name of the sample as a model, not to be changed."""
    return client.create_model("en", *sample).name


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(server, monkeypatch):
    """Runs a command in this process against the shared server: `cli("near", "en", "king", "--json").json`."""
    monkeypatch.setenv("WORDVANE_SERVER", server.address)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wordvane", *map(str, arguments)])
        out, err, status = io.StringIO(), io.StringIO(), 0
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                main()
            except SystemExit as stop:
                if isinstance(stop.code, str):
                    print(stop.code, file=err)
                status = 1 if isinstance(stop.code, str) else stop.code or 0
        return Run(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def object_store(tmp_path_factory):
    """A real S3 server: its process, and the variables that reach it."""
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as found:
        yield found


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of tests' names: packed ones hold the time, and every test process must collect the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep on one test process the tests that share something slow to start."""
    for item in items:
        shares_s3 = item.path.name in ("test_store.py", "test_replicas.py")
        item.add_marker(pytest.mark.xdist_group("s3" if shares_s3 else f"{item.path.parent.name}.{item.path.stem}"))
