"""Commands that cluster, project and rank texts."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.labelled import VectorsOption, labelled_vectors
from wordvane_server.cli.output import note, print_json, printable, progress_bar, warn
from wordvane_server.cli.overwriting import spare_inputs
from wordvane_server.cli.searching import ModelArgument
from wordvane_server.cli.session import Session
from wordvane_server.cli.sheets import SourceTable
from wordvane_server.cli.texts import TextFlags, text_files
from wordvane_server.core.errors import InvalidArgument, listed, quoted

if TYPE_CHECKING:
    from wordvane import Arrangement, Ranking

HEADING = "Cluster texts"

_TEXTS = Argument(metavar="TEXTS", help="Files of lines, CSV, Excel or JSON Lines, or a folder; - is standard input.")
_Model = Annotated[str | None, Argument(help="NAME, NAME@VERSION or NAME@ALIAS. Optional with --vectors.")]
_Files = Annotated[list[Path] | None, _TEXTS]
_Pooling = Annotated[Literal["mean", "sif"] | None, Option(help="How a text's words are combined. Default: sif.")]
_Method = Annotated[Literal["tsne", "pca"], Option(help="How a picture is laid out.")]
_SHOWN_EXAMPLES = 3


@dataclass
class ItemFlags:
    words: Annotated[Path | None, Option(metavar="FILE", help="Use this word list instead of texts.")] = None
    most_frequent: Annotated[int | None, Option(metavar="N", help="Use the first N words of the model or list.")] = None
    vectors: VectorsOption = None
    pooling: _Pooling = None
    center: Annotated[bool | None, Option(help="Remove what all items share. Default: for texts by sif.")] = None
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0
    most_points: Annotated[int | None, Option(metavar="N", help="The most in a picture. Default for t-SNE: 3000.")] = (
        None
    )
    projector: Annotated[Path | None, Option(metavar="X.vectors.tsv", help="Write TensorFlow Projector files.")] = None

    def spare_inputs(self, files: list[Path] | None, out: list[Path] | None) -> None:
        written = [*(out or ())]
        if pair := self.projector:
            from wordvane_server.formats.vectors.settings import VectorFormat
            from wordvane_server.formats.vectors.writing import word_list_name

            written += [pair, pair.parent / word_list_name(pair.name, VectorFormat.PROJECTOR)]
        spare_inputs(written, [*(files or ()), self.words, self.vectors])

    def keywords(self, files: list[Path] | None, reading: TextFlags) -> dict[str, Any]:
        if bool(files) == any(each is not None for each in (self.words, self.most_frequent, self.vectors)):
            raise InvalidArgument(
                "Name a model and then files of texts, as in `wordvane cluster en texts.txt`. "
                "Instead of the files, you may give --words FILE, --most-frequent N or --vectors FILE."
            )
        given = {"texts": text_files(files) if files else None, **vars(self), **reading.keywords}
        return given | labelled_vectors(self.vectors, self.words, reading)


@dataclass
class FigureFlags:
    title: Annotated[str | None, Option(help="The picture's title.")] = None
    width: Annotated[float | None, Option(min=3, max=40, help="Of an SVG or PNG, in inches.")] = None


def _check_outputs(paths: list[Path], suffixes: tuple[str, ...] = (".csv", ".html", ".svg", ".png")) -> bool:
    """Refuse a bad path before the work. Returns whether one of them is a picture."""
    from wordvane._files import check_writable
    from wordvane.pictures import check_path

    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise InvalidArgument(f"Cannot tell a format from {path}. End it in {' or '.join(suffixes)}.")
        (check_writable if path.suffix.lower() == ".csv" else check_path)(path)
    return any(path.suffix.lower() != ".csv" for path in paths)


def _note_unknown(result: "Arrangement | Ranking", fate: str) -> None:
    if result.unknown_count:
        note(f"{result.unknown_count:,} with no known word {fate}.")
    if result.skipped:
        note(f"Skipped as unknown: {listed(result.skipped[:8], 8)}.")


def _save(
    result: "Arrangement",
    paths: list[Path],
    figure: FigureFlags,
    projector: Path | None,
    table: SourceTable | None = None,
) -> None:
    warn(result.warnings)
    for path in paths:
        if table and path.suffix.lower() == ".csv":
            table.save(result, path)
        else:
            result.save(path, title=figure.title, width=figure.width)
    for written in filter(None, [*paths, projector]):
        note(f"Wrote {written}.")


def _shortened(text: str, width: int) -> str:
    return textwrap.shorten(text[: 4 * width], width, placeholder=" ...") if " " in text[:width] else text[:width]


@command(
    "cluster",
    "cluster en texts.txt --clusters 20",
    "cluster en survey.csv --column answer --keep-columns --out labels.csv --out clusters.html",
    "cluster en --most-frequent 5000 --clusters 50",
)
def cluster(
    session: Session,
    items: ItemFlags,
    figure: FigureFlags,
    reading: TextFlags,
    model: _Model = None,
    files: _Files = None,
    clusters: Annotated[
        int | None, Option("--clusters", "-k", metavar="N", help="Default: the best silhouette.")
    ] = None,
    out: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Every item's label as .csv, or a picture. Repeatable.")
    ] = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Put all of the input table's columns in the .csv.")
    ] = False,
    metric: Annotated[Literal["cosine", "euclidean"] | None, Option(help="Default: cosine.")] = None,
    restarts: Annotated[int | None, Option(metavar="N", help="Starts to take the best of. Default: 3.")] = None,
    projection: _Method = "tsne",
) -> None:
    """Group texts or words by topic, and describe each group."""
    items.spare_inputs(files, out)
    drawn = _check_outputs(out or [])
    table = SourceTable(files or [], reading) if keep_columns else None
    with progress_bar() as on_progress:
        result = session.client.cluster(
            model,
            clusters=clusters,
            metric=metric,
            restarts=restarts,
            projection=projection if drawn else None,
            on_progress=on_progress,
            **items.keywords(files, reading),
        )
    if session.json:
        names = (
            "version",
            "labels",
            "clusters",
            "centroids",
            "inertia",
            "silhouette",
            "silhouette_sample",
            "unknown_count",
        )
        print_json({name: getattr(result, name) for name in names})
    else:
        for each in result.clusters:
            print(printable(f"{each.label:>3}  {', '.join(each.words)}  ({each.size:,})"))
            for example in each.examples[:_SHOWN_EXAMPLES] if files else [", ".join(each.examples)]:
                print("       " + printable(_shortened(example, 100)))
        print(
            f"\n{len(result.labels):,} items in {len(result.clusters):,} clusters. "
            f"Silhouette {result.silhouette:.3f}, on {result.silhouette_sample:,} items."
        )
    if files:  # so that a wrong column, or a header taken for a text, shows
        note(f"The first text, on line {result.lines[0]:,}, is {quoted(result.texts[0])}.")
    _note_unknown(result, "got the label -1")
    _save(result, out or [], figure, items.projector, table)
    if not out and not session.json:
        note("Add --out labels.csv for every item's cluster, or --out clusters.html for a picture.")


@command(
    "project", "project en --most-frequent 1000 --clusters 12 --out words.html", "project en texts.txt --out texts.png"
)
def project(
    session: Session,
    items: ItemFlags,
    figure: FigureFlags,
    reading: TextFlags,
    model: _Model = None,
    files: _Files = None,
    out: Annotated[list[Path] | None, Option(metavar="FILE", help=".html, .svg, .png or .csv. Repeatable.")] = None,
    method: _Method = "tsne",
    clusters: Annotated[int | None, Option("--clusters", "-k", metavar="N", help="Colour by so many clusters.")] = None,
) -> None:
    """Draw texts or words as a scatter plot. Without --out, prints their places."""
    items.spare_inputs(files, out)
    _check_outputs(out or [])
    with progress_bar() as on_progress:
        keywords = items.keywords(files, reading)
        result = session.client.project(model, method=method, clusters=clusters, on_progress=on_progress, **keywords)
    if session.json or not out:
        headers = ["text", "x", "y", "cluster"][: 4 if result.clusters else 3]
        places = zip(result.projected.tolist(), result.points.tolist(), strict=True)
        rows = [(result.texts[place], *point, int(result.labels[place]))[: len(headers)] for place, point in places]
        session.table((dict(zip(headers, row, strict=True)) for row in rows), headers, rows)
    _note_unknown(result, "could not be placed")
    _save(result, out or [], figure, items.projector)


@command("rank", "rank en reviews.txt --query 'late delivery'", "rank en report.txt --sentences --limit 5")
def rank(
    session: Session,
    reading: TextFlags,
    model: ModelArgument,
    files: Annotated[list[Path], _TEXTS],
    query: Annotated[str | None, Option(metavar="TEXT", help="Default: all the texts as a whole.")] = None,
    sentences: Annotated[bool, Option("--sentences", help="Rank the sentences of documents.")] = False,
    limit: Annotated[int | None, Option("--limit", "-n", metavar="N", help="The most results. Default: 10.")] = None,
    threshold: Annotated[float | None, Option(help="The lowest similarity.")] = None,
    pooling: _Pooling = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the results to this .csv.")] = None,
) -> None:
    """Rank texts by closeness to a query, or a document's sentences by closeness to the whole."""
    spare_inputs([out], files)
    _check_outputs([out] if out else [], (".csv",))
    with progress_bar() as on_progress:
        found = session.client.rank_texts(
            model,
            text_files(files),
            query,
            sentences=sentences,
            limit=limit,
            threshold=threshold,
            pooling=pooling,
            on_progress=on_progress,
            **reading.keywords,
        )
    rows = (
        (each.score, each.file if sentences else f"{each.file}:{each.line}", _shortened(each.text, 300))
        for each in found
    )
    session.table(found, ["score", "from", "text"], rows)
    _note_unknown(found, "could not be ranked")
    if out:
        found.save(out)
        note(f"Wrote {out}.")
