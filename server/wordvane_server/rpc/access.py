"""Who may call what."""

import enum
import hashlib
import hmac
import ipaddress
import socket
from typing import Any

from wordvane_server.core.errors import InvalidArgument, PermissionDenied, Unauthenticated
from wordvane_server.rpc.settings import Settings


class Access(enum.Enum):
    READ = "read"  # any key
    WRITE = "write"  # only the admin key


class Keys:
    """With no key set, every caller may do everything."""

    def __init__(self, settings: Settings) -> None:
        keys = [(key.strip(), False) for key in settings.read_keys.split(",")] + [(settings.api_key.strip(), True)]
        if not all(key.isascii() and key.isprintable() for key, _ in keys):
            raise InvalidArgument("An API key holds a character outside printable ASCII. Use letters and digits.")
        if (settings.api_key.strip(), False) in keys and settings.api_key.strip():
            raise InvalidArgument("The admin key is also a read-only key. Give them different values.")
        self._keys = [(_digest(key), may_write) for key, may_write in keys if key]

    def __bool__(self) -> bool:
        return bool(self._keys)

    def admit(self, context: Any, access: Access) -> bool:
        """Refuse a caller who lacks the access. Returns whether the caller may write."""
        if not self._keys:
            return True
        for name, value in context.invocation_metadata():
            if name == "authorization" and value[:7].lower() == "bearer ":
                offered = _digest(value[7:])
                matches = [may_write for key, may_write in self._keys if hmac.compare_digest(key, offered)]
                if not matches:
                    raise Unauthenticated("The server does not know this API key. Check it with the operator.")
                if access is Access.WRITE and not matches[0]:
                    raise read_only()
                return matches[0]
        raise Unauthenticated(
            "This server needs an API key. Pass api_key, set WORDVANE_API_KEY, or send `authorization: Bearer KEY`."
        )


def read_only() -> PermissionDenied:
    return PermissionDenied("This API key is read-only. Use the admin key to store or delete.")


def _digest(key: str) -> bytes:
    """Digests have one length, so comparing them does not give away a key's."""
    return hashlib.blake2s(key.encode(errors="replace")).digest()


def is_local(host: str) -> bool:
    """Whether only this machine can reach a host that the server listens on."""
    try:
        addresses = socket.getaddrinfo(host, None, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError):
        raise InvalidArgument(f"Cannot find the host {host!r} to listen on. Use 127.0.0.1 or 0.0.0.0.") from None
    return all(ipaddress.ip_address(address[4][0]).is_loopback for address in addresses)
