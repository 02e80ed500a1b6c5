"""The vector indexes that lookups are compared with. Each searches unit vectors by inner product."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np


class Scann:
    """Two lists for each vector (SOAR), anisotropic codes and re-scoring, as its guide recommends."""

    name = "ScaNN in-process"

    def __init__(self, scann, units):
        leaves = 2 * round(len(units) ** 0.5)
        builder = scann.scann_ops_pybind.builder(units, 10, "dot_product")
        builder = builder.tree(leaves, leaves // 10, min(len(units), 100_000), spherical=True, soar_lambda=1.5)
        self._searcher = builder.score_ah(2, anisotropic_quantization_threshold=0.2).reorder(150).build()
        self._searcher.set_num_threads(os.cpu_count())
        self.efforts = [max(round(leaves * share), 1) for share in np.geomspace(1 / 64, 1, 13)]

    def search(self, direction, count, effort):
        return self._searcher.search(direction, count, leaves_to_search=effort)[0]

    def search_batch(self, directions, count, effort):
        return self._searcher.search_batched_parallel(directions, count, leaves_to_search=effort)[0]


class Pgvector:
    """HNSW with its default shape, held in memory, and asked through a prepared binary statement."""

    name = "pgvector"
    efforts = (20, 40, 60, 100, 150, 250, 400, 650, 1000)

    def __init__(self, connection, units):
        from pgvector.psycopg import register_vector

        connection.execute("CREATE EXTENSION vector")
        register_vector(connection)
        connection.execute(f"CREATE UNLOGGED TABLE words (id integer, embedding vector({units.shape[1]}))")
        connection.execute("ALTER TABLE words ALTER embedding SET STORAGE PLAIN")
        with connection.cursor().copy("COPY words FROM STDIN WITH (FORMAT BINARY)") as copy:
            copy.set_types(["integer", "vector"])
            for row in enumerate(units):
                copy.write_row(row)
        connection.execute("CREATE INDEX ON words USING hnsw (embedding vector_ip_ops)")
        connection.execute("ANALYZE words")
        connection.execute("SET enable_seqscan = off")
        self._connection, self._effort = connection, None

    def search(self, direction, count, effort):
        if effort != self._effort:
            self._connection.execute(f"SET hnsw.ef_search = {effort}")
            self._effort = effort
        statement = f"SELECT id FROM words ORDER BY embedding <#> %b LIMIT {count}"
        return [row for (row,) in self._connection.execute(statement, [direction], prepare=True, binary=True)]


@contextmanager
def postgres(psycopg, megabytes):
    """A connection to a new PostgreSQL on loopback. It refuses to run as root, so root runs it as `nobody`."""
    user = "nobody" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "listen_addresses": "127.0.0.1",
        "port": port,
        "unix_socket_directories": "''",
        "shared_buffers": f"{megabytes}MB",
        "maintenance_work_mem": f"{megabytes}MB",
        "max_parallel_maintenance_workers": os.cpu_count(),
        "dynamic_shared_memory_type": "sysv",  # a container's /dev/shm is too small for a parallel build
        "fsync": "off",
    }
    password = os.urandom(16).hex()
    with tempfile.TemporaryDirectory() as folder:

        def run(*command):
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-D", "data", "-U", "bench", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        flags = " ".join(f"-c {name}={value}" for name, value in settings.items())
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", flags)
        try:
            address = f"host=127.0.0.1 port={port} user=bench password={password} dbname=postgres"
            with psycopg.connect(address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
