"""Results that are lists of like records."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")

_SHOWN = 12


def fields_of(record: Any) -> dict[str, Any]:
    """A named tuple's or dataclass's public fields."""
    names = record._fields if isinstance(record, tuple) else [field.name for field in dataclasses.fields(record)]  # type: ignore[attr-defined]
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


class Records(Sequence[T]):
    """A read-only list of named tuples or dataclasses. It equals a plain list of the same records."""

    def __init__(self, records: Iterable[T]) -> None:
        self._records = list(records)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[T]:
        return iter(self._records)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        return self._records[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Records | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        lines = [repr(record) for record in self[:_SHOWN]]
        if len(self) > _SHOWN:
            lines.append(f"... {len(self) - _SHOWN:,} more")
        return "[" + ",\n ".join(lines) + "]"

    def to_pandas(self) -> "pandas.DataFrame":
        """One row a record. Needs pandas, which Wordvane does not install."""
        import pandas

        return pandas.DataFrame([fields_of(record) for record in self])
