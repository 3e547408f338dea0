"""The Iceberg schema of a new table, and the Arrow types of a table's files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import pyarrow as pa
from pyiceberg import types
from pyiceberg.schema import Schema, index_by_name, make_compatible_name
from pyiceberg.table.metadata import TableMetadata

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field, is_matrix, is_vector
from firesteel.sql.catalogs.iceberg.writing.vectors import DOUBLES
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.types import simple_name

_ATOMS: dict[pa.DataType, types.IcebergType] = {
    pa.bool_(): types.BooleanType(),
    pa.int8(): types.IntegerType(),
    pa.int16(): types.IntegerType(),
    pa.int32(): types.IntegerType(),
    pa.int64(): types.LongType(),
    pa.float32(): types.FloatType(),
    pa.float64(): types.DoubleType(),
    pa.string(): types.StringType(),
    pa.binary(): types.BinaryType(),
    pa.date32(): types.DateType(),
    pa.timestamp("us"): types.TimestampType(),
    pa.timestamp("us", "UTC"): types.TimestamptzType(),
}
_STORED = {iceberg: arrow for arrow, iceberg in _ATOMS.items()}  # The widest type wins.


def check_distinct(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise AnalysisException(
                f"two columns are named {shown(name)}. Rename or drop one before writing."
            )
        seen.add(name.lower())


def new_schema(content: Relation | Sequence[Field], replaced: TableMetadata | None) -> Schema:
    """As in Spark, only a declared column can be NOT NULL, and a name keeps its id in a replacement."""
    is_declared = not isinstance(content, Relation)
    known = index_by_name(replaced.schema()) if replaced else {}
    fresh = count(replaced.last_column_id + 1 if replaced else 1)

    def id_of(path: str) -> int:
        return known.pop(path, None) or next(fresh)

    def nested(fields: Sequence[Field], prefix: str) -> Iterator[types.NestedField]:
        check_distinct(prefix + field.name for field in fields)
        check_distinct(prefix + make_compatible_name(field.name) for field in fields)
        for number, field in [(id_of(prefix + field.name), field) for field in fields]:
            kind, comment = converted(field.type, prefix + field.name), field.notes.get("comment")
            required = is_declared and not field.nullable
            yield types.NestedField(number, field.name, kind, required, comment and str(comment))

    def part(kind: pa.DataType, path: str) -> tuple[int, types.IcebergType]:
        return id_of(path), converted(kind, path)

    def converted(kind: pa.DataType, path: str) -> types.IcebergType:
        kind = DOUBLES if is_vector(kind) else kind
        if kind in _ATOMS:
            return _ATOMS[kind]
        if pa.types.is_decimal(kind):
            return types.DecimalType(kind.precision, kind.scale)
        if pa.types.is_map(kind):
            return types.MapType(
                *part(kind.key_type, f"{path}.key"), *part(kind.item_type, f"{path}.value"), False
            )
        if pa.types.is_list(kind):
            return types.ListType(*part(kind.value_type, f"{path}.element"), False)
        if pa.types.is_struct(kind) and kind.num_fields and not is_matrix(kind):
            return types.StructType(*nested([Field(f.name, f.type, f.nullable) for f in kind], f"{path}."))
        raise AnalysisException(
            f"column {shown(path)} is {simple_name(kind)}, which a table cannot store. Cast it, or drop it."
        )

    if not (columns := content.schema.fields if isinstance(content, Relation) else content):
        raise AnalysisException("the table would have no columns. Select at least one.")
    return Schema(*nested(columns, ""))


def stored_field(field: types.NestedField) -> pa.Field:
    """Readers find a column by its id. Its name is spelled as Iceberg's own writers spell it."""
    name, ids = make_compatible_name(field.name), {"PARQUET:field_id": str(field.field_id)}
    return pa.field(name, stored_type(field.field_type), not field.required, ids)


def stored_type(kind: types.IcebergType) -> pa.DataType:
    match kind:
        case types.StructType():
            return pa.struct(map(stored_field, kind.fields))
        case types.ListType():
            return pa.list_(stored_field(kind.element_field))
        case types.MapType():
            return pa.map_(stored_field(kind.key_field), stored_field(kind.value_field))
        case types.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
    if kind not in _STORED:
        raise Unsupported(f"writing to a table that has a column of Iceberg's type {kind}")
    return _STORED[kind]
