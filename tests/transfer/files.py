"""Making and reading small vector files."""

import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np

from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.vectors.reading import read_vectors
from wordvane_server.formats.vectors.settings import ImportSettings

ODD_FILES = Path(__file__).with_name("odd-files")
USUAL = {"otter": [0.5, -1.25, 2.0], "café": [1.5, 0.25, -0.75], "河": [-2.0, 0.125, 1.0], "42": [0.75, 3.0, -0.5]}


def read_files(paths, scratch, **settings):
    files = [UserFile(Path(path).name, Path(path)) for path in paths]
    return finish(read_vectors(files, ImportSettings(**settings), Limits(), scratch))


def rows(imported):
    """Words and vectors in order, for comparing with `list(USUAL.items())`."""
    return list(zip(imported.space.vocabulary, imported.space.vectors.tolist(), strict=True))


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
