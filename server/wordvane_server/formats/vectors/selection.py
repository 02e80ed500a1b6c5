"""The rows of a model that are on their way into a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.errors import InvalidArgument, quoted
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.space import Space

_BLOCK_NUMBERS = 1 << 19


@dataclass(frozen=True, eq=False)
class Selection:
    space: Space
    rows: Ints
    groups: Sequence[str] = ()  # one for each row, or none

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def dimensions(self) -> int:
        return self.space.dimensions

    def words(self) -> Iterator[str]:
        for block in blocks(len(self), 1 << 16):
            yield from self.space.vocabulary.at(self.rows[block])

    def feed(self, write: Callable[[list[str], Floats], object], numbers: int = _BLOCK_NUMBERS) -> Work[None]:
        """Call `write` with the words and vectors of each block."""
        for block in blocks(len(self), numbers // self.dimensions):
            rows = self.rows[block]
            write(self.space.vocabulary.at(rows), self.space.vectors[rows])
            yield Progress("writing", block.stop, len(self))


def cannot_hold(layout: str, word: str, why: str) -> InvalidArgument:
    return InvalidArgument(
        f"{layout} cannot hold the word {quoted(word)}, because {why}. "
        "Export to .parquet, which holds any word, or leave the word out."
    )
