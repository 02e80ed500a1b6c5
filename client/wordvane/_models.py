"""Making models from arrays, and managing what is stored."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from wordvane._files import FilePath
from wordvane._operations import OnProgress, Operations, Page, Steps, iteration, operation
from wordvane._records import Records
from wordvane._uploads import labelled_rows, local_file
from wordvane._wire import build, choices, choose, strings
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import model_info_pb2
from wordvane.v1 import model_service_pb2 as pb

Kind: TypeAlias = Literal["model", "map", "translator"]


@dataclass(frozen=True)
class ModelInfo:
    """One immutable version of a model."""

    name: str
    version: int
    word_count: int
    dimensions: int
    aliases: list[str]
    source: str
    warnings: list[str] = field(repr=False)  # what was repaired, or looked wrong
    settings: Mapping[str, Any] = field(repr=False)
    index: str = field(repr=False)
    recall: Mapping[str, float] = field(repr=False)  # of the top 10, by kind of query, measured on this model
    created: datetime = field(repr=False)
    size_bytes: int = field(repr=False)
    has_subwords: bool = field(repr=False)
    damage: str = field(repr=False)  # why the version cannot be read; empty when it can

    @property
    def reference(self) -> str:
        """This exact version, such as "news@7", for any call that takes a model."""
        return f"{self.name}@{self.version}"


def model_info(message: model_info_pb2.ModelInfo) -> ModelInfo:
    return ModelInfo(
        name=message.name,
        version=message.version,
        word_count=message.word_count,
        dimensions=message.dimensions,
        aliases=list(message.aliases),
        source=message.source,
        warnings=list(message.warnings),
        settings={name: json.loads(value) for name, value in sorted(message.settings.items())},
        index=message.index,
        recall={kind: round(value, 4) for kind, value in sorted(message.recall.items())},
        created=message.create_time.ToDatetime(UTC),
        size_bytes=message.size_bytes,
        has_subwords=message.has_subwords,
        damage=message.damage,
    )


class AliasMove(NamedTuple):
    version: str  # where the alias points now, such as "news@7"
    previous_version: int | None  # the number to roll back to


class Verdict(NamedTuple):
    kind: str
    version: str
    damage: str  # the cause and the fix; empty when the version is whole
    index_damaged: bool  # harmless: the server builds it again


class Models(Operations):
    @operation
    def create_model(
        self, name: str, words: Iterable[str], vectors: ArrayLike, *, on_progress: OnProgress = None
    ) -> Steps[ModelInfo]:
        """Store words and their vectors, one row each and the most frequent first, as a new version of `name`."""
        return (yield from self._create_model(name, words, vectors, on_progress))

    def _create_model(
        self, name: str, words: Iterable[str], vectors: ArrayLike, on_progress: OnProgress
    ) -> Steps[ModelInfo]:
        request = pb.CreateModelRequest(start=build(pb.CreateModelStart, name=name))
        rows = labelled_rows(strings(words, "words"), vectors)
        reply = yield from self._stream(request, pb.CreateModelResponse, on_progress, upload=[rows])
        return model_info(reply.model)

    @operation
    def edit_model(
        self,
        model: str,
        *,
        add: Mapping[str, ArrayLike] | FilePath | None = None,
        remove: Iterable[str] = (),
        on_progress: OnProgress = None,
    ) -> Steps[ModelInfo]:
        """Publish the newest version again with words added, replaced or removed, by their exact keys.

        `add` maps words to vectors, or is a vector file. Edits made at the same time are all kept.
        With a version or alias in `model`, raises ConflictError unless that
        is still the newest.
        """
        request = pb.EditModelRequest(start=build(pb.EditModelStart, model=model, remove=strings(remove, "remove")))
        upload = []
        if add:
            upload.append(labelled_rows(list(add), list(add.values())) if isinstance(add, Mapping) else local_file(add))
        reply = yield from self._stream(request, pb.EditModelResponse, on_progress, upload=upload)
        return model_info(reply.model)

    @operation
    def ping(self) -> Steps[float]:
        """The seconds that a health check takes. Raises UnavailableError unless the server is serving."""
        yield from self._living_link()  # connects
        start = time.perf_counter()
        yield from self._living_link()
        return time.perf_counter() - start

    @operation
    def models(self, name: str | None = None) -> Steps[Records[ModelInfo]]:
        """Every version of every model, or of one. `describe_model` adds a version's warnings."""
        pages = yield from self._pages(build(pb.ListModelsRequest, name=name or ""), pb.ListModelsResponse)
        return Records(model_info(model) for page in pages for model in page.models)

    @operation
    def describe_model(self, model: str) -> Steps[ModelInfo]:
        """One version's size, source, settings, index and measured recall."""
        reply = yield from self._call(build(pb.GetModelRequest, model=model), pb.GetModelResponse)
        return model_info(reply.model)

    @iteration
    def words(self, model: str, *, prefix: str = "", offset: int = 0, limit: int | None = None) -> Steps[Page[str]]:
        """Iterate a model's words in stored order: those with a prefix, after `offset` of them, at most `limit`."""
        return (yield from self._words(model, prefix, offset, limit))

    def _words(self, model: str, prefix: str, offset: int, limit: int | None) -> Steps[Page[str]]:
        request = build(pb.ListWordsRequest, model=model, prefix=prefix, offset=offset, page_size=limit)
        reply = yield from self._call(request, pb.ListWordsResponse)
        offset, left = offset + len(reply.words), None if limit is None else limit - len(reply.words)
        more = offset < reply.total and left != 0
        return Page(list(reply.words), self._words(reply.model, prefix, offset, left) if more else None)

    @operation
    def delete_model(self, model: str, *, force: bool = False) -> Steps[list[str]]:
        """Delete one version ("news@7") or all ("news"), and return their references.

        Raises InUseError for what an alias, map or translator uses, unless forced.
        """
        reply = yield from self._call(build(pb.DeleteModelRequest, model=model, force=force), pb.DeleteModelResponse)
        return list(reply.deleted)

    @operation
    def prune(self, name: str, *, keep: int | None = None, kind: Kind = "model") -> Steps[list[str]]:
        """Delete all but the newest `keep` versions (2 by default) and those in use. Returns what was deleted."""
        request = build(pb.PruneVersionsRequest, name=name, keep=keep, kind=choose(pb.Kind, "kind", kind))
        reply = yield from self._call(request, pb.PruneVersionsResponse)
        return list(reply.deleted)

    @operation
    def set_alias(
        self, version: str, alias: str, *, expected_version: int | None = None, kind: Kind = "model"
    ) -> Steps[AliasMove]:
        """Point an alias at a version, atomically: `set_alias("news@7", "prod")` makes "news@prod" mean version 7.

        With `expected_version`, raises ConflictError unless the alias now points there; 0 expects a new alias.
        """
        request = build(
            pb.SetAliasRequest,
            version=version,
            alias=alias,
            expected_version=expected_version,
            kind=choose(pb.Kind, "kind", kind),
        )
        reply = yield from self._call(request, pb.SetAliasResponse)
        return AliasMove(reply.version, reply.previous_version or None)

    @operation
    def delete_alias(self, alias: str, *, expected_version: int | None = None, kind: Kind = "model") -> Steps[int]:
        """Remove an alias such as "news@prod", and return the number of the version that it pointed at."""
        name, at, tag = str(alias).partition("@")
        if not at:
            raise InvalidArgumentError(f"{alias!r:.60} names no alias. Write it with its name, as in news@prod.")
        request = build(
            pb.DeleteAliasRequest,
            name=name,
            alias=tag,
            expected_version=expected_version,
            kind=choose(pb.Kind, "kind", kind),
        )
        reply = yield from self._call(request, pb.DeleteAliasResponse)
        return reply.previous_version

    @operation
    def verify(self, model: str | None = None, *, on_progress: OnProgress = None) -> Steps[Records[Verdict]]:
        """Check every stored byte, or one model's, against its checksum. Gives a verdict for each version."""
        replies: list[pb.VerifyStoreResponse] = []
        request = build(pb.VerifyStoreRequest, model=model or "")
        yield from self._stream(request, pb.VerifyStoreResponse, on_progress, on_reply=replies.append)
        kinds = {value: name for name, value in choices(pb.Kind).items()}
        verdicts = (reply.verdict for reply in replies)
        return Records(Verdict(kinds[each.kind], each.version, each.damage, each.index_damaged) for each in verdicts)
