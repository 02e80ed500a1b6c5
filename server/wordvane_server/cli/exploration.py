"""Commands that explore a vocabulary."""

from typing import Annotated, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.lookups import QueryFlags
from wordvane_server.cli.output import note, print_json, printable
from wordvane_server.cli.searching import ModelArgument, SearchFlags, note_reading, show_neighbors
from wordvane_server.cli.session import Session
from wordvane_server.core.errors import InvalidArgument, quoted

HEADING = "Explore a vocabulary"

_Words = Annotated[list[str] | None, Argument(help="Words, or sums or texts as for `near`.")]


@command("related", "related en red green blue", "related en happy sad excited --measure plane --limit 30 --clean")
def related(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    words: _Words = None,
    measure: Annotated[
        Literal["mean", "nearest", "farthest", "plane"] | None,
        Option(
            help="The mean angle to the words (the default), the least, the greatest, or the distance to their span."
        ),
    ] = None,
    power: Annotated[float | None, Option(help="Make the mean a power mean: lower nears 'nearest'.")] = None,
) -> None:
    """Find the words that belong with a set."""
    members = map(reading.query, reading.lines(words, "related en red green blue"))
    found = session.client.related(model, members, measure=measure, power=power, **flags.keywords)
    show_neighbors(session, found, "distance")


@command("spectrum", "spectrum en hot cold", "spectrum en happy sad --limit 20 --most-frequent 30000")
def spectrum(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    ends: Annotated[list[str] | None, Argument(metavar="START END")] = None,
) -> None:
    """List the words on the way from one word to another."""
    queries = list(map(reading.query, reading.lines(ends, "spectrum en hot cold")))
    if len(queries) != 2:
        raise InvalidArgument("A spectrum takes two words, as in `wordvane spectrum en hot cold`.")
    found = session.client.spectrum(model, *queries, **flags.keywords)
    note_reading(found.reading)
    session.table(found, ["word", "position", "offset"])


@command("order", "order en breakfast lunch dinner cereal", "order en warm cool freezing --start hot --end cold")
def order(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    words: _Words = None,
    by: Annotated[
        Literal["centrality", "axis"] | None, Option(help="Default: centrality, unless the axis's ends are given.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="WORD", help="Where the axis starts. Default: the farthest pair.")
    ] = None,
    end: Annotated[str | None, Option(metavar="WORD", help="Where the axis ends.")] = None,
) -> None:
    """Order a group by centrality, with its odd one out, or along an axis.

    Shows all unless --limit is given.
    """
    members = map(reading.query, reading.lines(words, "order en breakfast lunch dinner cereal"))
    first, last = (None if each is None else reading.query(each) for each in (start, end))
    found = session.client.order(model, members, by=by, start=first, end=last, **flags.keywords)
    note_reading(found.reading)
    result = {"members": found, "outlier": found.outlier, "axis": found.axis}
    session.table(result, ["word", "position" if found.axis else "summed angle"], found)
    if found.axis:
        note(f"From {quoted(found.axis[0])} to {quoted(found.axis[1])}.")
    elif found.outlier is not None:
        note(f"The odd one out is {quoted(found.outlier)}.")


@command("taxonomy", "taxonomy en happy sad --clean", "taxonomy en cat dog horse --limit 100 --json")
def taxonomy(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    words: _Words = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same tree.")] = 0,
) -> None:
    """Draw the words around some terms as a tree, of 500 unless --limit is given."""
    terms = map(reading.query, reading.lines(words, "taxonomy en happy sad"))
    tree = session.client.taxonomy(model, terms, seed=seed, **flags.keywords)
    note_reading(tree.reading)
    if session.json:
        print_json(tree.to_dict())
    else:
        print("\n".join(map(printable, tree.lines())))
