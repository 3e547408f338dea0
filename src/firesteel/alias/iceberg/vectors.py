"""Vectors as arrays of doubles, since Iceberg has no type for them."""

from typing import Any

from pyspark.sql import functions, types

from firesteel.ml.functions import vector_to_array
from firesteel.sql.catalogs.limits import WIDEST_SPARSE, too_wide


def without_vectors(frame: Any) -> Any:
    """The very frame, if it has none."""
    fields = frame.schema.fields
    if not any(_holds_vector(field.dataType) for field in fields):
        return frame
    numbered = frame.toDF(*(f"_{place}" for place in range(len(fields))))  # Names may repeat in an insert.
    columns = (_converted(numbered[place], field.dataType, field.name) for place, field in enumerate(fields))
    return numbered.select(*columns).toDF(*frame.columns)


def _holds_vector(kind: Any) -> bool:
    if isinstance(kind, types.StructType):
        return any(_holds_vector(field.dataType) for field in kind)
    inner = getattr(kind, "elementType", None) or getattr(kind, "valueType", None)
    return _holds_vector(inner) if inner else type(kind).__name__ == "VectorUDT"


def _converted(column: Any, kind: Any, name: str) -> Any:
    if not _holds_vector(kind):
        return column
    if isinstance(kind, types.ArrayType):
        return functions.transform(column, lambda each: _converted(each, kind.elementType, name))
    if isinstance(kind, types.MapType):
        return functions.transform_values(column, lambda _, each: _converted(each, kind.valueType, name))
    if isinstance(kind, types.StructType):
        value = functions.struct(*(_converted(column[f.name], f.dataType, name).alias(f.name) for f in kind))
    else:
        is_wide = functions.unwrap_udt(column)["size"] > WIDEST_SPARSE  # A dense one has no size.
        refusal = functions.raise_error(too_wide(name, f"over {WIDEST_SPARSE:,}"))
        value = functions.when(is_wide, refusal).otherwise(vector_to_array(column)).cast("array<double>")
    return functions.when(column.isNotNull(), value)
