"""Keeps a port that workers share closed to every other program, on Linux.

Workers share it by SO_REUSEPORT, which by itself lets any gRPC server of the same user join and take calls.
"""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wordvane_server.core.errors import InvalidArgument


class SharedPort:
    """Holds a socket that is bound to the port but never listens. Others can bind only while it allows reuse."""

    def __init__(self, host: str, port: int) -> None:
        self._port = port
        self._guard = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._claim = socket.socket(socket.AF_UNIX)  # decides between two servers that start at the same moment
        try:
            self._claim.bind(f"\0wordvane {host} {port}")
            self._guard.bind((host, port))
        except OSError as error:
            self.close()
            raise InvalidArgument(f"Cannot share {host}:{port}: {error.strerror}. Choose another address.") from None

    @contextmanager
    def open_to_workers(self) -> Iterator[None]:
        self._guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            yield
        finally:
            # The kernel remembers the address of the last SO_REUSEPORT bind, and admits the next one to that address
            # without looking at the guard. A bind to another address makes it forget.
            with socket.socket() as other, suppress(OSError):
                other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
                other.bind(("127.255.255.254", self._port))
            self._guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)

    def close(self) -> None:
        self._guard.close()
        self._claim.close()
