"""The options of every command that reads files of texts."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

EncodingOption = Annotated[str | None, Option(metavar="NAME", help="Such as cp1252 or utf-16. Default: UTF-8.")]


def text_files(paths: list[Path]) -> list[Path]:
    """With standard input for a dash."""
    return [Path("/dev/stdin") if str(path) == "-" else path for path in paths]


@dataclass
class TextFlags:
    column: Annotated[
        str | None, Option(metavar="NAME|N", help="The texts' column or JSON field: a name, or a number from 1.")
    ] = None
    layout: Annotated[
        Literal["lines", "table", "json-lines", "documents"] | None,
        Option(help="Where each text ends. Default: by the file's name."),
    ] = None
    encoding: EncodingOption = None
    member: Annotated[str | None, Option(metavar="NAME", help="Read only this file of an archive, or this sheet.")] = (
        None
    )
    header: Annotated[bool | None, Option(help="Whether a table's first row names its columns.")] = None
    delimiter: Annotated[str | None, Option(metavar="CHAR", help="Between a table's cells, if not found.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        """For any method of the SDK that takes texts."""
        return {name: value for name, value in asdict(self).items() if value is not None}
