"""The arguments and options that every search command shares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wordvane_server.cli.output import note, warn
from wordvane_server.cli.session import Session
from wordvane_server.core.errors import listed, quoted

if TYPE_CHECKING:
    from wordvane import Neighbors, Reading

_NOTED = 5

ModelArgument = Annotated[str, Argument(metavar="MODEL", help="A name, NAME@VERSION or NAME@ALIAS.")]


@dataclass
class SearchFlags:
    limit: Annotated[int | None, Option("--limit", "-n", metavar="N", help="The most results. Default: 10.")] = None
    most_frequent: Annotated[int | None, Option(metavar="N", help="Search only the model's first N words.")] = None
    allowed: Annotated[list[str] | None, Option(metavar="WORD", help="Search only such words. Repeatable.")] = None
    excluded: Annotated[list[str] | None, Option(metavar="WORD", help="Never give this word. Repeatable.")] = None
    threshold: Annotated[float | None, Option(help="The lowest similarity, or the highest distance.")] = None
    exact: Annotated[bool, Option("--exact", help="Scan every vector rather than ask the index.")] = False
    clean: Annotated[bool, Option("--clean", help="Drop debris such as 'happy,' and case variants.")] = False
    include_query: Annotated[bool, Option("--include-query", help="Let the query's own words be results.")] = False

    @property
    def keywords(self) -> dict[str, Any]:
        """For any search method of the SDK."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def note_reading(*readings: "Reading") -> None:
    matched = [pair for reading in readings for pair in reading.matched.items()]
    for asked, key in matched[:_NOTED]:
        note(f"Read {quoted(asked)} as {quoted(key)}.")
    if len(matched) > _NOTED:
        note(f"Read {len(matched) - _NOTED:,} more words in another letter case or form.")
    if built := list(dict.fromkeys(word for reading in readings for word in reading.from_subwords)):
        note(f"Built from subwords: {listed(built)}.")
    if skipped := list(dict.fromkeys(token for reading in readings for token in reading.skipped)):
        note(f"Skipped as unknown: {listed(skipped)}.")


def show_neighbors(session: Session, found: "Neighbors", score: str = "score") -> None:
    note_reading(found.reading)
    session.table(found, ["word", score])


def show_batch(session: Session, asked: Sequence[str], found: Sequence["Neighbors"], score: str = "score") -> None:
    """One table for many searches. A failed one is a warning, and in JSON has an `error`."""
    note_reading(*(each.reading for each in found))
    warn(str(each.error) for each in found if each.error)
    pairs = list(zip(asked, found, strict=True))
    items = ({"query": query, "neighbors": each, "error": each.error} for query, each in pairs)
    session.table(items, ["query", "word", score], ((query, *neighbor) for query, each in pairs for neighbor in each))
