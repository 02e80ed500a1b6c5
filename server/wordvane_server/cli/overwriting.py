"""Keeps a command from writing over a file that it reads."""

from collections.abc import Iterable
from pathlib import Path

from wordvane_server.core.errors import InvalidArgument


def spare_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """An input may be a folder, all of whose files are read."""
    read = [each for each in inputs if each and each.exists()]
    for path in outputs:
        places = (path, *path.resolve().parents) if path and path.exists() else ()
        if any(place.samefile(each) for place in places for each in read):
            raise InvalidArgument(f"{path} is also the input, and would be replaced. Choose another name to write to.")
