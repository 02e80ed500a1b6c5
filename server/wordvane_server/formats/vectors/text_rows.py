"""What the text formats share: lines in which only the line end is special, and their way into the collector."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from wordvane_server.core.errors import InvalidFile, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import numbers
from wordvane_server.formats.vectors.settings import ImportSettings

Line: TypeAlias = tuple[int, str]  # its number from 1, and its text with the line end

BLANK = " \t\r\n"  # every other white space is a possible word
CUT_OFF = "The file looks cut off; download it again."
_BLOCK_CHARACTERS = 1 << 20
_LONGEST_NUMBER = 32
_SAMPLE_LINES = 100


class TextRow(NamedTuple):
    line: int
    word: str
    numbers: str  # as many as the model has dimensions, with one separator between them


def exact_lines(content: Content, encoding: str, limits: Limits, longest: int = 0) -> Iterator[Line]:
    """Words are keys, so nothing is tidied. Undecodable bytes pass as surrogates, for the collector to escape."""
    newline = "\n" if b"\n" in content.stream.peek() else ""  # a lone CR ends lines only in files without LF
    text = io.TextIOWrapper(content.stream, encoding, "surrogateescape", newline)
    text.close = lambda: None  # type: ignore[method-assign]  # the stream is its opener's to close
    longest = longest or limits.max_word_length + _LONGEST_NUMBER * limits.max_dimensions
    for number, line in enumerate(iter(lambda: text.readline(longest), ""), 1):
        if len(line) == longest:
            raise InvalidFile(
                f"{content.name}, line {number}: over {longest:,} characters, too long for a word and its vector. "
                "Check that this is a vector file."
            )
        yield number, line.removeprefix("\ufeff") if number == 1 else line


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].lstrip(BLANK))


def sampled(lines: Iterator[Line]) -> tuple[list[Line], Iterator[Line]]:
    """The first lines from the first that is not blank, and all the lines from there."""
    sample = list(islice(filled(lines), 1))
    size = 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        size += len(line[1])
        if size > _BLOCK_CHARACTERS:
            break
    return sample, chain(sample, lines)


def collect(
    rows: Iterable[TextRow], separator: str, content: Content, settings: ImportSettings, into: Collector
) -> Work[None]:
    """Parse the rows in blocks. `into` already knows the dimensions."""
    block: list[TextRow] = []
    size = 0
    for row in islice(rows, settings.first):
        block.append(row)
        size += len(row.numbers) + len(row.word)
        if size > _BLOCK_CHARACTERS:
            _add(block, separator, into)
            block, size = [], 0
            yield content.progress()
    if block:
        _add(block, separator, into)


def wrong_count(found: int, line: Line, into: Collector) -> Exception:
    fix = CUT_OFF if found < into.dimensions and not line[1].endswith(("\n", "\r")) else "Correct or remove the line"
    start = "" if fix == CUT_OFF else f", which starts {quoted(line[1].rstrip(BLANK), 40)}."
    return into.error(f"expected {into.dimensions} numbers, found {max(found, 0)}. {fix}{start}", line[0])


def _add(block: list[TextRow], separator: str, into: Collector) -> None:
    places, words, texts = zip(*block, strict=True)
    values = numbers.parse(list(texts), separator)
    if values is None or len(values) != len(block) * into.dimensions:
        raise _first_fault(block, separator, into)
    into.add(words, values.reshape(len(block), -1), places)


def _first_fault(block: list[TextRow], separator: str, into: Collector) -> Exception:
    def sound(text: str, size: int) -> bool:
        values = numbers.parse([text], separator)
        return values is not None and len(values) == size

    row = next(row for row in block if not sound(row.numbers, into.dimensions))
    cell = next((cell for cell in row.numbers.split(separator) if not sound(cell, 1)), row.numbers)
    problem = f"{quoted(cell, 30)} is not a number" if cell.strip() else "a number is missing"
    return into.error(f"{problem} in the vector of {quoted(row.word)}. Write numbers such as -0.25 or 1e-3.", row.line)
