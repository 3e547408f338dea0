"""Schemas in Spark's JSON form, which Spark also stores in Parquet files to mark vectors and metadata."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pyarrow as pa

from firesteel.core.errors import AnalysisException
from firesteel.core.long_json import Alike, LongList, to_json
from firesteel.core.schema import MATRIX, VECTOR, Field, Schema, is_matrix, is_vector, plain_type
from firesteel.core.vector_marks import with_mark_of

PARQUET_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_WIDE = 1000

_ATOMS = {
    "void": pa.null(),
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
    "interval day to second": pa.duration("us"),
    "interval day": pa.duration("s"),
}
_NAMES = {kind: name for name, kind in _ATOMS.items()}


@lru_cache(256)
def type_to_json(kind: pa.DataType) -> Any:
    """Callers share the result, and must not edit it."""
    kind, types = plain_type(kind), pa.types
    if kind in _NAMES:
        return _NAMES[kind]
    if types.is_timestamp(kind):
        return "timestamp" if kind.tz else "timestamp_ntz"
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    if is_vector(kind) or is_matrix(kind):
        name, struct = ("VectorUDT", VECTOR) if is_vector(kind) else ("MatrixUDT", MATRIX)
        classes = {"class": f"org.apache.spark.ml.linalg.{name}", "pyClass": f"pyspark.ml.linalg.{name}"}
        return {"type": "udt", **classes, "sqlType": _struct_to_json(struct)}
    if types.is_map(kind):
        parts = {"keyType": type_to_json(kind.key_type), "valueType": type_to_json(kind.item_type)}
        return {"type": "map", **parts, "valueContainsNull": kind.item_field.nullable}
    if types.is_list(kind):
        item = kind.value_field
        return {"type": "array", "elementType": type_to_json(item.type), "containsNull": item.nullable}
    if types.is_struct(kind):
        return _struct_to_json(kind)
    if types.is_interval(kind):
        raise AnalysisException(
            "an INTERVAL cannot be a column, or stand for another value. Add it to a date or a timestamp."
        )
    raise AnalysisException(f"Spark has no type for Arrow's {kind}. Cast or drop that column.")


def _struct_to_json(struct: Iterable[pa.Field]) -> dict[str, Any]:
    return schema_to_json(Field(field.name, field.type, field.nullable) for field in struct)


def schema_to_json(schema: Iterable[Field]) -> dict[str, Any]:
    fields = [
        {"name": f.name, "type": type_to_json(f.type), "nullable": f.nullable, "metadata": f.metadata()}
        for f in schema
    ]
    return {"type": "struct", "fields": fields}


def type_from_json(value: Any) -> pa.DataType:
    """A type that Arrow lacks becomes an opaque one, so that only a stage that reads it is refused."""
    if isinstance(value, str):
        if decimal := re.fullmatch(r"decimal\((\d+),\s*(\d+)\)", value):
            return pa.decimal128(int(decimal[1]), int(decimal[2]))
        if re.fullmatch(r"(var)?char\(\d+\)", value):
            return pa.string()
        return _ATOMS[value] if value in _ATOMS else pa.opaque(pa.null(), value, "spark")
    match value["type"]:
        case "udt":
            return type_from_json(value["sqlType"])
        case "array":
            return pa.list_(pa.field("element", type_from_json(value["elementType"]), value["containsNull"]))
        case "map":
            item = type_from_json(value["valueType"])
            field = pa.field("value", item, value.get("valueContainsNull", True) or item == pa.null())
            return pa.map_(type_from_json(value["keyType"]), field)
    fields = schema_from_json(value)
    return pa.struct([pa.field(f.name, f.type, f.nullable or f.type == pa.null()) for f in fields])


def schema_from_json(value: Mapping[str, Any]) -> Schema:
    if not all(isinstance(f["name"], str) for f in value["fields"]):
        raise ValueError("a field's name is not text")
    return Schema(
        Field.parse(f["name"], type_from_json(f["type"]), f["nullable"], f.get("metadata"))
        for f in value["fields"]
    )


def type_name(kind: pa.DataType) -> str:
    """A short name for messages."""
    if is_vector(kind):
        return "vector"
    return _NAMES.get(plain_type(kind)) or str(kind)


def schema_from_arrow(schema: pa.Schema) -> Schema:
    """With the column metadata that Spark, or `with_spark_schema`, left on the table."""
    kinds = [plain_type(f.type) for f in schema]
    try:
        stored = json.loads((schema.metadata or {}).get(PARQUET_KEY, '{"fields": []}'))
        metadata = {field["name"]: field.get("metadata") for field in stored["fields"]}
        fields = [
            Field.parse(f.name, kind, f.nullable, metadata.get(f.name)) for f, kind in zip(schema, kinds)
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise AnalysisException(
            f"the table's Spark metadata is damaged ({type(error).__name__}). "
            "Write the table again, or drop the metadata with Arrow's replace_schema_metadata()."
        ) from None
    return Schema(with_mark_of(f.type, field) for f, field in zip(schema, fields))


def _spark_has_type(field: Field) -> bool:
    try:
        return bool(type_to_json(field.type))
    except AnalysisException:
        return False


def streamed(field: Field) -> Field:
    """With metadata for `to_json`, whose long lists are spelled as they are written."""
    if field.attribute and len(values := field.attribute.values or ()) >= _WIDE:
        metadata = replace(field.attribute, values=()).metadata()
        metadata["ml_attr"]["vals"] = LongList([Alike(lambda _, value: value, range(len(values)), values)])
        return replace(field, attribute=None, notes={**field.notes, **metadata})
    if field.slots is None or field.slots.size < _WIDE:
        return field
    return replace(field, slots=None, notes={**field.notes, **field.slots.metadata(LongList)})


def with_spark_schema(table: pa.Table, schema: Schema | None = None) -> pa.Table:
    """The table, marked so that Spark reads its vectors as vectors and keeps its column metadata."""
    fields = filter(_spark_has_type, schema or schema_from_arrow(table.schema))
    stored = to_json(schema_to_json(map(streamed, fields)))
    return table.replace_schema_metadata({**(table.schema.metadata or {}), PARQUET_KEY: stored})
