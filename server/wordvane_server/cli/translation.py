"""Commands that align two models and translate between them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.lookups import QueryFlags
from wordvane_server.cli.models import ForceOption, confirm_deleting, show_deleted, show_published
from wordvane_server.cli.output import note, progress_bar, warn
from wordvane_server.cli.searching import SearchFlags, show_batch, show_neighbors
from wordvane_server.cli.session import Session
from wordvane_server.cli.texts import EncodingOption
from wordvane_server.core.errors import listed

if TYPE_CHECKING:
    from wordvane import DictionaryCoverage, Precision, TranslatorInfo

HEADING = "Translate"

TranslatorArgument = Annotated[str, Argument(metavar="TRANSLATOR", help="A name, NAME@VERSION or NAME@ALIAS.")]
ReverseOption = Annotated[bool, Option("--reverse", "-r", help="From the target language to the source language.")]
RetrievalOption = Annotated[Literal["csls", "cosine"] | None, Option(help="How words are scored. Default: csls.")]


@command("align", "align en de pairs.tsv", "align en de pairs.csv --method orthogonal --name rotated", "align en de")
def align(
    session: Session,
    source: Annotated[str, Argument(help="The model to translate from.")],
    target: Annotated[str, Argument(help="The model to translate into.")],
    dictionary: Annotated[
        Path | None, Argument(help="A word and its translations on each line. Default: the words spelled alike.")
    ] = None,
    name: Annotated[str | None, Option(help="The translator's name. Default: SOURCE-TARGET.")] = None,
    method: Annotated[
        Literal["least-squares", "orthogonal", "whitened", "self-learning", "contrastive"] | None,
        Option(help="Default: whichever translates held-out words best."),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Picks the held-out words. Default: 0.")] = None,
    encoding: EncodingOption = None,
) -> None:
    """Fit a translator between two models."""
    name = name or "-".join(model.partition("@")[0] for model in (source, target))
    with progress_bar() as on_progress:
        fitted = session.client.fit_translator(
            name, source, target, dictionary, method=method, seed=seed, encoding=encoding, on_progress=on_progress
        )
    warn(fitted.warnings)
    session.table(fitted, [], _fit_rows(fitted))


@command(
    "translate",
    "translate en-de house",
    "translate en-de haus hund katze --reverse --limit 1",
    "translate en-de king - man + woman",
    "translate en-de --file words.txt --json",
)
def translate(
    session: Session,
    reading: QueryFlags,
    flags: SearchFlags,
    translator: TranslatorArgument,
    words: Annotated[list[str] | None, Argument(help="Words to translate one by one, or one sum or text.")] = None,
    reverse: ReverseOption = False,
    retrieval: RetrievalOption = None,
) -> None:
    """Translate words, a sum or a text."""
    lines = reading.lines(words, "translate en-de house")
    keywords = {**flags.keywords, "reverse": reverse, "retrieval": retrieval}
    del keywords["include_query"]  # always so: a word may be spelled the same in the other language
    if not reading.file and (len(lines) == 1 or reading.text or reading.pooling or {"+", "-"} & set(lines)):
        show_neighbors(session, session.client.translate(translator, reading.query(" ".join(lines)), **keywords))
    else:
        show_batch(session, lines, session.client.translate_batch(translator, map(reading.query, lines), **keywords))


@command("score-translator", "score-translator en-de test.tsv", "score-translator en-de de-en.tsv --reverse")
def score_translator(
    session: Session,
    translator: TranslatorArgument,
    dictionary: Annotated[Path, Argument(help="Test words and their translations.")],
    reverse: ReverseOption = False,
    retrieval: RetrievalOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Measure a translator's precision on a test dictionary."""
    with progress_bar() as on_progress:
        score = session.client.score_translator(
            translator, dictionary, reverse=reverse, retrieval=retrieval, encoding=encoding, on_progress=on_progress
        )
    rows = [("translator", score.translator), *_coverage_rows(score.coverage), ("precision", _shares(score.precision))]
    session.table(score, [], rows)


