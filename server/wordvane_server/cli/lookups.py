"""Commands: look up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.expressions import parse_query
from wordvane_server.cli.output import print_json, printable, warn
from wordvane_server.cli.searching import ModelArgument, SearchFlags, note_reading, show_batch, show_neighbors
from wordvane_server.cli.session import Session
from wordvane_server.cli.texts import EncodingOption
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits

if TYPE_CHECKING:
    from wordvane import Query
    from wordvane_server.formats.containers import UserFile

HEADING = "Look up"

_QUERY_HELP = "A word, a sum such as 'king - man + 0.5*woman', or a text in double quotes."


@dataclass
class QueryFlags:
    text: Annotated[bool, Option("--text", help="Read each query as a text, not as a word or sum.")] = False
    pooling: Annotated[
        Literal["mean", "sif"] | None, Option(help="Read texts, and combine their words so. Default: mean.")
    ] = None
    file: Annotated[
        Path | None, Option(exists=True, dir_okay=False, metavar="FILE", help="Take the queries from its lines.")
    ] = None
    encoding: EncodingOption = None

    def query(self, typed: str) -> "Query":
        from wordvane import text

        return text(typed, self.pooling) if self.text or self.pooling else parse_query(typed)

    def user_file(self, typed: Sequence[str] | None, example: str) -> "UserFile | None":
        if bool(typed) == bool(self.file):
            raise InvalidArgument(f"Give either --file or the words to look up, as in `wordvane {example}`.")
        if self.file is None:
            return None
        from wordvane_server.formats.containers import UserFile

        return UserFile(str(self.file), self.file)

    def lines(self, typed: Sequence[str] | None, example: str) -> list[str]:
        """The queries as typed, or else those of the file."""
        file = self.user_file(typed, example)
        if file is None:
            return list(typed or ())
        from wordvane_server.formats.texts import TextFormat, TextReader
        from wordvane_server.formats.word_lists import read_word_list

        if not (self.text or self.pooling):
            return read_word_list(file, Limits(), self.encoding)
        texts = (each.content for each in TextReader([file], TextFormat(encoding=self.encoding), Limits()))
        return [each if isinstance(each, str) else " ".join(each) for each in texts]


@command(
    "near",
    "near en king",
    "near en king - man + woman --limit 3",
    "near en --text a fine day",
    "near en --file words.txt --json",
)
def near(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    query: Annotated[list[str] | None, Argument(help=_QUERY_HELP)] = None,
) -> None:
    """Find the words nearest a word, a sum or a text."""
    lines = reading.lines(query, "near en king")
    if reading.file:
        found = session.client.neighbors_batch(model, map(reading.query, lines), **flags.keywords)
        show_batch(session, lines, found)
        return
    from wordvane.errors import UnknownWordError

    try:
        show_neighbors(session, session.client.neighbors(model, reading.query(" ".join(lines)), **flags.keywords))
    except UnknownWordError as error:
        if (
            not reading.text
            and (len(lines) > 1 or "+" in lines[0])
            and not {"+", "-"}.intersection(" ".join(lines).split())
        ):
            raise UnknownWordError(f"{error} A sum needs spaces around each sign, and a text needs --text.") from None
        raise


@command("analogy", "analogy en man king woman", "analogy en --file questions.txt --limit 1")
def analogy(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    model: ModelArgument,
    words: Annotated[list[str] | None, Argument(metavar="A B C", help="A is to B as C is to the answer.")] = None,
    method: Annotated[
        Literal["additive", "multiplicative", "angular"] | None,
        Option(help="B - A + C (the default), 3CosMul, or a distance between angles."),
    ] = None,
) -> None:
    """Complete an analogy: A is to B as C is to what?"""
    score = "distance" if method == "angular" else "score"
    if file := reading.user_file(words, "analogy en man king woman"):
        from wordvane_server.formats.analogy_questions import read_questions

        questions = read_questions(file, Limits(), reading.encoding)
        queries = [map(reading.query, question) for question in questions]
        found = session.client.analogy_batch(model, queries, method=method, **flags.keywords)
        show_batch(session, [f"{a} : {b} :: {c}" for a, b, c in questions], found, score)
    elif words and len(words) == 3:
        a, b, c = map(reading.query, words)
        show_neighbors(session, session.client.analogy(model, a, b, c, method=method, **flags.keywords), score)
    else:
        raise InvalidArgument("An analogy takes three words, as in `wordvane analogy en man king woman`.")


@command("similarity", "similarity en he she", "similarity en cat dog car", "similarity en cat dog --to pet --to car")
def similarity(
    session: Session,
    reading: QueryFlags,
    model: ModelArgument,
    queries: Annotated[list[str] | None, Argument(help=_QUERY_HELP)] = None,
    to: Annotated[list[str] | None, Option(metavar="QUERY", help="Compare each with this. Repeatable.")] = None,
) -> None:
    """Show the cosine of two queries, or a table of the cosines of more."""
    rows = reading.lines(queries, "similarity en he she")
    if len(rows) < 2 and not to:
        raise InvalidArgument("A similarity takes at least two queries, as in `wordvane similarity en he she`.")
    is_pair = len(rows) == 2 and not to and not reading.file
    rows, columns = (rows[:1], rows[1:]) if is_pair else (rows, to or rows)
    found = session.client.compare(model, map(reading.query, rows), map(reading.query, columns))
    note_reading(found.reading)
    cosines = found.similarities.tolist()
    if is_pair:
        session.say({"similarity": cosines[0][0]}, f"{cosines[0][0]:.4f}")
    else:
        table = ((row, *line) for row, line in zip(rows, cosines, strict=True))
        session.table({"rows": rows, "columns": columns, "similarities": cosines}, ["", *columns], table)


@command("embed", "embed en king queen", "embed en --text --file sentences.txt --json")
def embed(
    session: Session,
    reading: QueryFlags,
    model: ModelArgument,
    queries: Annotated[list[str] | None, Argument(help=_QUERY_HELP)] = None,
) -> None:
    """Print each query and its vector, with tabs between."""
    lines = reading.lines(queries, "embed en king")
    found = session.client.embed_batch(model, map(reading.query, lines))
    if found.errors and not reading.file:
        raise found.errors[min(found.errors)]
    note_reading(*found.readings.values())
    warn(map(str, found.errors.values()))
    if session.json:
        errors = found.errors
        print_json(
            {"query": line, "vector": None if place in errors else vector, "error": errors.get(place)}
            for place, (line, vector) in enumerate(zip(lines, found.vectors, strict=True))
        )
        return
    for place, (line, vector) in enumerate(zip(lines, found.vectors, strict=True)):
        print(printable(line), *(() if place in found.errors else vector), sep="\t")
