"""What a search index is to the store: named arrays and a description, which can always be built again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Derived:
    """Arrays come back from the store as read-only memory maps, after their checksums have passed."""

    description: Mapping[str, Any]  # JSON values
    arrays: Mapping[str, NDArray[Any]]
