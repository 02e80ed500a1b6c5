"""Commands that train vectors on text, and score models."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.models import show_published
from wordvane_server.cli.output import note, progress_bar
from wordvane_server.cli.session import Session
from wordvane_server.cli.texts import EncodingOption, TextFlags, text_files

if TYPE_CHECKING:
    from wordvane import EvaluationScore, Progress

HEADING = "Train and evaluate"


def _number(meaning: str) -> Any:
    return Option(metavar="N", help=meaning)


@dataclass
class LearningFlags:
    dimensions: Annotated[int | None, _number("Numbers in each vector. Default: 100.")] = None
    window: Annotated[int | None, _number("How far context reaches to each side. Usually 5.")] = None
    min_count: Annotated[int | None, _number("Leave out words that occur less often. Usually 5.")] = None
    max_words: Annotated[int | None, _number("Keep only the N most frequent words.")] = None
    epochs: Annotated[int | None, _number("Passes over the corpus. Usually 5.")] = None
    architecture: Annotated[Literal["cbow", "skip-gram"] | None, Option(help="Usually cbow.")] = None
    objective: Annotated[
        Literal["negative-sampling", "hierarchical-softmax"] | None, Option(help="Default: negative-sampling.")
    ] = None
    negatives: Annotated[int | None, _number("Noise words for each true one. Default: 5.")] = None
    learning_rate: Annotated[float | None, Option(help="Default: 0.05, or 0.025 for skip-gram.")] = None
    subsampling: Annotated[float | None, Option(help="Thin out words above this share. Usually 0.001.")] = None
    add_context: Annotated[bool | None, Option(help="Make words that occur together near. Usually not.")] = None
    subwords: Annotated[bool, Option("--subwords", help="Train fastText, which gives unseen words vectors.")] = False
    shortest_ngram: Annotated[int | None, _number("With --subwords. Default: 3.")] = None
    longest_ngram: Annotated[int | None, _number("With --subwords. Default: 6.")] = None
    buckets: Annotated[int | None, _number("With --subwords, rows for n-grams. Default: 20 a word.")] = None
    workers: Annotated[int | None, _number("Threads. Default: one for each core.")] = None
    seed: Annotated[int | None, _number("Default: 0.")] = None
    deterministic: Annotated[bool, Option("--deterministic", help="One thread, and the same vectors each run.")] = False


@dataclass
class TokenFlags:
    lowercase: Annotated[
        bool | None, Option("--lowercase/--keep-case", help="Default: lower case, unless already split.")
    ] = None
    keep_punctuation: Annotated[bool, Option("--keep-punctuation", help="Make each mark a token.")] = False
    already_split: Annotated[bool | None, Option("--already-split", help="Split at white space alone.")] = None
    stop_words: Annotated[str | None, Option(metavar="english|FILE", help="Words to drop.")] = None
    phrases: Annotated[bool, Option("--phrases", help="Join pairs such as new_york.")] = False
    phrase_threshold: Annotated[float | None, Option(help="From -1 to 1; lower joins more. Default: 0.5.")] = None


@command(
    "train",
    "train news corpus.txt",
    "train news articles/ more.txt.gz --dimensions 300 --phrases",
    "train reviews reviews.csv --column body --subwords",
)
def train(
    session: Session,
    name: Annotated[str, Argument(metavar="NAME", help="The model to publish a new version of.")],
    corpus: Annotated[list[Path], Argument(metavar="CORPUS...", help="Files or folders; - is standard input.")],
    learning: LearningFlags,
    tokens: TokenFlags,
    text: TextFlags,
) -> None:
    """Learn word vectors from text, and publish them as a model.

    Files may be compressed, and hold a sentence a line, or a column of CSV or JSON Lines. Unset settings suit the
    corpus: what is "usual" below changes for a small one. `wordvane describe` shows those used.
    """
    settings = {key: value for key, value in (asdict(learning) | asdict(tokens)).items() if value is not None}
    with progress_bar(lambda event: (event.phase, event.done, event.total, _remark(event))) as draw:

        def show(event: "Progress") -> None:
            draw(event)
            # A log gets no bar, so it gets up to about twenty epochs.
            if not sys.stderr.isatty() and _remark(event) and event.done % (event.total // 20 or 1) == 0:
                note(_remark(event))

        model = session.client.train_model(name, text_files(corpus), **settings, **text.keywords, on_progress=show)
    show_published(session, model)


def _remark(event: "Progress") -> str:
    from wordvane import TrainingEpoch

    if not isinstance(event, TrainingEpoch):
        return ""
    loss = "" if event.loss is None else f", loss {event.loss:,.0f}"
    return f"epoch {event.epoch:,} of {event.total:,}: {event.words_per_second:,.0f} words a second{loss}"


@command("evaluate", "evaluate en", "evaluate news@1 news@2 --most-frequent 30000", "evaluate de --test-set pairs.tsv")
def evaluate(
    session: Session,
    models: Annotated[list[str], Argument(metavar="MODEL...", help="One or more, compared side by side.")],
    test_set: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Analogies or rated word pairs. Repeatable. Default: the standard English sets."),
    ] = None,
    most_frequent: Annotated[int | None, _number("Use only each model's first N words. Default: 300,000.")] = None,
    case_sensitive: Annotated[bool, Option("--case-sensitive", help="Tell letter cases apart.")] = False,
    encoding: EncodingOption = None,
) -> None:
    """Score models on analogies and on word pairs that people have rated.

    Each score counts only the items whose words the model has, so read it beside its coverage.
    """
    with progress_bar() as draw:
        scores = session.client.evaluate(
            models,
            test_set or (),
            most_frequent=most_frequent,
            case_sensitive=case_sensitive,
            encoding=encoding,
            on_progress=draw,
        )
    by_model: dict[str, list[EvaluationScore]] = {}
    for score in scores:
        by_model.setdefault(score.model, []).append(score)
    headers = ["test set", "measure", "items", *(header for model in by_model for header in (model, "covered"))]
    session.table(scores, headers, map(_side_by_side, zip(*by_model.values(), strict=True)))


def _side_by_side(scores: Sequence["EvaluationScore"]) -> list[object]:
    first = scores[0]
    row: list[object] = [f"  {first.section}" if first.section else first.test_set, first.measure, first.total]
    for each in scores:
        row += ["-" if each.score is None else each.score, f"{each.coverage:7.1%}"]
    return row
