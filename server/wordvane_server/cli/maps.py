"""Commands: map words."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wordvane_server.cli.commands import command
from wordvane_server.cli.expressions import parse_query
from wordvane_server.cli.labelled import VectorsOption, labelled_vectors
from wordvane_server.cli.models import ForceOption, confirm_deleting, show_deleted
from wordvane_server.cli.output import note, print_json, print_table, progress_bar, warn
from wordvane_server.cli.overwriting import spare_inputs
from wordvane_server.cli.session import Session
from wordvane_server.cli.texts import TextFlags, text_files
from wordvane_server.core.errors import listed

if TYPE_CHECKING:
    from wordvane import MapEpoch, WordMap

HEADING = "Map words"

MapArgument = Annotated[str, Argument(metavar="MAP", help="A stored map: NAME, NAME@VERSION or NAME@ALIAS.")]
RegionsOption = Annotated[int | None, Option(metavar="K", help="Group the cells into K named regions; 0 for none.")]
Schedule = Literal["constant", "linear", "exponential", "stepped"]


@dataclass
class MapFlags:
    preset: Annotated[
        Literal["encog-online", "encog-batch", "manhattan"] | None, Option(help="Settings that the others change.")
    ] = None
    rows: Annotated[int | None, Option(help="Default: from the number of inputs.")] = None
    columns: Annotated[int | None, Option(help="Default: from the number of inputs.")] = None
    shape: Annotated[Literal["square", "hexagonal"] | None, Option(help="The cells' shape.")] = None
    toroidal: Annotated[bool | None, Option(help="Join opposite edges.")] = None
    mode: Annotated[Literal["batch", "online", "sampled"] | None, Option(help="What one epoch does.")] = None
    shuffle: Annotated[bool | None, Option(help="Present an online epoch's inputs in random order.")] = None
    epochs: Annotated[int | None, Option(help="How long to train.")] = None
    start: Annotated[Literal["pca", "samples", "uniform", "gaussian"] | None, Option(help="The first codebook.")] = None
    neighborhood: Annotated[Literal["gaussian", "bubble"] | None, Option(help="How a winner pulls others.")] = None
    grid_distance: Annotated[Literal["euclidean", "manhattan"] | None, Option(help="Between cells.")] = None
    radius: Annotated[float | None, Option(help="The first radius, in cells.")] = None
    final_radius: Annotated[float | None, Option(help="Smaller fits closer; larger is smoother.")] = None
    radius_schedule: Annotated[Schedule | None, Option(help="How the radius falls.")] = None
    learning_rate: Annotated[float | None, Option(help="The first rate of the online and sampled modes.")] = None
    final_learning_rate: Annotated[float | None, Option(help="The last rate.")] = None
    learning_rate_schedule: Annotated[Schedule | None, Option(help="How the rate falls.")] = None
    unit_length: Annotated[bool | None, Option(help="Scale each input to unit length, as by default.")] = None
    reseed: Annotated[bool | None, Option(help="Move idle units onto the worst-served inputs.")] = None
    exact: Annotated[bool | None, Option(help="Train every batch epoch on the full grid and all inputs.")] = None
    seed: Annotated[int | None, Option(help="The same seed gives the same map.")] = None
    patience: Annotated[int | None, Option(help="Stop after this many late epochs with no better error.")] = None
    tolerance: Annotated[float | None, Option(help="The share by which the error must fall.")] = None
    topographic_error: Annotated[bool | None, Option(help="Measure both errors exactly at every epoch.")] = None
    regions: RegionsOption = None
    names_from_model: Annotated[bool | None, Option(help="Name cells from all the model's words.")] = None
    pooling: Annotated[Literal["mean", "sif"] | None, Option(help="How a text's words are combined.")] = None


@dataclass
class PictureFlags:
    out: Annotated[list[Path] | None, Option(metavar="FILE", help="Write .html, .svg, .png or .tsv. Repeatable.")] = (
        None
    )
    title: Annotated[str | None, Option(help="The picture's title.")] = None
    width: Annotated[float | None, Option(min=3, max=40, help="Of an SVG or PNG, in inches.")] = None
    labels: Annotated[
        Literal["words", "cells"], Option(help="Put each word in its cell, or name each cell by its nearest word.")
    ] = "words"

    def check(self) -> None:
        from wordvane.pictures import check_path

        for path in self.out or ():
            check_path(path)


@command(
    "map",
    "map en --most-frequent 2000 --out map.html",
    "map en --words words.txt --preset manhattan --out map.png",
    "map en --around music --shape hexagonal --name music",
)
def train_map(
    session: Session,
    picture: PictureFlags,
    settings: MapFlags,
    reading: TextFlags,
    model: Annotated[str | None, Argument(help="The model. With --resume, that map's by default.")] = None,
    most_frequent: Annotated[
        int | None, Option(metavar="N", help="The first N words of the model, the list, or those around.")
    ] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="A word list, with or without counts.")] = None,
    around: Annotated[str | None, Option(metavar="QUERY", help="Map the words nearest this.")] = None,
    texts: Annotated[list[Path] | None, Option(metavar="FILE", help="A file or folder of texts. Repeatable.")] = None,
    vectors: VectorsOption = None,
    name: Annotated[str | None, Option(help="Store the map under this name.")] = None,
    resume: Annotated[str | None, Option(metavar="MAP", help="Train a stored map further.")] = None,
) -> None:
    """Train a self-organizing map, and draw it.

    With neither --out nor --name, it prints each word's cell.
    """
    spare_inputs(picture.out or (), [words, vectors, *(texts or ())])
    picture.check()
    with progress_bar(describe_epoch) as on_progress:
        word_map = session.client.train_map(
            model,
            most_frequent=most_frequent,
            around=None if around is None else parse_query(around),
            texts=text_files(texts) if texts else None,
            name=name,
            resume=resume,
            on_progress=on_progress,
            **labelled_vectors(vectors, words, reading),
            **asdict(settings),
            **reading.keywords,
        )
    if skipped := word_map.skipped:
        warn([f"Left out {len(skipped):,} that the model has no vector for: {listed(skipped)}."])
    _show(session, word_map, picture, quiet=bool(name))


def describe_epoch(event: "MapEpoch") -> tuple[str, int, int, str]:
    """For `progress_bar`."""
    remark = f"radius {event.radius:.2f}, error {event.quantization_error:.4f}"
    if event.topographic_error is not None:
        remark += f", topographic {event.topographic_error:.3f}"
    return "training", event.epoch, event.epochs, remark


@command("maps", "maps", "maps music --json")
def maps(session: Session, name: Annotated[str | None, Argument(help="List only this one.")] = None) -> None:
    """List the stored maps and their versions."""
    found = session.client.maps(name)
    rows = [
        (each.reference, each.model, each.damage or f"{each.rows} x {each.columns}", each.inputs, each.aliases)
        for each in found
    ]
    session.table(found, ["map", "model", "grid", "inputs", "aliases"], rows)
    if not found:
        note("No map is stored yet. Store one with `wordvane map --name`.")


@command("show-map", "show-map music --out music.svg --regions 6")
def show_map(session: Session, picture: PictureFlags, name: MapArgument, regions: RegionsOption = None) -> None:
    """Draw a stored map, or print each word's cell."""
    picture.check()
    _show(session, session.client.get_map(name, regions=regions), picture, quiet=False)


