"""Which words a search may return."""

from dataclasses import dataclass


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
