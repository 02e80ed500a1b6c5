"""Which words a search may return."""

import math
from dataclasses import dataclass

from wordvane_server.core.errors import InvalidArgument


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """See `SearchOptions` in common.proto. Words in `allowed` and `excluded` are forgiving, and may be unknown."""

    limit: int = 10
    most_frequent: int | None = None
    allowed: tuple[str, ...] | None = None
    excluded: tuple[str, ...] = ()
    threshold: float | None = None
    exact: bool = False
    clean: bool = False
    include_query: bool = False

    def __post_init__(self) -> None:
        if self.limit < 1:
            raise InvalidArgument(f"The limit is {self.limit}. Ask for at least 1 result.")
        if self.most_frequent is not None and self.most_frequent < 1:
            raise InvalidArgument(
                f"most_frequent is {self.most_frequent}. Search at least 1 word, or leave it unset to search all."
            )
        if self.threshold is not None and math.isnan(self.threshold):
            raise InvalidArgument("The threshold is NaN. Give a number, or leave it unset.")
