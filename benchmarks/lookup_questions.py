"""Lookups to time, each with its true answer from a plain scan."""

from dataclasses import dataclass

import numpy as np

from wordvane import text

FREQUENT = 20_000


@dataclass
class Question:
    query: object  # for the SDK: a query, or an analogy's three
    direction: np.ndarray
    own: list[int]  # rows that are not answers


class Questions:
    """Draws seeded questions about a model. No frequent word is drawn twice until all have been."""

    def __init__(self, keyed_vectors):
        self.words, self.vectors = keyed_vectors.index_to_key, keyed_vectors.vectors
        self.row_of = keyed_vectors.key_to_index
        self.units = self.vectors / np.maximum(keyed_vectors.norms, 1e-30)[:, None]
        self._rows = np.flatnonzero(keyed_vectors.norms)
        self._rng = np.random.default_rng(2027)
        self._unasked = []

    def frequent(self, count):
        while len(self._unasked) < count:
            self._unasked += self._rng.permutation(self._rows[:FREQUENT]).tolist()
        rows, self._unasked = self._unasked[:count], self._unasked[count:]
        return [Question(self.words[row], self.units[row], [row]) for row in rows]

    def rare(self, count):
        return [Question(self.words[row], self.units[row], [row]) for row in self._rng.choice(self._rows, count)]

    def analogies(self, count):
        """b is a neighbour of a, as in real analogies; c is any frequent word."""
        firsts = self._rng.choice(self._rows[:FREQUENT], (count, 2))
        near = np.argpartition(-(self.units[firsts[:, 0]] @ self.units[:FREQUENT].T), 10)[:, :10]
        triples = [(a, self._rng.choice(others[others != a]), c) for (a, c), others in zip(firsts, near, strict=True)]
        return [
            Question([self.words[row] for row in rows], _unit([-1, 1, 1] @ self.units[list(rows)]), list(rows))
            for rows in triples
        ]

    def near_vectors(self, count):
        """A frequent word's vector with as much noise again."""
        noises = self.random_vectors(count)
        sums = [
            _unit(word.direction + noise.direction) for word, noise in zip(self.frequent(count), noises, strict=True)
        ]
        return [Question(direction, direction, []) for direction in sums]

    def random_vectors(self, count):
        directions = map(_unit, self._rng.normal(size=(count, self.units.shape[1])))
        return [Question(direction, direction, []) for direction in directions]

    def texts(self, count):
        """Six words that any tokenizer leaves whole, drawn by Zipf's law."""
        plain = np.array(
            [row for row in self._rows[:FREQUENT] if self.words[row].isalpha() and self.words[row].islower()]
        )
        odds = 1 / (np.arange(len(plain)) + 30)
        return [
            Question(
                text(" ".join(self.words[row] for row in rows)), _unit(self.vectors[rows].mean(axis=0)), list(rows)
            )
            for rows in self._rng.choice(plain, (count, 6), p=odds / odds.sum())
        ]

    def floors(self, questions, limit=10, stop=None):
        """The least score that a right answer to each question has."""
        floors = []
        for start in range(0, len(questions), 50):
            some = questions[start : start + 50]
            scores = np.array([each.direction for each in some]) @ self.units.T
            for each, line in zip(some, scores, strict=True):
                line[each.own] = -2
                floors.append(np.partition(line[:stop], -limit)[-limit] - 1e-6)
        return floors

    def recall(self, questions, floors, answers, limit=10):
        """`answers` are rows, best first, and may hold a question's own."""
        right = 0
        for each, floor, rows in zip(questions, floors, answers, strict=True):
            others = [row for row in rows if row not in each.own][:limit]
            right += (self.units[others] @ each.direction >= floor).sum()
        return right / limit / len(questions)


def _unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)
