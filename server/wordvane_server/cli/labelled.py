"""A vector file as the input of a map, a clustering or a plot, without storing it as a model."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from wordvane_server.cli.output import warn
from wordvane_server.core.errors import InvalidFile
from wordvane_server.core.limits import Limits

VectorsOption = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, metavar="FILE", help="Use the rows of any vector file. Needs no model."),
]


def labelled_vectors(path: Path | None, encoding: str | None, member: str | None) -> dict[str, Any]:
    """The SDK's keywords for the file, if there is one."""
    if path is None:
        return {}
    from wordvane_server.core.progress import finish
    from wordvane_server.formats.containers import UserFile
    from wordvane_server.formats.vectors.reading import read_vectors
    from wordvane_server.formats.vectors.settings import ImportSettings

    settings = ImportSettings(encoding=encoding or ImportSettings.encoding, member=member)
    with tempfile.TemporaryDirectory() as scratch:
        read = finish(read_vectors([UserFile(str(path), path)], settings, Limits(), Path(scratch)))
        if lost := read.rows_read - len(read.space):
            raise InvalidFile(f"{lost:,} rows of {path} repeat an earlier row's label. Give each row its own.")
        warn(read.warnings)
        return {"vectors": read.space.vectors.copy(), "labels": read.space.vocabulary.between(0, len(read.space))}
