"""The formats, and what a user may say about an import or an export."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.formats.lines import decoder_for

_MOST_PARTITIONS = 10_000


class VectorFormat(StrEnum):
    WORD2VEC_TEXT = "word2vec-text"
    WORD2VEC_BINARY = "word2vec-binary"
    GLOVE = "glove"
    CSV = "csv"
    CSV_WORD_LAST = "csv-word-last"
    TSV = "tsv"
    PARQUET = "parquet"
    NPY = "npy"
    PROJECTOR = "projector"
    FASTTEXT = "fasttext"


@dataclass(frozen=True)
class ImportSettings:
    format: VectorFormat | None = None  # None lets the content decide
    first: int | None = None
    encoding: str = "utf-8"
    member: str | None = None
    partial: bool = False  # the upload is only the beginning of the file

    def __post_init__(self) -> None:
        decoder_for(self.encoding)
        if self.first is not None and not 0 < self.first < 1 << 62:
            raise InvalidArgument(f"Cannot read the first {self.first} words. Ask for at least 1, or leave it out.")

    def most(self, rows: int) -> int:
        """How many of a file's rows to read."""
        return min(rows, self.first or rows)


@dataclass(frozen=True)
class ExportSettings:
    file_name: str
    format: VectorFormat | None = None  # None lets the name's suffix decide
    words: Sequence[str] | None = None
    most_frequent: int | None = None
    groups: Sequence[str] = ()
    partitions: int | None = None

    def __post_init__(self) -> None:
        if self.words is not None and self.most_frequent is not None:
            raise InvalidArgument("Both `words` and `most_frequent` choose the words to export. Give only one.")
        if self.most_frequent == 0 or (self.words is not None and not self.words):
            raise InvalidArgument("No words are chosen, so there is nothing to export. Choose at least one.")
        if self.groups and len(self.groups) != len(self.words or ()):
            raise InvalidArgument(
                f"{len(self.groups):,} groups came with {len(self.words or ()):,} words. Give one group for each word."
            )
        if self.partitions is not None and not 0 < self.partitions <= _MOST_PARTITIONS:
            raise InvalidArgument(f"Cannot write {self.partitions:,} partitions. Ask for 1 to {_MOST_PARTITIONS:,}.")
