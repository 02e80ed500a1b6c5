"""Between the messages that every search shares and the core's types, with their limits checked."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from wordvane._wire import choices, packed, unpacked
from wordvane.v1 import common_pb2 as pb
from wordvane_server.core.errors import InvalidArgument, UserError
from wordvane_server.core.limits import Limits
from wordvane_server.core.query import Query, Reading, Sum, Text
from wordvane_server.core.search import Hits
from wordvane_server.core.search.batches import each_alone
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

_LIGHT_TERMS = 32
_LIGHT_CHARACTERS = 500


def chosen(enum: Any, value: int) -> Any:
    """The name of an enum's value, such as "least-squares", or None when it is unspecified."""
    if not value:
        return None
    for name, known in choices(enum).items():
        if known == value:
            return name
    raise InvalidArgument(f"{value} is not a {enum.DESCRIPTOR.name} that this server knows. Check the stubs.")


def given(message: Any, names: Iterable[str] | None = None) -> dict[str, Any]:
    """A message's set fields, or those of them named, as keywords for the dataclass that holds the defaults."""
    wanted = None if names is None else set(names)
    values = {}
    for field, value in message.ListFields():
        if wanted is None or field.name in wanted:
            values[field.name] = chosen(EnumTypeWrapper(field.enum_type), value) if field.enum_type else value
    return {name: value for name, value in values.items() if value is not None}


class QueryReader:
    """Reads the queries of one request, and keeps count of how much they hold."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._terms = self._characters = 0

    @property
    def is_light(self) -> bool:
        """Whether finding the vectors of all that was read takes well under a millisecond."""
        return self._terms <= _LIGHT_TERMS and self._characters <= _LIGHT_CHARACTERS

    def one(self, message: pb.Query) -> Query:
        return self.all([message])[0]

    def all(self, messages: Iterable[pb.Query]) -> list[Query]:
        queries = list(map(self.read, messages))
        self.check_total()
        return queries

    def each(self, messages: Iterable[pb.Query]) -> list[Query | UserError]:
        """For a batch, where a bad query fails alone."""
        queries = each_alone(messages, lambda message, _: self.read(message))
        self.check_total()
        return queries

    def check_total(self) -> None:
        self._limits.check("max_batch_size", self._terms, "queries and terms in one request", "Split the request")

    def read(self, message: pb.Query, depth: int = 1) -> Query:
        limits, kind = self._limits, message.WhichOneof("kind")
        if kind == "sum":
            limits.check("max_query_depth", depth, "levels of sums", "Write one flat sum")
            parts = message.sum.terms
            return Sum(tuple((t.weight if t.HasField("weight") else 1.0, self.read(t.query, depth + 1)) for t in parts))
        self._terms += 1
        if kind == "word":
            limits.check("max_word_length", len(word := message.word), "characters in a word", "Ask for it as a text")
            return word
        if kind == "vector":
            return unpacked(message.vector)
        if kind == "text":
            limits.check("max_text_length", len(content := message.text.content), "characters in a text", "Split it")
            self._characters += len(content)
            return Text(content, chosen(pb.Pooling, message.text.pooling) or Text.pooling)
        raise InvalidArgument("A query is empty. Set its word, vector, text or sum.")


def read_queries(messages: Iterable[pb.Query], limits: Limits) -> list[Query]:
    return QueryReader(limits).all(messages)


def read_query(message: pb.Query, limits: Limits) -> Query:
    return read_queries([message], limits)[0]


def read_options(message: pb.SearchOptions, limits: Limits) -> SearchOptions:
    values: dict[str, Any] = {field.name: value for field, value in message.ListFields()}
    if "allowed" in values:
        values["allowed"] = tuple(message.allowed.words)
    if "excluded" in values:
        values["excluded"] = tuple(message.excluded)
    limits.check("max_results", message.limit, "results", "Lower the limit")
    return SearchOptions(**values)


def reading_message(reading: Reading) -> pb.Reading | None:
    return (
        pb.Reading(matched=reading.matched, from_subwords=reading.from_subwords, skipped=reading.skipped)
        if reading
        else None
    )


def neighbors_message(space: Space, hits: Hits, reading: Reading) -> pb.Neighbors:
    message = pb.Neighbors(words=space.vocabulary.at(hits.rows), reading=reading_message(reading))
    message.MergeFromString(packed(pb.Neighbors.SCORES_FIELD_NUMBER, hits.scores))
    return message


def failure_message(error: UserError) -> pb.Failure:
    return pb.Failure(reason=error.reason, message=str(error), suggestions=error.suggestions)
