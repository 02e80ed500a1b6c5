"""Child processes that start fresh and never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

_KEYS = ("WORDVANE_API_KEY", "WORDVANE_READ_KEYS")  # jobs parse users' files, and have no use for them
# By default BLAS and OpenMP each spin between calls, on the cores that the other, and lookups, are waiting for.
_QUIET_THREADS = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "20"}


def quiet_threads() -> None:
    """Do for this process what `start_child` does for others. It must come before NumPy and faiss are imported."""
    os.environ.update(_QUIET_THREADS | os.environ)


def start_child(module: str, *, sockets: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """Run a module, with the sockets' numbers as its arguments.

    A fork is unsafe once gRPC or OpenMP has run, and `multiprocessing` would import an embedding script again.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, sockets)],  # -P: no file in the current folder shadows a library
        stdin=subprocess.PIPE,  # the lifeline
        stdout=subprocess.DEVNULL,
        pass_fds=sockets,
        env=_QUIET_THREADS | {name: value for name, value in os.environ.items() if name not in _KEYS},
        process_group=0,  # so that Ctrl-C reaches only the parent, and a kill reaches the child's own children
    )


def end_with_parent() -> None:
    """Call first in a child. Its standard input closes when the parent dies, even by `kill -9`."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


def kill_child(child: subprocess.Popen[bytes]) -> None:
    """End a child and its own children at once. The caller still waits for it."""
    if child.poll() is None:
        os.killpg(child.pid, signal.SIGKILL)
    if child.stdin:
        child.stdin.close()
