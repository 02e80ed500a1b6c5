"""A finished upload, on the server's disk."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wordvane_server.core.arrays import Floats
from wordvane_server.formats.containers import UserFile


@dataclass(frozen=True)
class UploadedRows:
    """Labelled vectors. Their shape is checked; their values are not."""

    labels_path: Path  # a JSON list on each line
    vectors_path: Path  # float32, row after row
    count: int
    dimensions: int

    def labels(self) -> list[str]:
        with self.labels_path.open("rb") as file:
            return [label for line in file for label in json.loads(line)]

    def vectors(self) -> Floats:
        return np.asarray(np.memmap(self.vectors_path, np.float32, "r", shape=(self.count, self.dimensions)))


@dataclass(frozen=True)
class Uploaded:
    files: list[UserFile]
    rows: UploadedRows | None
