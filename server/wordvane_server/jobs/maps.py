"""The job that gathers a map's inputs, trains it, and stores it if it has a name."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Work
from wordvane_server.core.query import Query, locate
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.som.crews import Hire, threads
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.sources import Source, frequent_words, labelled_vectors, listed_words, pooled_texts
from wordvane_server.core.som.training import memory_needed, train
from wordvane_server.core.som.word_map import WordMap
from wordvane_server.formats.texts import TextFormat, TextReader
from wordvane_server.formats.word_lists import read_word_list
from wordvane_server.jobs.dask_crew import dask_workers
from wordvane_server.jobs.job import Job
from wordvane_server.jobs.uploads import Uploaded
from wordvane_server.store.maps import MAP, publish_map
from wordvane_server.store.models import Model
from wordvane_server.store.store import Summary

_FREQUENT_WORDS = 2_000
_WORDS_AROUND = 500
_MEMORY = "bytes estimated for this map"


@dataclass(frozen=True)
class MapOrder:
    """See `TrainMapRequest` in map_service.proto. References are exact versions, and at most one input is set."""

    settings: MapSettings
    model: str
    name: str
    resume: str
    pooling: Literal["mean", "sif"]
    most_frequent: int | None
    words: list[str] | None
    around: Query | None
    texts: list[str] | None
    upload: Uploaded | None = None
    text_format: TextFormat | None = None  # None for a word list
    encoding: str | None = None


def train_map(job: Job, order: MapOrder) -> Work[tuple[WordMap, Summary | None]]:
    model = job.model(order.model) if order.model else None
    resumed = job.shelf.open(MAP, order.resume) if order.resume else None
    earlier = resumed.word_map if resumed else None
    source = _source(job, order, model, earlier)
    if order.settings.unit_length:
        source = source.with_directions()
    settings, dimensions = order.settings.sized(len(source.labels)), source.vectors.shape[1]
    settings.check(job.limits)
    job.limits.check("max_job_memory", memory_needed(settings, len(source.labels), dimensions), _MEMORY)
    if model and dimensions != model.space.dimensions:
        raise InvalidArgument(
            f"The vectors have {dimensions:,} numbers, but the model has {model.space.dimensions:,} dimensions. "
            "Map them with no model."
        )
    if earlier and dimensions != earlier.codebook.shape[1]:
        raise InvalidArgument(
            f"The inputs have {dimensions:,} dimensions, but {order.resume} has {earlier.codebook.shape[1]:,}. "
            "Train it further on the same kind of vectors."
        )
    if resumed:
        yield from resumed.version.verify()
    if model and order.name:
        yield from model.version.verify()

    hire: Hire = threads
    if job.dask_scheduler and settings.mode == "batch":
        hire = partial(dask_workers, job.dask_scheduler)
    inputs = Inputs.of(source.vectors, settings.unit_length)
    trained = yield from train(settings, inputs, earlier.codebook if earlier else None, hire)
    word_map = WordMap.of(settings, source, trained, order.pooling)
    if model and settings.names_from_model:
        word_map = _named_from(model, word_map)
    return word_map, (yield from publish_map(job.store, order.name, word_map, model)) if order.name else None


def _source(job: Job, order: MapOrder, model: Model | None, earlier: WordMap | None) -> Source:
    upload, words, texts = order.upload, order.words, order.texts
    if upload and upload.rows:
        return labelled_vectors(upload.rows.labels(), upload.rows.vectors())
    if model is None:
        raise InvalidArgument("No model is named. Name one, or give labelled vectors.")
    space = model.space
    if upload and order.text_format:
        contents = (text.content for text in TextReader(upload.files, order.text_format, job.limits))
        texts = [each if isinstance(each, str) else " ".join(each) for each in contents]
    elif upload:
        words = read_word_list(upload.files[0], job.limits, order.encoding, order.most_frequent)
    elif order.around is not None:
        options = SearchOptions(limit=min(order.most_frequent or _WORDS_AROUND, len(space)), include_query=True)
        words = space.vocabulary.at(model.searcher.search([locate(space, order.around)], options)[0].rows)
    if texts is not None:
        job.limits.check("max_job_memory", 4 * len(texts) * space.dimensions, _MEMORY)
        return pooled_texts(space, texts, order.pooling)
    if words is not None:
        return listed_words(space, words[: order.most_frequent])
    if earlier is None or order.most_frequent:
        return frequent_words(space, order.most_frequent or _FREQUENT_WORDS)
    if earlier.kind != "words":
        raise InvalidArgument(f"{order.resume} is a map of {earlier.kind}, which are not stored. Give them again.")
    return listed_words(space, earlier.labels)


def _named_from(model: Model, word_map: WordMap) -> WordMap:
    """A unit at the origin has no nearest word by angle, and keeps the name of its nearest input."""
    space, names = model.space, list(word_map.cell_names)
    units = [unit for unit, vector in enumerate(word_map.codebook) if vector.any()]
    points = [locate(space, word_map.codebook[unit]) for unit in units]
    for unit, hits in zip(units, model.searcher.search(points, SearchOptions(limit=1)), strict=True):
        names[unit] = space.vocabulary[int(hits.rows[0])]
    return replace(word_map, cell_names=names)
