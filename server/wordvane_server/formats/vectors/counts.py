"""The first line of both word2vec formats. It is a claim to check afterwards: nothing is allocated for it."""

import re
from dataclasses import dataclass

from wordvane_server.core.errors import quoted
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.vectors.settings import ImportSettings

_LINE = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})\s*", re.ASCII)


@dataclass(frozen=True)
class Counts:
    words: int
    dimensions: int

    @classmethod
    def parse(cls, line: str) -> "Counts | None":
        match = _LINE.fullmatch(line)
        return cls(int(match[1]), int(match[2])) if match else None

    @classmethod
    def expect(cls, line: str, into: Collector) -> "Counts":
        counts = cls.parse(line)
        if counts is None:
            raise into.error(
                f"a word2vec file starts with two counts, but this one starts {quoted(line, 40)}. "
                "Leave out `format`, or name another."
            )
        into.expect_dimensions(counts.dimensions)
        return counts

    def line(self) -> bytes:
        return b"%d %d\n" % (self.words, self.dimensions)

    def compare(self, settings: ImportSettings, into: Collector) -> None:
        """Missing rows may be a broken download, so they are refused; extra rows lose nothing."""
        found = into.rows_read
        both = f"header promises {self.words:,} words, but the file holds {found:,}"
        if found < settings.most(self.words):
            part = f", or read these alone with `first={found}` (--first {found})" if found else ""
            raise into.error(f"the {both}: the file ends early. Download it again{part}.")
        if found > self.words and found != settings.first:
            into.note(f"The {both}. All were read.")
