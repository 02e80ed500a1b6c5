"""word2vec binary: two counts, then each word, a space and float32 numbers. Some writers end rows with a line feed."""

import re
from typing import IO

import numpy as np

from wordvane_server.core.arrays import Floats
from wordvane_server.core.errors import quoted
from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors.counts import Counts
from wordvane_server.formats.vectors.selection import Selection, cannot_hold
from wordvane_server.formats.vectors.settings import ImportSettings

_BLOCK_BYTES = 1 << 20
_JUNK = re.compile("[\0-\x08\x0e-\x1f\udc80-\udcff]")
_REST_OF_A_PHRASE = re.compile(rb"[^\0-\x1f]{0,60} ")


def read(content: Content, settings: ImportSettings, into: Collector) -> Work[None]:
    counts = Counts.expect(content.stream.readline(100).decode("latin-1"), into)
    width = 4 * counts.dimensions
    data = previous = b""
    while into.rows_read != settings.first and (more := content.stream.read(_BLOCK_BYTES)):
        data += more
        keys, vectors = [], []
        start, last = 0, len(data) - width - 1
        while start <= last and (space := data.find(b" ", start, last + 1)) >= 0:
            keys.append(data[start:space].lstrip(b"\n"))
            start = space + 1 + width
            vectors.append(data[space + 1 : start])
        data = data[start:]
        wanted = settings.most(into.rows_read + len(keys)) - into.rows_read
        words = [key.decode(settings.encoding, "surrogateescape") for key in keys[:wanted]]
        if _JUNK.search("".join(words)):
            _check_alignment(words, keys, [previous, *vectors], into)
        into.add(words, np.frombuffer(b"".join(vectors[:wanted]), "<f4").reshape(-1, counts.dimensions))
        previous = vectors[-1] if vectors else previous
        if len(data) > width + 4 * into.limits.max_word_length + 2:
            raise into.error("no word ends here. The file is damaged; download it again.", into.rows_read + 1)
        yield content.progress()
    if data.strip() and into.rows_read != settings.first:
        raise into.error("the file ends early, in the middle of a vector. Download it again.", into.rows_read + 1)
    counts.compare(settings, into)


def write(file: IO[bytes], selection: Selection) -> Work[None]:
    def write_block(words: list[str], vectors: Floats) -> None:
        for word in words:
            if " " in word or word.startswith("\n"):
                raise cannot_hold("A word2vec-binary file", word, "it has a space or starts with a line break")
        rows = zip(words, vectors.astype("<f4", copy=False), strict=True)
        file.write(b"".join([b"%b %b\n" % (word.encode(), vector.tobytes()) for word, vector in rows]))

    file.write(Counts(len(selection), selection.dimensions).line())
    return selection.feed(write_block)


def _check_alignment(words: list[str], keys: list[bytes], before: list[bytes], into: Collector) -> None:
    """gensim writes words with spaces, which this format cannot hold; a reader then finds its feet again in silence.

    The signs: a vector starts with text and a space, and the next word starts with that many bytes of a likely number.
    """
    for row, word in enumerate(words):
        if not _JUNK.search(word) or not (phrase := _REST_OF_A_PHRASE.match(before[row])):
            continue
        for shift in (space.end() for space in re.finditer(b" ", phrase[0])):
            moved = (before[row] + keys[row][:shift])[shift:]
            if shift < len(keys[row]) and not _JUNK.search(word[shift:]):
                with np.errstate(invalid="ignore"):
                    sizes = np.abs(np.frombuffer(moved, "<f4"))
                    likely = np.all((sizes == 0) | ((sizes > 1e-10) & (sizes < 1e4)))
                if likely:
                    rest = phrase[0][: shift - 1].decode(errors="replace")
                    raise into.error(
                        f"the word that ends in {quoted(' ' + rest)} has a space, which word2vec binary cannot hold. "
                        "Save the vectors as text instead.",
                        into.rows_read + row,
                    )
