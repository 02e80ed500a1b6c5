"""Operations: import and export."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from wordvane._downloads import Download
from wordvane._files import FilePath, path_of
from wordvane._models import ModelInfo, Models, model_info
from wordvane._operations import OnProgress, Progress, Steps, operation
from wordvane._records import Records
from wordvane._sources import beginning, vector_files, well_known_url
from wordvane._uploads import Outgoing
from wordvane._wire import build, choices, choose, strings
from wordvane.errors import InvalidArgumentError, InvalidFileError
from wordvane.v1 import transfer_pb2 as pb
from wordvane.v1.common_pb2 import WordList

VectorFormat: TypeAlias = Literal[
    "word2vec-text",
    "word2vec-binary",
    "glove",
    "csv",
    "csv-word-last",
    "tsv",
    "parquet",
    "npy",
    "projector",
    "fasttext",
]

_FORMAT_NAMES = {value: name for name, value in choices(pb.VectorFormat).items()}
_ROW_BYTES = (1_500, 6_000)  # guesses that cover 300 dimensions, as binary and then as text
_SPARE_BYTES = 4 << 20  # more than the server reads ahead
_READ_WHOLE = (".zip", ".tar", ".tgz", ".parquet", ".npy", ".npz")


class KeyedVectors(Protocol):
    """What is used of gensim's class of this name."""

    index_to_key: Any
    vectors: Any


class Repair(NamedTuple):
    reason: str  # REPEATED_WORD, ZERO_VECTOR, EMPTY_WORD or UNDECODABLE_WORD
    line: int  # of a text file, or else the row; from 1
    word: str


@dataclass(frozen=True)
class ImportedModel(ModelInfo):
    """A new version, with the report of its import."""

    format: str
    rows_read: int = field(repr=False)  # repeated words included
    repairs: Records[Repair] = field(repr=False)  # the first 10,000; `warnings` sums up all


@dataclass(frozen=True)
class Export:
    model: str  # the version that was written, such as "news@7"
    paths: list[Path]
    format: str
    word_count: int
    dimensions: int
    size_bytes: int
    warnings: list[str]


