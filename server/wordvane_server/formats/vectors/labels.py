"""The words that go with a bare matrix: line i names row i, so no line may be dropped, merged or tidied."""

import json
import re
from pathlib import Path

from wordvane_server.core.errors import InvalidFile
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import columns
from wordvane_server.formats.vectors.matrices import NPY_MAGIC, mapped_array
from wordvane_server.formats.vectors.selection import Selection, cannot_hold
from wordvane_server.formats.vectors.table_layout import records
from wordvane_server.formats.vectors.text_rows import BLANK, exact_lines

_BYTES_PER_LINE = 100
_QUOTED = re.compile(r'".+"')
_COUNTED = re.compile(r"(.+) (\d{1,18})")


def read(content: Content, rows: int, encoding: str, limits: Limits, scratch: Path) -> list[str]:
    """Exactly `rows` words: from lines, a table with a header, a JSON list or word-to-row object, or a .npy array."""
    if content.stream.peek().startswith(NPY_MAGIC):
        words = _from_array(content, encoding, scratch)
    else:
        lines, memory = [], 0
        for _, line in exact_lines(content, encoding, limits, longest=limits.max_job_memory // 16):
            memory += _BYTES_PER_LINE + 4 * len(line)
            limits.check("max_job_memory", memory, f"bytes of memory for {content.name}", "Send fewer words")
            lines.append(line.rstrip("\r\n"))
        words = _from_json("".join(lines), content) if content.suffix == ".json" else _from_lines(lines, rows, content)
    if not any(words):
        raise InvalidFile(f"{content.name} holds no words. Write one word on each line.")
    if len(words) != rows:
        raise InvalidFile(
            f"{content.name} lists {len(words):,} words, but there are {rows:,} vectors. Give one word for each vector."
        )
    return words


def write(path: Path, selection: Selection) -> None:
    """One word a line; with groups, the Projector's two columns under a header."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("word\tgroup\n" if selection.groups else "")
        for row, word in enumerate(selection.words()):
            cells = [word, selection.groups[row]] if selection.groups else [word]
            for cell in cells:
                if "\t" in cell or "\n" in cell or "\r" in cell:
                    raise cannot_hold("A word list", cell, "it has a tab or a line break")
            file.write("\t".join(cells) + "\n")


def _from_lines(lines: list[str], rows: int, content: Content) -> list[str]:
    while len(lines) > rows and not lines[-1].strip(BLANK):
        lines.pop()
    if len(lines) > rows + 1 or (len(lines) > rows and not all(line.strip(BLANK) for line in lines)):
        spaced_out = [line for line in lines if line.strip(BLANK)]
        lines = spaced_out if len(spaced_out) in (rows, rows + 1) else lines
    if all(line.endswith(" ") for line in lines):
        lines = [line[:-1] for line in lines]
    has_header = len(lines) == rows + 1
    separators = "\t;," if has_header or content.suffix == ".csv" else "\t"
    separator = next((mark for mark in separators if all(mark in line for line in lines)), "")
    # The Projector knows no quoting, so quotes are part of a word unless this is CSV or every line has them.
    if content.suffix == ".csv" or separator not in "\t" or all(_QUOTED.match(line) for line in lines):
        return _from_table([record.cells for record in records(iter(enumerate(lines)), separator or ",", 1)], rows)
    if separator:
        return _from_table([line.split(separator) for line in lines], rows)
    return lines[1:] if has_header and columns.word_column(lines, [0]) == 0 else _without_counts(lines)


def _from_table(table: list[list[str]], rows: int) -> list[str]:
    names = table.pop(0) if len(table) == rows + 1 else []
    width = min(map(len, [*table, names] if names else table), default=0)
    column = columns.word_column(names, range(width)) if names else None
    if column is None:
        column = next((each for each in range(width) if not all(cells[each].isdigit() for cells in table)), 0)
    return [cells[column] for cells in table]


def _without_counts(lines: list[str]) -> list[str]:
    """GloVe and word2vec save vocabularies as "word count", most frequent first."""
    matches = [match for line in lines if (match := _COUNTED.fullmatch(line))]
    counts = [int(match[2]) for match in matches[1:]]  # word2vec puts "</s>" first, whatever its count
    if len(matches) == len(lines) > 2 and counts == sorted(counts, reverse=True):
        return [match[1] for match in matches]
    return lines


def _from_json(text: str, content: Content) -> list[str]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return value
    if isinstance(value, dict):
        by_row = {row: word for word, row in value.items() if isinstance(row, int)}
        if by_row.keys() == set(range(len(value))):
            return [by_row[row] for row in range(len(value))]
    raise InvalidFile(f"{content.name} is not a JSON list of words, nor words with rows from 0. Save it as one.")


def _from_array(content: Content, encoding: str, scratch: Path) -> list[str]:
    array = mapped_array(content, scratch)
    if array.ndim != 1 or array.dtype.kind not in "SUiu" or not array.itemsize:
        raise InvalidFile(f"{content.name} holds {array.dtype} of shape {array.shape}, not words. Save them as text.")
    return [
        word.decode(encoding, "surrogateescape") if isinstance(word, bytes) else str(word) for word in array.tolist()
    ]
