"""Commands: import and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.models import show_published
from wordvane_server.cli.output import note, progress_bar, warn
from wordvane_server.cli.overwriting import spare_inputs
from wordvane_server.cli.searching import ModelArgument
from wordvane_server.cli.session import Session
from wordvane_server.core.errors import InvalidArgument, InvalidFile
from wordvane_server.rpc.settings import variable

if TYPE_CHECKING:
    from wordvane import ImportedModel

HEADING = "Import and export"

Format = Literal[
    "word2vec-text",
    "word2vec-binary",
    "glove",
    "csv",
    "csv-word-last",
    "tsv",
    "parquet",
    "npy",
    "projector",
    "fasttext",
]
FormatOption = Annotated[Format | None, Option(metavar="NAME", help=f"One of {', '.join(get_args(Format))}.")]
FirstOption = Annotated[int | None, Option(metavar="N", help="Read only the first N words.")]


@command(
    "import",
    "import en glove.6B.zip --member glove.6B.300d.txt",
    "import de cc.de.300.vec.gz --first 200000",
    "import mine vectors.npy --words vocabulary.txt",
)
def import_model(
    session: Session,
    name: Annotated[str, Argument(help="The model that gets a new version.")],
    source: Annotated[str, Argument(metavar="FILE", help="A vector file, a folder of Parquet parts, or a URL.")],
    words: Annotated[str | None, Option(metavar="FILE", help="The words of a .npy or Projector file.")] = None,
    format: FormatOption = None,
    first: FirstOption = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The encoding of the words, if not UTF-8.")] = None,
    member: Annotated[str | None, Option(metavar="NAME", help="The file to read from a zip or tar archive.")] = None,
    trust_pickle: Annotated[
        bool, Option("--trust-pickle", help="Open a model that gensim saved. This runs any code that is in the file.")
    ] = False,
) -> None:
    """Store a vector file as a model. Its content decides the format, and it may be compressed."""
    opened = _unpickled(source) if trust_pickle else source
    with progress_bar() as draw:
        model = session.client.import_model(
            name, opened, words=words, format=format, first=first, encoding=encoding, member=member, on_progress=draw
        )
    _show_imported(session, model)


@command("pull", "pull glove-wiki-gigaword-300 --name en", "pull word2vec-google-news-300 --first 500000", "pull")
def pull(
    session: Session,
    model: Annotated[str | None, Argument(help="A model of gensim-data. Leave it out to list them.")] = None,
    name: Annotated[str | None, Option(metavar="NAME", help="Store it under this name.")] = None,
    first: FirstOption = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", envvar=variable("mirror"), help="Fetch URL/MODEL/MODEL.gz instead.")
    ] = None,
) -> None:
    """Download a well-known model and store it."""
    if model is None:
        from wordvane._sources import WELL_KNOWN

        session.table(WELL_KNOWN, ["model"], [[each] for each in WELL_KNOWN])
        return
    with progress_bar() as draw:
        pulled = session.client.pull_model(model, name, first=first, mirror=mirror, on_progress=draw)
    _show_imported(session, pulled)


@command(
    "export",
    "export en en.parquet",
    "export en common.txt.gz --most-frequent 50000",
    "export en pets.vectors.tsv --group cats=cat,kitten --group dogs=dog,puppy",
)
def export(
    session: Session,
    model: ModelArgument,
    file: Annotated[Path, Argument(help="Ends in .bin .txt .vec .glove.txt .csv .tsv .parquet .npy or .vectors.tsv.")],
    format: FormatOption = None,
    word: Annotated[list[str] | None, Option(metavar="WORD", help="Export this word. May be repeated.")] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="Export the words of this list.")] = None,
    most_frequent: Annotated[int | None, Option(metavar="N", help="Export only the first N words.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=WORD,WORD", help="A group of words for the Projector. May be repeated.")
    ] = None,
    partitions: Annotated[int | None, Option(metavar="N", help="Write Parquet as a folder of N files.")] = None,
) -> None:
    """Save a model, or some of its words, as a file. The suffix picks the format."""
    spare_inputs([file], [words])
    groups = _groups(group or [])
    chosen = [*(word or []), *(_word_list(words) if words else []), *groups]
    with progress_bar() as draw:
        saved = session.client.export_model(
            model,
            file,
            format=format,
            words=chosen or None,
            most_frequent=most_frequent,
            groups=groups or None,
            partitions=partitions,
            on_progress=draw,
        )
    warn(saved.warnings)
    where = f"{len(saved.paths):,} files in {file}" if partitions else " and ".join(map(str, saved.paths))
    session.say(saved, f"Wrote {saved.word_count:,} words of {saved.model} to {where}, as {saved.format}.")


def _show_imported(session: Session, model: "ImportedModel") -> None:
    subwords = ", with subwords for unseen words" if model.has_subwords else ""
    repairs = " --json lists each repair with its line." if len(model.repairs) > 5 else ""
    note(f"Read {model.rows_read:,} rows as {model.format}{subwords}.{repairs}")
    show_published(session, model)


def _unpickled(source: str) -> Any:
    path = Path(source).expanduser().resolve()  # gensim would fetch anything that looks like a URL
    if not path.is_file():
        raise InvalidFile(f"There is no file {source}. --trust-pickle opens only files on this machine.")
    from gensim.utils import SaveLoad

    try:
        return SaveLoad.load(str(path))
    except Exception as error:  # a pickle can raise anything
        raise InvalidFile(
            f"gensim cannot open {source} ({type(error).__name__}: {error!s:.200}). Keep its .npy files beside it; "
            "if it is an ordinary vector file, leave out --trust-pickle."
        ) from error


def _groups(options: list[str]) -> dict[str, str]:
    groups: dict[str, str] = {}
    for option in options:
        name, _, members = option.partition("=")
        if not members:
            raise InvalidArgument(f"--group {option!r:.60} names no words. Write it as --group cats=cat,kitten.")
        groups |= {word.strip(): name for word in members.split(",") if word.strip()}
    return groups


def _word_list(path: Path) -> list[str]:
    from wordvane_server.core.limits import Limits
    from wordvane_server.formats.containers import UserFile
    from wordvane_server.formats.word_lists import read_word_list

    if not path.is_file():
        raise InvalidFile(f"There is no file {path}. Check the path, or name single words with --word.")
    return read_word_list(UserFile(str(path), path), Limits())
