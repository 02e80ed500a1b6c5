"""Jobs that make a model from rows, edit one, and check the store."""

from dataclasses import replace

import numpy as np

from wordvane_server.core.arrays import Ints, blocks
from wordvane_server.core.errors import (
    Conflict,
    DataLoss,
    InvalidArgument,
    NewerFormat,
    UnknownWord,
    listed,
    quoted,
)
from wordvane_server.core.progress import Progress, Work, finish
from wordvane_server.core.space import Space
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.vectors.reading import read_vectors
from wordvane_server.formats.vectors.settings import ImportSettings
from wordvane_server.jobs.job import Job
from wordvane_server.jobs.uploads import Uploaded, UploadedRows
from wordvane_server.store.bundle import Bundle
from wordvane_server.store.models import Model, publish_model
from wordvane_server.store.references import VersionId
from wordvane_server.store.shelf import Version
from wordvane_server.store.store import Summary, label

_BLOCK_NUMBERS = 1 << 22


def create_model(job: Job, name: str, rows: UploadedRows) -> Work[Summary]:
    collector = yield from _collect(job, rows)
    return (yield from publish_model(job.store, name, collector.finish(), source="arrays", warnings=collector.warnings))


def _collect(job: Job, rows: UploadedRows) -> Work[Collector]:
    collector, words, vectors = Collector(job.scratch, job.limits), rows.labels(), rows.vectors()
    for block in blocks(rows.count, _BLOCK_NUMBERS // rows.dimensions):
        collector.add(words[block], vectors[block])
        yield Progress("checking", block.stop, rows.count)
    return collector


def edit_model(job: Job, reference: str, upload: Uploaded, remove: list[str]) -> Work[Summary]:
    additions, warnings = yield from _additions(job, upload)
    if additions is None and not remove:
        raise InvalidArgument("The edit changes nothing. Give words to add or replace, or words to remove.")
    while True:
        base = job.model(reference)
        name, number = base.version.id.name, base.version.id.number
        if "@" in reference and job.store.resolve("model", name)[0].number != number:
            raise Conflict(f"{base.reference} is not the newest version. Edit {quoted(name)} to change the newest.")
        space = yield from _edited(job, base, additions, remove)
        try:
            return (
                yield from publish_model(
                    job.store,
                    name,
                    space,
                    source=f"edit of {base.reference}",
                    settings=base.version.description["settings"],
                    warnings=warnings,
                    after=number,
                )
            )
        except Conflict:
            if "@" in reference:
                raise
            yield Progress("starting again from a newer version")


def _additions(job: Job, upload: Uploaded) -> Work[tuple[Space | None, list[str]]]:
    if upload.files and upload.rows:
        raise InvalidArgument("The edit has both rows and a file to add. Send one or the other.")
    if upload.files:
        imported = yield from read_vectors(upload.files, ImportSettings(), job.limits, job.scratch)
        return imported.space, imported.warnings
    if upload.rows:
        collector = yield from _collect(job, upload.rows)
        return collector.finish(), collector.warnings
    return None, []


def _edited(job: Job, base: Model, additions: Space | None, remove: list[str]) -> Work[Space]:
    """Replaced words keep their places and counts; new ones go last, as the rarest."""
    old = base.space
    if additions is None:
        additions = Space.of([], np.zeros((0, old.dimensions), np.float32))
    if additions.dimensions != old.dimensions:
        raise InvalidArgument(
            f"The new vectors have {additions.dimensions:,} numbers, but {base.reference} has {old.dimensions:,} "
            "dimensions. Send vectors from the same model."
        )
    words = list(additions.vocabulary)
    if both := sorted(set(words).intersection(remove)):
        raise InvalidArgument(f"The edit both adds and removes {listed(both)}. To replace a word, only add it.")
    removed, replaced = _exact_rows(old, remove), _exact_rows(old, words)
    if missing := [word for word, row in zip(remove, removed, strict=True) if row < 0]:
        raise UnknownWord(f"{base.reference} has no key {listed(missing)} to remove. Check spelling and letter case.")
    kept, appended = np.setdiff1d(np.arange(len(old)), removed), np.flatnonzero(replaced < 0)
    if not len(kept) + len(appended):
        raise InvalidArgument("The edit would remove every word. Delete the model instead.")
    yield from base.version.verify()

    replacement = np.full(len(old), -1)
    replacement[replaced[replaced >= 0]] = np.flatnonzero(replaced >= 0)
    collector = Collector(job.scratch, job.limits)
    for block in blocks(len(kept), _BLOCK_NUMBERS // old.dimensions):
        vectors, new = old.vectors[kept[block]], replacement[kept[block]]
        vectors[new >= 0] = additions.vectors[new[new >= 0]]
        collector.add(old.vocabulary.at(kept[block]), vectors)
        yield Progress("copying", block.stop, len(kept))
    collector.add(additions.vocabulary.at(appended), additions.vectors[appended])
    counts = None if old.counts is None else np.append(old.counts[kept], np.full(len(appended), old.counts.min()))
    return replace(collector.finish(), counts=counts, tokenizer=old.tokenizer, subwords=old.subwords)


def _exact_rows(space: Space, words: list[str]) -> Ints:
    return np.array([space.vocabulary.spellings(word).get(word, -1) for word in words], np.int64)


def verify_store(job: Job, model: str) -> Work[list[tuple[VersionId, str, bool]]]:
    """Each version with its damage, if any, and whether an index of it is damaged."""
    catalog = job.store.catalog(fresh=True)
    versions = catalog.matching("model", model) if model else [version for version, _ in catalog.versions()]
    verdicts = []
    for number, version in enumerate(versions):
        yield Progress("verifying", number, len(versions))
        entry = catalog.entry(version)
        try:
            # A cached copy is left alone: it may be the only whole one.
            with job.store.backend.original(entry.folder, label(version)) as folder:
                opened = Version(job.shelf, version, entry, Bundle(folder, label(version), entry.sha256))
                finish(opened.verify())
                verdict = version, "", not all(finish(opened.stored_index(name)) for name in opened.indexes)
        except (DataLoss, NewerFormat) as error:
            verdict = version, str(error), False
        if job.store.has(version):
            verdicts.append(verdict)
    return verdicts
