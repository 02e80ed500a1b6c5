"""fastText's own .bin. A word's vector is the mean of its own row and the rows of its hashed character n-grams.

gensim does the hashing. Its loader is not used: it never returns from a file cut inside the vocabulary, allocates
whatever a header claims, and holds the whole matrix twice.
"""

import mmap
import struct
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import Floats, blocks
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.space import Space
from wordvane_server.core.subwords import Subwords
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors.settings import ImportSettings

_MAGIC = struct.pack("<i", 793712314)  # followed by a version; files from before 2017 have neither
_ARGUMENTS = struct.Struct("<12id")
_LONGEST_NGRAM = 100
_BLOCK_NUMBERS = 1 << 20


class _Arguments(NamedTuple):
    dimensions: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int
    update_rate: int
    sample: float


@dataclass(frozen=True)
class _Model:
    arguments: _Arguments
    words: list[str]
    counts: list[int]
    matrix: Floats  # (words + buckets, dimensions)


def recognises(head: bytes) -> bool:
    if head.startswith(_MAGIC) or len(head) < _ARGUMENTS.size:
        return head.startswith(_MAGIC)
    old = _Arguments(*_ARGUMENTS.unpack_from(head))
    return 0 < old.dimensions < 1 << 16 and 0 < old.window < 1 << 16 and 0 < old.loss <= 4 and 0 < old.model <= 3


def read(content: Content, settings: ImportSettings, into: Collector) -> Work[Space]:
    if not recognises(content.stream.peek()):
        raise into.error("it does not start as fastText's .bin does. Leave out `format`, or name another.")
    with content.on_disk(into.scratch).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        model = _parse(data, settings.encoding, into)
    except (struct.error, ValueError, OverflowError) as error:
        raise into.error("this fastText file is damaged or ends early. Download it again.") from error
    arguments, buckets = model.arguments, model.matrix[len(model.words) :]
    has_subwords = arguments.buckets > 0 and arguments.longest >= max(arguments.shortest, 1)
    rows = settings.most(len(model.words))
    for block in blocks(rows, _BLOCK_NUMBERS // (16 * arguments.dimensions)):
        words = model.words[block]
        into.add(
            words, _composed(words, model.matrix[block], buckets, arguments) if has_subwords else model.matrix[block]
        )
        yield Progress("reading", block.stop, rows)
    space = into.finish()
    if len(space) == rows and min(model.counts) > 0:
        space = replace(space, counts=np.array(model.counts[:rows], np.int64))
    if not has_subwords:
        return space
    for block in blocks(len(buckets), _BLOCK_NUMBERS // arguments.dimensions):
        if not np.isfinite(buckets[block]).all():
            raise into.error("its subword vectors hold NaN or infinity. Download it again.")
    return replace(space, subwords=Subwords(buckets, max(arguments.shortest, 1), arguments.longest))


def _parse(data: mmap.mmap, encoding: str, into: Collector) -> _Model:
    def take(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, data.read(struct.calcsize(layout)))

    is_new = data[:4] == _MAGIC
    data.seek(8 if is_new else 0)
    arguments = _Arguments(*_ARGUMENTS.unpack(data.read(_ARGUMENTS.size)))
    entries, word_count, labels, _ = take("<3iq")
    pruned = take("<q")[0] if is_new else -1
    if labels > 0 or pruned > 0:
        raise into.error("this is a fastText classifier, or a quantized one. Import its .vec file instead.")
    into.expect_dimensions(arguments.dimensions)
    words, counts = [], []
    for _ in range(entries):
        end = data.find(b"\0")
        if end < 0:
            raise ValueError("the vocabulary is cut")
        words.append(data.read(end + 1 - data.tell())[:-1].decode(encoding, "surrogateescape"))
        counts.append(take("<qb")[0])
    quantized, rows, dimensions = take("<?2q") if is_new else (False, *take("<2q"))
    consistent = (rows, dimensions) == (word_count + arguments.buckets, arguments.dimensions)
    if quantized or not consistent or not 0 < word_count <= entries or min(arguments.buckets, arguments.shortest) < 0:
        raise ValueError("the sizes disagree")
    if arguments.longest > _LONGEST_NGRAM:
        raise ValueError("no real model has such n-grams")
    matrix = np.frombuffer(data, "<f4", rows * dimensions, data.tell()).reshape(rows, dimensions)
    return _Model(arguments, words[:word_count], counts[:word_count], matrix)


def _composed(words: list[str], own: Floats, buckets: Floats, arguments: _Arguments) -> Floats:
    from gensim.models.fasttext import ft_ngram_hashes

    vectors = own.copy()
    with np.errstate(over="ignore", invalid="ignore"):  # the collector names the word
        for vector, word in zip(vectors, words, strict=True):
            text = word.encode(errors="surrogateescape").decode(errors="backslashreplace")
            rows = ft_ngram_hashes(text, max(arguments.shortest, 1), arguments.longest, arguments.buckets)
            vector += buckets[rows].sum(axis=0)
            vector /= len(rows) + 1
    return vectors
