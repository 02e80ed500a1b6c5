"""Translators in the store. Each holds both languages' shared vectors; the words stay with the two models."""

from dataclasses import asdict
from typing import Any

from numpy.typing import NDArray

from wordvane_server.core.derived import Derived
from wordvane_server.core.errors import NotFound
from wordvane_server.core.progress import Work
from wordvane_server.core.search import Searcher, build_index
from wordvane_server.core.translation.fitting import Fitted
from wordvane_server.core.translation.projection import Projection
from wordvane_server.core.translation.translator import Retrieval, Side
from wordvane_server.store.models import MODEL, Model
from wordvane_server.store.shelf import Opener, Shelf, Version
from wordvane_server.store.store import Store, Summary

_SIDES = ("source", "target")
INDEXES = ("forward", "reverse")


class Translator:
    def __init__(self, shelf: Shelf, version: Version) -> None:
        self._shelf, self.version = shelf, version
        self.reference = str(version.id)
        self.models: list[str] = version.uses  # the source's version, then the target's
        self._sides: list[Side] = []
        self._searchers: dict[tuple[bool, Retrieval], Searcher] = {}

    @property
    def exported(self) -> dict[str, NDArray[Any]]:
        """What is needed to translate elsewhere, beside the two models."""
        return {name: array for name, array in self.version.arrays.items() if not name.endswith("_vectors")}

    @property
    def is_ready(self) -> bool:
        """Whether both models are open, and neither has been deleted since."""
        return bool(self._sides) and all(self._shelf.peek(MODEL, model) for model in self.models)

    def open_models(self) -> None:
        """Not part of opening the translator, whose matrices can be exported after its models are gone."""
        opened = [self._side(side, model) for side, model in zip(_SIDES, self.models, strict=True)]
        self._sides = self._sides or opened

    def sides(self, reverse: bool = False) -> tuple[Side, Side]:
        """The language that is asked in, and the one that answers."""
        if not self._sides:
            self.open_models()
        return self._sides[reverse], self._sides[not reverse]

    def _side(self, side: str, model: str) -> Side:
        try:
            space = self._shelf.open(MODEL, model).space
        except NotFound:
            raise NotFound(
                f"The translator {self.reference} needs the model {model}, which was deleted. Fit it again."
            ) from None
        mean, matrix, vectors, hubness = (
            self.version.arrays[f"{side}_{name}"] for name in ("mean", "matrix", "vectors", "hubness")
        )
        return Side(space, Projection(mean, matrix), vectors, hubness)

    def searcher(self, reverse: bool, retrieval: Retrieval) -> Searcher:
        """Each direction's index loads when it is first asked for. Cosine has none."""
        if (reverse, retrieval) not in self._searchers:
            asking, answering = self.sides(reverse)
            searcher = self._searchers[reverse, retrieval] = Searcher(answering.targets(retrieval))
            if retrieval == "csls":
                self.version.attach_index(INDEXES[reverse], searcher.attach, lambda: _index(asking, answering))
        return self._searchers[reverse, retrieval]


TRANSLATOR = Opener("translator", Translator)


def _index(asking: Side, answering: Side) -> Work[Derived]:
    return build_index(answering.targets("csls"), asking.sample_queries())


def publish_translator(
    store: Store, name: str, source: Model, target: Model, fitted: Fitted, dictionary: str
) -> Work[Summary]:
    """Index both directions, and store them as the next version of `name`. `dictionary` is its file's name."""
    sides = fitted.source, fitted.target
    indexes, arrays = {}, {}
    for index, label, side, other in zip(INDEXES, _SIDES, sides, sides[::-1], strict=True):
        indexes[index] = yield from _index(side, other)
        parts = {**vars(side.projection), "vectors": side.vectors, "hubness": side.hubness}
        arrays.update({f"{label}_{part}": array for part, array in parts.items()})
    description = {
        "name": name,
        "dictionary": dictionary,
        "dimensions": fitted.source.shared.dimensions,
        **asdict(fitted.report),
        **{index: derived.description for index, derived in indexes.items()},
    }
    uses = [source.version.id, target.version.id]
    return (yield from store.publish("translator", name, description, arrays, indexes=indexes, uses=uses))
