"""A client that has a server of its own, for as long as it is open."""

import os
from contextlib import ExitStack

from wordvane import Client
from wordvane.errors import InvalidArgumentError
from wordvane_server.core.limits import Limits
from wordvane_server.rpc.embedding import embedded_client


class EmbeddedClient(Client):
    def __init__(
        self, data_dir: str | os.PathLike[str] | None, limits: Limits | None, dask_scheduler: str | None, warm: bool
    ) -> None:
        if not isinstance(data_dir, str | os.PathLike | None):
            raise InvalidArgumentError(f"data_dir cannot be {data_dir!r:.60}. Give a folder's path.")
        if not isinstance(limits, Limits | None):
            raise InvalidArgumentError(f"limits cannot be {limits!r:.60}. Give a wordvane_server.Limits(...).")
        for name, value in vars(limits or Limits()).items():
            if not isinstance(value, int) or value < 0:
                raise InvalidArgumentError(f"{name} cannot be {value!r:.60}. Give a whole number that is not negative.")
        given = {"data": data_dir and os.fspath(data_dir), "limits": limits, "dask_scheduler": dask_scheduler}
        self._server = ExitStack()
        serving = embedded_client({name: value for name, value in given.items() if value}, warm=warm)
        super().__init__(self._server.enter_context(serving).address, timeout=None)

    def close(self) -> None:
        """Close the connections, and stop the server."""
        with self._server:
            super().close()
