"""Parquet: a column of words beside a list column, Spark's dense vectors, or one column for each dimension."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats
from wordvane_server.core.errors import listed
from wordvane_server.core.progress import Progress, Work
from wordvane_server.formats.collector import Collector
from wordvane_server.formats.containers import Content
from wordvane_server.formats.vectors import columns
from wordvane_server.formats.vectors.selection import Selection
from wordvane_server.formats.vectors.settings import ImportSettings

MAGIC = b"PAR1"
_BLOCK_NUMBERS = 1 << 20
_ROW_GROUP_NUMBERS = 1 << 23
_VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings")


def read(content: Content, settings: ImportSettings, into: Collector) -> Work[None]:
    """Adds one file's rows, so the parts of a table can follow each other."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = content.on_disk(into.scratch)
    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        cells = sum(group.column(column).num_values for group in groups for column in range(group.num_columns))
        content.check_unpacked(max(4 * cells, sum(group.total_byte_size for group in groups)))
        rows = file.metadata.num_rows
        word, vector = _find_columns(file.schema_arrow, into)
        size = max(_BLOCK_NUMBERS * rows // max(cells, 1), 1)
        batches = file.iter_batches(size, columns=[word, *vector], use_threads=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(error, into) from error
    done = 0
    while into.rows_read != settings.first:
        try:
            batch = next(batches, None)
            if batch is None:
                return
            batch = batch[: settings.most(into.rows_read + len(batch)) - into.rows_read]
            words, vectors = _words(batch[word], settings, into), _vectors(batch, vector, into)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise _damaged(error, into) from error
        into.add(words, vectors)
        done += len(words)
        yield Progress("reading", done, rows)


def write(path: Path, selection: Selection) -> Work[None]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def write_block(words: list[str], vectors: Floats) -> None:
        offsets = np.arange(0, vectors.size + 1, selection.dimensions, dtype=np.int32)
        writer.write_table(pa.table([words, pa.ListArray.from_arrays(offsets, vectors.ravel())], schema=schema))

    # A plain list, since Spark reads no other; and no dictionary, since floats seldom repeat.
    schema = pa.schema([("word", pa.string()), ("vector", pa.list_(pa.float32()))])
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_page_checksum=True) as writer:
        yield from selection.feed(write_block, _ROW_GROUP_NUMBERS)


def _find_columns(schema: Any, into: Collector) -> tuple[str, list[str]]:
    from pyarrow import types

    names = schema.names
    kinds = [kind.value_type if types.is_dictionary(kind) else kind for kind in schema.types]
    texts = [
        column for column, kind in enumerate(kinds) if "string" in str(kind).split("<")[0] or "binary" in str(kind)
    ]
    integers = [column for column, kind in enumerate(kinds) if types.is_integer(kind)]
    lists = [column for column, kind in enumerate(kinds) if _is_list_of_numbers(kind)]
    lists = [column for column in lists if names[column].lower() in _VECTOR_NAMES] or lists
    named = columns.word_column(names, texts) if texts else columns.word_column(names, integers)
    identifiers = [column for column in integers if columns.is_bookkeeping(names[column])]
    word = next(iter(texts or identifiers), None) if named is None else named
    numeric = [column for column, kind in enumerate(kinds) if _is_numeric(kind) and column != word]
    vector = lists or columns.vector_columns(names, numeric)
    if word is None or not vector or len(lists) > 1 or len(set(names)) < len(names):
        raise into.error(
            f"cannot tell the words and the vectors among the columns {listed(names, 10)}. "
            "Name one text column `word`, and one list column `vector`."
        )
    if not into.rows_read:
        unused = sorted(set(range(len(names))) - {word, *vector})
        columns.note_unused([names[column] for column in unused], into)
    return names[word], [names[column] for column in vector]


def _is_numeric(kind: Any) -> bool:
    from pyarrow import types

    return bool(types.is_floating(kind) or types.is_integer(kind))


def _is_list_of_numbers(kind: Any) -> bool:
    from pyarrow import types

    if types.is_struct(kind):  # Spark ML's vector
        return [field.name for field in kind] == ["type", "size", "indices", "values"]
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return is_list and _is_numeric(kind.value_type)


def _words(column: Any, settings: ImportSettings, into: Collector) -> list[str]:
    words = column.to_pylist()
    if None in words:
        raise into.error("the word is null. Fill in or remove the row.", into.rows_read + words.index(None) + 1)
    return [word.decode(settings.encoding, "surrogateescape") if type(word) is bytes else str(word) for word in words]


def _vectors(batch: Any, names: list[str], into: Collector) -> NDArray[Any]:
    """Nulls among the numbers become NaN, which the collector refuses by its row."""
    import pyarrow.compute as pc
    from pyarrow import types

    column = batch[names[0]]
    if not _is_list_of_numbers(column.type):
        return np.column_stack([batch[name].to_numpy(zero_copy_only=False) for name in names])
    if types.is_struct(column.type):
        if 0 in column.field("type").to_pylist():
            raise into.error("it holds Spark's sparse vectors. Convert them with vector_to_array.")
        column = column.field("values")
    sizes = pc.list_value_length(column).fill_null(0).to_numpy()
    for row in [0, *np.flatnonzero(sizes != sizes[0])[:1].tolist()]:
        into.expect_dimensions(int(sizes[row]), into.rows_read + row + 1)
    values: NDArray[Any] = column.flatten().to_numpy(zero_copy_only=False)
    return values.reshape(len(column), -1)


def _damaged(error: Exception, into: Collector) -> Exception:
    return into.error(f"this Parquet file is damaged or ends early ({str(error)[:100]!a}). Download it again.")
