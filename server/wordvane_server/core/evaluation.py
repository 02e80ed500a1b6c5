"""Scores a model on analogies and on word pairs that people have rated, by the same rules as gensim."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from wordvane_server.core.arrays import Ints, blocks, unit
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.space import Space

_ROUNDING = 1e-6
_BLOCK_WORDS = 1024
_BLOCK_QUESTIONS = 128  # their scores for a block of words stay in the CPU's cache


@dataclass(frozen=True)
class Analogies:
    name: str
    questions: Sequence[Sequence[str]]  # a is to b as c is to d
    sections: Sequence[str]  # one for each question; empty if it has none


@dataclass(frozen=True)
class WordPairs:
    name: str
    pairs: Sequence[Sequence[str]]
    ratings: Sequence[float]


@dataclass(frozen=True)
class EvaluationSettings:
    most_frequent: int = 300_000
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        if self.most_frequent < 1:
            raise InvalidArgument(f"most_frequent is {self.most_frequent}, but must be at least 1.")


@dataclass(frozen=True)
class Score:
    test_set: str
    section: str  # empty for the whole set
    measure: Literal["accuracy", "spearman"]
    score: float | None  # over the covered items; None when they are too few
    covered: int
    total: int


def evaluate(space: Space, test_set: Analogies | WordPairs, settings: EvaluationSettings) -> Work[list[Score]]:
    """The score on the whole set, then on each section. Items with a word outside the model are left out."""
    if isinstance(test_set, WordPairs):
        return [_correlation(space, test_set, settings)]
    spellings, questions = _known(space, test_set.questions, settings)
    covered = questions.min(axis=1) >= 0
    right = np.zeros(len(questions), bool)
    if covered.any():
        searched = min(settings.most_frequent, len(space))
        answers = yield from _answers(space, spellings, questions[covered], searched, test_set.name)
        right[covered] = [
            answer in spellings[word] for answer, word in zip(answers.tolist(), questions[covered, 3], strict=True)
        ]

    def score(section: str) -> Score:
        within = sections == section if section else np.ones(len(sections), bool)
        asked = int(covered[within].sum())
        accuracy = int(right[within].sum()) / asked if asked else None
        return Score(test_set.name, section, "accuracy", accuracy, asked, int(within.sum()))

    sections = np.array(test_set.sections, object)
    return [score(section) for section in dict.fromkeys(["", *test_set.sections])]


def _known(space: Space, items: Sequence[Sequence[str]], settings: EvaluationSettings) -> tuple[list[list[int]], Ints]:
    """Each known word's rows (the first stands for it), and the items as places in that list, with -1 for unknown."""
    spellings: list[list[int]] = []
    places = dict.fromkeys(chain.from_iterable(items), -1)
    for word in places:
        rows = [
            row
            for key, row in space.vocabulary.spellings(word).items()
            if row < settings.most_frequent and space.scales[row] and (key == word or not settings.case_sensitive)
        ]
        if rows:
            places[word] = len(spellings)
            spellings.append(rows)
    return spellings, np.array([[places[word] for word in item] for item in items], np.int64)


def _answers(space: Space, spellings: list[list[int]], questions: Ints, searched: int, name: str) -> Work[Ints]:
    """The row nearest to b - a + c for each question (a, b, c, d), other than a, b and c in any spelling.

    Test sets reuse few words in many questions. So each distinct word is compared with the vocabulary once, and a
    question's scores are the sum of three of those rows: 3 additions a word, in place of a product of vectors.
    """
    from scipy import sparse

    asked = space.units(np.array([rows[0] for rows in spellings]))
    own_words, own_rows = np.array([(word, row) for word, rows in enumerate(spellings) for row in rows]).T
    terms = questions[:, :3] + np.array([len(asked), 0, 0])  # a's cosines are negated, in the table's lower half
    sums = sparse.csr_array(
        (np.ones(terms.size, np.float32), terms.ravel(), np.arange(0, terms.size + 1, 3)), (len(terms), 2 * len(asked))
    )
    groups = [(group, sums[group]) for group in blocks(len(terms), _BLOCK_QUESTIONS)]
    best, answers = np.full(len(terms), -np.inf, np.float32), np.full(len(terms), -1)
    for block in blocks(searched, _BLOCK_WORDS):
        table = np.empty((2, len(asked), block.stop - block.start), np.float32)
        np.negative(np.matmul(asked, space.units(block).T, out=table[0]), out=table[1])
        inside = (own_rows >= block.start) & (own_rows < block.stop)
        table[:, own_words[inside], own_rows[inside] - block.start] = -np.inf
        table[:, :, space.scales[block] == 0] = -np.inf
        for group, group_sums in groups:
            scores = group_sums @ table.reshape(2 * len(asked), -1)
            winners = scores.argmax(axis=1)
            top = scores[np.arange(len(scores)), winners]
            np.copyto(answers[group], winners + block.start, where=top > best[group])
            np.maximum(best[group], top, out=best[group])
        yield Progress(f"answering {name}", block.stop, searched)

    # Where d misses by no more than rounding, the order of the arithmetic decides, so use the customary order.
    signed = np.vstack([asked, -asked])
    for group, group_sums in groups:
        misses = best[group] - np.einsum("ij,ij->i", group_sums @ signed, asked[questions[group, 3]])
        for question in group.start + np.flatnonzero(np.abs(misses) < _ROUNDING):
            a, b, c, d = questions[question]
            if answers[question] not in spellings[d]:
                cosines = space.vectors[:searched] @ unit(asked[b] + asked[c] - asked[a]) * space.scales[:searched]
                cosines[spellings[a] + spellings[b] + spellings[c]] = -np.inf
                answers[question] = cosines.argmax()
    return answers


def _correlation(space: Space, test_set: WordPairs, settings: EvaluationSettings) -> Score:
    from scipy.stats import spearmanr

    spellings, pairs = _known(space, test_set.pairs, settings)
    covered = pairs.min(axis=1) >= 0
    units = space.units(np.array([rows[0] for rows in spellings], np.int64))
    cosines = np.einsum("ij,ij->i", units[pairs[covered, 0]], units[pairs[covered, 1]])
    ratings = np.array(test_set.ratings)[covered]
    varies = len(ratings) > 1 and np.ptp(ratings) > 0 and np.ptp(cosines) > 0
    score = float(spearmanr(ratings, cosines).statistic) if varies else None
    return Score(test_set.name, "", "spearman", score, len(ratings), len(pairs))
