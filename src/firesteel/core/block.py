"""Some rows of a frame, column by column."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.memory import size_of
from firesteel.core.schema import Field, plain_type
from firesteel.core.tracing import primitive
from firesteel.core.unpacking import gaps_filled, spelled_out
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

# Values may be stored more cheaply than their field says: text as a dictionary, indices as int32.
# A NumPy array or a Matrix has no nulls.
Values: TypeAlias = pa.Array | Array | Matrix

MAX_ROWS = 1 << 16
_MAX_CELLS = 1 << 23


@dataclass(frozen=True)
class Block:
    """`keys` holds a uint64 per row that identifies it, and that seeds its random draws."""

    columns: Mapping[str, Values]
    keys: Array

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return size_of([self.keys, *self.columns.values()])

    def select(self, names: Iterable[str]) -> "Block":
        return Block({name: self.columns[name] for name in names}, self.keys)

    def with_columns(self, columns: Mapping[str, Values]) -> "Block":
        return Block({**self.columns, **columns}, self.keys)

    def take(self, rows: Array) -> "Block":
        return Block({name: values.take(rows) for name, values in self.columns.items()}, self.keys.take(rows))

    def filter(self, keep: Array) -> "Block":
        return self if keep.all() else self.take(np.flatnonzero(keep))

    @primitive
    def nulls(self, name: str) -> Array | None:
        """Which rows are null, or None if none is."""
        values = self.columns[name]
        if isinstance(values, pa.Array) and values.null_count:
            return values.is_null().to_numpy(zero_copy_only=False)
        return None

    @primitive
    def numbers(self, name: str) -> Array:
        """A numeric or boolean column as contiguous float64, with NaN for null."""
        values = self.columns[name]
        if isinstance(values, pa.Array):
            if pa.types.is_dictionary(values.type):
                values = values.dictionary_decode()
            if pa.types.is_decimal(values.type):  # Arrow's direct cast is not correctly rounded.
                values = values.cast(pa.string())
            if values.type != pa.float64():
                values = values.cast(pa.float64(), safe=False)
            values = gaps_filled(values, np.nan) if values.null_count else values.to_numpy()
        return np.ascontiguousarray(values, np.float64)

    @primitive
    def matrix(self, name: str) -> Matrix:
        values = self.columns[name]
        return values if isinstance(values, Matrix) else matrix_from_arrow(values, name)

    def arrow(self, field: Field) -> pa.Array:
        """A column with exactly its field's type."""
        values = self.columns[field.name]
        if isinstance(values, Matrix):
            return matrix_to_arrow(values)
        values = pa.array(values) if isinstance(values, np.ndarray) else values
        if field.type == pa.string() and pa.types.is_dictionary(values.type):
            values = spelled_out(values)
        return values if values.type == field.type else values.cast(field.type)


def block_spans(rows: int, cells: int) -> list[tuple[int, int]]:
    """Where the even blocks of a table start and stop."""
    count = max(-(-rows // MAX_ROWS), -(-cells // _MAX_CELLS))
    if rows > MAX_ROWS // 4 or cells > _MAX_CELLS // 16:
        count += -count % 4  # so that 2 or 4 threads finish together
    count = min(count, rows)
    return [(rows * index // count, rows * (index + 1) // count) for index in range(count)]


def cell_count(table: pa.Table) -> int:
    """Texts and nested values count by their size."""
    large = (c for c in table.columns if pa.types.is_nested(c.type) or plain_type(c.type) == pa.string())
    sizes = (_size(column) // (8 if pa.types.is_nested(column.type) else 16) for column in large)
    return table.num_rows * table.num_columns + sum(sizes)


def _size(column: pa.ChunkedArray) -> int:
    try:
        return column.nbytes
    except pa.ArrowTypeError:  # Some PyArrows cannot measure a slice of views.
        return column.get_total_buffer_size()


def table_blocks(table: pa.Table, first_key: int = 0) -> Iterator[Block]:
    """Cut a table into even blocks, keyed by position. The cuts depend on its shape alone."""
    columns = dict(zip(table.column_names, table.columns))
    for start, stop in block_spans(table.num_rows, cell_count(table)):
        pieces = {name: _one_piece(column.slice(start, stop - start)) for name, column in columns.items()}
        yield Block(pieces, np.arange(first_key + start, first_key + stop, dtype=np.uint64))


def _one_piece(column: pa.ChunkedArray) -> pa.Array:
    piece = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_dictionary(piece.type) and piece.dictionary.null_count:  # `null_count` misses these.
        return piece.dictionary_decode()
    return without_views(piece)


def without_views(values: Any) -> Any:
    """Arrow cannot take rows from a column of views."""
    if pa.types.is_string_view(values.type):
        return values.cast(pa.large_string())
    return values.cast(pa.large_binary()) if pa.types.is_binary_view(values.type) else values


def blocks_to_table(blocks: Iterable[Block], fields: Iterable[Field]) -> pa.Table:
    blocks, fields = list(blocks), list(fields)
    columns = [pa.chunked_array([block.arrow(field) for block in blocks], field.type) for field in fields]
    return pa.Table.from_arrays(columns, names=[field.name for field in fields])
