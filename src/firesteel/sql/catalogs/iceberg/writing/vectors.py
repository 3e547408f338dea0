"""Iceberg has no vectors, so they are stored as arrays of doubles."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.schema import is_vector
from firesteel.core.vector_columns import vector_sizes
from firesteel.sql.catalogs.limits import WIDEST_SPARSE, too_wide
from firesteel.sql.rules.vectors import as_arrays

DOUBLES = pa.list_(pa.float64())
_CELLS_AT_ONCE = 1 << 21


def arrays_of(vectors: pa.Array, name: str) -> pa.Array:
    if vectors.null_count == len(vectors):
        return pa.nulls(len(vectors), DOUBLES)
    if not vectors.null_count:
        return as_arrays(vectors, DOUBLES, name)
    absent = vectors.is_null().to_numpy(zero_copy_only=False)
    places = pa.array(np.cumsum(~absent) - 1, mask=absent)
    return as_arrays(vectors.drop_null(), DOUBLES, name).take(places)


def in_pieces(rows: pa.StructArray) -> Iterator[pa.StructArray]:
    """Slices that stay small when their vectors are spelled out."""
    cells = sum(_cells(column, field.name) for field, column in zip(rows.type, rows.flatten()))
    step = max(1, len(rows) // (1 + cells // _CELLS_AT_ONCE) + 1)
    return (rows.slice(start, step) for start in range(0, len(rows), step))


def _cells(values: pa.Array, name: str) -> int:
    kind = values.type
    if is_vector(kind):
        sizes = vector_sizes(values).clip(0)
        if (
            widest := sizes[values.field("type").fill_null(1).to_numpy() == 0].max(initial=0)
        ) > WIDEST_SPARSE:
            raise IllegalArgumentException(too_wide(name, f"{widest:,}"))
        return int(sizes.sum(dtype=np.int64))
    if pa.types.is_struct(kind):
        return sum(_cells(part, name) for part in values.flatten())
    if pa.types.is_map(kind):
        values = as_entries(values)
    return _cells(values.flatten(), name) if pa.types.is_list(values.type) else 0


def as_entries(maps: pa.Array) -> pa.Array:
    """Lists of keys and values."""
    return maps.view(pa.list_(pa.field("entries", maps.type.field(0).type, nullable=False)))
