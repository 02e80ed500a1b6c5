"""Jobs that cluster, project and rank items."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordvane_server.core.arrays import Floats, Ints, unit
from wordvane_server.core.clustering.describing import describing_words
from wordvane_server.core.clustering.grouping import ClusterSettings, Grouping, group
from wordvane_server.core.clustering.items import Prepared
from wordvane_server.core.clustering.projecting import ProjectionSettings, project
from wordvane_server.core.clustering.sentences import sentences
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Query, locate
from wordvane_server.core.search.selection import highest
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space
from wordvane_server.core.text_vectors import rows_vector
from wordvane_server.core.word_weights import sif_weights
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.texts import Text, TextReader
from wordvane_server.formats.vectors.selection import Selection
from wordvane_server.formats.vectors.settings import VectorFormat
from wordvane_server.formats.vectors.writing import write_with_word_list
from wordvane_server.jobs.items import Items, ItemSource, joined, read_items, read_texts
from wordvane_server.jobs.job import Job
from wordvane_server.jobs.uploads import Uploaded

_EXAMPLES = 5
_EXAMPLES_TRIED = 50  # since the nearest may be copies of each other
_EXAMPLE_CHARACTERS = 300
_PROJECTOR_ITEMS = 100_000  # the most that the TensorFlow Projector loads


class Cluster(NamedTuple):
    size: int
    centroid: Floats
    words: list[str]
    examples: list[str]


@dataclass
class Arranged:
    items: Items  # its files stay in the scratch folder until the call ends
    labels: Ints  # one for each item
    warnings: list[str] = field(default_factory=list)
    clusters: list[Cluster] = field(default_factory=list)
    inertia: float = 0
    silhouette: float = 0
    silhouette_sample: int = 0
    projected: tuple[Ints, Floats] | None = None
    files: list[UserFile] = field(default_factory=list)


def arrange(
    job: Job,
    source: ItemSource,
    upload: Uploaded,
    clustering: ClusterSettings | None,
    projection: ProjectionSettings | None,
    seed: int,
    projector_name: str,
) -> Work[Arranged]:
    by_sif = bool(upload.files) and not source.words and source.pooling == "sif"
    centered = by_sif if source.center is None else source.center
    scaled = centered or (clustering.metric == "cosine" if clustering else not upload.rows)
    items = yield from read_items(job, source, upload, directed=scaled)
    prepared, places = Prepared.of(items.vectors(), scaled=scaled, centered=centered), items.places()
    space = job.model(source.model).space if source.model else None
    result = Arranged(items, np.full(items.count, -1))
    result.labels[places] = 0
    if by_sif and space and sif_weights(space) is None:
        result.warnings.append("The model does not say which words are frequent, so sif weighs them all alike.")
    if clustering:
        grouping = yield from group(prepared, clustering, seed, job.limits)
        yield Progress("describing the clusters")
        result.labels[places] = grouping.labels
        result.clusters = _described(
            grouping, items, space if space and space.dimensions == prepared.dimensions else None
        )
        result.inertia = float(grouping.squared_distances.sum())
        result.silhouette, result.silhouette_sample = grouping.silhouette, grouping.silhouette_sample
        if len(result.clusters) < (clustering.clusters or 0):
            result.warnings.append(
                f"The items are so alike that they make only {len(result.clusters):,} of the clusters."
            )
    if projection:
        rows, points = yield from project(prepared, projection, seed, job.limits)
        result.projected = places[rows], points
        if len(rows) < len(places):
            result.warnings.append(f"The picture has a sample of {len(rows):,} items; `most_points` sets how many.")
    if projector_name:
        result.files = yield from _projector_files(job, projector_name, result, prepared, seed)
    return result


def _described(grouping: Grouping, items: Items, space: Space | None) -> list[Cluster]:
    sizes = np.bincount(grouping.labels)
    by_closeness = items.places()[np.lexsort((grouping.squared_distances, grouping.labels))]
    nearest = [members[:_EXAMPLES_TRIED].tolist() for members in np.split(by_closeness, sizes.cumsum()[:-1])]
    texts = items.texts_at(place for members in nearest for place in members)
    examples = [
        list(dict.fromkeys(joined(texts[place].content)[:_EXAMPLE_CHARACTERS] for place in members))[:_EXAMPLES]
        for members in nearest
    ]
    words = describing_words(space, grouping, items.used_rows) if space else [[] for _ in nearest]
    return list(map(Cluster, sizes.tolist(), grouping.centroids, words, examples))


def _projector_files(job: Job, name: str, result: Arranged, prepared: Prepared, seed: int) -> Work[list[UserFile]]:
    if not name.lower().endswith(".tsv"):
        raise InvalidArgument("The Projector reads TSV. End the file's name in .vectors.tsv.")
    rows = prepared.sample(_PROJECTOR_ITEMS, seed)
    if len(rows) < len(prepared):
        result.warnings.append(f"The Projector's files have a sample of {len(rows):,} items, the most that it loads.")
    places = result.items.places()[rows].tolist()
    texts = result.items.texts_at(places)
    labels = [" ".join(joined(texts[place].content).split())[:_EXAMPLE_CHARACTERS] or "-" for place in places]
    names = [" ".join(f"{number} {', '.join(each.words[:3])}".split()) for number, each in enumerate(result.clusters)]
    groups = [names[label] for label in result.labels[places]] if names else []
    selection = Selection(Space.of(labels, prepared[rows]), np.arange(len(rows)), groups)
    return (yield from write_with_word_list(name, selection, VectorFormat.PROJECTOR, job.scratch))


def rank_texts(
    job: Job, source: ItemSource, upload: Uploaded, query: Query | None, split: bool, options: SearchOptions
) -> Work[tuple[Items, list[tuple[int, float, Text]]]]:
    """The best texts, each with its place and its cosine."""
    space = job.model(source.model).space
    direction = None if query is None else locate(space, query).direction
    reader = TextReader(upload.files, source.text_format, job.limits)
    texts = (
        (text._replace(content=each) for text in reader for each in sentences(joined(text.content)))
        if split
        else reader
    )
    items = yield from read_texts(job, space, reader, texts, source.pooling)
    prepared = Prepared.of(items.vectors(), scaled=True, centered=False)
    if direction is None:
        direction = unit(rows_vector(space, items.used_rows, source.pooling) if items.used_rows else prepared[:].sum(0))
    scores = np.concatenate([prepared[block] @ direction for block in prepared.blocks()]).clip(-1, 1)
    best = highest(scores, options.limit)
    if options.threshold is not None:
        best = best[scores[best] >= options.threshold]
    places = items.places()[best].tolist()
    found = items.texts_at(places)
    return items, [(place, score, found[place]) for place, score in zip(places, scores[best].tolist(), strict=True)]
