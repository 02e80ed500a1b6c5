"""A folder of arrays with a manifest: the stored form of every version and index."""

import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import blocks
from wordvane_server.core.errors import DataLoss, NewerFormat
from wordvane_server.core.progress import Progress, Work

FORMAT = 1
MANIFEST = "manifest.json"
_CHUNK = 8 << 20


def damaged(label: str, cause: str) -> DataLoss:
    return DataLoss(f"{label} is damaged: {cause}. Restore it from a backup, or delete it and make it again.")


def load_json(data: bytes, label: str) -> dict[str, Any]:
    """A manifest or the catalog, if this release can read its format."""
    try:
        content: dict[str, Any] = json.loads(data)
        newer = content["format"] > FORMAT
    except (ValueError, TypeError, KeyError) as error:
        raise DataLoss(f"{label} is damaged: its JSON cannot be read. Restore it from a backup.") from error
    if newer:
        raise NewerFormat(
            f"{label} has stored format {content['format']}, and this release reads up to {FORMAT}. Upgrade Wordvane."
        )
    return content


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_bundle(folder: Path, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Work[str]:
    """Write a new folder durably, and return its manifest's checksum. Bytes named "x.txt" are written as they are."""
    folder.mkdir()
    files = {}
    done, total = 0, sum(array.nbytes for array in arrays.values())
    for name, array in arrays.items():
        path = folder / _file_name(name)
        digest = hashlib.sha256()
        with path.open("wb") as file:
            for chunk in _chunks(path, array):
                file.write(chunk)
                digest.update(chunk)
                done += len(chunk)
                yield Progress("saving", min(done, total), total)
        sync(path)
        files[path.name] = {"size": path.stat().st_size, "sha256": digest.hexdigest()}
    manifest = json.dumps({"format": FORMAT, "description": description, "files": files}, indent=1).encode()
    (folder / MANIFEST).write_bytes(manifest)
    sync(folder / MANIFEST)
    sync(folder)
    return hashlib.sha256(manifest).hexdigest()


def _file_name(array: str) -> str:
    return array if array.endswith(".txt") else f"{array}.npy"


def _chunks(path: Path, array: NDArray[Any]) -> Iterator[memoryview]:
    if path.suffix == ".npy":
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            header, {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        )
        yield header.getbuffer()
    rows = np.atleast_1d(array)
    for block in blocks(len(rows), _CHUNK // max(rows[:1].nbytes, 1)):
        yield np.ascontiguousarray(rows[block]).reshape(-1).view(np.uint8).data


@dataclass(frozen=True)
class Manifest:
    description: Mapping[str, Any]
    files: Mapping[str, Mapping[str, Any]]

    @classmethod
    def parse(cls, data: bytes, label: str, sha256: str | None) -> "Manifest":
        content = load_json(data, label)
        if (sha256 and hashlib.sha256(data).hexdigest() != sha256) or not {"description", "files"} <= content.keys():
            raise damaged(label, "its manifest has changed")
        return cls(content["description"], content["files"])

    @property
    def size(self) -> int:
        return sum(file["size"] for file in self.files.values())


class Bundle:
    """An opened folder. Its arrays are read-only maps, which outlive the folder's deletion. Opening checks sizes."""

    def __init__(self, folder: Path, label: str, sha256: str | None = None) -> None:
        self.folder, self.label = folder, label
        self._bytes: dict[str, NDArray[np.uint8]] = {}
        self.arrays: dict[str, NDArray[Any]] = {}
        try:
            self.manifest = Manifest.parse((folder / MANIFEST).read_bytes(), label, sha256)
            for name, file in self.manifest.files.items():
                self._map(folder / name, file["size"])
        except FileNotFoundError as error:
            raise damaged(label, f"{Path(error.filename).name} is missing") from error
        except (KeyError, TypeError) as error:
            raise damaged(label, "its manifest has changed") from error

    def _map(self, path: Path, size: int) -> None:
        if (found := path.stat().st_size) != size:
            raise damaged(self.label, f"{path.name} has {found:,} bytes, not {size:,}")
        # Plain arrays, since slicing the memmap subclass is several times slower.
        data = np.asarray(np.memmap(path, np.uint8, "r")) if size else np.zeros(0, np.uint8)
        self._bytes[path.name] = data
        if path.suffix != ".npy":
            self.arrays[path.name] = data
            return
        try:
            header = io.BytesIO(data[:4096].tobytes())
            np.lib.format.read_magic(header)
            shape, _, dtype = np.lib.format.read_array_header_1_0(header)
            self.arrays[path.stem] = data[header.tell() :].view(dtype).reshape(shape)
        except Exception as error:  # numpy lets through whatever its parser of Python literals raises
            raise damaged(self.label, f"{path.name} has no readable header") from error

    def verify(self) -> Work[None]:
        """Raise DataLoss unless every checksum matches."""
        done = 0
        for name, data in self._bytes.items():
            digest = hashlib.sha256()
            for block in blocks(len(data), _CHUNK):
                digest.update(data[block].data)
                done += block.stop - block.start
                yield Progress("verifying", done, self.manifest.size)
            if digest.hexdigest() != self.manifest.files[name].get("sha256"):
                raise damaged(self.label, f"{name} fails its checksum")
