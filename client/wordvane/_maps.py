"""Operations: map words."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

from wordvane._files import FilePath
from wordvane._operations import Operations, Steps, operation
from wordvane._query import QueryLike, query_message
from wordvane._records import Records
from wordvane._texts import TextLayout, Texts, text_upload
from wordvane._uploads import Outgoing, labelled_rows, local_file, row_labels
from wordvane._wire import build, choose, strings
from wordvane._word_map import Location, MapEpoch, MapInfo, WordMap, map_epoch, map_info, word_map
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import common_pb2
from wordvane.v1 import map_service_pb2 as pb

Schedule: TypeAlias = Literal["constant", "linear", "exponential", "stepped"]


class Maps(Operations):
    @operation
    def train_map(
        self,
        model: str | None = None,
        *,
        most_frequent: int | None = None,
        words: Iterable[str] | FilePath | None = None,
        around: QueryLike | None = None,
        texts: Texts | None = None,
        vectors: Any = None,
        labels: Iterable[str] | None = None,
        name: str | None = None,
        resume: str | None = None,
        preset: Literal["encog-online", "encog-batch", "manhattan"] | None = None,
        rows: int | None = None,
        columns: int | None = None,
        shape: Literal["square", "hexagonal"] | None = None,
        toroidal: bool | None = None,
        mode: Literal["batch", "online", "sampled"] | None = None,
        shuffle: bool | None = None,
        epochs: int | None = None,
        start: Literal["pca", "samples", "uniform", "gaussian"] | None = None,
        neighborhood: Literal["gaussian", "bubble"] | None = None,
        grid_distance: Literal["euclidean", "manhattan"] | None = None,
        radius: float | None = None,
        final_radius: float | None = None,
        radius_schedule: Schedule | None = None,
        learning_rate: float | None = None,
        final_learning_rate: float | None = None,
        learning_rate_schedule: Schedule | None = None,
        unit_length: bool | None = None,
        reseed: bool | None = None,
        exact: bool | None = None,
        seed: int | None = None,
        patience: int | None = None,
        tolerance: float | None = None,
        topographic_error: bool | None = None,
        snapshot_every: int | None = None,
        regions: int | None = None,
        names_from_model: bool | None = None,
        pooling: Literal["mean", "sif"] | None = None,
        column: str | int | None = None,
        layout: TextLayout | None = None,
        encoding: str | None = None,
        member: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        on_progress: Callable[[MapEpoch], object] | None = None,
    ) -> Steps[WordMap]:
        """Train a self-organizing map, calling `on_progress` once for each epoch.

        The inputs are one of: the `most_frequent` words (2,000 by default), `words` as a list or a file, the words
        `around` a query, `texts`, or `vectors` (dense or scipy sparse) with `labels`. With words or a
        query, `most_frequent` says how many to take. The map is stored only if it has a `name`; `resume` names a
        stored map to train further. `column` to `delimiter` say how to read files. docs/maps.md has each setting.
        """
        if sum(each is not None for each in (words, around, texts, vectors)) > 1:
            raise InvalidArgumentError("Give one kind of input: words, around, texts or vectors.")
        if labels is not None and vectors is None:
            raise InvalidArgumentError("labels name the rows of vectors. Give vectors too, or map words.")
        if column is not None and texts is None:
            raise InvalidArgumentError("column chooses among texts. In a word list, head the column `word` instead.")
        word_list = None
        if isinstance(words, str | os.PathLike):
            words, word_list = None, words
        settings = build(
            pb.MapSettings,
            rows=rows,
            columns=columns,
            shape=choose(pb.MapShape, "shape", shape),
            toroidal=toroidal,
            mode=choose(pb.MapMode, "mode", mode),
            shuffle=shuffle,
            epochs=epochs,
            start=choose(pb.MapStart, "start", start),
            neighborhood=choose(pb.MapNeighborhood, "neighborhood", neighborhood),
            grid_distance=choose(pb.GridDistance, "grid_distance", grid_distance),
            radius=radius,
            final_radius=final_radius,
            radius_schedule=choose(pb.MapSchedule, "radius_schedule", radius_schedule),
            learning_rate=learning_rate,
            final_learning_rate=final_learning_rate,
            learning_rate_schedule=choose(pb.MapSchedule, "learning_rate_schedule", learning_rate_schedule),
            unit_length=unit_length,
            reseed=reseed,
            exact=exact,
            seed=seed,
            patience=patience,
            tolerance=tolerance,
            topographic_error=topographic_error,
            snapshot_every=snapshot_every,
            regions=regions,
            names_from_model=names_from_model,
        )
        request = build(
            pb.TrainMapRequest,
            model=model or "",
            name=name or "",
            resume=resume or "",
            most_frequent=most_frequent,
            words=None if words is None else build(common_pb2.WordList, words=strings(words, "words")),
            around=None if around is None else query_message(around),
            pooling=choose(common_pb2.Pooling, "pooling", pooling),
            preset=choose(pb.MapPreset, "preset", preset),
            settings=settings,
        )
        upload: list[Outgoing] = []
        text_format = None
        if word_list is not None:
            upload = [local_file(word_list)]
        elif vectors is not None:
            upload = [labelled_rows(row_labels(labels, vectors), vectors)]
        elif texts is not None:
            text_format, upload = text_upload(
                texts,
                layout=layout,
                column=column,
                encoding=encoding,
                member=member,
                header=header,
                delimiter=delimiter,
            )

        parts: list[pb.MapPart] = []

        def read(reply: pb.TrainMapResponse | pb.TrainMapFromUploadResponse) -> None:
            if reply.HasField("part"):
                parts.append(reply.part)
            elif on_progress:
                on_progress(map_epoch(reply.epoch))

        if upload:
            opening = pb.MapUploadStart(request=request, texts=text_format, encoding=encoding or "")
            first = pb.TrainMapFromUploadRequest(start=opening)
            yield from self._stream(first, pb.TrainMapFromUploadResponse, None, upload=upload, on_reply=read)
        else:
            yield from self._stream(request, pb.TrainMapResponse, None, on_reply=read)
        return word_map(parts)

    @operation
    def get_map(self, name: str, *, regions: int | None = None) -> Steps[WordMap]:
        """A stored map. With `regions`, its units are grouped afresh into that many."""
        replies: list[pb.GetMapResponse] = []
        request = build(pb.GetMapRequest, map=name, regions=regions)
        yield from self._stream(request, pb.GetMapResponse, None, on_reply=replies.append)
        return word_map([reply.part for reply in replies])

    @operation
    def maps(self, name: str | None = None) -> Steps[Records[MapInfo]]:
        """Every version of every stored map, or of one."""
        pages = yield from self._pages(build(pb.ListMapsRequest, name=name or ""), pb.ListMapsResponse)
        return Records(map_info(each) for page in pages for each in page.maps)

    @operation
    def locate(self, name: str, query: QueryLike) -> Steps[Location]:
        """The cell of any word, text or vector on a stored map."""
        reply = yield from self._call(build(pb.LocateRequest, map=name, query=query_message(query)), pb.LocateResponse)
        return Location(reply.row, reply.column, reply.distance, reply.cell_name, reply.region_name, reply.map)

    @operation
    def delete_map(self, name: str, *, force: bool = False) -> Steps[list[str]]:
        """Delete one version ("words@2") or all ("words"), and return their references."""
        reply = yield from self._call(build(pb.DeleteMapRequest, map=name, force=force), pb.DeleteMapResponse)
        return list(reply.deleted)
