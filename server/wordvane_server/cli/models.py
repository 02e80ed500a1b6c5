"""Commands that list, edit and remove what is stored."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, confirm

from wordvane_server.cli.commands import command
from wordvane_server.cli.output import note, print_json, printable, progress_bar, warn
from wordvane_server.cli.searching import ModelArgument
from wordvane_server.cli.session import Session

if TYPE_CHECKING:
    from wordvane import ModelInfo

HEADING = "Manage models"

KindOption = Annotated[Literal["model", "map", "translator"], Option(help="What the name belongs to.")]
ExpectedOption = Annotated[
    int | None, Option(metavar="N", help="Fail unless the alias now points at this version; 0 expects a new alias.")
]
ForceOption = Annotated[bool, Option("--force", help="Delete it even if something uses it, and do not ask.")]


def show_published(session: Session, model: "ModelInfo") -> None:
    """What every command that makes a model ends with."""
    warn(model.warnings)
    session.say(model, f"Published {model.reference}: {model.word_count:,} words, {model.dimensions:,} dimensions.")


def confirm_deleting(reference: str, versions: Callable[[str], Sequence[Any]], force: bool) -> None:
    """A bare name means the newest version in every other command, so ask a person who is about to lose them all."""
    if not force and "@" not in reference and sys.stdin.isatty() and len(found := versions(reference)) > 1:
        question = f"Delete all {len(found):,} versions of {reference}? The newest alone is {found[-1].reference}."
        confirm(question, abort=True, err=True)


def show_deleted(session: Session, deleted: list[str]) -> None:
    session.say({"deleted": deleted}, f"Deleted {', '.join(deleted) or 'nothing'}.")


def _size(model: "ModelInfo") -> str:
    return f"{model.size_bytes / 1e6:,.1f} MB"


@command("models", "models", "models news --json")
def models(session: Session, name: Annotated[str | None, Argument(help="List only this model.")] = None) -> None:
    """List the stored models and their versions."""
    found = session.client.models(name)
    rows = [
        (each.reference, each.word_count, each.dimensions, _size(each), each.aliases, each.damage or each.source)
        for each in found
    ]
    session.table(found, ["model", "words", "dimensions", "size", "aliases", "source"], rows)
    if not found:
        note("No model is stored yet. Make one with `wordvane import` or `wordvane train`.")


@command("describe", "describe en", "describe news@prod")
def describe(session: Session, model: ModelArgument) -> None:
    """Show a version's size, source, settings, index and measured recall."""
    found = session.client.describe_model(model)
    rows = [
        ("model", found.reference),
        ("aliases", found.aliases),
        ("words", found.word_count),
        ("dimensions", found.dimensions),
        ("subwords", found.has_subwords),
        ("size", _size(found)),
        ("created", f"{found.created:%Y-%m-%d %H:%M:%S} UTC"),
        ("source", found.source),
        *((name.replace("_", " "), str(value)) for name, value in found.settings.items()),
        ("index", found.index),
        *((f"recall, {kind}", value) for kind, value in found.recall.items()),
        *(("warning", warning) for warning in found.warnings),
        ("damage", found.damage),
    ]
    session.table(found, [], [row for row in rows if row[1] not in ("", [])])


@command("words", "words en --limit 20", "words en --prefix micro", "words en --offset 1000 --limit 100")
def words(
    session: Session,
    model: ModelArgument,
    prefix: Annotated[str, Option(help="Only the words that start with this.")] = "",
    offset: Annotated[int, Option(metavar="N", help="Pass over this many first.")] = 0,
    limit: Annotated[int | None, Option("--limit", "-n", metavar="N", help="The most to print. Default: all.")] = None,
) -> None:
    """Print a model's words in stored order, one a line."""
    found = session.client.words(model, prefix=prefix, offset=offset, limit=limit)
    if session.json:
        print_json(found)
    else:
        sys.stdout.writelines(printable(word) + "\n" for word in found)


@command("edit", "edit en --remove teh --remove recieve", "edit en --add new-words.csv")
def edit(
    session: Session,
    model: ModelArgument,
    add: Annotated[Path | None, Option(metavar="FILE", help="A vector file of words to add or replace.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="WORD", help="An exact key to remove. Repeatable.")] = None,
) -> None:
    """Add, replace or remove words, as a new version."""
    with progress_bar() as on_progress:
        edited = session.client.edit_model(model, add=add, remove=remove or (), on_progress=on_progress)
    show_published(session, edited)


@command("alias", "alias news@7 prod", "alias news@6 prod --expected-version 7   # roll back, unless it has moved")
def alias(
    session: Session,
    version: Annotated[str, Argument(metavar="NAME@VERSION", help="The version to point at, such as news@7.")],
    alias: Annotated[str, Argument(metavar="ALIAS", help="The alias, such as prod.")],
    expected_version: ExpectedOption = None,
    kind: KindOption = "model",
) -> None:
    """Point an alias at a version, atomically."""
    move = session.client.set_alias(version, alias, expected_version=expected_version, kind=kind)
    before = f" (it was at version {move.previous_version})" if move.previous_version else ""
    session.say(move, f"{move.version.partition('@')[0]}@{alias} now points at {move.version}{before}.")


@command("unalias", "unalias news@prod")
def unalias(
    session: Session,
    alias: Annotated[str, Argument(metavar="NAME@ALIAS")],
    expected_version: ExpectedOption = None,
    kind: KindOption = "model",
) -> None:
    """Remove an alias, and keep its version."""
    previous = session.client.delete_alias(alias, expected_version=expected_version, kind=kind)
    session.say(
        {"previous_version": previous}, f"Removed {alias}, which pointed at {alias.partition('@')[0]}@{previous}."
    )


@command("delete", "delete news@3", "delete news --force")
def delete(session: Session, model: ModelArgument, force: ForceOption = False) -> None:
    """Delete one version of a model, or all of them."""
    confirm_deleting(model, session.client.models, force)
    show_deleted(session, session.client.delete_model(model, force=force))


@command("prune", "prune news", "prune news --keep 5")
def prune(
    session: Session,
    name: str,
    keep: Annotated[int | None, Option(metavar="N", help="How many of the newest stay. Default: 2.")] = None,
    kind: KindOption = "model",
) -> None:
    """Delete the old versions that no alias, map or translator uses."""
    show_deleted(session, session.client.prune(name, keep=keep, kind=kind))


@command("verify", "verify", "verify news@7")
def verify(session: Session, model: Annotated[str | None, Argument(help="Check only this model.")] = None) -> None:
    """Check every stored byte against its checksum. Exits with 1 on damage."""
    with progress_bar() as on_progress:
        verdicts = session.client.verify(model, on_progress=on_progress)
    rebuilt = "whole; its index is damaged, and is built again when the server next opens it"
    rows = [(each.kind, each.version, each.damage or (rebuilt if each.index_damaged else "whole")) for each in verdicts]
    session.table(verdicts, ["kind", "version", "state"], rows)
    if any(each.damage for each in verdicts):
        sys.exit(1)
