"""Bilingual dictionaries: each row is a word, then one or more of its translations."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from wordvane_server.core.errors import InvalidFile, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, unpacked
from wordvane_server.formats.tables import Row, number_in, table_rows
from wordvane_server.formats.texts import TextFormat, TextReader

_PAIR_BYTES = 1000  # while its words are looked up
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 5
_ARROWS = {"-", "–", "—", "=", ":", "::", "->", "=>", "→", "|", "|||"}
_HEADINGS = """
    source target src tgt trg from to word words term translation translations original translated front back
    ar arabic bg bulgarian ca catalan cs czech da danish de german deutsch el greek en english englisch es spanish
    español et estonian fa persian fi finnish fr french français he hebrew hi hindi hr croatian hu hungarian
    indonesian it italian italiano ja japanese ko korean nl dutch no norwegian pl polish pt portuguese ro romanian
    ru russian sv swedish th thai tr turkish uk ukrainian vi vietnamese zh chinese
"""
_HEADING = re.compile(rf"(?<![^\W\d_])({'|'.join(_HEADINGS.split())})(?![^\W\d_])", re.IGNORECASE)


def read_dictionary(file: UserFile, limits: Limits, encoding: str | None = None) -> list[tuple[str, str]]:
    """The pairs in the file's order. A word that lacks its translation is paired with an empty one."""
    is_json = file.name.lower().endswith(".jsonl")
    pairs = []
    for line, (word, *translations) in (_json_rows if is_json else _table_rows)(file, limits, encoding):
        longest = max(map(len, [word, *translations]))
        limits.check("max_word_length", longest, f"characters in one word in line {line} of {file.name}")
        pairs += [(word, translation) for translation in list(filter(None, translations)) or [""]]
        limits.check("max_job_memory", _PAIR_BYTES * len(pairs), f"bytes of memory for {file.name}", "Send fewer pairs")
    if not any(word and translation for word, translation in pairs):
        raise InvalidFile(
            f"{file.name} holds no pairs of words. On each line write a word and its translation, "
            "with a tab, space, comma or semicolon between them."
        )
    return pairs


def _json_rows(file: UserFile, limits: Limits, encoding: str | None) -> Iterator[Row]:
    for words, name, line in TextReader([file], TextFormat(encoding=encoding), limits):
        if isinstance(words, str) or len(words) < 2:
            raise InvalidFile(
                f"{name}, line {line}: {quoted(str(words))} is not a pair. Give a list of a word and its translations."
            )
        yield Row(line, [word.strip() for word in words])


def _table_rows(file: UserFile, limits: Limits, encoding: str | None) -> Iterator[Row]:
    with unpacked(file, limits) as content:
        rows = (row for row in table_rows(content, limits, encoding) if not _is_comment(row.cells))
        sample = list(islice(rows, _SAMPLE_ROWS))
        start, named = _find_header(sample)
        ignored = _without_words(sample[start:], named)
        for line, cells in chain(sample[start:], rows):
            if len(cells) == 1:  # typed with a space, among rows with another separator
                cells = cells[0].split()
            elif ignored:
                cells = [cell for column, cell in enumerate(cells) if column not in ignored]
            if any(cells):
                yield Row(line, cells)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or (cells[0] == "#" and len(cells) > 2 and not _named_columns(cells)[1:])


def _named_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if _HEADING.search(cell)]


def _find_header(sample: list[Row]) -> tuple[int, list[bool]]:
    """The number of rows above the first pair, and which of the header's columns name a language or a role."""
    widths = [len(row.cells) for row in sample]
    found: tuple[int, list[bool]] = (0, [])
    for position, (_, cells) in enumerate(sample[:_MOST_TITLE_ROWS]):
        named = _named_columns(cells)
        is_title = widths.count(len(cells)) <= _MOST_TITLE_ROWS and len(cells) not in widths[_MOST_TITLE_ROWS:]
        if len({cells[column].lower() for column in named}) > 1:
            found = position + 1, [column in named for column in range(len(cells))]
        if not is_title or len(sample) <= _MOST_TITLE_ROWS:
            break
    return found


def _without_words(sample: list[Row], named: list[bool]) -> set[int]:
    """The columns of row numbers, scores, arrows, parts of speech and notes."""
    width = max((len(row.cells) for row in sample), default=0)
    ignored: set[int] = set()
    for column in range(width):
        cells = [row.cells[column] for row in sample if column < len(row.cells) and row.cells[column]]
        marks = sum(cell in _ARROWS or number_in(cell.rstrip(".)%")) is not None for cell in cells)
        is_extra = column - len(ignored) >= 2
        is_label = is_extra and 3 * len(set(cells)) <= len(cells)
        is_unnamed = column < len(named) and not named[column] and sum(named) > 1
        if width - len(ignored) > 2 and (2 * marks >= len(cells) or is_label or is_unnamed):
            ignored.add(column)
    return ignored
