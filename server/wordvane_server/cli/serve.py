"""Commands that start and check a server."""

from dataclasses import MISSING, fields, make_dataclass
from typing import Annotated, Any

from typer import Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.session import Session
from wordvane_server.core.limits import Limits
from wordvane_server.rpc.settings import Settings, variable

HEADING = "Serve"


def _flags(kind: type) -> Any:
    """A dataclass of settings as a group of options, so that each is declared only there."""
    options = []
    for each in fields(kind):
        if "help" in each.metadata:
            default = each.default if each.default_factory is MISSING else each.default_factory()
            option = Option(
                "--" + each.name.replace("_", "-"),
                envvar=variable(each.name),
                help=each.metadata["help"],
                show_default=bool(default) and each.default is not MISSING,
                min=each.metadata.get("least", 1) if each.type is int else None,
                metavar="N" if each.type is int else None,
            )
            options.append((each.name, Annotated[each.type, option], default))
    return make_dataclass(f"{kind.__name__}Flags", options)


_SettingFlags, _LimitFlags = _flags(Settings), _flags(Limits)


@command(
    "serve", "serve", "serve --listen 0.0.0.0:50051 --data /srv/wordvane --workers 4   # with WORDVANE_API_KEY set"
)
def serve(settings: _SettingFlags, limits: _LimitFlags) -> None:  # type: ignore[valid-type]
    """Run the gRPC server, until SIGTERM or Ctrl-C."""
    from wordvane_server.rpc import supervisor

    supervisor.serve(Settings(**vars(settings), limits=Limits(**vars(limits))))


@command("ping", "ping --server 127.0.0.1:50051")
def ping(session: Session) -> None:
    """Check that a server is serving. Needs no key, and exits with 1 if it is not."""
    session.server = session.server or Settings.listen
    seconds = session.client.ping()
    session.say(
        {"server": session.server, "seconds": seconds}, f"{session.server} is serving ({seconds * 1000:.1f} ms)."
    )
