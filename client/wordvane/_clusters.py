"""Operations: clustering, projecting and ranking."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from wordvane._arrangements import Arrangement
from wordvane._batches import query_messages
from wordvane._downloads import Download
from wordvane._files import FilePath, path_of, write_spreadsheet
from wordvane._operations import OnProgress, Operations, Steps, operation
from wordvane._query import QueryLike, query_message, text
from wordvane._records import Records
from wordvane._texts import TextLayout, Texts, text_upload
from wordvane._uploads import Outgoing, labelled_rows, row_labels
from wordvane._wire import build, choose, strings
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import cluster_service_pb2 as pb
from wordvane.v1 import common_pb2
from wordvane.v1.texts_pb2 import TextFormat

Pooling: TypeAlias = Literal["mean", "sif"]
ProjectionMethod: TypeAlias = Literal["tsne", "pca"]


class RankedText(NamedTuple):
    text: str
    score: float  # its cosine with the query
    position: int  # its place among the texts or sentences, from 0
    file: str
    line: int

    def __repr__(self) -> str:
        return f"RankedText({self.text!r}, score={self.score:.4f}, position={self.position})"


class Ranking(Records[RankedText]):
    """The best texts first. Those with no known word are not ranked, but counted in `unknown_count`."""

    _columns = RankedText._fields

    def __init__(self, replies: list[pb.RankTextsResponse]) -> None:
        found = (reply.text for reply in replies[:-1])
        super().__init__(RankedText(each.text, each.score, each.index, each.file, each.line) for each in found)
        summary = replies[-1].summary
        self.version, self.unknown_count, self.skipped = summary.model, summary.unknown_count, list(summary.skipped)

    def save(self, path: FilePath) -> None:
        """Write the texts, best first, to a .csv that is safe to open in a spreadsheet."""
        if path_of(path).suffix.lower() != ".csv":
            raise InvalidArgumentError(f"A ranking is saved as CSV. End {path} in .csv.")
        write_spreadsheet(path, [RankedText._fields, *self])


def _items(
    model: str | None,
    texts: Texts | None,
    words: Iterable[QueryLike] | FilePath | None,
    most_frequent: int | None,
    vectors: Any,
    labels: Iterable[str] | None,
    pooling: Pooling | None,
    center: bool | None,
    read: Callable[[Any], tuple[TextFormat, list[Outgoing]]],
) -> tuple[pb.ItemSource, list[Outgoing]]:
    if sum(each is not None for each in (texts, most_frequent if words is None else words, vectors)) != 1:
        raise InvalidArgumentError("After the model, give exactly one of texts, words, most_frequent and vectors.")
    if labels is not None and vectors is None:
        raise InvalidArgumentError("labels name the rows of vectors. Give vectors too, or drop them.")
    source = build(
        pb.ItemSource,
        model=model or "",
        most_frequent=most_frequent,
        words=words is not None,
        pooling=choose(common_pb2.Pooling, "pooling", pooling),
        center=center,
    )
    if vectors is not None:
        return source, [labelled_rows(row_labels(labels, vectors), vectors)]
    if words is not None and not isinstance(words, str | os.PathLike):
        words = strings(words, "words")  # type: ignore[arg-type]
        if not all(isinstance(word, str) for word in words):
            source.queries.extend(query_messages(words))
            return source, []
    if texts is None and words is None:
        return source, []
    text_format, upload = read(words if texts is None else texts)
    source.text_format.CopyFrom(text_format)
    return source, upload


def _projection(setting: str, method: ProjectionMethod | None, most_points: int | None) -> pb.ProjectionSettings:
    return build(pb.ProjectionSettings, method=choose(pb.ProjectionMethod, setting, method), most_points=most_points)


class Clusters(Operations):
    @operation
    def cluster(
        self,
        model: str | None,
        texts: Texts | None = None,
        *,
        words: Iterable[QueryLike] | FilePath | None = None,
        most_frequent: int | None = None,
        vectors: ArrayLike | None = None,
        labels: Iterable[str] | None = None,
        clusters: int | None = None,
        metric: Literal["cosine", "euclidean"] | None = None,
        restarts: int | None = None,
        projection: ProjectionMethod | None = None,
        most_points: int | None = None,
        pooling: Pooling | None = None,
        center: bool | None = None,
        seed: int = 0,
        projector: FilePath | None = None,
        layout: TextLayout | None = None,
        column: str | int | None = None,
        encoding: str | None = None,
        member: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[Arrangement]:
        """Group texts, words or labelled vectors by k-means. Without `clusters`, the best silhouette decides how many.

        `texts` is a file, a folder of documents, a list or a pandas column; `layout` to `delimiter` say how to read a
        file. They are pooled by "sif" and centred, unless `pooling` or `center` say otherwise. With a `projection`, the
        result can be saved as a picture. `projector` is a .vectors.tsv path, to write for the TensorFlow Projector.
        """
        read = partial(
            text_upload,
            layout=layout,
            column=column,
            encoding=encoding,
            member=member,
            header=header,
            delimiter=delimiter,
        )
        items, upload = _items(model, texts, words, most_frequent, vectors, labels, pooling, center, read)
        settings = build(
            pb.ClusterSettings, clusters=clusters, metric=choose(pb.Metric, "metric", metric), restarts=restarts
        )
        plane = _projection("projection", projection, most_points) if projection else None
        request = pb.ClusterItemsRequest(
            start=build(pb.Arrangement, items=items, clustering=settings, projection=plane, seed=seed)
        )
        return (yield from self._arrange(request, pb.ClusterItemsResponse, upload, projector, on_progress))

    @operation
    def project(
        self,
        model: str | None,
        texts: Texts | None = None,
        *,
        words: Iterable[QueryLike] | FilePath | None = None,
        most_frequent: int | None = None,
        vectors: ArrayLike | None = None,
        labels: Iterable[str] | None = None,
        method: ProjectionMethod | None = None,
        clusters: int | None = None,
        most_points: int | None = None,
        pooling: Pooling | None = None,
        center: bool | None = None,
        seed: int = 0,
        projector: FilePath | None = None,
        layout: TextLayout | None = None,
        column: str | int | None = None,
        encoding: str | None = None,
        member: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[Arrangement]:
        """Place items in a plane by "tsne" (the default) or "pca", ready to `save` as a scatter plot.

        Takes items as `cluster` does, and with `clusters` colours them. Of more than `most_points` (3,000 for t-SNE,
        50,000 for PCA), a sample is drawn.
        """
        read = partial(
            text_upload,
            layout=layout,
            column=column,
            encoding=encoding,
            member=member,
            header=header,
            delimiter=delimiter,
        )
        items, upload = _items(model, texts, words, most_frequent, vectors, labels, pooling, center, read)
        settings = None if clusters is None else build(pb.ClusterSettings, clusters=clusters)
        plane = _projection("method", method, most_points)
        request = pb.ProjectItemsRequest(
            start=build(pb.Arrangement, items=items, clustering=settings, projection=plane, seed=seed)
        )
        return (yield from self._arrange(request, pb.ProjectItemsResponse, upload, projector, on_progress))

    def _arrange(
        self,
        request: pb.ClusterItemsRequest | pb.ProjectItemsRequest,
        reply_type: type[pb.ClusterItemsResponse | pb.ProjectItemsResponse],
        upload: list[Outgoing],
        projector: FilePath | None,
        on_progress: OnProgress,
    ) -> Steps[Arrangement]:
        parts: list[pb.ArrangementPart] = []

        def receive(reply: Any) -> None:
            if download and reply.part.HasField("download"):
                download.add(reply.part.download)
            else:
                parts.append(reply.part)

        with ExitStack() as stack:
            download = Download(projector, stack) if projector else None
            request.start.projector_file_name = Path(projector or "").name
            yield from self._stream(request, reply_type, on_progress, upload=upload, on_reply=receive)
            if download:
                download.check()
        return Arrangement(parts)

    @operation
    def rank_texts(
        self,
        model: str,
        texts: Texts,
        query: QueryLike | None = None,
        *,
        sentences: bool = False,
        limit: int | None = None,
        threshold: float | None = None,
        pooling: Pooling | None = None,
        layout: TextLayout | None = None,
        column: str | int | None = None,
        encoding: str | None = None,
        member: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[Ranking]:
        """The `limit` texts (10 by default) closest to a query, where a string is a text, or else to their whole.

        With `sentences`, each text is a document, and its sentences are ranked: with no query, that summarises it.
        """
        text_format, upload = text_upload(
            texts,
            layout=layout,
            column=column,
            encoding=encoding,
            member=member,
            header=header,
            delimiter=delimiter,
            documents=sentences,
        )
        start = build(
            pb.RankTextsStart,
            model=model,
            query=None if query is None else query_message(text(query) if isinstance(query, str) else query),
            text_format=text_format,
            pooling=choose(common_pb2.Pooling, "pooling", pooling),
            sentences=sentences,
            limit=limit,
            threshold=threshold,
        )
        replies: list[pb.RankTextsResponse] = []
        request = pb.RankTextsRequest(start=start)
        yield from self._stream(request, pb.RankTextsResponse, on_progress, upload=upload, on_reply=replies.append)
        return Ranking(replies)
