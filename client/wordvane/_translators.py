"""What the server tells of a translator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from wordvane._wire import Floats, choices
from wordvane.v1 import translation_service_pb2 as pb

_METHODS = {value: name for name, value in choices(pb.TranslationMethod).items()}


class Precision(NamedTuple):
    """The shares of `words` with a listed translation among their first 1, 5 and 10 results."""

    words: int
    at_1: float
    at_5: float
    at_10: float

    def __repr__(self) -> str:
        return f"Precision(words={self.words}, at_1={self.at_1:.3f}, at_5={self.at_5:.3f}, at_10={self.at_10:.3f})"


@dataclass(frozen=True)
class DictionaryCoverage:
    """How much of a dictionary the two models know. Pairs with an unknown word are skipped."""

    pairs: int
    usable_pairs: int
    unknown_source_words: int
    unknown_target_words: int
    unknown_examples: list[str] = field(repr=False)


@dataclass(frozen=True)
class TranslatorInfo:
    """One immutable version of a translator."""

    name: str
    version: int
    source: str  # the model's version, such as "en@1"
    target: str
    method: str
    held_out: Precision  # on words left out of a first fit
    coverage: DictionaryCoverage
    warnings: list[str]
    trials: Mapping[str, float] = field(repr=False)  # each method's held-out precision at 1, among frequent words
    dictionary: str = field(repr=False)  # the file's name; empty when the words spelled alike were used
    dimensions: int = field(repr=False)  # of the shared space
    recall: Mapping[str, float] = field(repr=False)  # of the top 10 against an exact CSLS scan; empty with no index
    aliases: list[str] = field(repr=False)
    created: datetime = field(repr=False)
    size_bytes: int = field(repr=False)
    damage: str = field(repr=False)  # why the version cannot be read; empty when it can

    @property
    def reference(self) -> str:
        """This exact version, such as "en-de@2", for any call that takes a translator."""
        return f"{self.name}@{self.version}"


class TranslatorScore(NamedTuple):
    translator: str  # the version that was scored
    precision: Precision
    coverage: DictionaryCoverage


class TranslatorArrays(NamedTuple):
    """A vector v of either side enters the shared space as unit((unit(v) - mean) @ matrix).

    There, word y scores 2 cos(x, y) - hubness[y] as the translation of x. Hubness is in the order of the model's words.
    """

    source_matrix: Floats
    source_mean: Floats
    source_hubness: Floats
    target_matrix: Floats
    target_mean: Floats
    target_hubness: Floats


def translator_info(message: pb.TranslatorInfo) -> TranslatorInfo:
    return TranslatorInfo(
        name=message.name,
        version=message.version,
        source=message.source,
        target=message.target,
        method=_METHODS.get(message.method, ""),
        held_out=_precision(message.held_out),
        coverage=_coverage(message.coverage),
        warnings=list(message.warnings),
        trials={_METHODS.get(trial.method, ""): trial.precision for trial in message.trials},
        dictionary=message.dictionary,
        dimensions=message.dimensions,
        recall={kind: round(value, 4) for kind, value in sorted(message.recall.items())},
        aliases=list(message.aliases),
        created=message.create_time.ToDatetime(UTC),
        size_bytes=message.size_bytes,
        damage=message.damage,
    )


def translator_score(message: pb.TranslatorScore) -> TranslatorScore:
    return TranslatorScore(message.translator, _precision(message.precision), _coverage(message.coverage))


def _precision(message: pb.TranslationPrecision) -> Precision:
    return Precision(message.words, message.at_1, message.at_5, message.at_10)


def _coverage(message: pb.DictionaryCoverage) -> DictionaryCoverage:
    return DictionaryCoverage(
        message.pairs,
        message.usable_pairs,
        message.unknown_source_words,
        message.unknown_target_words,
        list(message.unknown_examples),
    )
