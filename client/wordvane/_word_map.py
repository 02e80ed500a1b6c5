"""A trained map, and what the server tells of one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane import pictures
from wordvane._files import FilePath
from wordvane._wire import Floats, matrix_array
from wordvane.errors import InvalidArgumentError, UnknownWordError
from wordvane.v1 import map_service_pb2 as pb

if TYPE_CHECKING:
    import pandas

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class MapEpoch:
    """An epoch has ended. The rate and radius are those after its decay."""

    epoch: int
    epochs: int
    learning_rate: float
    radius: float
    quantization_error: float
    estimated: bool  # that error is from a sample, a coarser grid or a map on the move
    elapsed: float  # seconds
    topographic_error: float | None
    snapshot: Ints | None = field(repr=False, compare=False)  # (words, 2), like the finished map's `cells`

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        return (
            f"epoch {self.epoch}/{self.epochs}: radius {self.radius:.3f}, rate {self.learning_rate:.3f}, "
            f"quantization error {about}{self.quantization_error:.4f}"
        )


@dataclass(frozen=True)
class MapInfo:
    """A map's summary. One that is not stored has an empty name."""

    name: str
    version: int
    model: str
    rows: int
    columns: int
    hexagonal: bool
    toroidal: bool
    inputs: int
    epochs: int
    quantization_error: float
    topographic_error: float
    empty_share: float
    aliases: list[str] = field(repr=False)
    damage: str = field(repr=False)  # why the version cannot be read; empty when it can

    @property
    def reference(self) -> str:
        """This exact version, such as "words@2"; empty when the map is not stored."""
        return f"{self.name}@{self.version}" if self.name else ""


class Location(NamedTuple):
    """Where a query falls on a map."""

    row: int
    column: int
    distance: float
    cell_name: str
    region_name: str
    map: str  # the version that answered


