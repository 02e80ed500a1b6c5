"""Between the messages that every search shares and the core's types, with their limits checked."""

import math
from collections.abc import Iterable
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from wordvane._wire import choices, packed, unpacked
from wordvane.v1 import common_pb2 as pb
from wordvane_server.core.errors import InvalidArgument, UserError
from wordvane_server.core.limits import Limits
from wordvane_server.core.query import Query, Reading, Sum, Text
from wordvane_server.core.search import Hits
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space


def chosen(enum: Any, value: int) -> Any:
    """The name of an enum's value, such as "least-squares", or None when it is unspecified."""
    for name, known in choices(enum).items():
        if known == value:
            return name
    if value:
        raise InvalidArgument(f"{value} is not a {enum.DESCRIPTOR.name} that this server knows. Check the stubs.")
    return None


def given(message: Any, names: Iterable[str] | None = None) -> dict[str, Any]:
    """A message's set fields, or those of them named, as keywords for the dataclass that holds the defaults."""
    wanted = None if names is None else set(names)
    values = {}
    for field, value in message.ListFields():
        if wanted is None or field.name in wanted:
            values[field.name] = chosen(EnumTypeWrapper(field.enum_type), value) if field.enum_type else value
    return {name: value for name, value in values.items() if value is not None}


def read_queries(messages: Iterable[pb.Query], limits: Limits) -> list[Query]:
    terms = 0

    def read(message: pb.Query, depth: int) -> Query:
        nonlocal terms
        kind = message.WhichOneof("kind")
        if kind == "sum":
            limits.check("max_query_depth", depth, "levels of sums", "Write one flat sum")
            parts = message.sum.terms
            return Sum(tuple((t.weight if t.HasField("weight") else 1.0, read(t.query, depth + 1)) for t in parts))
        terms += 1
        if kind == "word":
            limits.check("max_word_length", len(word := message.word), "characters in a word", "Ask for it as a text")
            return word
        if kind == "vector":
            return unpacked(message.vector)
        if kind == "text":
            limits.check("max_text_length", len(content := message.text.content), "characters in a text", "Split it")
            return Text(content, chosen(pb.Pooling, message.text.pooling) or Text.pooling)
        raise InvalidArgument("A query is empty. Set its word, vector, text or sum.")

    queries = [read(message, 1) for message in messages]
    limits.check("max_batch_size", terms, "queries and terms in one request", "Split the request")
    return queries


def read_query(message: pb.Query, limits: Limits) -> Query:
    return read_queries([message], limits)[0]


def read_options(message: pb.SearchOptions, limits: Limits) -> SearchOptions:
    values: dict[str, Any] = {field.name: value for field, value in message.ListFields()}
    for name in ("limit", "most_frequent"):
        if values.get(name) == 0:
            raise InvalidArgument(f"{name} is 0, which could find nothing. Set it to 1 or more, or leave it unset.")
    if math.isnan(message.threshold):
        raise InvalidArgument("The threshold is NaN. Set it to a number, or leave it unset.")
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
