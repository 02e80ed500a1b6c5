"""Analogies to solve: a, b and c on each line. A fourth word, as in test sets, is the answer and is ignored."""

import re

from wordvane_server.core.errors import InvalidFile
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import Row, table_rows, without_margin

_HEADER_WITHIN = 10  # rows


def read_questions(file: UserFile, limits: Limits, encoding: str | None = None) -> list[list[str]]:
    with unpacked(file, limits) as content:
        rows = list(without_margin(table_rows(content, limits, encoding, columns=3, keep_titles=True)))
    start, columns = _find_header(rows)
    questions = []
    for line, cells in rows[start:]:
        if cells[0].startswith(":") and len(cells) < 3:  # a test set's section
            continue
        words = [cells[column] for column in columns if column < len(cells) and cells[column]]
        if len(words) < 3 or (not start and len(cells) > 4):
            raise InvalidFile(
                f"{file.name}, line {line}: expected 3 words, found {sum(map(bool, cells))}. "
                "Write each analogy like: man king woman"
            )
        questions.append(words)
    if not questions:
        raise InvalidFile(f"{file.name} holds no analogies. Write each on a line, like: man king woman")
    return questions


def _find_header(rows: list[Row]) -> tuple[int, list[int]]:
    """The number of rows down to one that names columns a, b, c or word1, word2, word3, and those columns."""
    for number, row in enumerate(rows[:_HEADER_WITHIN]):
        names = [re.sub("^(word|term)[ _]?", "", cell.lower()) for cell in row.cells]
        for wanted in ("abc", "123"):
            if set(wanted) <= set(names) and (wanted == "abc" or not row.cells[names.index("1")].isdigit()):
                return number + 1, [names.index(name) for name in wanted]
    return 0, [0, 1, 2]
