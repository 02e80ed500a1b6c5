"""What one server accepts. Each field is also a `serve` flag and a WORDVANE_* variable."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wordvane_server.core.errors import LimitExceeded

GIB = 1 << 30

Limit = Literal[
    "max_batch_size",
    "max_results",
    "max_query_depth",
    "max_text_length",
    "max_word_length",
    "max_dimensions",
    "max_upload_bytes",
    "max_unpacked_bytes",
    "max_grid_units",
    "max_epochs",
    "max_job_memory",
]


def _limit(default: int, meaning: str) -> int:
    return field(default=default, metadata={"help": meaning})


def _most_of_the_memory() -> int:
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *container_memory()]) * 3 // 4


def container_memory(root: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's control group and of those above it, in either version of cgroups."""
    with suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                file = "memory.limit_in_bytes" if controllers else "memory.max"
                for folder in (Path(group[1:]), *Path(group[1:]).parents):
                    with suppress(OSError, ValueError):  # hidden from a container, or "max"
                        yield int((root / "sys/fs/cgroup" / controllers / folder / file).read_text())


@dataclass(frozen=True)
class Limits:
    max_batch_size: int = _limit(10_000, "Queries in one lookup, counting each term of a sum.")
    max_results: int = _limit(50_000, "Results of one search, and of all searches in one batch request.")
    max_query_depth: int = _limit(16, "Levels of sums inside sums.")
    max_text_length: int = _limit(4_000_000, "Characters in one text.")
    max_word_length: int = _limit(10_000, "Characters in one word or label.")
    max_dimensions: int = _limit(100_000, "Numbers in one vector.")
    max_upload_bytes: int = _limit(64 * GIB, "Bytes in one upload.")
    max_unpacked_bytes: int = _limit(128 * GIB, "Bytes that a compressed upload may unpack to.")
    max_grid_units: int = _limit(250_000, "Rows times columns of a map.")
    max_epochs: int = _limit(1_000_000, "Epochs of a map or of training.")
    max_job_memory: int = field(
        default_factory=_most_of_the_memory,
        metadata={
            "help": "Bytes that one job is estimated to need. Default: 3/4 of the machine's or container's memory."
        },
    )
    max_running_jobs: int = _limit(2, "Jobs that run at once; more wait their turn.")
    max_waiting_jobs: int = _limit(32, "Jobs that upload or wait; more are refused.")
    max_pending_lookups: int = _limit(256, "Slow lookups that run or wait in each worker; more are refused.")
    max_idle_seconds: int = _limit(120, "Seconds that a client may stall while it sends or reads a stream.")

    def check(self, limit: Limit, amount: int, what: str, fix: str = "Ask for less") -> None:
        """Refuse an amount past a limit. `what` is a plural noun, such as "queries in one batch"."""
        most: int = getattr(self, limit)
        if amount > most:
            flag = "--" + limit.replace("_", "-")
            raise LimitExceeded(
                f"{amount:,} {what} is past the limit of {most:,}. {fix}, or raise the server's {flag}."
            )
