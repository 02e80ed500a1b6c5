"""The Wordvane server. Start one with `wordvane serve`, or inside a program with `embedded`."""

import os
from contextlib import AbstractContextManager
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
) -> AbstractContextManager["Client"]:
    """Run the real server in this process, on a private socket, and yield the ordinary client.

    What is not given comes from the WORDVANE_* variables, as for `wordvane serve`. Without `warm`, the process for
    long jobs starts only when the first one needs it.
    """
    from wordvane_server.rpc.embedding import embedded_client  # here, so that `wordvane --help` imports little

    given = {"data": data_dir and os.fspath(data_dir), "limits": limits, "dask_scheduler": dask_scheduler}
    return embedded_client({name: value for name, value in given.items() if value}, warm=warm)
