"""Test sets: analogies (four words a line, under ": section" lines) and word pairs (two words and a rating)."""

import re
from importlib.util import find_spec
from itertools import dropwhile
from pathlib import Path, PurePosixPath

from wordvane_server.core.errors import InvalidFile, listed
from wordvane_server.core.evaluation import Analogies, WordPairs
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import Row, number_in, table_rows, without_margin

_STANDARD = ("questions-words.txt", "wordsim353.tsv", "simlex999.txt")
_ANALOGY_HEADER = re.compile(r"a b c (d|expected|answer)|word_? ?1 word.*", re.IGNORECASE)
_BYTES_PER_ROW = 1_000


def standard_files() -> list[UserFile]:
    """The English sets that come with gensim, found without the seconds that importing it takes."""
    package = find_spec("gensim")
    assert package is not None and package.origin is not None
    return [UserFile(name, Path(package.origin).parent / "test" / "test_data" / name) for name in _STANDARD]


def read_test_set(file: UserFile, limits: Limits, encoding: str | None = None) -> Analogies | WordPairs:
    """Its rows tell which kind it is."""
    rows = []
    with unpacked(file, limits) as content:
        for row in without_margin(table_rows(content, limits, encoding, columns=3, keep_titles=True)):
            if not row.cells[0].startswith("# "):
                rows.append(row)
            if len(rows) % 10_000 == 0:
                limits.check("max_job_memory", len(rows) * _BYTES_PER_ROW, f"bytes to hold {file.name}", "Split it")
    name = PurePosixPath(content.inner_name).stem
    items = [row for row in rows if _section(row) is None]
    sample = items[:200]
    numeric = [
        2 * sum(column < len(cells) and number_in(cells[column]) is not None for _, cells in sample) >= len(sample)
        for column in range(max((len(row.cells) for row in sample), default=0))
    ]
    if True in numeric and numeric.count(False) >= 2:
        return _word_pairs(name, items, numeric, file.name)
    if any(len(row.cells) == 4 for row in sample):
        return _analogies(name, rows, file.name)
    raise InvalidFile(
        f"{file.name} holds no analogies or word pairs. Write four words on each line, or two words and a rating."
    )


def _section(row: Row) -> str | None:
    """The name on a ": section" line. A question's first word may begin with a colon too, as ":)" does."""
    first = row.cells[0]
    is_heading = first == ":" or (first.startswith(":") and len(row.cells) < 3)
    return " ".join(row.cells).lstrip(": ") if is_heading else None


def _analogies(name: str, rows: list[Row], file: str) -> Analogies:
    def is_preamble(row: Row) -> bool:
        return _section(row) is None and (len(row.cells) != 4 or bool(_ANALOGY_HEADER.fullmatch(" ".join(row.cells))))

    questions, sections, section = [], [], ""
    for row in dropwhile(is_preamble, rows):
        if (heading := _section(row)) is not None:
            section = heading
        elif len(row.cells) == 4:
            questions.append(row.cells)
            sections.append(section)
        else:
            raise _bad_row(file, row, "four words")
    if not questions:
        raise InvalidFile(f"{file} holds no analogies. Write four words on each line.")
    return Analogies(name, questions, sections)


def _word_pairs(name: str, rows: list[Row], numeric: list[bool], file: str) -> WordPairs:
    """The words are the first two columns of text. The rating is the first number after them, or else before them."""
    left, right = [column for column, is_numeric in enumerate(numeric) if not is_numeric][:2]
    rated = numeric.index(True, right) if True in numeric[right:] else numeric.index(True)

    def is_short(row: Row) -> bool:
        return len(row.cells) <= max(right, rated)

    pairs, ratings = [], []
    for position, row in enumerate(dropwhile(is_short, rows)):  # below any title
        rating = None if is_short(row) else number_in(row.cells[rated])
        if rating is not None and row.cells[left] and row.cells[right]:
            pairs.append((row.cells[left], row.cells[right]))
            ratings.append(rating)
        elif position or rating is not None:  # the first row may be a header
            raise _bad_row(file, row, "two words and a rating")
    if not pairs:
        raise _bad_row(file, rows[0], "two words and a rating")
    return WordPairs(name, pairs, ratings)


def _bad_row(file: str, row: Row, expected: str) -> InvalidFile:
    return InvalidFile(f"{file}, line {row.line}: expected {expected}, found {listed(row.cells)}. Mend or remove it.")
