"""The entry point: picks a command, and turns errors into one sentence."""

import difflib
import io
import os
import signal
import sys

from wordvane_server.cli import (
    clusters,
    demo,
    exploration,
    lookups,
    maps,
    models,
    serve,
    training,
    transfer,
    translation,
)
from wordvane_server.cli.commands import COMMANDS
from wordvane_server.cli.output import printable
from wordvane_server.core.errors import UserError
from wordvane_server.jobs.processes import quiet_threads

_MISUSE = 2  # the exit status for a command line that cannot be parsed
_SECTIONS = (demo, serve, transfer, training, lookups, exploration, translation, maps, clusters, models)
_USAGE = """Usage: wordvane COMMAND [ARGUMENTS] [OPTIONS]

Word vectors as a service: neighbours, analogies, translation, maps and clusters.
Commands run on your own data folder, unless --server names a running server.
`wordvane COMMAND --help` explains one, with examples. New here? Try `wordvane demo`."""


def _overview() -> str:
    width = max(map(len, COMMANDS))
    sections = [_USAGE]
    for module in _SECTIONS:
        commands = [each for each in COMMANDS.values() if each.run.__module__ == module.__name__]
        sections.append("\n".join([module.HEADING, *(f"  {each.name:{width}}  {each.summary}" for each in commands)]))
    return "\n\n".join(sections)


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    # Options may come before the command too. A word after one that takes a value is that value.
    position = 0
    while position < len(arguments) and (option := arguments[position]).startswith("-"):
        position += 1 if "=" in option or option in ("--json", "--tls", "--help", "-h", "--version") else 2
    if position >= len(arguments):
        if "--version" in arguments:
            from importlib.metadata import version

            print("wordvane", version("wordvane"))
        else:
            print(_overview())
        return
    name = arguments.pop(position)
    if name not in COMMANDS:
        alike = difflib.get_close_matches(name, COMMANDS, 1)
        fix = f"Did you mean `wordvane {alike[0]}`?" if alike else "`wordvane --help` lists them."
        print(f"Error: There is no command {name!r}. {fix}", file=sys.stderr)
        sys.exit(_MISUSE)
    try:
        COMMANDS[name].app()(arguments, prog_name=f"wordvane {name}")
    except SystemExit as stop:
        if stop.code == _MISUSE:
            print(f"\n{COMMANDS[name].example_lines}", file=sys.stderr)
        raise


def main() -> None:
    quiet_threads()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks some of the users' letters
    try:
        _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except Exception as error:
        from wordvane.errors import WordvaneError

        if not isinstance(error, WordvaneError | UserError):
            raise
        sys.exit(f"Error: {printable(str(error))}")
