"""From words, texts or labelled vectors to the labelled inputs of a map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, blocks, lengths
from wordvane_server.core.errors import InvalidArgument, UnknownWord, listed, quoted
from wordvane_server.core.space import Space
from wordvane_server.core.text_vectors import text_vectors

_TEXT_LABEL = 200  # characters


@dataclass(frozen=True, eq=False)
class Source:
    kind: Literal["words", "texts", "vectors"]
    labels: list[str]
    vectors: Floats
    positions: Ints  # among the inputs as given
    skipped: list[str]

    def keeping(self, kept: NDArray[np.bool_]) -> "Source":
        """Without some inputs, which are reported."""
        if kept.all():
            return self
        labels = np.array(self.labels, object)
        skipped = self.skipped + labels[~kept].tolist()
        return Source(self.kind, labels[kept].tolist(), self.vectors[kept], self.positions[kept], skipped)

    def with_directions(self) -> "Source":
        """Without zero vectors, which cannot be scaled to unit length."""
        source = self.keeping(lengths(self.vectors) > np.finfo(np.float32).tiny)
        if not source.labels:
            raise InvalidArgument("Every vector is zero, so none has a direction. Check them, or turn unit_length off.")
        return source


def frequent_words(space: Space, count: int) -> Source:
    count = min(count, len(space))
    return Source("words", space.vocabulary.between(0, count), space.vectors[:count], np.arange(count), [])


def listed_words(space: Space, words: Sequence[str]) -> Source:
    """Each keeps the spelling that it was first given in."""
    if not words:
        raise InvalidArgument("The list of words is empty. Give at least one.")
    firsts: dict[int | str, int] = {}  # by row, or by itself for a word outside the vocabulary
    for position, row in enumerate(space.vocabulary.find_all(words).tolist()):
        firsts.setdefault(row if row >= 0 else words[position], position)
    rows = np.array([key if isinstance(key, int) else -1 for key in firsts])
    labels, vectors, known = [words[each] for each in firsts.values()], space.vectors[rows], rows >= 0
    for number in np.flatnonzero(~known).tolist() if space.subwords else ():
        if space.subwords and labels[number] and (built := space.subwords.vector(labels[number])) is not None:
            vectors[number], known[number] = built, True
    if not known.any():
        raise UnknownWord(f"The model has none of the words: {listed(labels)}. Check that they are in its language.")
    return Source("words", labels, vectors, np.array(list(firsts.values())), []).keeping(known)


def pooled_texts(space: Space, texts: Sequence[str], pooling: Literal["mean", "sif"]) -> Source:
    if not texts:
        raise InvalidArgument("There are no texts. Give at least one.")
    vectors, known = text_vectors(space, texts, pooling)
    if not known.any():
        raise UnknownWord("The model knows no word of any text. Check that they are in the model's language.")
    return replace(labelled_vectors([text[:_TEXT_LABEL] for text in texts], vectors), kind="texts").keeping(known)


def labelled_vectors(labels: list[str], vectors: Floats) -> Source:
    for block in blocks(len(vectors), (1 << 20) // vectors.shape[1]):
        if (bad := np.flatnonzero(~np.isfinite(vectors[block]).all(axis=1))).size:
            row = block.start + int(bad[0])
            raise InvalidArgument(
                f"Vector {row + 1:,} ({quoted(labels[row])}) holds NaN or infinity. Fix it or leave it out."
            )
    return Source("vectors", labels, vectors, np.arange(len(labels)), [])
