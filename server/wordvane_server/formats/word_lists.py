"""Lists of words: one a line, alone or beside numbers such as counts."""

import re
from itertools import chain, islice

from wordvane_server.core.errors import InvalidArgument, InvalidFile
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import Row, number_in, table_rows, without_margin

_SAMPLE_ROWS = 50
_HEADINGS = {"word", "words", "term", "terms", "token", "tokens", "lemma"}
_NUMBERS_BESIDE = (re.compile(r"\s\d[\d.,e+-]*$"), re.compile(r"^\d+\.?\s"))  # a count after; a rank or count before


def read_word_list(file: UserFile, limits: Limits, encoding: str | None = None, first: int | None = None) -> list[str]:
    """The distinct words in the file's order, or only the `first` of them."""
    if first is not None and first < 1:
        raise InvalidArgument(f"Cannot take the first {first} words of {file.name}. Ask for at least 1.")
    words: dict[str, None] = {}
    with unpacked(file, limits) as content:
        rows = without_margin(table_rows(content, limits, encoding, spaces=False))
        sample = list(islice(rows, _SAMPLE_ROWS))
        is_table = content.suffix in (".csv", ".tsv")
        if len(sample) == 1 and _is_one_line_list(sample[0].cells, is_table=is_table):
            sample = [Row(sample[0].line, [cell]) for cell in sample[0].cells]
        column, start = _find_column(sample, is_table=is_table)
        numbers = _numbers_beside([row.cells[0] for row in sample if len(row.cells) == 1], len(sample))
        if numbers and not numbers[0].search(sample[0].cells[0]):  # a header, such as "word count"
            start = 1
        for row in chain(sample[start:], rows):
            word = row.cells[column] if column < len(row.cells) else ""
            for pattern in numbers:
                word = pattern.sub("", word).strip()
            if word:
                limits.check("max_word_length", len(word), f"characters in line {row.line} of {content.name}")
                words[word] = None
            if len(words) == first:
                break
    if not words:
        raise InvalidFile(f"{file.name} holds no words. Write one word on each line.")
    return list(words)


def _is_one_line_list(cells: list[str], *, is_table: bool) -> bool:
    """Such as "red, green, blue", but not a word with its count, or the header of an empty table."""
    return all(number_in(cell) is None and not (is_table and cell.lower() in _HEADINGS) for cell in cells)


def _find_column(sample: list[Row], *, is_table: bool) -> tuple[int, int]:
    """The column of words, and the number of rows above its first word."""
    width = max((len(row.cells) for row in sample), default=0)
    for position, row in enumerate(sample[:3] if width > 1 else sample[: int(is_table)]):
        names = [cell.lower() for cell in row.cells]
        if _HEADINGS.intersection(names) and all(number_in(name) is None for name in names):
            return next(column for column, name in enumerate(names) if name in _HEADINGS), position + 1
    numeric = [_mostly([_has_number(row, column) for row in sample]) for column in range(width)]
    has_header = any(is_numeric and not _has_number(sample[0], column) for column, is_numeric in enumerate(numeric))
    return numeric.index(False) if False in numeric else 0, int(has_header and width > 1)


def _has_number(row: Row, column: int) -> bool:
    return column < len(row.cells) and number_in(row.cells[column]) is not None


def _numbers_beside(lines: list[str], rows: int) -> list[re.Pattern[str]]:
    """The patterns of the numbers that most rows have beside their word, with only a space between."""
    return [pattern for pattern in _NUMBERS_BESIDE if 2 * sum(bool(pattern.search(line)) for line in lines) > rows]


def _mostly(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)
