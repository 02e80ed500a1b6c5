"""Real server processes, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wordvane import Client

WORDVANE = [sys.executable, "-P", "-m", "wordvane_server"]


def environment(**variables):
    """This process's environment without its own Wordvane settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("WORDVANE_")} | variables


def wait_until(condition, seconds=30):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return result


class Server:
    """`wordvane serve` on a free loopback port. A later --listen among the flags wins."""

    def __init__(self, data, *flags, env=None, prefix=()):
        self.data = data
        descriptor, name = tempfile.mkstemp(suffix=".log")
        self._log = Path(name)
        command = [*prefix, *WORDVANE, "serve", "--listen", "127.0.0.1:0", "--data", data, *flags]
        self.process = subprocess.Popen(map(str, command), stderr=descriptor, env=environment(**(env or {})))
        os.close(descriptor)
        try:
            wait_until(lambda: self.events("serving") or self.process.poll() is not None, 90)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.stop()
            raise
        self.facts = self.events("serving")[0]
        self.address = self.facts["address"]

    @property
    def log(self):
        return self._log.read_text()

    def events(self, name):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    def client(self, *args, **options):
        return Client(self.address, *args, **options)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._log.unlink(missing_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
