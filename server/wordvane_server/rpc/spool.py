"""Writes an upload's messages to a scratch folder. No name from the client becomes part of a path."""

import json
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wordvane._wire import Tally, unpacked
from wordvane.v1 import common_pb2 as pb
from wordvane_server.core.errors import DataLoss, InvalidArgument
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile
from wordvane_server.jobs.uploads import Uploaded, UploadedRows

_FILE_BYTES = 4096  # what even an empty file takes on disk, counted against the upload's limit
_NAME_LENGTH = 200


class Spool:
    def __init__(self, scratch: Path, limits: Limits) -> None:
        self._folder, self._limits = scratch / "upload", limits
        self._folder.mkdir()
        self._labels, self._vectors = self._folder / "labels", self._folder / "vectors"
        self._tally = Tally()
        self._files: list[UserFile] = []
        self._file: BinaryIO | None = None
        self._count = self._dimensions = 0

    @property
    def size(self) -> int:
        return self._tally.size

    def add(self, part: pb.Upload) -> None:
        self._tally.add(part)
        on_disk = self.size + _FILE_BYTES * max(len(self._files) - 1, 0)
        self._limits.check("max_upload_bytes", on_disk, "bytes of upload", "Send less, or compress it")
        match part.WhichOneof("part"):
            case "file":
                self._begin(part.file)
            case "data" if self._file:
                self._file.write(part.data)
            case "rows":
                self._add_rows(part.rows)
            case _:
                raise InvalidArgument("After `start`, send only uploads: a `file` and then its `data`, or `rows`.")

    def _begin(self, name: str) -> None:
        if self._file:
            self._file.close()
        label = "".join(character if character.isprintable() else "?" for character in name[-_NAME_LENGTH:])
        self._files.append(UserFile(label or "the upload", self._folder / str(len(self._files))))
        self._file = self._files[-1].path.open("wb")

    def _add_rows(self, rows: pb.Rows) -> None:
        labels, values, dimensions = list(rows.labels), unpacked(rows.vectors), rows.vectors.columns
        self._limits.check("max_dimensions", dimensions, "dimensions", "Use shorter vectors")
        if not dimensions or len(values) != len(labels) * dimensions:
            raise InvalidArgument(
                f"{len(values):,} numbers do not make {len(labels):,} vectors of {dimensions:,} dimensions. "
                "Send one vector, of at least one number, for each label."
            )
        if self._dimensions not in (0, dimensions):
            raise InvalidArgument(
                f"Row {self._count + 1:,} has {dimensions:,} numbers, but earlier rows have {self._dimensions:,}. "
                "Send vectors of one size."
            )
        if not labels:  # they count for nothing against the limit, so they may take no room
            return
        self._count, self._dimensions = self._count + len(labels), dimensions
        with self._labels.open("a") as labels_file, self._vectors.open("ab") as vectors_file:
            labels_file.write(json.dumps(labels) + "\n")
            vectors_file.write(values.data)

    def finish(self, end: pb.UploadEnd) -> Uploaded:
        if self._file:
            self._file.close()
        if (end.size, end.crc32) != (self.size, (found := self._tally.end()).crc32):
            raise DataLoss(
                f"The upload held {found.size:,} bytes with CRC-32 {found.crc32}, but its end says {end.size:,} and "
                f"{end.crc32}, so nothing was used. Send it again."
            )
        rows = UploadedRows(self._labels, self._vectors, self._count, self._dimensions) if self._count else None
        return Uploaded(self._files, rows)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # the call has already failed
                self._file.close()
