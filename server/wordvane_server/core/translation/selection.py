"""Tries the methods on part of a dictionary, scores them on the rest, and refits the best on all of it."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from wordvane_server.core.arrays import Ints
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.translation import contrastive, linear, self_learning
from wordvane_server.core.translation.precision import Quiz
from wordvane_server.core.translation.projection import Alignment, Language

Method: TypeAlias = Literal["orthogonal", "least-squares", "whitened", "self-learning", "contrastive"]

_HELD_OUT_SHARE = 5  # one word in this many
_MOST_HELD_OUT = 1000
_MOST_STEPS = 40
_STEPS_PER_TRIAL = 10


class Candidate(NamedTuple):
    """An alignment fitted without the held-out words, and what is needed to fit it again with them."""

    method: Method
    alignment: Alignment
    precision: float
    found: Ints  # pairs that self-learning added
    steps: int = 0


@dataclass(frozen=True)
class Contest:
    source: Language
    target: Language
    pairs: Ints
    seed: int
    # Shared spellings include false friends, such as "gift". Held out, they count against the self-learning that
    # corrects them, so with them it is taken on trust.
    spelled_alike: bool = False

    def split(self) -> tuple[Ints, Quiz]:
        """Training pairs and a quiz on the others. All of one source word's translations stay together."""
        words = np.unique(self.pairs[:, 0])
        count = min(max(len(words) // _HELD_OUT_SHARE, 1), _MOST_HELD_OUT)
        held = np.isin(self.pairs[:, 0], np.random.default_rng(self.seed).permutation(words)[:count])
        return self.pairs[~held], Quiz(self.source.space, self.target.space, self.pairs[held])

    def candidates(self, training: Ints, quiz: Quiz, method: Method | None) -> Work[list[Candidate]]:
        """The given method and those that it builds on, or with none, all. Simpler methods come first."""
        tried: list[Candidate] = []
        first = [method if method in _CLOSED_FORMS else "whitened"] if method else list(_CLOSED_FORMS)
        for name in first:
            yield Progress("trying methods", len(tried), len(first))
            alignment = _CLOSED_FORMS[name](self.source, self.target, training)
            tried.append(Candidate(name, alignment, quiz.trial(alignment), training[:0]))
        if method in _CLOSED_FORMS or (method is None and _best_of(tried).precision == 1):
            return tried
        grown = yield from self_learning.grow(self.source, self.target, training, tried[-1].alignment)
        tried.append(Candidate("self-learning", grown.alignment, quiz.trial(grown.alignment), grown.found))
        if method != "self-learning":
            # The added pairs guard refinement against overfitting, so they pay even where alone they lose a little.
            plain, learned = tried[-2:]
            noise = math.sqrt(plain.precision * (1 - plain.precision) / len(quiz.asked))
            start = learned if self.spelled_alike or learned.precision >= plain.precision - noise else plain
            tried.append((yield from self._refined(start, training, quiz)))
        return tried

    def winner(self, tried: list[Candidate]) -> Candidate:
        grown = [candidate for candidate in tried if candidate.method not in _CLOSED_FORMS]
        return _best_of(grown if grown and self.spelled_alike else tried)

    def _refined(self, start: Candidate, training: Ints, quiz: Quiz) -> Work[Candidate]:
        pairs = self_learning.extended(training, start.found)
        steps = contrastive.refinements(self.source, self.target, pairs, start.alignment, self.seed)
        checked: list[Candidate] = []
        for step, alignment in enumerate(islice(steps, _MOST_STEPS), 1):
            yield Progress("refining", step, _MOST_STEPS)
            if step % _STEPS_PER_TRIAL == 0:
                checked.append(Candidate("contrastive", alignment, quiz.trial(alignment), start.found, step))
                if len(checked) > 1 and _best_of(checked) is not checked[-1]:
                    break
        return _best_of(checked)

    def refit(self, chosen: Candidate) -> Work[Alignment]:
        yield Progress("refitting", 0, chosen.steps)
        pairs = self_learning.extended(self.pairs, chosen.found)
        alignment = _CLOSED_FORMS.get(chosen.method, linear.whitened)(self.source, self.target, pairs)
        steps = contrastive.refinements(self.source, self.target, pairs, alignment, self.seed)
        for step in range(chosen.steps):
            alignment = next(steps)
            yield Progress("refitting", step + 1, chosen.steps)
        return alignment


def _best_of(candidates: list[Candidate]) -> Candidate:
    """A tie goes to the earlier, simpler one."""
    return max(candidates, key=lambda candidate: candidate.precision)


_CLOSED_FORMS: dict[Method, linear.Fit] = {
    "orthogonal": linear.orthogonal,
    "least-squares": linear.least_squares,
    "whitened": linear.whitened,
}
