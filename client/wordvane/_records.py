"""Results that are lists of like records."""

import dataclasses
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")

_SHOWN = 12


def fields_of(record: Any) -> dict[str, Any]:
    """A named tuple's or dataclass's public fields."""
    names = record._fields if isinstance(record, tuple) else [field.name for field in dataclasses.fields(record)]  # type: ignore[attr-defined]
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


class Records(list[T]):
    """A list of named tuples or dataclasses."""

    _columns: tuple[str, ...] | None = None  # for the frame of an empty one

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Records[T]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "T | Records[T]":
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = Records(super().__getitem__(index))
        part._columns = self._columns
        return part

    def __repr__(self) -> str:
        lines = [repr(record) for record in self[:_SHOWN]]
        if len(self) > _SHOWN:
            lines.append(f"... {len(self) - _SHOWN:,} more")
        return "[" + ",\n ".join(lines) + "]"

    def to_pandas(self) -> "pandas.DataFrame":
        """One row a record. Needs pandas, which Wordvane does not install."""
        import pandas

        return pandas.DataFrame([fields_of(record) for record in self], columns=self._columns)