@command("locate", "locate music violin", "locate music '\"a loud rock concert\"'")
def locate(session: Session, name: MapArgument, query: Annotated[str, Argument(help="As for `near`.")]) -> None:
    """Find the cell of any word or text on a stored map."""
    found = session.client.locate(name, parse_query(query))
    session.table(found, ["row", "column", "distance", "cell", "region"], [found[:5]])


@command("delete-map", "delete-map music@1")
def delete_map(session: Session, name: MapArgument, force: ForceOption = False) -> None:
    """Delete one version of a map, or all of them."""
    confirm_deleting(name, session.client.maps, force)
    show_deleted(session, session.client.delete_map(name, force=force))


def _show(session: Session, word_map: "WordMap", picture: PictureFlags, *, quiet: bool) -> None:
    for path in picture.out or ():
        word_map.save(path, title=picture.title, labels=picture.labels, width=picture.width)
    if session.json:
        print_json({name: value for name, value in vars(word_map).items() if name != "codebook"})
    elif not picture.out and not quiet:
        cells = zip(word_map.words, word_map.cells.tolist(), strict=True)
        print_table(["word", "row", "column"], [(word, *cell) for word, cell in cells])
    note(
        f"{word_map.reference or 'The map'} has {word_map.inputs:,} inputs on {word_map.rows} x {word_map.columns} "
        f"cells: quantization error {word_map.quantization_error:.4f}, topographic error "
        f"{word_map.topographic_error:.4f}, {word_map.empty_share:.0%} of cells empty."
    )
    for path in picture.out or ():
        note(f"Wrote {path}.")
