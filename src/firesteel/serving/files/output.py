"""Scored rows, in the form that each kind of file can hold."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from firesteel.core.schema import Field, is_vector
from firesteel.serving.values import WIDEST_LIST
from firesteel.sql import functions as F
from firesteel.sql.column import Column, bound
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.expressions.parsing import NUMBER
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import conform, numbered
from firesteel.sql.rules.vectors import as_arrays

_NUMBERS = pa.list_(pa.float64())


def storable(
    blocks: Iterable[Sequence[pa.Array]], fields: Sequence[Field], format: str, verbatim: bool
) -> DataFrame:
    """A frame that can be read once."""
    listed = [format != "parquet" and _is_narrow_vector(field) for field in fields]
    outputs = tuple(Output.new(Field(f.name, _NUMBERS) if lists else f) for f, lists in zip(fields, listed))

    def table(columns: Sequence[pa.Array]) -> pa.Table:
        parts = zip(outputs, columns, fields, listed)
        return pa.table({out.slot: _as_lists(each, f) if lists else each for out, each, f, lists in parts})

    frame = DataFrame(
        Relation(lambda slots: numbered(map(table, blocks), [o.stored for o in outputs]), outputs)
    )
    if format != "csv":
        return frame
    return frame.select(*(_as_cell(each, verbatim).alias(each.field.name) for each in outputs))


def _is_narrow_vector(field: Field) -> bool:
    return is_vector(field.type) and not (field.slots and field.slots.size > WIDEST_LIST)


def _as_lists(column: pa.Array, field: Field) -> pa.Array:
    vectors = conform(column, field.type)
    if vectors.null_count == len(vectors):
        return pa.nulls(len(vectors), _NUMBERS)
    if not vectors.null_count:
        return as_arrays(vectors, _NUMBERS, field.name)
    gaps = vectors.is_null().to_numpy(False)
    return as_arrays(vectors.drop_null(), _NUMBERS, field.name).take(
        pa.array(np.cumsum(~gaps) - 1, mask=gaps)
    )


def _as_cell(output: Output, verbatim: bool) -> Column:
    column, kind = bound(output), output.field.type
    if pa.types.is_nested(kind):
        return column.cast("string") if is_vector(kind) else F.to_json(column)
    if kind == pa.binary():
        return F.base64(column)
    if kind == pa.string() and not verbatim:  # A spreadsheet would run it as a formula.
        is_formula = column.rlike("^[-+=@\t\r].") & ~column.rlike(f"^(?:{NUMBER})$")
        return F.when(is_formula, F.concat(F.lit("'"), column)).otherwise(column)
    return column
