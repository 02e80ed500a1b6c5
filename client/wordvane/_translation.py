"""Aligning two models, and translating between them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from wordvane._batches import in_batches, query_messages, searches_at_once
from wordvane._files import FilePath, replacing
from wordvane._models import ModelInfo, model_info
from wordvane._operations import OnProgress, Operations, Steps, operation
from wordvane._query import QueryLike, query_message
from wordvane._records import Records
from wordvane._search import Batch, Neighbors, search_options
from wordvane._translators import (
    TranslatorArrays,
    TranslatorInfo,
    TranslatorScore,
    translator_info,
    translator_score,
)
from wordvane._uploads import Outgoing, json_lines, local_file
from wordvane._wire import Floats, build, choose, matrix_array, strings
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import common_pb2
from wordvane.v1 import translation_service_pb2 as pb

Dictionary: TypeAlias = FilePath | Mapping[str, str | Iterable[str]] | Iterable[Sequence[str]]
Method: TypeAlias = Literal["least-squares", "orthogonal", "whitened", "self-learning", "contrastive"]
Retrieval: TypeAlias = Literal["csls", "cosine"]


class Translation(Operations):
    @operation
    def fit_translator(
        self,
        name: str,
        source: str,
        target: str,
        dictionary: Dictionary | None = None,
        *,
        method: Method | None = None,
        seed: int | None = None,
        encoding: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[TranslatorInfo]:
        """Align two models, and store the result as a new version of `name`.

        `dictionary` is a file, a list of pairs, or a mapping from words to translations; without one, the words that
        both models spell alike are used. The default method is whichever translates held-out words best.
        """
        start = build(
            pb.FitTranslatorStart,
            name=name,
            source=source,
            target=target,
            method=choose(pb.TranslationMethod, "method", method),
            seed=seed,
            encoding=encoding or "",
        )
        upload = [] if dictionary is None else [_outgoing(dictionary)]
        request = pb.FitTranslatorRequest(start=start)
        reply = yield from self._stream(request, pb.FitTranslatorResponse, on_progress, upload=upload)
        return translator_info(reply.translator)

    @operation
    def translate(
        self,
        translator: str,
        query: QueryLike,
        *,
        reverse: bool = False,
        retrieval: Retrieval | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
    ) -> Steps[Neighbors]:
        """The target words that best match a word, text, vector or sum of the source model; or with `reverse`, back.

        Scores are CSLS, 2 cos - the result's hubness, unless `retrieval` is "cosine".
        """
        request = build(
            pb.TranslateRequest,
            translator=translator,
            query=query_message(query),
            options=search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, False),
            reverse=reverse,
            retrieval=choose(pb.Retrieval, "retrieval", retrieval),
        )
        reply = yield from self._call(request, pb.TranslateResponse)
        return Neighbors(reply.neighbors, reply.translator)

    @operation
    def translate_batch(
        self,
        translator: str,
        queries: Iterable[QueryLike],
        *,
        reverse: bool = False,
        retrieval: Retrieval | None = None,
        limit: int | None = None,
        most_frequent: int | None = None,
        allowed: Iterable[str] | None = None,
        excluded: Iterable[str] = (),
        threshold: float | None = None,
        exact: bool = False,
        clean: bool = False,
    ) -> Steps[Batch]:
        """`translate` for any number of queries, all by one version. A failed item is empty, and has an `error`."""
        options = search_options(limit, most_frequent, allowed, excluded, threshold, exact, clean, False)
        chosen = choose(pb.Retrieval, "retrieval", retrieval)

        def ask(version: str, some: Sequence[common_pb2.Query]) -> Steps[tuple[str, Sequence[common_pb2.Neighbors]]]:
            request = build(
                pb.BatchTranslateRequest,
                translator=version,
                queries=some,
                options=options,
                reverse=reverse,
                retrieval=chosen,
            )
            reply = yield from self._call(request, pb.BatchTranslateResponse)
            return reply.translator, reply.results

        most = searches_at_once(options, scans=chosen == pb.RETRIEVAL_COSINE)
        version, parts = yield from in_batches(translator, query_messages(queries), most, ask)
        return Batch(Neighbors(result, version) for part in parts for result in part)

    @operation
    def score_translator(
        self,
        translator: str,
        dictionary: Dictionary,
        *,
        reverse: bool = False,
        retrieval: Retrieval | None = None,
        encoding: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[TranslatorScore]:
        """Precision at 1, 5 and 10 on a test dictionary. With `reverse`, its first column is the target language."""
        start = build(
            pb.ScoreTranslatorStart,
            translator=translator,
            reverse=reverse,
            retrieval=choose(pb.Retrieval, "retrieval", retrieval),
            encoding=encoding or "",
        )
        request, upload = pb.ScoreTranslatorRequest(start=start), [_outgoing(dictionary)]
        reply = yield from self._stream(request, pb.ScoreTranslatorResponse, on_progress, upload=upload)
        return translator_score(reply.score)

    @operation
    def translators(self, name: str | None = None) -> Steps[Records[TranslatorInfo]]:
        """Every version of every translator, or of one."""
        pages = yield from self._pages(build(pb.ListTranslatorsRequest, name=name or ""), pb.ListTranslatorsResponse)
        return Records(translator_info(each) for page in pages for each in page.translators)

    @operation
    def describe_translator(self, translator: str) -> Steps[TranslatorInfo]:
        """One version's models, method, coverage, held-out precision and measured recall."""
        reply = yield from self._call(build(pb.GetTranslatorRequest, translator=translator), pb.GetTranslatorResponse)
        return translator_info(reply.translator)

    @operation
    def delete_translator(self, translator: str, *, force: bool = False) -> Steps[list[str]]:
        """Delete one version ("en-de@2") or all ("en-de"), and return their references. The models stay."""
        request = build(pb.DeleteTranslatorRequest, translator=translator, force=force)
        reply = yield from self._call(request, pb.DeleteTranslatorResponse)
        return list(reply.deleted)

    @operation
    def export_translator(self, translator: str, path: FilePath | None = None) -> Steps[TranslatorArrays]:
        """The matrices, means and hubness of both sides. With `path`, they are also saved as a NumPy .npz file."""
        if path is not None and Path(path).suffix.lower() != ".npz":
            raise InvalidArgumentError(f"Cannot export a translator as {Path(path).name}. Give a name ending in .npz.")
        chunks: dict[str, list[Floats]] = defaultdict(list)
        yield from self._stream(
            build(pb.ExportTranslatorRequest, translator=translator),
            pb.ExportTranslatorResponse,
            None,
            on_reply=lambda reply: chunks[reply.array].append(matrix_array(reply.rows)),
        )
        joined = {name: np.concatenate(chunks[name]) for name in TranslatorArrays._fields}
        arrays = {name: array if name.endswith("matrix") else array.ravel() for name, array in joined.items()}
        if path is not None:
            yield from self._blocking(_save, path, arrays)
        return TranslatorArrays(**arrays)

    @operation
    def publish_aligned(
        self,
        translator: str,
        name: str,
        *,
        side: Literal["both", "source", "target"] | None = None,
        most_frequent: int | None = None,
        labels: Sequence[str] = (),
        on_progress: OnProgress = None,
    ) -> Steps[ModelInfo]:
        """Publish the shared space as a model, to search, cluster or map both languages at once.

        With both sides, words alternate by rank and carry their model's name, or `labels`: "en:gift", "de:gift". One
        side alone keeps its words as they are. `most_frequent` counts the words of each language.
        """
        request = build(
            pb.PublishAlignedRequest,
            translator=translator,
            name=name,
            side=choose(pb.TranslatorSide, "side", side),
            most_frequent=most_frequent,
            labels=strings(labels, "labels"),
        )
        reply = yield from self._stream(request, pb.PublishAlignedResponse, on_progress)
        return model_info(reply.model)


def _outgoing(dictionary: Any) -> Outgoing:
    if isinstance(dictionary, str | os.PathLike):
        return local_file(dictionary)
    if hasattr(dictionary, "columns"):  # a data frame, which would iterate its headings
        dictionary = dictionary.to_numpy()
    entries = dictionary.items() if hasattr(dictionary, "items") else strings(dictionary, "dictionary")
    return json_lines("pairs.jsonl", map(_row, entries))


def _row(entry: Any) -> list[str]:
    """A word, then its translations."""
    cells = [] if isinstance(entry, str) or not isinstance(entry, Iterable) else list(entry)
    if len(cells) == 2 and isinstance(cells[1], Iterable) and not isinstance(cells[1], str | bytes):
        cells = [cells[0], *(list(cells[1]) or [""])]
    cells = ["" if cell is None or cell != cell else cell for cell in cells]  # a table's missing values
    if len(cells) < 2 or not all(isinstance(cell, str) for cell in cells):
        raise InvalidArgumentError(f"{entry!r:.60} is not a pair of words. Give pairs such as ('house', 'haus').")
    return cells


def _save(path: FilePath, arrays: dict[str, Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)
