"""The options that every command shares: where the server is, and how to print."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from wordvane_server import embedded
from wordvane_server.cli.output import print_json, print_table, printable
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.rpc.settings import variable

if TYPE_CHECKING:
    from wordvane import Client


def _option(name: str, metavar: str | None, meaning: str) -> Any:
    return Option(
        "--" + name.replace("_", "-"), envvar=variable(name), show_envvar=False, metavar=metavar, help=meaning
    )


@dataclass
class Session:
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False
    server: Annotated[str | None, _option("server", "HOST:PORT", "A running server, or several joined by commas.")] = (
        None
    )
    data: Annotated[str | None, Option(metavar="DIR", help="With no server, the store to work on.")] = None
    api_key: Annotated[str | None, _option("api_key", "KEY", "The server's key. Prefer WORDVANE_API_KEY.")] = None
    timeout: Annotated[float, _option("timeout", "SECONDS", "How long a server may take over a lookup.")] = 30
    tls: Annotated[bool, _option("tls", None, "Connect with TLS.")] = False
    tls_ca: Annotated[str | None, _option("tls_ca", "FILE", "Connect with TLS, trusting this authority.")] = None
    tls_client_cert: Annotated[str | None, _option("tls_client_cert", "FILE", "Certificate for mutual TLS.")] = None
    tls_client_key: Annotated[str | None, _option("tls_client_key", "FILE", "Private key for mutual TLS.")] = None

    def __post_init__(self) -> None:
        self._open = ExitStack()

    @cached_property
    def client(self) -> "Client":
        if self.server and self.data:
            raise InvalidArgument("Both --data and a server (--server or WORDVANE_SERVER) are named. Drop one.")
        if not self.server:
            return self._open.enter_context(embedded(self.data, warm=False))
        from wordvane import Client

        client = Client(
            self.server,
            self.api_key,
            timeout=self.timeout,
            tls=self.tls,
            tls_ca=self.tls_ca,
            tls_client_cert=self.tls_client_cert,
            tls_client_key=self.tls_client_key,
        )
        return self._open.enter_context(client)

    def table(self, result: Any, headers: Sequence[str], rows: Iterable[Sequence[Any]] | None = None) -> None:
        """Print a result as JSON, or else as a table: of `rows`, or of the result's own records."""
        if self.json:
            print_json(result)
        else:
            print_table(headers, result if rows is None else rows)

    def say(self, result: Any, sentence: str) -> None:
        """Print a result as JSON, or else a sentence about it."""
        if self.json:
            print_json(result)
        else:
            print(printable(sentence))

    def close(self) -> None:
        self._open.close()
