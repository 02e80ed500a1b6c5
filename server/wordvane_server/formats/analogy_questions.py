"""Analogies to solve: a, b and c on each line. A fourth word, as in test sets, is the answer and is ignored."""

import re
from itertools import dropwhile

from wordvane_server.core.errors import InvalidFile
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import table_rows

_HEADER = re.compile(r"((word|term)[ _]?)?[a1] ((word|term)[ _]?)?[b2] ((word|term)[ _]?)?[c3]( .+)?", re.IGNORECASE)


def read_questions(file: UserFile, limits: Limits, encoding: str | None = None) -> list[list[str]]:
    with unpacked(file, limits) as content:
        rows = [row for row in table_rows(content, limits, encoding, columns=3) if not _is_section(row.cells)]
    rows = list(dropwhile(lambda row: _HEADER.fullmatch(" ".join(row.cells)), rows))
    for row in rows:
        if len(row.cells) not in (3, 4) or not all(row.cells[:3]):
            raise InvalidFile(
                f"{file.name}, line {row.line}: expected 3 words, found {sum(map(bool, row.cells))}. "
                "Write each analogy like: man king woman"
            )
    if not rows:
        raise InvalidFile(f"{file.name} holds no analogies. Write each on a line, like: man king woman")
    return [row.cells[:3] for row in rows]


def _is_section(cells: list[str]) -> bool:
    return cells[0].startswith(":") and len(cells) < 3
