"""NumPy's .npy files as read-only maps, which allocate nothing for what a header claims and unpickle nothing."""

import tokenize
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.errors import InvalidFile
from wordvane_server.formats.containers import Content

NPY_MAGIC = b"\x93NUMPY"


def mapped_array(content: Content, scratch: Path) -> NDArray[Any]:
    path = content.on_disk(scratch)
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise InvalidFile(
            f"{content.name} is cut off, damaged, or holds pickled objects, which are never opened "
            f"({str(error)[:100]}). Save a plain array with numpy.save."
        ) from error
