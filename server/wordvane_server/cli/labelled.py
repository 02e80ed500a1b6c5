"""A vector file as the input of a map, a clustering or a plot, without storing it as a model."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from wordvane_server.cli.output import warn
from wordvane_server.cli.texts import TextFlags
from wordvane_server.core.errors import InvalidFile, listed
from wordvane_server.core.limits import Limits

VectorsOption = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        metavar="FILE",
        help="Use a vector file's rows, with no model. --words labels a .npy.",
    ),
]


def labelled_vectors(path: Path | None, words: Path | None, reading: TextFlags) -> dict[str, Any]:
    """The SDK's keywords for a vector file, or with none for the word list. `words` labels a bare matrix."""
    if path is None:
        return {"words": words}
    from wordvane_server.core.progress import finish
    from wordvane_server.formats.collector import Flaw
    from wordvane_server.formats.containers import UserFile
    from wordvane_server.formats.vectors.reading import read_vectors
    from wordvane_server.formats.vectors.settings import ImportSettings

    if words and not words.is_file():
        raise InvalidFile(f"There is no file {words}. Check the path.")
    files = [UserFile(str(each), each) for each in (path, words) if each]
    settings = ImportSettings(encoding=reading.encoding or ImportSettings.encoding, member=reading.member)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            read = finish(read_vectors(files, settings, Limits(), Path(scratch)))
        except InvalidFile as error:
            if "--first" in str(error) or "--format" in str(error):
                raise InvalidFile(f"{error} That is an option of `wordvane import`, so import it first.") from None
            raise
        if read.rows_read > len(read.space):
            repeated = [repair.word for repair in read.repairs if repair.flaw is Flaw.REPEATED_WORD]
            raise InvalidFile(f"{path} repeats labels: {listed(repeated)}. Give each row its own.")
        warn(read.warnings)
        labels = read.space.vocabulary.between(0, len(read.space))
        return {"vectors": read.space.vectors.copy(), "labels": labels, "words": None}
