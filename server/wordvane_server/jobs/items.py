"""Turns a request's texts, words, queries or rows into vectors on disk, so that a million take little memory."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice, tee
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, blocks, lengths
from wordvane_server.core.errors import InvalidArgument, UnknownWord, listed
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Query, Reading, embed, name_of
from wordvane_server.core.space import Space
from wordvane_server.core.text_vectors import Pooling, bag_blocks
from wordvane_server.formats.texts import Text, TextFormat, TextReader
from wordvane_server.formats.word_lists import read_word_list
from wordvane_server.jobs.job import Job
from wordvane_server.jobs.uploads import Uploaded, UploadedRows

_ERROR_CELLS = {"#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#REF!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
_MISSING = frozenset({"N/A", "n/a", "N/a", "NA", "NaN", "nan", "NULL", "null", *_ERROR_CELLS})  # a sheet's "no answer"
_CELL_CHARACTERS = 32_000  # what a spreadsheet's cell holds
_CHUNK_CHARACTERS = 500_000  # under 4 MiB in UTF-8, with room for the numbers
_CHUNK_ITEMS = 20_000
_BLOCK_NUMBERS = 1 << 21
_SKIPPED_COUNTED = 100_000  # distinct tokens; the rarest are forgotten


@dataclass(frozen=True)
class ItemSource:
    """See the message of this name in cluster_service.proto."""

    model: str
    queries: Sequence[Query] = ()
    most_frequent: int | None = None
    text_format: TextFormat = field(default_factory=TextFormat)
    words: bool = False
    pooling: Pooling = "sif"
    center: bool | None = None


class Chunk(NamedTuple):
    """Consecutive items of one file, few enough for one message."""

    start: int
    texts: list[str]
    file: str
    lines: list[int]


class Items:
    """Call `add` for each block, and then read `vectors`. Only items that are `known` have one."""

    def __init__(self, scratch: Path) -> None:
        self._vectors_path, self._texts_path = scratch / "item-vectors", scratch / "item-texts"
        self._known: list[NDArray[np.bool_]] = []
        self._dimensions = self.count = 0
        self.used_rows: Counter[int] = Counter()  # of texts: occurrences of each of the model's rows
        self.skipped: Counter[str] = Counter()

    def add(self, texts: Sequence[Text], vectors: Floats, known: NDArray[np.bool_]) -> None:
        with self._vectors_path.open("ab") as file:
            file.write((vectors if known.all() else vectors[known]).tobytes())
        with self._texts_path.open("ab") as file:
            for chunk in _chunks(texts, self.count):
                pickle.dump(chunk, file)
        self._known.append(known)
        self._dimensions, self.count = vectors.shape[1], self.count + len(texts)

    def places(self) -> Ints:
        """Where each of `vectors` is among the items."""
        return np.flatnonzero(np.concatenate(self._known))

    def vectors(self) -> Floats:
        if not self.count:
            raise InvalidArgument("There are no items. Give at least one text, word or vector.")
        if not len(self.places()):
            examples = f" (not {listed(self.common_skipped())})" if self.skipped else ""
            raise UnknownWord(
                f"None of the {self.count:,} items has a word that the model knows{examples}, or any other vector. "
                "Check that they are in the model's language, and that the right column is read."
            )
        return np.asarray(np.memmap(self._vectors_path, np.float32, "r")).reshape(-1, self._dimensions)

    def common_skipped(self) -> list[str]:
        return [token[:100] for token, _ in self.skipped.most_common(20)]

    def chunks(self) -> Iterator[Chunk]:
        with self._texts_path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)

    def texts_at(self, places: Iterable[int]) -> dict[int, Text]:
        wanted, found = np.unique(np.fromiter(places, np.int64)), {}
        for start, texts, file, lines in self.chunks():
            for place in wanted[slice(*wanted.searchsorted([start, start + len(texts)]))].tolist():
                found[place] = Text(texts[place - start], file, lines[place - start])
        return found


def _chunks(texts: Sequence[Text], start: int) -> Iterator[Chunk]:
    for file, run in groupby(texts, lambda text: text.file):
        chunk, characters = Chunk(start, [], file, []), 0
        for content, _, line in run:
            if characters > _CHUNK_CHARACTERS or len(chunk.texts) == _CHUNK_ITEMS:
                yield chunk
                chunk, characters = Chunk(start, [], file, []), 0
            chunk.texts.append(cell := joined(content)[:_CELL_CHARACTERS])
            chunk.lines.append(line)
            start, characters = start + 1, characters + len(cell)
        yield chunk


def joined(content: str | list[str]) -> str:
    return content if isinstance(content, str) else " ".join(content)


def read_items(job: Job, source: ItemSource, upload: Uploaded, *, directed: bool) -> Work[Items]:
    """With `directed`, a zero vector counts as none."""
    first = source.most_frequent
    of_the_model = first is not None and not (source.queries or source.words)
    if sum(map(bool, (source.queries, of_the_model, upload.files, upload.rows))) != 1:
        raise InvalidArgument("Give exactly one of texts, words, most_frequent and vectors, with at least one item.")
    if upload.rows:
        return (yield from _rows(job, upload.rows, directed))
    if not source.model:
        raise InvalidArgument("Texts and words need a model. Name one.")
    space = job.model(source.model).space
    if first is not None and of_the_model:
        return (yield from _queries(job, space, space.vocabulary.between(0, first)))
    if source.queries:
        return (yield from _queries(job, space, source.queries[:first]))
    reader = TextReader(upload.files, source.text_format, job.limits)
    if not source.words:
        return (yield from read_texts(job, space, reader, reader, source.pooling))
    if upload.files[0].name.endswith(".jsonl") or source.text_format.column is not None:
        return (yield from _queries(job, space, [joined(text.content) for text in islice(reader, first)]))
    words = [word for file in upload.files for word in read_word_list(file, job.limits, source.text_format.encoding)]
    return (yield from _queries(job, space, words[:first]))


def read_texts(job: Job, space: Space, reader: TextReader, texts: Iterable[Text], pooling: Pooling) -> Work[Items]:
    items = Items(job.scratch)
    origins, contents = tee(texts)
    for bags in bag_blocks(space, ("" if (each := joined(text.content)) in _MISSING else each for text in contents)):
        vectors = bags.vectors(space, pooling)
        items.add(list(islice(origins, len(vectors))), vectors, lengths(vectors) > 0)
        items.used_rows.update(bags.occurrences())
        items.skipped.update(bags.skipped)
        if len(items.skipped) > 2 * _SKIPPED_COUNTED:
            items.skipped = Counter(dict(items.skipped.most_common(_SKIPPED_COUNTED)))
        yield reader.progress()
    return items


def _queries(job: Job, space: Space, queries: Sequence[Query]) -> Work[Items]:
    items = Items(job.scratch)
    for block in blocks(len(queries), _BLOCK_NUMBERS // space.dimensions):
        vectors, texts = np.zeros((block.stop - block.start, space.dimensions), np.float32), []
        for place, query in enumerate(queries[block], block.start):
            texts.append(Text(name_of(query, place, Reading()), "", place + 1))
            try:
                vectors[place - block.start] = embed(space, query, Reading(), [], suggest=False)
            except UnknownWord:
                items.skipped[str(texts[-1].content)] += 1
        sizes = lengths(vectors)
        known = (sizes > 0) & np.isfinite(sizes)
        vectors[known] /= sizes[known, None]
        items.add(texts, vectors, known)
        yield Progress("reading", block.stop, len(queries))
    return items


def _rows(job: Job, rows: UploadedRows, directed: bool) -> Work[Items]:
    items, labels, vectors = Items(job.scratch), rows.labels(), rows.vectors()
    for block in blocks(rows.count, _BLOCK_NUMBERS // rows.dimensions):
        if len(bad := np.flatnonzero(~(np.abs(vectors[block]).max(axis=1) < 1e18))):
            raise InvalidArgument(f"Row {block.start + bad[0] + 1:,} holds NaN, infinity or a huge number. Correct it.")
        texts = [Text(label, "", place) for place, label in enumerate(labels[block], block.start + 1)]
        items.add(texts, vectors[block], (lengths(vectors[block]) > 0) | (not directed))
        yield Progress("reading", block.stop, rows.count)
    return items