class Transfer(Models):
    @operation
    def import_model(
        self,
        name: str,
        source: FilePath | KeyedVectors,
        *,
        words: FilePath | None = None,
        format: VectorFormat | None = None,
        first: int | None = None,
        encoding: str | None = None,
        member: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[ImportedModel]:
        """Store a vector file, a Parquet folder, an http(s) URL or gensim's KeyedVectors as a new version of `name`.

        The content decides the format, and may be compressed. `words` is the word list of a .npy matrix or a Projector
        file, `first` reads only so many rows, and `member` chooses a file from an archive.
        """
        layout = choose(pb.VectorFormat, "format", format)
        start = build(pb.ImportModelStart, name=name, format=layout, first=first, encoding=encoding, member=member)
        if isinstance(source, str | os.PathLike):
            return (yield from self._import_files(start, source, words, on_progress))
        if any(option is not None for option in (words, format, encoding, member)):
            raise InvalidArgumentError("`words`, `format`, `encoding` and `member` describe files. Leave them out.")
        return (yield from self._import_keyed_vectors(name, getattr(source, "wv", source), first, on_progress))

    @operation
    def pull_model(
        self,
        model: str,
        name: str | None = None,
        *,
        first: int | None = None,
        mirror: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[ImportedModel]:
        """Download one of gensim-data's models, such as "glove-wiki-gigaword-300", and store it under that or `name`.

        `mirror` is a URL that holds the same MODEL/MODEL.gz files.
        """
        start = build(pb.ImportModelStart, name=name or model, first=first)
        return (yield from self._import_files(start, well_known_url(model, mirror), None, on_progress))

    @operation
    def export_model(
        self,
        model: str,
        path: FilePath,
        *,
        format: VectorFormat | None = None,
        words: Iterable[str] | None = None,
        most_frequent: int | None = None,
        groups: Mapping[str, object] | None = None,
        partitions: int | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[Export]:
        """Save a model, or some of its words, in the format of the path's suffix. A failed export changes no file.

        `groups` maps words to their groups for the Projector (.vectors.tsv), and by itself also chooses the words.
        With `partitions`, a .parquet path becomes a folder of so many files.
        """
        target = path_of(path)
        if target.is_dir() and not (partitions and next(target.iterdir(), None) is None):
            raise InvalidFileError(f"{path} is a folder, which an export never replaces. Remove it, or choose a name.")
        if groups is not None and not hasattr(groups, "keys"):
            raise InvalidArgumentError('`groups` maps words to groups, such as {"cat": "animal"}. Give a dict.')
        group_of = {} if groups is None else dict(groups)
        chosen = strings(words, "words") if words is not None else None if groups is None else list(group_of)
        request = build(
            pb.ExportModelRequest,
            model=model,
            file_name=target.name,
            format=choose(pb.VectorFormat, "format", format),
            words=None if chosen is None else build(WordList, words=chosen),
            most_frequent=most_frequent,
            groups=[str(group_of.get(word, "")) for word in chosen] if chosen and group_of else None,
            partitions=partitions,
        )
        result = pb.ExportResult()

        def receive(reply: pb.ExportModelResponse) -> None:
            if reply.HasField("result"):
                result.CopyFrom(reply.result)
                return
            download.add(reply.download)
            if on_progress:
                on_progress(Progress("downloading", download.size, result.size_bytes))

        with ExitStack() as stack:
            download = Download(path, stack)
            yield from self._stream(request, pb.ExportModelResponse, on_progress, on_reply=receive)
            download.check()
        layout, warnings = _FORMAT_NAMES.get(result.format, ""), list(result.warnings)
        return Export(
            result.model, download.paths, layout, result.word_count, result.dimensions, download.size, warnings
        )

    def _import_files(
        self, start: pb.ImportModelStart, source: FilePath, words: FilePath | None, on_progress: OnProgress
    ) -> Steps[ImportedModel]:
        """For the first rows of a big file, try its beginning: only the server can tell whether that is enough."""
        files = yield from self._blocking(vector_files, source, words)
        may_cut = start.first and len(files) == 1 and not set(_READ_WHOLE) & set(Path(str(source).lower()).suffixes)
        for size in [start.first * row + _SPARE_BYTES for row in _ROW_BYTES] if may_cut else []:
            if 2 * size < files[0].size:
                with suppress(InvalidFileError):
                    return (yield from self._send_import(start, [beginning(files[0], size)], on_progress, partial=True))
                files = yield from self._blocking(vector_files, source, words)
        return (yield from self._send_import(start, files, on_progress, partial=False))

    def _send_import(
        self, start: pb.ImportModelStart, files: list[Outgoing], on_progress: OnProgress, *, partial: bool
    ) -> Steps[ImportedModel]:
        request = pb.ImportModelRequest(start=start)
        request.start.partial = partial
        result = (yield from self._stream(request, pb.ImportModelResponse, on_progress, upload=files)).result
        return ImportedModel(
            **vars(model_info(result.model)),
            format=_FORMAT_NAMES.get(result.format, ""),
            rows_read=result.rows_read,
            repairs=Records(Repair(each.reason, each.line, each.word) for each in result.repairs),
        )

    def _import_keyed_vectors(
        self, name: str, source: Any, first: int | None, on_progress: OnProgress
    ) -> Steps[ImportedModel]:
        if not (hasattr(source, "index_to_key") and hasattr(source, "vectors")):
            raise InvalidArgumentError(
                f"Cannot import a {type(source).__name__}. Give a path, a URL or gensim's KeyedVectors; "
                "for arrays, use create_model."
            )
        keys = source.index_to_key[:first]
        while keys and keys[-1] is None:  # gensim leaves such a row for each repeated word that it skips
            keys = keys[:-1]
        model = yield from self._create_model(name, map(str, keys), source.vectors[: len(keys)], on_progress)
        if getattr(source, "bucket", 0):
            lost = "The subwords were left out. To keep them, import the file that gensim's save_facebook_model writes."
            model = replace(model, warnings=[*model.warnings, lost])
        return ImportedModel(**vars(model), format="keyed-vectors", rows_read=len(keys), repairs=Records([]))
