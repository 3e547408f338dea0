"""Iceberg's types as Spark shows them, and a file's columns as a schema has them now, by field id."""

import uuid
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyiceberg import types
from pyiceberg.schema import Schema as IcebergSchema
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.types import IcebergType, NestedField

from firesteel.core.schema import Field, Schema
from firesteel.sql.plan.sources import conform, exactly, lists_like
from firesteel.sql.values import TIMESTAMP

_ID = b"PARQUET:field_id"
_ATOMS = {
    types.BooleanType: pa.bool_(),
    types.IntegerType: pa.int32(),
    types.LongType: pa.int64(),
    types.FloatType: pa.float32(),
    types.DoubleType: pa.float64(),
    types.DateType: pa.date32(),
    types.TimestampType: pa.timestamp("us"),
    types.TimestampNanoType: pa.timestamp("us"),
    types.TimestamptzType: TIMESTAMP,
    types.TimestamptzNanoType: TIMESTAMP,
    types.StringType: pa.string(),
    types.UUIDType: pa.string(),
    types.TimeType: pa.string(),  # Spark has no type for it.
    types.UnknownType: pa.null(),
}
# What we show of these is not what the files, and their statistics, hold.
CONVERTED = (types.UUIDType, types.TimeType, types.TimestampNanoType, types.TimestamptzNanoType)


def arrow_type(kind: IcebergType) -> pa.DataType:
    match kind:
        case types.StructType():
            return pa.struct(map(_arrow_field, kind.fields))
        case types.ListType():
            return pa.list_(_arrow_field(kind.element_field))
        case types.MapType():
            return pa.map_(arrow_type(kind.key_type), _arrow_field(kind.value_field))
        case types.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
    return _ATOMS.get(type(kind), pa.binary())


def _arrow_field(field: NestedField) -> pa.Field:
    return pa.field(field.name, arrow_type(field.field_type), not field.required)


def schema_of(schema: IcebergSchema) -> Schema:
    return Schema(
        Field(f.name, arrow_type(f.field_type), not f.required, notes={"comment": f.doc} if f.doc else {})
        for f in schema.fields
    )


class Stored:
    """A column of a file, or a part of one, and its own parts by their ids.

    A file that was brought in from elsewhere has no ids. The table's name mapping then gives them.
    """

    def __init__(self, field: pa.Field, mapping: Sequence[MappedField]) -> None:
        self.name, self.type = field.name, field.type
        self.parts: dict[int, Stored] = {}
        self.item: Stored | None = None  # of a list or a map

        def mapped(name: str) -> MappedField | None:
            return next((each for each in mapping if name in each.names), None)

        def inner(part: pa.Field, name: str) -> Stored:
            return Stored(part, known.fields if (known := mapped(name)) else ())

        if pa.types.is_map(self.type):
            self.key, self.item = inner(self.type.key_field, "key"), inner(self.type.item_field, "value")
        elif pa.types.is_struct(self.type):
            marked = {part.name: _marked_id(part) for part in self.type}
            has_ids = any(number is not None for number in marked.values())
            for part in self.type:
                number = marked[part.name] if has_ids else getattr(mapped(part.name), "field_id", None)
                if number is not None:
                    self.parts[number] = inner(part, part.name)
        elif pa.types.is_nested(self.type):
            self.item = inner(self.type.value_field, "element")


def _marked_id(field: pa.Field) -> int | None:
    marks = field.metadata or {}
    number = int(marks.get(_ID) or marks.get(b"iceberg.id") or -1)
    return number if number >= 0 else None


def projected(array: pa.Array, stored: Stored, kind: IcebergType) -> pa.Array:
    """Text may stay a dictionary."""
    wanted = arrow_type(kind)

    def part(values: pa.Array, source: Stored | None, of: IcebergType) -> pa.Array:
        assert source
        return exactly(projected(values, source, of), arrow_type(of))

    if array.null_count == len(array):
        return pa.nulls(len(array), wanted)
    mask = array.is_null() if array.null_count and not kind.is_primitive else None
    match kind:
        case types.StructType():
            parts = [
                part(array.field(source.name), source, field.field_type)
                if (source := stored.parts.get(field.field_id))
                else repeated(field.initial_default, field.field_type, len(array))
                for field in kind.fields
            ]
            return pa.StructArray.from_arrays(parts, fields=list(wanted), mask=mask)
        case types.ListType():
            return lists_like(array, part(array.flatten(), stored.item, kind.element_type), wanted)
        case types.MapType():
            array = pa.concat_arrays([array])  # A slice has the keys and items of the whole.
            keys, items = (
                part(array.keys, stored.key, kind.key_type),
                part(array.items, stored.item, kind.value_type),
            )
            return pa.MapArray.from_arrays(array.offsets, keys, items, wanted, mask=mask)
        case types.UUIDType():
            raw = getattr(array, "storage", array).to_pylist()
            return pa.array([each and str(uuid.UUID(bytes=each)) for each in raw], wanted)
        case types.TimeType():
            array = array.cast(pa.time64("us"))
    return conform(array, wanted)


def repeated(value: Any, kind: IcebergType, rows: int) -> pa.Array:
    """A default or a partition's value, for a column that a file lacks."""
    if value is None or not kind.is_primitive:
        return pa.nulls(rows, arrow_type(kind))
    if isinstance(kind, types.UUIDType):
        value = str(uuid.UUID(bytes=value) if isinstance(value, bytes) else value)
    held = pa.time64("us") if isinstance(kind, types.TimeType) else arrow_type(kind)
    if isinstance(kind, types.TimestampNanoType | types.TimestamptzNanoType):
        held = pa.timestamp("ns", held.tz)
    return conform(pa.repeat(pa.scalar(value, held), rows), arrow_type(kind))
