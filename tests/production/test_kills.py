"""`kill -9` at random moments of writes. KILLS sets how many; the full run has 100."""

import json
import os
import random
import threading
import time

import numpy as np
import pytest

from tests.servers import Server, wait_until
from wordvane import errors

KILLS = int(os.environ.get("KILLS", 4))
WORDS = [f"w{number}" for number in range(300)]


def vectors_of(seed):
    return np.random.default_rng(seed).normal(size=(len(WORDS), 20)).astype(np.float32)


class Writer:
    """Writes to one name for ever, and remembers what was acknowledged and what is in doubt."""

    def __init__(self, name, folder):
        self.name, self.file, self.random = name, folder / f"{name}.txt", random.Random(name)
        self.stored, self.alias, self.maps = {}, None, set()
        self.doubt = None
        self.acknowledged = 0

    def step(self, client):
        removable = [number for number in self.stored if number != self.alias]
        action = self.random.choice(["import", "import", "alias", "map", "delete"] if removable else ["import"])
        if action == "import":
            seed = self.random.randrange(1 << 30)
            rows = (
                f"{word} {' '.join(map(repr, row))}\n"
                for word, row in zip(WORDS, vectors_of(seed).tolist(), strict=True)
            )
            self.file.write_text("".join(rows))
            self.doubt = action, seed
            self.stored[client.import_model(self.name, self.file).version] = seed
        else:
            number = self.random.choice(removable)
            self.doubt = action, number
            if action == "alias":
                client.set_alias(f"{self.name}@{number}", "prod", expected_version=self.alias or 0)
                self.alias = number
            elif action == "map":
                client.train_map(f"{self.name}@{number}", most_frequent=300, rows=5, columns=5, name=self.name)
                self.maps.add(client.maps(self.name)[-1].version)
            else:
                client.delete_model(f"{self.name}@{number}", force=True)
                del self.stored[number]
        self.doubt = None
        self.acknowledged += 1

    def run(self, client, failures):
        try:
            while True:
                self.step(client)
        except errors.UnavailableError:
            return
        except Exception as error:
            failures.append(error)

    def check(self, client):
        """The write in doubt happened whole or not at all; everything else is as acknowledged."""
        found = {model.version: model for model in client.models() if model.name == self.name}
        action, value = self.doubt or (None, None)
        if action == "import" and (new := found.keys() - self.stored.keys()):
            self.stored[max(new)] = value
        if action == "delete" and value not in found:
            del self.stored[value]
        if action == "alias" and found[value].aliases:
            self.alias = value
        self.doubt = None
        assert found.keys() == self.stored.keys()
        assert [number for number, model in found.items() if model.aliases] == ([self.alias] if self.alias else [])
        assert self.maps <= {each.version for each in client.maps() if each.name == self.name}
        for number in sorted(self.stored)[-5:]:
            np.testing.assert_array_equal(client.embed(f"{self.name}@{number}", WORDS), vectors_of(self.stored[number]))


@pytest.mark.timeout(120 + 20 * KILLS)
def test_every_acknowledged_write_survives_and_nothing_half_made_shows(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane._operations._RESTART_SECONDS", 0)
    data, moments, failures = tmp_path / "data", random.Random(0), []
    writers = [Writer(name, tmp_path) for name in ("one", "two", "three")]

    def swept():
        catalog = json.loads((data / "catalog.json").read_text())
        names = [history for kind in catalog["names"].values() for history in kind.values()]
        folders = {entry["folder"] for history in names for entry in history["versions"].values()}
        on_disk = {path.name for part in ("versions", "staging") for path in (data / part).iterdir()}
        return on_disk == folders and not catalog["loose"]

    for kill in range(KILLS + 1):
        with Server(data, "--job-niceness=0", env={"TMPDIR": str(tmp_path)}) as server, server.client() as client:
            if kill:
                wait_until(swept, 40)
            for writer in writers:
                writer.check(client)
            assert not any(verdict.damage or verdict.index_damaged for verdict in client.verify())
            if kill == KILLS:
                break
            threads = [threading.Thread(target=writer.run, args=(client, failures)) for writer in writers]
            for thread in threads:
                thread.start()
            time.sleep(moments.uniform(0.2, 1.5))
            server.process.kill()
            for thread in threads:
                thread.join()
            assert not failures
    print(sum(writer.acknowledged for writer in writers), "acknowledged writes")
    assert sum(writer.acknowledged for writer in writers) > KILLS
