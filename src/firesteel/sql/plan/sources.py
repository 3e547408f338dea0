"""Sources of blocks that need no SQL: tables, streams, ranges and unions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block, block_spans, cell_count
from firesteel.core.history import IN_MEMORY
from firesteel.core.memory import BlockStore
from firesteel.core.schema import MATRIX, Field, Schema, is_matrix, plain_type
from firesteel.sql.plan.fusion.scans import KEY, POSITION, ArrowScan, Fusible, Select
from firesteel.sql.plan.relation import Output, Relation

if TYPE_CHECKING:
    from firesteel.sql.plan.fusion.statement import Statement


def spark_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that Spark has: it counts time in microseconds and dates in days."""
    kind = plain_type(kind)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz else None)
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(spark_type(kind.value_type)))
    if is_matrix(kind):
        return MATRIX
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(spark_type(field.type)) for field in kind)
    if pa.types.is_duration(kind):
        return pa.duration("us")
    return pa.date32() if pa.types.is_date(kind) else kind


def outputs_of(schema: Schema) -> tuple[Output, ...]:
    return tuple(
        Output.new(field if (kind := spark_type(field.type)) == field.type else replace(field, type=kind))
        for field in schema
    )


def conform(column: pa.Array | pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    """One array of the given type, except that text may stay a dictionary."""
    array = column
    if isinstance(column, pa.ChunkedArray):
        array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if array.type == kind:
        return array
    if pa.types.is_null(kind) or array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if pa.types.is_dictionary(array.type) and kind == pa.string():
        return pa.DictionaryArray.from_arrays(array.indices, array.dictionary.cast(kind), safe=False)
    if pa.types.is_struct(kind):  # Arrow's cast refuses the nulls that lie beneath a null vector.
        parts = [exactly(array.field(place), field.type) for place, field in enumerate(kind)]
        mask = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(parts, fields=list(kind), mask=mask)
    if pa.types.is_list(kind) and pa.types.is_nested(kind.value_type):
        return lists_like(array, exactly(array.flatten(), kind.value_type), kind)
    return array.cast(kind, safe=not pa.types.is_temporal(kind))


def exactly(array: pa.Array, kind: pa.DataType) -> pa.Array:
    array = conform(array, kind)
    return array if array.type == kind else array.cast(kind)


def lists_like(lists: pa.Array, items: pa.Array, kind: pa.DataType) -> pa.Array:
    """Lists of the same lengths, with `items` in place of their own."""
    starts = np.concatenate([[0], np.cumsum(lists.value_lengths().fill_null(0).to_numpy())]).astype(np.int32)
    return pa.ListArray.from_arrays(starts, items, kind, mask=lists.is_null() if lists.null_count else None)


def positions(start: int, stop: int) -> np.ndarray:
    return np.arange(start, stop, dtype=np.uint64)


class _InMemory(Fusible):
    def __init__(self, table: pa.Table, outputs: Sequence[Output]) -> None:
        self._columns = {o.slot: (column, o.field.type) for o, column in zip(outputs, table.columns)}
        self._rows = table.num_rows
        self._spans = block_spans(table.num_rows, cell_count(table))

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        wanted = [(slot, *self._columns[slot]) for slot in slots]
        for start, stop in self._spans:
            pieces = {slot: conform(column.slice(start, stop - start), kind) for slot, column, kind in wanted}
            yield Block(pieces, positions(start, stop))

    @cached_property
    def _places(self) -> pa.Array:
        return pa.array(np.arange(self._rows))

    def select(self, statement: "Statement", fields: Sequence[Field], in_order: bool) -> Select | None:
        columns = {f.name: self._columns[f.name][0] for f in fields if f not in (POSITION, KEY)}
        if not all(is_read_alike(columns[f.name].type, f.type) for f in fields if f.name in columns):
            return None

        def table() -> pa.Table:
            made = {f.name: self._places.view(f.type) for f in fields if f.name not in columns}
            return pa.table(columns | made or {"nothing": pa.nulls(self._rows)})

        return statement.scanning(ArrowScan(table))


def is_read_alike(stored: pa.DataType, kind: pa.DataType) -> bool:
    """Whether DuckDB finds the values that `conform` would give."""
    is_text = plain_type(stored) == kind == pa.string()
    return is_text or (stored == kind and not pa.types.is_nested(kind))


def from_arrow(table: pa.Table, schema: Schema) -> Relation:
    outputs = outputs_of(schema)
    return Relation(_InMemory(table, outputs), outputs, past=IN_MEMORY)


def recut(batches: Iterable[pa.RecordBatch], sizes: Iterable[int]) -> Iterator[pa.Table]:
    """Tables of the given sizes, however the rows arrive. The last may be short."""
    batches = iter(batches)
    held: list[pa.RecordBatch] = []
    for size in sizes:
        rows = sum(map(len, held))
        while rows < size and (batch := next(batches, None)) is not None:
            held.append(batch)
            rows += len(batch)
        if not rows:
            return
        table = pa.Table.from_batches(held)
        yield table.slice(0, size)
        held = table.slice(size).to_batches() if rows > size else []


def numbered(tables: Iterable[pa.Table], fields: Sequence[Field]) -> Iterator[Block]:
    """A block for each table, keyed by position. `fields` describe the tables' first columns."""
    start = 0
    for table in tables:
        columns = {field.name: conform(column, field.type) for field, column in zip(fields, table.columns)}
        yield Block(columns, positions(start, start + len(table)))
        start += len(table)


def from_range(numbers: range) -> Relation:
    output = Output.new(Field("id", pa.int64(), nullable=False))

    def source(slots: Sequence[str]) -> Iterator[Block]:
        for start, stop in block_spans(len(numbers), len(numbers)):
            values = numbers.start + numbers.step * np.arange(start, stop)
            yield Block({output.slot: values}, positions(start, stop))

    return Relation(source, (output,), past=IN_MEMORY)


def stored(blocks: Iterable[Block], outputs: tuple[Output, ...]) -> Relation:
    """Read the blocks now, and keep them."""
    store = BlockStore(blocks)
    return Relation(lambda slots: iter(store), outputs)
