"""A dictionary's pairs of words as pairs of rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from unicodedata import normalize

import numpy as np

from wordvane_server.core.arrays import Ints
from wordvane_server.core.errors import InvalidArgument, listed, quoted
from wordvane_server.core.space import Space
from wordvane_server.core.vocabulary import fold

_ALTERNATIVES = re.compile(r"\s*[,;|/]\s*")
_MOST_ALTERNATIVES = 30  # in one cell; more is prose or data
_EXAMPLES = 20
_ALIKE_PAIRS = 20_000  # rarer shared spellings are mostly names and codes, with poor vectors
_ENOUGH_WORDS = 25
_RARER = 4  # a spelling this many times further down a model than another letter case of it is a stray


@dataclass(frozen=True)
class Coverage:
    """How much of a dictionary the two models know. Repeated pairs count once."""

    pairs: int
    usable_pairs: int
    unknown_source_words: int = 0
    unknown_target_words: int = 0
    unknown_examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lexicon:
    pairs: Ints  # (pairs, 2) a source row and a target row; distinct and sorted
    coverage: Coverage


def look_up(source: Space, target: Space, entries: Iterable[tuple[str, str]]) -> Lexicon:
    """Skip and count the pairs with an unknown word. Refuse a dictionary that reads far better backwards."""
    in_source, in_target = cache(partial(_row, source)), cache(partial(_row, target))

    def words_in(cell: str) -> list[str]:
        cell = normalize("NFC", cell)
        if in_source(cell) >= 0 or in_target(cell) >= 0:
            return [cell]
        parts = [part for part in _ALTERNATIVES.split(cell) if part]
        return parts if 0 < len(parts) <= _MOST_ALTERNATIVES else [cell]

    words = list(dict.fromkeys((a, b) for left, right in entries for a in words_in(left) for b in words_in(right)))
    rows = np.array([(in_source(a), in_target(b), in_source(b), in_target(a)) for a, b in words], np.int64)
    known = rows.reshape(-1, 4) >= 0
    usable, usable_swapped = known[:, :2].all(axis=1), known[:, 2:].all(axis=1)
    only_swapped = np.flatnonzero(usable_swapped & ~usable)
    if len(only_swapped) > max(3 * int(np.sum(usable & ~usable_swapped)), len(words) // 50):
        first, second = words[only_swapped[0]]
        raise InvalidArgument(
            f"The dictionary's columns look swapped: the models know {usable.sum():,} of its {len(words):,} pairs as "
            f"written, but {usable_swapped.sum():,} the other way round, such as {quoted(first)} and {quoted(second)}. "
            "Swap the columns, or the direction: the source language comes first."
        )
    unknown = [list(dict.fromkeys(words[place][side] for place in np.flatnonzero(~known[:, side]))) for side in (0, 1)]
    pairs = np.unique(rows.reshape(-1, 4)[usable, :2], axis=0)
    examples = tuple(word[:100] for side in unknown for word in side[: _EXAMPLES // 2] if word)
    skipped = len(words) - int(usable.sum())
    return Lexicon(pairs, Coverage(len(pairs) + skipped, len(pairs), len(unknown[0]), len(unknown[1]), examples))


def _row(space: Space, word: str) -> int:
    """A word's row, or -1. Dictionaries are often all in one letter case, and "haus" should then mean "Haus"."""
    row = space.vocabulary.find(word)
    if row is None:  # as typed by hand: full-width letters, a closing full stop, spaces in a phrase
        row = space.vocabulary.find("_".join(normalize("NFKC", word).removesuffix(".").split()))
    if row is None:
        return -1
    commonest = same_word_rows(space, row)[0]
    row = commonest if row > _RARER * (commonest + 250) else row
    return row if space.scales[row] else -1


def same_word_rows(space: Space, row: int) -> list[int]:
    """The rows of a word in all its letter cases, commonest first. "Maße" is not "Masse", though the two fold alike."""
    word = space.vocabulary[row]
    return [other for key, other in space.vocabulary.spellings(word).items() if key.lower() == word.lower()]


def spelled_alike(source: Space, target: Space) -> Lexicon:
    """The words that both models have, in any letter case, as their own translations."""
    pairs, seen = [], set()
    for row, word in enumerate(source.vocabulary):
        if source.scales[row] and fold(word) not in seen and (other := _row(target, word)) >= 0:
            seen.add(fold(word))
            pairs.append((row, other))
    rows = np.array(pairs, np.int64).reshape(-1, 2)
    rows = rows[np.sort(np.argsort(rows.max(axis=1), kind="stable")[:_ALIKE_PAIRS])]
    return Lexicon(rows, Coverage(len(rows), len(rows)))


def require_enough(lexicon: Lexicon, source: Space, target: Space, *, has_dictionary: bool) -> None:
    """Tiny models need, and can give, fewer words than real ones."""
    needed = max(min(_ENOUGH_WORDS, source.dimensions, target.dimensions, len(source) // 2, len(target) // 2), 2)
    words, coverage = len(np.unique(lexicon.pairs[:, 0])), lexicon.coverage
    if words >= needed:
        return
    if not has_dictionary:
        raise InvalidArgument(
            f"Too few usable pairs: the models spell only {words:,} words alike, and fitting needs {needed}. "
            "Give a dictionary."
        )
    unknown = f" They lack {listed(coverage.unknown_examples)}." if coverage.unknown_examples else ""
    raise InvalidArgument(
        f"Too few usable pairs: the models know {coverage.usable_pairs:,} of the dictionary's {coverage.pairs:,}, for "
        f"{words:,} source words, and fitting needs {needed}.{unknown} Give a larger dictionary of common words in the "
        "two models' languages; a few thousand pairs work best."
    )
