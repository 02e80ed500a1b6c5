"""A map and its epochs as messages."""

from collections.abc import Iterator, Mapping
from typing import Any

from wordvane._wire import CHUNK_BYTES, matrix_message
from wordvane.v1 import map_service_pb2 as pb
from wordvane_server.core.arrays import blocks
from wordvane_server.core.som.training import Epoch
from wordvane_server.core.som.word_map import WordMap
from wordvane_server.rpc.models import create_time
from wordvane_server.store.store import Summary

_NUMBERS = ("winners", "distances", "positions", "hits", "u_matrix", "regions", "errors", "estimated")
_TEXTS = ("labels", "cell_names", "region_names", "skipped")
_NUMBERS_IN_PART = 65_536  # of each field


def epoch_message(event: Epoch) -> pb.MapEpoch:
    return pb.MapEpoch(
        epoch=event.done,
        epochs=event.total,
        learning_rate=event.learning_rate,
        radius=event.radius,
        quantization_error=event.quantization_error,
        estimated=event.estimated,
        elapsed=event.elapsed,
        topographic_error=event.topographic_error,
        columns=event.columns,
        snapshot=None if event.snapshot is None else event.snapshot.tolist(),
    )


def unstored_info(description: Mapping[str, Any], model: str) -> pb.MapInfo:
    if not description:
        return pb.MapInfo(model=model)
    settings = description["settings"]
    figures = ("inputs", "epochs", "quantization_error", "topographic_error", "empty_share")
    return pb.MapInfo(
        model=model,
        rows=settings["rows"],
        columns=settings["columns"],
        hexagonal=settings["shape"] == "hexagonal",
        toroidal=settings["toroidal"],
        **{name: description[name] for name in figures},
    )


def stored_info(summary: Summary) -> pb.MapInfo:
    info = unstored_info(summary.description, summary.uses[0] if summary.uses else "")
    info.name, info.version, info.damage = summary.id.name, summary.id.number, summary.damage
    info.aliases.extend(summary.aliases)
    info.create_time.CopyFrom(create_time(summary))
    return info


def map_parts(word_map: WordMap, info: pb.MapInfo) -> Iterator[pb.MapPart]:
    yield pb.MapPart(info=info)
    for block in blocks(max(len(getattr(word_map, name)) for name in _NUMBERS), _NUMBERS_IN_PART):
        yield pb.MapPart(**{name: getattr(word_map, name)[block].tolist() for name in _NUMBERS})
    for name in _TEXTS:
        texts = getattr(word_map, name)
        longest = 4 * max(map(len, texts), default=0) + 4  # bytes, at most
        for block in blocks(len(texts), 3 * CHUNK_BYTES // longest):
            yield pb.MapPart(**{name: texts[block]})
    for block in blocks(len(word_map.codebook), CHUNK_BYTES // word_map.codebook[0].nbytes):
        yield pb.MapPart(codebook=matrix_message(word_map.codebook[block]))