@dataclass(frozen=True, eq=False)
class WordMap(MapInfo):
    """A self-organizing map. A notebook shows it as an interactive picture."""

    words: list[str] = field(repr=False)  # each input's word, label or text
    cells: Ints = field(repr=False)  # (words, 2): row and column
    distances: Floats = field(repr=False)  # (words,) to the cell's vector
    positions: Ints = field(repr=False)  # (words,) among the inputs as given, some of which may be skipped
    skipped: list[str] = field(repr=False)  # unknown words, texts with no known word, zero vectors
    codebook: Floats = field(repr=False)  # (rows, columns, dimensions)
    hits: Ints = field(repr=False)  # (rows, columns)
    u_matrix: Floats = field(repr=False)  # (rows, columns)
    cell_names: list[list[str]] = field(repr=False)  # [row][column]: the nearest word
    regions: Ints | None = field(repr=False)  # (rows, columns)
    region_names: list[str] = field(repr=False)
    curve: list[pictures.CurvePoint] = field(repr=False)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def cell_of(self, word: str) -> tuple[int, int]:
        """The row and column of one of the map's words; failing that, of the word in another letter case."""
        number = self._numbers.get(word)
        if number is None:
            number = next((at for at, each in enumerate(self.words) if each.casefold() == word.casefold()), None)
        if number is None:
            raise UnknownWordError(f"{word!r:.60} is not on this map. Place new words on a stored map with `locate`.")
        row, column = self.cells[number].tolist()
        return row, column

    def words_at(self, row: int, column: int) -> list[str]:
        """The words that a cell won."""
        if not (0 <= row < self.rows and 0 <= column < self.columns):
            raise InvalidArgumentError(f"({row}, {column}) is off the {self.rows} x {self.columns} map. Count from 0.")
        return [self.words[each] for each in np.flatnonzero((self.cells == (row, column)).all(axis=1))]

    def save(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        labels: Literal["words", "cells"] = "words",
        groups: Sequence[str] | None = None,
        width: float | None = None,
    ) -> None:
        """Write .html, .svg, .png or .tsv.

        `labels` puts each word in its cell, or names each cell by its nearest word. `groups` colours the words, one
        name for each. `width` is an SVG's or PNG's, in inches.
        """
        if labels not in ("words", "cells"):
            raise InvalidArgumentError(f"labels cannot be {labels!r:.60}. Choose from: words, cells.")
        pictures.save(self._picture(title, labels == "cells", groups), path, width=width)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row a word. Needs pandas, which Wordvane does not install."""
        import pandas

        rows, columns = self.cells.T
        return pandas.DataFrame({"word": self.words, "row": rows, "column": columns, "distance": self.distances})

    def __repr__(self) -> str:
        return (
            f"WordMap({self.reference or 'not stored'}: {self.inputs:,} inputs on {self.rows} x {self.columns} cells, "
            f"quantization error {self.quantization_error:.4f}, topographic error {self.topographic_error:.4f})"
        )

    def _repr_html_(self) -> str:
        return pictures.notebook_html(self._picture(None, False, None))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in reversed(list(enumerate(self.words)))}

    def _picture(self, title: str | None, label_cells: bool, groups: Sequence[str] | None) -> pictures.MapPicture:
        return pictures.MapPicture(
            title=title or self.name or (f"A map of {self.model.partition('@')[0]}" if self.model else "A map"),
            rows=self.rows,
            columns=self.columns,
            hexagonal=self.hexagonal,
            toroidal=self.toroidal,
            words=self.words,
            cells=self.cells,
            hits=self.hits,
            u_matrix=self.u_matrix,
            cell_names=[name for row in self.cell_names for name in row],
            label_cells=label_cells,
            regions=self.regions,
            region_names=self.region_names,
            groups=groups,
            curve=self.curve,
            quantization_error=self.quantization_error,
            topographic_error=self.topographic_error,
        )


def map_epoch(message: pb.MapEpoch) -> MapEpoch:
    return MapEpoch(
        message.epoch,
        message.epochs,
        message.learning_rate,
        message.radius,
        message.quantization_error,
        message.estimated,
        message.elapsed,
        message.topographic_error if message.HasField("topographic_error") else None,
        _cells(message.snapshot, message.columns) if message.snapshot else None,
    )


def map_info(message: pb.MapInfo) -> MapInfo:
    values = {name: getattr(message, name) for name in MapInfo.__dataclass_fields__}
    values["aliases"] = list(message.aliases)
    return MapInfo(**values)


def word_map(parts: Sequence[pb.MapPart]) -> WordMap:
    info = map_info(parts[0].info)
    grid = info.rows, info.columns
    joined: dict[str, list[Any]] = defaultdict(list)
    for part in parts[1:]:
        for described, value in part.ListFields():
            joined[described.name].extend([matrix_array(value)] if described.name == "codebook" else value)
    names, curve = joined["cell_names"], enumerate(zip(joined["errors"], joined["estimated"], strict=True), 1)
    return WordMap(
        **vars(info),
        words=joined["labels"],
        cells=_cells(joined["winners"], info.columns),
        distances=np.array(joined["distances"], np.float32),
        positions=np.array(joined["positions"], np.int64),
        skipped=joined["skipped"],
        codebook=np.concatenate(joined["codebook"]).reshape(*grid, -1),
        hits=np.array(joined["hits"], np.int64).reshape(grid),
        u_matrix=np.array(joined["u_matrix"], np.float32).reshape(grid),
        cell_names=[names[start : start + info.columns] for start in range(0, len(names), info.columns)],
        regions=np.array(joined["regions"], np.int64).reshape(grid) if joined["regions"] else None,
        region_names=joined["region_names"],
        curve=[pictures.CurvePoint(epoch, error, estimated) for epoch, (error, estimated) in curve],
    )


def _cells(units: Sequence[int], columns: int) -> Ints:
    return np.column_stack(np.divmod(np.fromiter(units, np.int64, len(units)), columns))
