"""Maps in the store. Each is bound to the model version that gave its inputs, if one did."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from wordvane_server.core.progress import Work
from wordvane_server.core.som.settings import MapSettings
from wordvane_server.core.som.word_map import WordMap
from wordvane_server.store.models import Model
from wordvane_server.store.shelf import Opener, Shelf, Version
from wordvane_server.store.store import Store, Summary

_VALUES = ("kind", "pooling", "quantization_error", "topographic_error")
_TEXTS = ("labels", "cell_names", "region_names", "skipped")  # each a JSON list, kept as an array of UTF-8 bytes
_ARRAYS = ("winners", "distances", "positions", "codebook", "hits", "u_matrix", "regions", "errors", "estimated")


@dataclass(frozen=True)
class StoredMap:
    version: Version
    word_map: WordMap

    @property
    def model(self) -> str:
        """Empty for a map without one."""
        return self.version.uses[0] if self.version.uses else ""


def _load(shelf: Shelf, version: Version) -> StoredMap:
    fields = {name: version.description[name] for name in _VALUES}
    fields |= {name: json.loads(version.arrays[name].tobytes()) for name in _TEXTS}
    fields |= {name: version.arrays[name] for name in _ARRAYS}
    return StoredMap(version, WordMap(MapSettings(**version.description["settings"]), **fields))


MAP = Opener("map", _load)


def describe(word_map: WordMap) -> dict[str, Any]:
    return {name: getattr(word_map, name) for name in _VALUES} | {
        "settings": asdict(word_map.settings),
        "inputs": len(word_map.labels),
        "epochs": len(word_map.errors),
        "empty_share": float(np.mean(word_map.hits == 0)),
    }


def publish_map(store: Store, name: str, word_map: WordMap, model: Model | None) -> Work[Summary]:
    arrays = {field: getattr(word_map, field) for field in _ARRAYS}
    for field in _TEXTS:
        arrays[field] = np.frombuffer(json.dumps(getattr(word_map, field), ensure_ascii=False).encode(), np.uint8)
    return store.publish("map", name, describe(word_map), arrays, uses=[model.version.id] if model else [])
