"""One vector for a text, from the vectors of its words."""

from typing import Literal

from wordvane_server.core.arrays import Floats
from wordvane_server.core.space import Space


def text_vector(space: Space, text: str, pooling: Literal["mean", "sif"]) -> tuple[Floats | None, list[int], list[str]]:
    """The vector (None without a known token), the rows of the distinct known tokens, and the distinct unknown ones."""
    tokens = space.tokenizer.tokens(text)
    rows = space.vocabulary.find_all(tokens)
    unknown = list(dict.fromkeys(token for token, row in zip(tokens, rows, strict=True) if row < 0))
    known = rows[rows >= 0]
    return space.vectors[known].mean(axis=0) if len(known) else None, list(set(known.tolist())), unknown
