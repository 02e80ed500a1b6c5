"""Numbers as text, a block at a time through Arrow: four times NumPy's speed, and exact in both directions."""

import re
from typing import Any

import numpy as np

from wordvane_server.core.arrays import Floats

_NUMBER = re.compile(r" *[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+−]?\d+)?|nan|inf|infinity) *", re.IGNORECASE | re.ASCII)
_INTEGER = re.compile(r" *[-+]?\d{1,4000} *", re.ASCII)
_LONGEST_NUMBER = 400  # characters; also bounds the pattern's backtracking


def is_number(text: str) -> bool:
    """With a decimal point or comma. NaN counts, so that a row with one is refused and not taken for a header."""
    return len(text) < _LONGEST_NUMBER and _NUMBER.fullmatch(text) is not None


def is_integer(text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None


def is_fraction(text: str) -> bool:
    """Written as only a measurement is: "0.5" and "1e-3", but not "66", "2." or "nan"."""
    return is_number(text) and re.search(r"\.\d|\de", text, re.IGNORECASE) is not None


def parse(rows: list[str], separator: str) -> Floats | None:
    """Every number of every row in one flat array, or None if some cell is no number."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = separator.join(rows).replace("−", "-")
    if not text.isascii():
        return None
    cells = pc.split_pattern(_arrow_text(text), separator).flatten()
    if separator != " " and " " in text:
        cells = pc.ascii_trim_whitespace(cells)
    try:
        return np.asarray(np.from_dlpack(cells.cast(pa.float32())), np.float32)
    except pa.ArrowInvalid:
        return None


def spell(vectors: Floats, separator: str) -> list[str]:
    """Each row as text, with the fewest digits that read back as the same float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    flat = pa.Array.from_buffers(pa.float32(), vectors.size, [None, pa.py_buffer(np.ascontiguousarray(vectors))])
    rows = pa.FixedSizeListArray.from_arrays(flat.cast(pa.string()), vectors.shape[1]).cast(pa.list_(pa.string()))
    lines: list[str] = pc.binary_join(rows, _arrow_text(separator)[0]).to_pylist()
    return lines


def _arrow_text(text: str) -> Any:
    """An array of one string. `pyarrow.array` would spend a second importing pandas wherever that is installed."""
    import pyarrow as pa

    offsets = np.array([0, len(text)], np.int32)
    return pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(text.encode("ascii"))])
