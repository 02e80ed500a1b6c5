"""The arguments and options that every search command shares."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wordvane_server.cli.output import note
from wordvane_server.cli.session import Session
from wordvane_server.core.errors import listed, quoted

if TYPE_CHECKING:
    from wordvane import Neighbors, Reading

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


def note_reading(reading: "Reading") -> None:
    for asked, key in reading.matched.items():
        note(f"Read {quoted(asked)} as {quoted(key)}.")
    if reading.from_subwords:
        note(f"Built from subwords: {listed(reading.from_subwords)}.")
    if reading.skipped:
        note(f"Skipped as unknown: {listed(reading.skipped)}.")


def show_neighbors(session: Session, found: "Neighbors", score: str = "score") -> None:
    note_reading(found.reading)
    session.table(found, ["word", score])
