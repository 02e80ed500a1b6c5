"""The Wordvane server. Start one with `wordvane serve`, or inside a program with `embedded`."""

import os
from typing import TYPE_CHECKING

from wordvane_server.core.limits import Limits

if TYPE_CHECKING:
    from wordvane import Client

__all__ = ["Limits", "embedded"]


def embedded(
    data_dir: str | os.PathLike[str] | None = None,
    *,
    limits: Limits | None = None,
    dask_scheduler: str | None = None,
    warm: bool = True,
) -> "Client":
    """Run the real server in this process, on a private socket, and return the ordinary client.

    The server stops when the client is closed, as by a `with` block, or when the program ends.
    What is not given comes from the WORDVANE_* variables, as for `wordvane serve`. Without `warm`, the process for
    long jobs starts only when the first one needs it.
    """
    from wordvane_server.rpc.embedded_client import EmbeddedClient  # here, so that `wordvane --help` imports little

    return EmbeddedClient(data_dir, limits, dask_scheduler, warm)
