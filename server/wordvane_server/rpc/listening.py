"""Checks the address that a server is about to listen on."""

import socket
import sys
from contextlib import suppress

from wordvane_server.core.errors import InvalidArgument, quoted
from wordvane_server.rpc.access import Keys, is_local
from wordvane_server.rpc.settings import Settings


def host_and_port(address: str) -> tuple[str, int]:
    """A bare port is on loopback."""
    host, _, port = address.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise InvalidArgument(f"{quoted(address)} is not an address to listen on. Write HOST:PORT, as 127.0.0.1:50051.")
    return host.strip("[]") or "127.0.0.1", int(port)


def claim_address(settings: Settings) -> str:
    """The address with its port chosen, once it is known to be safe and free."""
    if settings.workers > 1 and (sys.platform != "linux" or settings.listen.startswith("unix:")):
        raise InvalidArgument("Only a TCP port on Linux spreads calls over workers. Use one worker, or HOST:PORT.")
    if settings.listen.startswith("unix:"):
        return _claim_socket(settings)
    host, port = host_and_port(settings.listen)
    if not (is_local(host) or Keys(settings) or settings.allow_anonymous):
        raise InvalidArgument(
            f"Listening on {settings.listen} would let anyone who can reach this machine read and delete models. "
            "Set WORDVANE_API_KEY, or pass --allow-anonymous if something else keeps strangers out."
        )
    try:
        # Without SO_REUSEPORT this fails whoever holds the port, even another server's workers.
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise InvalidArgument(
            f"Cannot listen on {settings.listen}: {(error.strerror or '').partition(' (')[0]}. "
            "Stop what is using it, or choose another address with --listen."
        ) from None
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _claim_socket(settings: Settings) -> str:
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.connect(settings.listen.removeprefix("unix:").removeprefix("//"))
        raise InvalidArgument(f"Another server listens on {settings.listen}. Stop it, or choose another path.")
    return settings.listen
