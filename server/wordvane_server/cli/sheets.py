"""Writes a user's table again, with each row's cluster beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from wordvane_server.cli.texts import TextFlags
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits

if TYPE_CHECKING:
    from wordvane import Arrangement


class SourceTable:
    def __init__(self, files: list[Path], reading: TextFlags) -> None:
        from wordvane_server.formats.containers import UserFile, unpacked
        from wordvane_server.formats.tables import delimiter_of
        from wordvane_server.formats.texts import TextFormat, layout_of, sheet_of

        refusal = InvalidArgument(
            "--keep-columns copies the columns of one CSV, TSV or Excel file. Give one, or drop it."
        )
        if len(files) != 1 or not files[0].is_file():
            raise refusal
        file, text_format, limits = UserFile(files[0].name, files[0]), TextFormat(**reading.keywords), Limits()
        with unpacked(file, limits, reading.member) as content:
            if layout_of(content, text_format) != "table":
                raise refusal
            header, _, rows = sheet_of(content, text_format, limits)
            self._rows = [row.cells for row in rows]
        with unpacked(file, limits, reading.member) as content:
            # A spreadsheet that saves semicolons also needs them to open a file.
            self._delimiter = ";" if delimiter_of(content, limits, reading.encoding, reading.delimiter) == ";" else ","
        self._header = header or [f"column {at + 1}" for at in range(max(map(len, self._rows), default=0))]

    def save(self, result: "Arrangement", path: Path) -> None:
        from wordvane._files import write_spreadsheet

        write_spreadsheet(path, self._labelled(result), self._delimiter)

    def _labelled(self, result: "Arrangement") -> Iterator[list[object]]:
        names = [cluster.name for cluster in result.clusters] + [""]
        yield [*self._header, "cluster", "cluster_name"]
        for cells, label in zip(self._rows, result.labels.tolist(), strict=True):
            yield [*cells, *[""] * (len(self._header) - len(cells)), label, names[label]]
