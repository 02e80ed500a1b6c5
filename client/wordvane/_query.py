"""Queries: words, vectors, texts, and weighted sums of them."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from wordvane._wire import build, choose, floats, vector_message
from wordvane.errors import InvalidArgumentError
from wordvane.v1 import common_pb2 as pb


@dataclass(frozen=True, eq=False)
class Query:
    """Make one with `word`, `text` or `vector`, and combine them with +, - and a number's *."""

    _terms: tuple[tuple[float, pb.Query], ...]

    __array_ufunc__ = None  # so that `array + query` comes here, not to numpy

    def __add__(self, other: "QueryLike") -> "Query":
        return Query(self._terms + _as_query(other)._terms)

    def __radd__(self, other: "QueryLike") -> "Query":
        return self if isinstance(other, int) and other == 0 else _as_query(other) + self  # `sum` starts from 0

    def __sub__(self, other: "QueryLike") -> "Query":
        return self + -_as_query(other)

    def __rsub__(self, other: "QueryLike") -> "Query":
        return _as_query(other) + -self

    def __mul__(self, factor: float) -> "Query":
        if not isinstance(factor, Real):
            return NotImplemented
        return Query(tuple((weight * float(factor), term) for weight, term in self._terms))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Query":
        return self * (1 / divisor)

    def __neg__(self) -> "Query":
        return self * -1

    def __repr__(self) -> str:
        parts = (
            f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):g} * '}{_shown(term)}"
            for weight, term in self._terms
        )
        return " ".join(parts).removeprefix("+ ")


QueryLike: TypeAlias = Query | str | ArrayLike


def word(word: str) -> Query:
    """A word, for arithmetic: `word("king") - word("man") + word("woman")`. Alone, a plain string will do."""
    return Query(((1, build(pb.Query, word=word)),))


def text(content: str, pooling: Literal["mean", "sif"] | None = None) -> Query:
    """A phrase or document, as the mean of its words' vectors. With "sif", frequent words count less."""
    message = build(pb.Text, content=content, pooling=choose(pb.Pooling, "pooling", pooling))
    return Query(((1, pb.Query(text=message)),))


def vector(values: ArrayLike) -> Query:
    """A vector, for arithmetic. Alone, a plain 1-D array will do."""
    if isinstance(values, list | tuple) and any(isinstance(value, str | Query) for value in values):
        raise InvalidArgumentError("A list of words is not one query. Add them up with word(...), or ask for a batch.")
    return Query(((1, pb.Query(vector=vector_message(floats(values, 1, "A query's vector")))),))


def query_message(query: QueryLike) -> pb.Query:
    if isinstance(query, str):
        return build(pb.Query, word=query)
    terms = _as_query(query)._terms
    if len(terms) == 1 and terms[0][0] == 1:
        return terms[0][1]
    return pb.Query(sum=pb.Sum(terms=[pb.Term(query=term, weight=weight) for weight, term in terms]))


def _as_query(query: QueryLike) -> Query:
    if isinstance(query, Query):
        return query
    if query is None or isinstance(query, Real):
        raise InvalidArgumentError(f"A query cannot be {query}. Give a word as a string, a text(...) or a vector.")
    return word(query) if isinstance(query, str) else vector(query)


def _shown(term: pb.Query) -> str:
    if term.HasField("vector"):
        return f"vector(<{len(term.vector.values)} numbers>)"
    return f"text({term.text.content!r})" if term.HasField("text") else f"word({term.word!r})"
