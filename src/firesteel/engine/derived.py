"""Frames that row operations cannot make: pairs of rows, the least rows by a column, and a model's tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block, blocks_to_table, table_blocks
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData, IllegalArgumentException
from firesteel.core.memory import memory_budget
from firesteel.core.schema import Field, Schema
from firesteel.core.sessions import live_session
from firesteel.engine.embedded import LocalSource
from firesteel.engine.frame import Frame, Source
from firesteel.engine.local import LocalDataset
from firesteel.engine.tables import TableSource
from firesteel.sql import session
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.plan import sources
from firesteel.sql.plan.relation import Output, Relation

# Turns an item of a dataset into any number of blocks, which have at least the named columns.
Expand: TypeAlias = Callable[[Any, Sequence[str]], Iterable[Block]]

_KEY = Field("\0key", pa.uint64())


def check_same_engine(first: Frame, second: Frame) -> None:
    if isinstance(first.source, LocalSource) != isinstance(second.source, LocalSource):
        raise IllegalArgumentException(
            "only one of the two frames is on Spark. Convert the other with spark.createDataFrame."
        )


def made_fields(frame: Frame) -> list[Field]:
    made = {field.name for operation in frame.operations for field in operation.outputs}
    return [field for field in frame.schema if field.name in made]


def row_type(schema: Schema) -> pa.DataType:
    """A whole row as one struct."""
    return pa.struct([pa.field(each.name, sources.spark_type(each.type), each.nullable) for each in schema])


def whole_rows(block: Block, schema: Schema) -> pa.Array:
    def column(field: Field, kind: pa.DataType) -> pa.Array:
        stored = block.columns[field.name]
        values = sources.conform(stored if isinstance(stored, pa.Array) else block.arrow(field), kind)
        return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values

    members = list(row_type(schema))
    return pa.StructArray.from_arrays([column(f, m.type) for f, m in zip(schema, members)], fields=members)


def paired_frame(sides: Mapping[str, Frame], last: Field, data: Any, expand: Expand) -> Any:
    """A frame of the first side's kind: a column of `whole_rows` for each side, and then one more."""
    source = next(iter(sides.values())).source
    if not isinstance(source, LocalSource):
        from firesteel.engine.spark import derived

        return derived.paired_frame(sides, last, data, expand)
    fields = [*(Field(name, row_type(side.schema), False) for name, side in sides.items()), last]
    return expanded_frame(data, expand, fields, source, "pairs")


def expanded_frame(
    data: Any, expand: Expand, fields: Sequence[Field], source: Source | None = None, what: str = "rows"
) -> Any:
    """A frame of the source's kind, or else on the dataset's engine. It is lazy if that kind can be."""
    if data.remote:
        from firesteel.engine.spark import derived

        if not isinstance(source, LocalSource):
            return derived.expanded_frame(data, expand, fields)
        data = data.collect()
    outputs = tuple(map(Output.new, fields))

    def blocks(slots: Sequence[str]) -> Iterator[Block]:
        names, start = {each.slot: each.field.name for each in outputs if each.slot in slots}, 0
        for item in data:
            for block in expand(item, list(names.values())):
                keys = sources.positions(start, start := start + len(block))
                yield Block({slot: block.columns[name] for slot, name in names.items()}, keys)

    frame = DataFrame(Relation(blocks, outputs))
    if not isinstance(source, TableSource):
        return frame
    return source.from_table(blocks_to_table(_within_memory(frame._blocks(frame.columns), what), fields))


def _within_memory(blocks: Iterable[Block], what: str) -> Iterator[Block]:
    rows = size = 0
    for block in blocks:
        rows, size = rows + len(block), size + block.nbytes
        if size > memory_budget():
            raise IllegalArgumentException(
                f"the first {rows:,} {what} already take {size / 2**30:.1f} GB, over the memory budget. "
                f"Ask for fewer {what}, drop columns, or pass DataFrames, whose result is streamed."
            )
        yield block


def least_rows(frame: Frame, by: str, count: int) -> Any:
    """The rows with the least values in a column, in order, as the user's kind of frame."""
    source = frame.source
    # A table's own columns stay where they are until the rows are known.
    fields = [_KEY, *(made_fields(frame) if isinstance(source, TableSource) else frame.schema)]

    def least(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(tables)
        return table.take(np.argsort(table[by].to_numpy(), kind="stable")[:count])

    def summarise(block: Block) -> pa.Table:
        return least(blocks_to_table([block.with_columns({_KEY.name: block.keys})], fields))

    try:
        found = frame.dataset(field.name for field in fields[1:]).aggregate(summarise, least)
    except EmptyData:
        found = blocks_to_table([], fields)
    keys, table = found.column(0).to_numpy(), found.remove_column(0)
    if isinstance(source, TableSource):
        return source._restore(table, frame.schema, keys.astype(np.int64))
    if isinstance(source, LocalSource):
        return session.from_table(table, frame.schema)
    from firesteel.engine.spark import derived

    return derived.frame_like(frame, list(table_blocks(table)))


def session_tasks() -> Dataset[Any]:
    """No blocks, to run `tasks` on: on Spark if this process has a session, and otherwise on threads."""
    if not (spark := live_session()):
        return LocalDataset(list)
    from firesteel.engine.spark import derived

    return derived.no_blocks(spark)


def frame_beside(frame: Frame, table: pa.Table) -> Any:
    """A table that was computed from the frame, as that kind of frame."""
    return frame.source.from_table(table) if isinstance(frame.source, LocalSource) else session_frame(table)


def session_frame(table: pa.Table) -> Any:
    """A model's own table: on Spark if this process has a session, and otherwise embedded."""
    if not (spark := live_session()):
        return session.from_table(table)
    from firesteel.engine.spark import derived

    return derived.from_table(spark, table)
