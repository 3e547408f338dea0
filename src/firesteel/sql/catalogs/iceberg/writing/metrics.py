"""The counts and bounds by which readers skip a data file, from its Parquet footer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import FileMetaData
from pyiceberg import types
from pyiceberg.conversions import to_bytes
from pyiceberg.schema import Schema
from pyiceberg.utils import truncate
from pyiceberg.utils.decimal import unscaled_to_decimal

from firesteel.core.errors import IllegalArgumentException, shown

_SETTING = "write.metadata.metrics"


class _Leaf(NamedTuple):
    field: types.NestedField
    mode: str  # none, counts, truncate or full
    length: int | None


class Metrics:
    def __init__(self, schema: Schema, properties: Mapping[str, str]) -> None:
        self._schema, self._properties = schema, properties
        self._leaves = list(self._within(schema.as_struct(), is_repeated=False))

    def _within(self, kind: types.IcebergType, is_repeated: bool) -> Iterator[_Leaf]:
        """In the order of Parquet's columns."""
        is_repeated |= not isinstance(kind, types.StructType)
        parts = (getattr(kind, f"{name}_field", None) for name in ("element", "key", "value"))
        for field in getattr(kind, "fields", None) or filter(None, parts):
            if not field.field_type.is_primitive:
                yield from self._within(field.field_type, is_repeated)
                continue
            own = self._properties.get(f"{_SETTING}.column.{self._schema.find_column_name(field.field_id)}")
            mode = (own or self._properties.get(f"{_SETTING}.default", "truncate(16)")).strip().lower()
            if not (found := re.fullmatch(r"none|counts|full|truncate\(([1-9]\d*)\)", mode)):
                raise IllegalArgumentException(
                    f"{_SETTING} is {shown(mode)}. Set it to none, counts, full or such as truncate(16)."
                )
            yield _Leaf(field, "none" if is_repeated else mode, int(found[1]) if found[1] else None)

    def of(self, footer: FileMetaData, table: pa.Table) -> dict[str, Any]:
        """As the arguments of a DataFile."""
        groups = list(map(footer.row_group, range(footer.num_row_groups)))
        found: dict[str, dict[int, Any]] = defaultdict(dict)
        for place, (field, mode, length) in enumerate(self._leaves):
            chunks = [group.column(place) for group in groups]
            values = {"column_sizes": sum(chunk.total_compressed_size for chunk in chunks)}
            parts: list[Any] = [chunk.statistics for chunk in chunks] if mode != "none" else [None]
            if all(part is not None for part in parts):
                values |= {"value_counts": len(table), "null_value_counts": sum(p.null_count for p in parts)}
                if isinstance(field.field_type, types.FloatType | types.DoubleType):
                    nans = pc.is_nan(column_of(table, self._schema, field.field_id))
                    values["nan_value_counts"] = pc.sum(nans, min_count=0).as_py()
                parts = [part for part in parts if part.num_values]
                # Parquet keeps no bounds for a long text, and those of the other groups would hide its row.
                if mode != "counts" and parts and all(part.has_min_max for part in parts):
                    values |= _bounds(field.field_type, parts, length)
            for name, value in values.items():
                found[name][field.field_id] = value
        firsts = (group.column(0) for group in groups)
        starts = [chunk.dictionary_page_offset or chunk.data_page_offset for chunk in firsts]
        return {"record_count": len(table), "split_offsets": starts, "nan_value_counts": {}, **found}


def column_of(table: pa.Table, schema: Schema, field_id: int) -> pa.ChunkedArray:
    """It may lie within structs."""
    accessor = schema.accessor_for_field(field_id)
    column = table.column(accessor.position)
    while accessor.inner:
        accessor = accessor.inner
        column = column.flatten()[accessor.position]
    return column


def _bounds(kind: Any, parts: list[Any], length: int | None) -> dict[str, Any]:
    def value(raw: Any) -> Any:
        if isinstance(kind, types.DecimalType):
            return unscaled_to_decimal(
                raw if isinstance(raw, int) else int.from_bytes(raw, signed=True), kind.scale
            )
        return raw.decode() if isinstance(kind, types.StringType) else raw

    try:
        low, high = min(value(part.min_raw) for part in parts), max(value(part.max_raw) for part in parts)
    except UnicodeDecodeError:  # Spark's text may hold any bytes.
        return {}
    if isinstance(low, str):
        low, high = low[:length], truncate.truncate_upper_bound_text_string(high, length)
    elif isinstance(low, bytes):
        low, high = low[:length], truncate.truncate_upper_bound_binary_string(high, length)
    bounds = {"lower_bounds": low, "upper_bounds": high}
    return {name: to_bytes(kind, bound) for name, bound in bounds.items() if bound is not None}
