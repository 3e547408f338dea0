"""Functions from whole tables to tables: `mapInPandas`, `mapInArrow` and `applyInPandas`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import pyarrow as pa

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.sql.column import Column, bound, by_rule
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan import selecting
from firesteel.sql.plan.generating import generate
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import conform, numbered, recut
from firesteel.sql.python.calls import calling, name_of, returning, snapshot
from firesteel.sql.python.groups import rows_of_group
from firesteel.sql.python.series import as_frame, batch_starts, from_frame, wrong_result
from firesteel.sql.types import DataType, simple_name, to_arrow_type, to_schema
from firesteel.sql.values import to_python
from firesteel.sql.values.writing import to_array


def _struct_of(schema: DataType | str) -> tuple[Schema, pa.DataType]:
    if not pa.types.is_struct(kind := to_arrow_type(schema)):
        raise IllegalArgumentException(
            f"the schema {shown(simple_name(kind))} names no column. Write one such as 'id long, v double'."
        )
    return to_schema(schema), kind


def _from_batch(batch: Any, kind: pa.DataType, name: str) -> pa.StructArray:
    if not isinstance(batch, pa.RecordBatch):
        raise wrong_result(name, f"a {type(batch).__name__}", "Arrow record batches")
    if batch.num_columns != kind.num_fields:
        raise wrong_result(name, f"the columns {shown(batch.schema.names)}", shown(kind.names))
    with returning(name, kind):
        parts = [
            conform(x, field.type) if x.type == field.type else to_array(to_python(x), field.type)
            for x, field in zip(batch.columns, kind)
        ]
    return pa.StructArray.from_arrays(parts, fields=list(kind))


def map_batches(
    relation: Relation, function: Callable[..., Any], schema: DataType | str, in_pandas: bool
) -> Relation:
    """The function is called once, with all the batches in order."""
    name, function, (fields, kind) = name_of(function), snapshot(function), _struct_of(schema)
    outputs = tuple(map(Output.new, fields))
    inputs, names = [output.stored for output in relation.outputs], relation.schema.names
    pack, unpack = (as_frame, from_frame) if in_pandas else (pa.record_batch, _from_batch)

    def batches() -> Iterator[Any]:
        for block in relation.blocks([field.name for field in inputs]):
            arrays, starts = list(map(block.arrow, inputs)), batch_starts(len(block))
            yield from (
                pack([array.slice(start, starts.step) for array in arrays], names) for start in starts
            )

    def results() -> Iterator[pa.RecordBatch]:
        with calling(name):
            for result in function(batches()):
                yield pa.RecordBatch.from_struct_array(unpack(result, kind, name))

    def source(slots: Sequence[str]) -> Iterator[Block]:
        blocks = numbered(recut(results(), repeat(MAX_ROWS)), [output.stored for output in outputs])
        return (block.select(slots) for block in blocks)

    return Relation(source, outputs, volatile=True, past=relation.past)


def apply_in_pandas(
    relation: Relation, keys: Sequence[Tree], function: Callable[..., Any], schema: DataType | str
) -> Relation:
    fields, kind = _struct_of(schema)
    rule = partial(rows_of_group, snapshot(function), name_of(function), kind, len(keys))
    rows = by_rule("rows", rule, *map(Column, keys), *map(bound, relation.outputs), aggregates=True)
    groups = selecting.select(relation, [rows._tree], group=keys)
    result, made = generate(groups, "inline", [Term.of(groups.outputs[0])])
    return result.showing(Output(field, output.slot) for field, output in zip(fields, made))
