import os
import signal

import numpy as np
import pytest

from tests.servers import Server

distributed = pytest.importorskip("distributed", reason="Dask is not installed; it is the `dask` extra")

SETTINGS = {"most_frequent": 1500, "rows": 20, "columns": 20, "epochs": 60, "exact": True}


def test_a_dask_map_equals_the_local_one_and_survives_a_lost_worker(client, en, sample, tmp_path):
    local = client.train_map(en, **SETTINGS)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as watcher,
        Server(tmp_path, "--dask-scheduler", cluster.scheduler_address) as server,
        server.client() as remote,
    ):
        remote.create_model("en", sample[0][:1500], sample[1][:1500])
        workers, events, killed = watcher.run(os.getpid), [], []

        def lose_a_worker(event):
            events.append(event.epoch)
            if event.epoch == 3:
                holder = next(
                    worker for worker, keys in watcher.has_what().items() if any("Inputs" in str(key) for key in keys)
                )
                os.kill(workers[holder], signal.SIGKILL)
                killed.append(holder)

        found = remote.train_map("en", on_progress=lose_a_worker, **SETTINGS)
    assert killed and events == list(range(1, 61))
    assert np.allclose(found.codebook, local.codebook, atol=1e-5)
    assert np.array_equal(found.cells, local.cells)


def test_a_silent_scheduler_is_named(monkeypatch):
    import socket

    from wordvane_server.core.errors import Unavailable
    from wordvane_server.jobs import dask_crew

    monkeypatch.setattr(dask_crew, "_PATIENCE_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="--dask-scheduler"):
            dask_crew.dask_workers(f"tcp://127.0.0.1:{ours.getsockname()[1]}", []).__enter__()
