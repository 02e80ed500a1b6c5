"""Models in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from wordvane_server.core.progress import Work
from wordvane_server.core.search import Searcher, build_index
from wordvane_server.core.space import Space
from wordvane_server.core.subwords import Subwords
from wordvane_server.core.tokenizer import Tokenizer
from wordvane_server.core.vocabulary import Vocabulary
from wordvane_server.store.shelf import Opener, Shelf, Version
from wordvane_server.store.store import Store, Summary

_INDEX = "index"


class Model:
    def __init__(self, version: Version) -> None:
        self.version = version
        self.reference = str(version.id)
        arrays, description = version.arrays, version.description
        self.space = Space(
            Vocabulary(arrays["words.txt"], arrays["word_offsets"], arrays["word_hashes"], arrays["word_hash_rows"]),
            arrays["vectors"],
            arrays["scales"],
            arrays.get("counts"),
            Tokenizer(**description["tokenizer"]),
            Subwords(arrays["subwords"], *description["subwords"]) if "subwords" in arrays else None,
        )

    @cached_property
    def searcher(self) -> Searcher:
        searcher, space = Searcher(self.space), self.space
        self.version.attach_index(_INDEX, searcher.attach, lambda: build_index(space))
        return searcher


def _load(shelf: Shelf, version: Version) -> Model:
    model = Model(version)
    if shelf.serving:
        _ = model.searcher  # starts to load the index, which a job often does without
    return model


MODEL = Opener("model", _load)


def publish_model(
    store: Store,
    name: str,
    space: Space,
    *,
    source: str,
    settings: Mapping[str, Any] | None = None,
    warnings: Sequence[str] = (),
    after: int | None = None,
) -> Work[Summary]:
    """Index a space, and store it as the next version of `name`."""
    index = yield from build_index(space)
    vocabulary = space.vocabulary
    arrays: dict[str, NDArray[Any]] = {
        "vectors": space.vectors,
        "scales": space.scales,
        "words.txt": vocabulary.text,
        "word_offsets": vocabulary.offsets,
        "word_hashes": vocabulary.hashes,
        "word_hash_rows": vocabulary.hash_rows,
    }
    if space.counts is not None:
        arrays["counts"] = space.counts
    if space.subwords:
        arrays["subwords"] = space.subwords.buckets
    description = {
        "name": name,
        "word_count": len(space),
        "dimensions": space.dimensions,
        "source": source,
        "settings": dict(settings or {}),
        "warnings": list(warnings),
        "tokenizer": asdict(space.tokenizer),
        "subwords": space.subwords and [space.subwords.shortest, space.subwords.longest],
        "index": index.description,
    }
    return (yield from store.publish("model", name, description, arrays, indexes={_INDEX: index}, after=after))
