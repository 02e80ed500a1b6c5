"""A translator's aligned vectors as an ordinary model."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from wordvane_server.core.arrays import Ints
from wordvane_server.core.errors import InvalidArgument, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.space import Space
from wordvane_server.core.translation.translator import Side


@dataclass(frozen=True)
class PublishSettings:
    side: Literal["both", "source", "target"] = "both"
    most_frequent: int | None = None  # of each language


def aligned_space(
    source: Side, target: Side, labels: tuple[str, str], settings: PublishSettings, limits: Limits
) -> Space:
    """One language keeps its words as they are. Two get their labels, as in "en:gift" and "de:gift".

    Every word is labelled, not only those spelled alike, so that a map tells the languages apart. The two vocabularies
    alternate by rank, so that the model's first N words are the most frequent of both.
    """
    if settings.most_frequent is not None and settings.most_frequent < 1:
        raise InvalidArgument(f"most_frequent is {settings.most_frequent}. Ask for at least 1 word, or leave it out.")
    if settings.side != "both":
        side = source if settings.side == "source" else target
        vectors = side.vectors[: settings.most_frequent]
        counts = None if side.model.counts is None else side.model.counts[: len(vectors)]
        space = Space.of(side.model.vocabulary.between(0, len(vectors)), vectors)
        return replace(space, counts=counts, tokenizer=side.model.tokenizer)

    if labels[0] == labels[1] or any(not label or ":" in label or len(label) > 100 for label in labels):
        raise InvalidArgument(
            f"The labels {quoted(labels[0])} and {quoted(labels[1])} cannot tell the languages apart. "
            "Give two different, short labels without a colon, such as 'en' and 'de'."
        )
    parts = [side.vectors[: settings.most_frequent] for side in (source, target)]
    limits.check("max_job_memory", 2 * sum(part.nbytes for part in parts), "bytes of memory", "Set most_frequent")
    words = np.empty(sum(map(len, parts)), object)
    vectors = np.empty((len(words), parts[0].shape[1]), np.float32)
    for side, label, part, rows in zip((source, target), labels, parts, _alternating(*map(len, parts)), strict=True):
        words[rows] = [f"{label}:{word}" for word in side.model.vocabulary.between(0, len(part))]
        vectors[rows] = part
    return Space.of(words.tolist(), vectors)


def _alternating(first: int, second: int) -> tuple[Ints, Ints]:
    """Where the items of two lists go when they take turns until one runs out."""
    left, right = np.arange(first), np.arange(second)
    return left + np.minimum(left, second), right + np.minimum(right + 1, first)
