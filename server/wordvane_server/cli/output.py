"""Tables and JSON on standard output; notes, warnings and progress on standard error."""

import dataclasses
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

_INVISIBLE = ("Cc", "Cs", "Zl", "Zp")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal or break a table."""
    if text.isprintable():
        return text
    return "".join(ascii(each)[1:-1] if unicodedata.category(each) in _INVISIBLE else each for each in text)


def plain(value: Any) -> Any:
    """A result as JSON values. Records become objects."""
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if dataclasses.is_dataclass(value):
        names = (each.name for each in dataclasses.fields(value) if not each.name.startswith("_"))
        return {name: plain(getattr(value, name)) for name in names}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, Iterable):
        return [plain(each) for each in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def print_json(value: Any) -> None:
    print(json.dumps(plain(value), ensure_ascii=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, never cut or wrapped. With no headers, prints none."""
    rows = list(rows)
    numeric = [isinstance(value, int | float) for value in rows[0]] if rows else [False] * len(headers)
    lines = [list(map(_cell, row)) for row in ([headers] if headers else []) + rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(map(_padded, line, widths, numeric))
        bold = headers and number == 0 and sys.stdout.isatty()
        print(f"\x1b[1m{text.rstrip()}\x1b[0m" if bold else text.rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return "" if value is None else printable(str(value))


def _padded(cell: str, width: int, right: bool) -> str:
    gap = " " * (width - _width(cell))
    return gap + cell if right else cell + gap


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")


@contextmanager
def progress_bar(describe: Callable[[Any], tuple[str, int, int, str]] | None = None) -> Iterator[Callable[[Any], None]]:
    """An `on_progress` that draws a bar on a terminal, and elsewhere a line for each phase.

    `describe` reads an event that is not plain progress as its phase, done, total and a remark.
    """
    read = describe or (lambda event: (event.phase, event.done, event.total, ""))
    if not sys.stderr.isatty():
        phases: set[str] = set()

        def log(event: Any) -> None:
            if (phase := read(event)[0]) not in phases:
                phases.add(phase)
                note(f"{phase}...")

        yield log
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[remark]}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bars.add_task("starting", total=None, remark="")

        def draw(event: Any) -> None:
            phase, done, total, remark = read(event)
            task = bars.tasks[0]
            if task.description != printable(phase):
                bars.remove_task(task.id)
                bars.add_task(printable(phase), total=total or None, remark="")
            bars.update(bars.tasks[0].id, completed=done, total=total or None, remark=printable(remark))

        yield draw
