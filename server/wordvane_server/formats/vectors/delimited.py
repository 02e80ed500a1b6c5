"""CSV and TSV, with the word first or last, as pandas, R, a spreadsheet or a three-line script saves them."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from typing import IO

from wordvane_server.core.arrays import Floats
from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import numbers
from wordvane_server.formats.vectors.selection import Selection, cannot_hold
from wordvane_server.formats.vectors.settings import ImportSettings, VectorFormat
from wordvane_server.formats.vectors.table_layout import Layout, Record, find_layout, list_items, records, usual_width
from wordvane_server.formats.vectors.text_rows import BLANK, Line, TextRow, collect, sampled, wrong_count

_FORMULA = re.compile(r"'*(\s*[-=+@]|[\t\r])")  # what a spreadsheet would run, or an escape of that
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^ | $|^$')
_SAMPLE_ROWS = 50


def read(
    lines: Iterator[Line], separator: str, content: Content, settings: ImportSettings, into: Collector
) -> Work[VectorFormat]:
    sample, lines = sampled(lines)
    rows = records(lines, separator, usual_width(sample, separator))
    first_rows = list(islice(rows, _SAMPLE_ROWS))
    layout = find_layout(first_rows, settings.format, into)
    into.expect_dimensions(layout.dimensions)
    start = layout.header.line if layout.header else 0
    body = dropwhile(lambda record: record.line <= start, chain(first_rows, rows))
    yield from collect(_rows(body, separator, layout, into), "\t", content, settings, into)
    if layout.word > layout.vector[0]:
        return VectorFormat.CSV_WORD_LAST
    return VectorFormat.TSV if separator == "\t" else VectorFormat.CSV


def write(file: IO[bytes], selection: Selection, layout: VectorFormat) -> Work[None]:
    separator = "\t" if layout is VectorFormat.TSV else ","
    word_last = layout is VectorFormat.CSV_WORD_LAST

    def write_block(words: list[str], vectors: Floats) -> None:
        cells, texts = [_cell(word, separator) for word in words], numbers.spell(vectors, separator)
        rows = zip(texts, cells, strict=True) if word_last else zip(cells, texts, strict=True)
        file.write("".join([f"{left}{separator}{right}\n" for left, right in rows]).encode())

    file.write(_header(selection.dimensions, separator, word_last).encode())
    return selection.feed(write_block)


def _header(dimensions: int, separator: str, word_last: bool) -> str:
    names = [f"d{dimension}" for dimension in range(dimensions)]
    return separator.join([*names, "word"] if word_last else ["word", *names]) + "\n"


def _cell(word: str, separator: str) -> str:
    if separator in word and re.search("[\r\n]", word):
        raise cannot_hold("A table", word, "it has both a line break and the separator")
    if _FORMULA.match(word):
        return _in_quotes("'" + word)
    return _in_quotes(word) if _NEEDS_QUOTES.search(word) else word


def _in_quotes(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _rows(body: Iterator[Record], separator: str, layout: Layout, into: Collector) -> Iterator[TextRow]:
    # Only under our own header is a leading apostrophe an escape; elsewhere it is part of the word.
    ours = _header(layout.dimensions, separator, layout.word > 0).rstrip()
    escaped = layout.header is not None and layout.header.text.rstrip() == ours
    low, high = min(layout.vector), max(layout.vector) + 1
    in_order = layout.vector == list(range(low, high))
    for record in body:
        cells = record.cells if len(record.cells) == layout.width else _mended(record, separator, layout, into)
        parts = cells[low:high] if in_order else [cells[column] for column in layout.vector]
        if layout.listed:
            parts = list_items(parts[0])
            if len(parts) != layout.dimensions:
                raise wrong_count(len(parts), (record.line, record.text), into)
        text = "\t".join(parts)
        word = cells[layout.word]
        if '"' not in record.text or _in_quotes(word) not in record.text:
            word = word.strip(" ") or word
        elif escaped and word.startswith("'") and _FORMULA.match(word):
            word = word[1:]
        yield TextRow(record.line, word, text.replace(",", ".") if layout.decimal_comma else text)


def _mended(record: Record, separator: str, layout: Layout, into: Collector) -> list[str]:
    """The cells of a row with too few or too many: columns left off its end, or an unquoted separator in its word."""
    cells, word = record.cells, layout.word
    needed = max(word, *layout.vector) + 1
    if word < needed - 1 and not "".join(cells[needed:]).strip(BLANK):
        cells = cells[:needed]
    if needed <= len(cells) <= layout.width:
        return cells
    end = word + 1 + len(cells) - layout.width
    pieces = cells[word:end]
    # "1,000" is a word, but "otter,0" or "0.5,otter" is a row with a number too many.
    beside_vector = pieces[1:] if word < layout.vector[0] else pieces[:-1]
    if len(cells) < needed or (any(map(numbers.is_number, beside_vector)) and not _is_thousands(pieces)):
        raise wrong_count(len(cells) - layout.width + len(layout.vector), (record.line, record.text), into)
    return [*cells[:word], separator.join(pieces), *cells[end:]]


def _is_thousands(pieces: list[str]) -> bool:
    return re.fullmatch(r"\D?\d{1,3}(,\d{3})+(\.\d\d)?", ",".join(pieces)) is not None
