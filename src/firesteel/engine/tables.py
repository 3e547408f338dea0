"""In-memory tables as sources. Columns that no stage reads are never converted."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block, blocks_to_table, table_blocks, without_views
from firesteel.core.operations import Operation, Plan
from firesteel.core.rows import Cut
from firesteel.core.schema import Field, Schema, is_vector
from firesteel.core.spark_schema import schema_from_arrow, with_spark_schema
from firesteel.core.vector_marks import marked
from firesteel.engine.embedded import EmbeddedSource, LocalSource
from firesteel.engine.local import LocalDataset
from firesteel.engine.past.tables import TablePast, keep_past, known_past, new_past
from firesteel.engine.past.trace import Marks, Trace
from firesteel.engine.recall import recalled, remember
from firesteel.sql.tables import to_arrow

_POSITION = Field("\0position", pa.uint64())
_NUMBER_ROWS = Operation((), (_POSITION,), lambda block: block.with_columns({_POSITION.name: block.keys}))


class TableSource(LocalSource):
    is_table = True
    has_index = False

    def __init__(self, data: Any) -> None:
        self.data = self._snapshot(data)
        self.tally.rows = len(data)
        self.past = known_past(data) or new_past(data, *self._own_past())

    def _own_past(self) -> tuple[Hashable, Marks]:
        """The root of its rows, and the marks that the table itself carries."""
        return object(), {}

    def _with_past(self, table: Any, past: TablePast) -> Any:
        keep_past(table, past)
        return table

    def trace(self, columns: Set[str], label: Set[str] | None) -> Trace:
        return Trace.of(self.past.rows, self.past.marks, columns)

    def side(self, part: Any, cut: Cut) -> Any:
        return self._with_past(part, TablePast(self.past.rows.after([cut]), self.past.marks, len(part)))

    def _snapshot(self, data: Any) -> Any:
        """The same columns, in a table that later assignments to the user's do not reach."""
        return data

    @abstractmethod
    def _own_schema(self) -> Schema:
        """With the metadata that the table itself carries."""

    @cached_property
    def schema(self) -> Schema:
        own = self._own_schema()
        return Schema(recalled(field, own, lambda name: self._read([name])[0]) for field in own)

    def _read(self, columns: Sequence[str]) -> pa.Table:
        return to_arrow(self.data, columns)

    @abstractmethod
    def _restore(self, new: pa.Table, schema: Schema, rows: Array | None) -> Any:
        """A table with this schema: the columns of `new`, and the others from these rows of the original.

        Those others have the same positions in the schema as in the original.
        """

    def dataset(self, columns: Sequence[str]) -> LocalDataset[Block]:
        table = self._read(columns) if columns else pa.table({"": pa.nulls(len(self.data))})
        return LocalDataset(lambda: table_blocks(table))

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        made = {field.name for operation in operations for field in operation.outputs}
        # Keeping every block's keys until the end costs fresh memory, so only a filter does it.
        positions = [_POSITION] if any(operation.drops_rows for operation in operations) else []
        fields = [*positions, *(field for field in schema if field.name in made)]
        if not fields:
            return self._with_past(self._snapshot(self.data), self.past)
        plan = Plan([_NUMBER_ROWS, *operations], [field.name for field in fields])
        new = _gather(self.dataset(plan.inputs).map(plan), fields)
        rows = None if len(new) == len(self.data) else new.column(0).to_numpy().astype(np.int64)
        table = self._restore(new.drop_columns([field.name for field in positions]), schema, rows)
        return self._with_past(table, self.past.after(operations, len(new)))

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "_Queried":
        from firesteel.sql.session import from_table

        embedded = EmbeddedSource(from_table(self._read(self.schema.names), self.schema))
        return _Queried(embedded.query(operations, schema, statement).frame, self)

    def from_table(self, table: pa.Table) -> Any:
        return self._restore(table, schema_from_arrow(table.schema), np.arange(0))


@dataclass(frozen=True)
class _Queried(EmbeddedSource):
    """A table after SQL, which goes back to the user as the kind that it came as."""

    is_table = True
    origin: TableSource

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        if not self.origin.has_index:
            blocks = EmbeddedSource(self.frame._apply(operations))
            return self.origin._restore(_gather(blocks.dataset(schema.names), schema.fields), schema, None)
        blocks = EmbeddedSource(self.frame._apply([*operations, _NUMBER_ROWS]))
        new = _gather(blocks.dataset([_POSITION.name, *schema.names]), [_POSITION, *schema])
        keys = new.column(0).to_numpy()
        # Keys stay positions through projections and filters. Anything else replaces them with hashes.
        rows = keys.astype(np.int64) if (keys < len(self.origin.data)).all() else np.arange(0)
        return self.origin._restore(new.remove_column(0), schema, rows)

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "_Queried":
        return _Queried(self.frame._apply(operations)._query(statement), self.origin)

    def from_table(self, table: pa.Table) -> Any:
        return self.origin.from_table(table)


def _gather(blocks: LocalDataset[Block], fields: Sequence[Field]) -> pa.Table:
    tables = blocks.map(lambda block: blocks_to_table([block], fields)).collect()
    return pa.concat_tables(tables or [blocks_to_table([], fields)])


class ArrowSource(TableSource):
    def _own_schema(self) -> Schema:
        return schema_from_arrow(self.data.schema)

    def _restore(self, new: pa.Table, schema: Schema, rows: Array | None) -> Any:
        def old(column: pa.ChunkedArray) -> pa.ChunkedArray:
            return column if rows is None else without_views(column).take(rows).cast(column.type)

        made = dict(zip(new.column_names, new.columns))
        columns = [made[name] if name in made else old(self.data[i]) for i, name in enumerate(schema.names)]
        fields = [
            pa.field(each.name, new[each.name].type, each.nullable)
            if each.name in made
            else self.data.field(i)
            for i, each in enumerate(schema)
        ]
        return with_spark_schema(pa.Table.from_arrays(columns, schema=pa.schema(fields)), schema)


class PolarsSource(TableSource):
    """Polars keeps no column metadata. Vectors carry theirs as a mark, and indices are remembered."""

    def _snapshot(self, data: Any) -> Any:
        return data.clone()

    def _own_schema(self) -> Schema:
        return schema_from_arrow(self.data.clear().to_arrow().schema)

    def _restore(self, new: pa.Table, schema: Schema, rows: Array | None) -> Any:
        import polars

        columns = {
            name: (marked if is_vector(values.type) else remember)(values, schema[name])
            for name, values in zip(new.column_names, new.columns)
        }
        made: Any = polars.from_arrow(pa.table(columns), rechunk=False)
        if len(schema) == new.num_columns:
            return made
        return (self.data if rows is None else self.data[rows]).with_columns(made)