@command("translators", "translators", "translators en-de --json")
def translators(session: Session, name: Annotated[str | None, Argument(help="List only this one.")] = None) -> None:
    """List the stored translators and their versions."""
    found = session.client.translators(name)
    rows = [
        (
            each.reference,
            each.source,
            each.target,
            each.damage or each.method,
            f"{each.held_out.at_1:.1%}",
            each.aliases,
        )
        for each in found
    ]
    session.table(found, ["translator", "source", "target", "method", "held-out precision", "aliases"], rows)
    if not found:
        note("No translator is stored yet. Fit one with `wordvane align`.")


@command("describe-translator", "describe-translator en-de")
def describe_translator(session: Session, translator: TranslatorArgument) -> None:
    """Show how a translator was fitted, and how well it did."""
    found = session.client.describe_translator(translator)
    rows = [
        *([("translator", found.reference), ("damage", found.damage)] if found.damage else _fit_rows(found)),
        ("aliases", found.aliases),
        ("dimensions", str(found.dimensions)),
        ("created", f"{found.created:%Y-%m-%d %H:%M:%S} UTC"),
        *((f"recall, {kind}", value) for kind, value in found.recall.items()),
        *(("warning", warning) for warning in found.warnings),
    ]
    session.table(found, [], [row for row in rows if row[1] != []])


@command("export-translator", "export-translator en-de en-de.npz")
def export_translator(
    session: Session, translator: TranslatorArgument, file: Annotated[Path, Argument(help="A NumPy .npz file.")]
) -> None:
    """Save a translator's matrices."""
    arrays = session.client.export_translator(translator, file)._fields
    session.say({"file": str(file), "arrays": arrays}, f"Wrote {file}: {', '.join(arrays)}.")


@command(
    "publish-aligned", "publish-aligned en-de both --most-frequent 20000", "publish-aligned en-de en2 --side source"
)
def publish_aligned(
    session: Session,
    translator: TranslatorArgument,
    name: Annotated[str, Argument(help="The new model's name.")],
    side: Annotated[Literal["both", "source", "target"] | None, Option(help="Its languages. Default: both.")] = None,
    most_frequent: Annotated[int | None, Option(metavar="N", help="Only each language's first N words.")] = None,
    labels: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="What goes before the words. Default: the models' names.")
    ] = None,
) -> None:
    """Publish both languages as one model, with words such as en:gift and de:gift."""
    with progress_bar() as on_progress:
        model = session.client.publish_aligned(
            translator, name, side=side, most_frequent=most_frequent, labels=labels or (), on_progress=on_progress
        )
    show_published(session, model)


@command("delete-translator", "delete-translator en-de@1", "delete-translator en-de")
def delete_translator(session: Session, translator: TranslatorArgument, force: ForceOption = False) -> None:
    """Delete one version of a translator, or all of them."""
    confirm_deleting(translator, session.client.translators, force)
    show_deleted(session, session.client.delete_translator(translator, force=force))


def _fit_rows(info: "TranslatorInfo") -> list[tuple[str, Any]]:
    return [
        ("translator", f"{info.reference}, from {info.source} to {info.target}"),
        ("dictionary", info.dictionary or "the words spelled alike"),
        *_coverage_rows(info.coverage),
        ("trials", [f"{method} {precision:.1%}" for method, precision in info.trials.items()]),
        ("method", info.method),
        ("held out", _shares(info.held_out)),
    ]


def _coverage_rows(coverage: "DictionaryCoverage") -> list[tuple[str, str]]:
    rows = [("usable pairs", f"{coverage.usable_pairs:,} of {coverage.pairs:,}")]
    if coverage.unknown_examples:
        counts = f"{coverage.unknown_source_words:,} words and {coverage.unknown_target_words:,} translations"
        rows.append(("unknown", f"{counts}, such as {listed(coverage.unknown_examples[:4])}"))
    return rows


def _shares(precision: "Precision") -> str:
    words, at_1, at_5, at_10 = precision
    return f"{at_1:.1%} right at 1, {at_5:.1%} at 5, {at_10:.1%} at 10, of {words:,} words"
