"""Plain Python values, as JSON has them, to and from Arrow's columns."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.room import MAX_SLOTS
from firesteel.core.schema import VECTOR, Field, is_number, is_vector, plain_type
from firesteel.core.vector_columns import matrix_from_arrow, vector_sizes
from firesteel.core.vectors import DenseVector, SparseVector
from firesteel.sql.values import field_names, from_python, infer_type, to_python
from firesteel.sql.values.inference import BOOLS, LISTS

WIDEST_LIST = 10_000  # A longer vector is given as its size, indices and values.
_NUMBER = (float, int, Real, Decimal)

Types = tuple[pa.DataType, ...]
# Each input, and whether its type is only a guess that binds no value
Declared = Sequence[tuple[Field, bool]]


def getter(keys: Sequence[Any]) -> Callable[[Any], tuple[Any, ...]]:
    """As `itemgetter`, but it always gives a tuple."""
    return itemgetter(*keys) if len(keys) > 1 else lambda held: (held[keys[0]],) if keys else ()


def types_of(values: Sequence[Any], declared: Declared) -> Types:
    return tuple(type_of(value, *field) for value, field in zip(values, declared))


def type_of(value: Any, field: Field, loose: bool) -> pa.DataType:
    """The field's type if that holds the value, since JSON has 5 for 5.0. Otherwise the value's own.

    The stages then accept or refuse it, as they would a column of that type.
    """
    kind, types = field.type, pa.types
    if value is None or _is_pandas_gap(value):
        return kind
    if isinstance(value, _NUMBER) and not isinstance(value, BOOLS):
        if value != value and not loose:  # how pandas marks a gap
            return kind
        if not loose and is_number(kind) and (not types.is_integer(kind) or _is_whole(value, kind.bit_width)):
            return kind
        return pa.int64() if isinstance(value, int | np.integer) and _is_whole(value, 64) else pa.float64()
    if isinstance(value, str):
        return kind if types.is_temporal(kind) and _moment(value) else pa.string()
    if isinstance(value, dt.date | np.datetime64) and types.is_temporal(kind):
        return kind
    if isinstance(value, Mapping):
        if value.keys() == {"size", "indices", "values"} and not types.is_map(kind):
            return VECTOR
        if types.is_struct(kind) or types.is_map(kind):
            return kind
    if isinstance(value, np.ndarray) and not value.ndim:
        raise IllegalArgumentException(
            f"column {shown(field.name)} holds an array without dimensions. Pass its `item()`."
        )
    if isinstance(value, (*LISTS, tuple)):
        if is_vector(kind):
            return kind
        own = infer_type(list(value), field.name)
        if types.is_list(kind):
            item = Field(field.name, kind.value_type)
            return kind if all(type_of(each, item, loose) == item.type for each in value) else pa.list_(own)
        return VECTOR if is_number(own) and not loose else pa.list_(own)
    return infer_type([value], field.name)


def _is_pandas_gap(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")


def _is_whole(value: Any, bits: int) -> bool:
    return bool(-(1 << bits - 1) <= value < 1 << bits - 1 and value == int(value))


def _moment(text: str) -> dt.datetime | None:
    with suppress(ValueError):
        return dt.datetime.fromisoformat(text)
    return None


def column_of(values: Sequence[Any], field: Field) -> pa.Array:
    """From values for which `type_of` gave the field's type."""
    nan = () if pa.types.is_floating(field.type) else (float, np.floating, Decimal)
    values = [None if (isinstance(v, nan) and v != v) or _is_pandas_gap(v) else v for v in values]
    if is_vector(field.type):
        values = [as_vector(value, field.name) for value in values]
    elif pa.types.is_temporal(field.type):
        values = list(map(_as_moment, values))
    return from_python(values, field.type, field.name)


def _as_moment(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if hasattr(value, "nanosecond"):  # pandas's, which a table's column also rounds down
        return value.replace(nanosecond=0)
    return _moment(value) if isinstance(value, str) else value


def as_fields(row: Any) -> Mapping[str, Any] | None:
    """The fields of one row: a dict, a Row, a named tuple or a pandas Series."""
    if isinstance(row, Mapping):
        return row
    if isinstance(row, tuple) and (names := field_names(row)):
        return dict(zip(names, row))
    return row.to_dict() if type(row).__name__ == "Series" and hasattr(row, "iloc") else None


def as_vector(value: Any, name: str) -> Any:
    """A dict without indices is dense, as in Spark's JSON and in a row of an Arrow table."""
    if not isinstance(value, (*LISTS, tuple, Mapping)):
        return value
    try:
        if not isinstance(value, Mapping) or value.get("indices") is None:
            cells = np.asarray(value["values"] if isinstance(value, Mapping) else value)
            if cells.ndim == 1 and cells.dtype.kind in "biuf":
                return DenseVector(cells)
        elif value["size"] <= MAX_SLOTS:
            return SparseVector(value["size"], value["indices"], value["values"])
    except (ValueError, TypeError, OverflowError, AssertionError, LookupError):
        pass
    raise IllegalArgumentException(
        f"column {shown(name)} holds {shown(value)}, where a vector is needed. "
        "Give a list of numbers, or a dict of size, indices and values."
    )


def plain_values(column: pa.Array | pa.ChunkedArray | Matrix) -> list[Any]:
    """A column of results as `score` gives them in dicts. A vector is a list, unless it is very wide."""
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in plain_values(chunk)]
    if isinstance(column, Matrix):
        return _vectors(column)
    if not is_vector(plain_type(column.type)):
        values = to_python(column)
        return list(map(_plain, values)) if pa.types.is_nested(column.type) else values
    sizes, vectors = vector_sizes(column), [None] * len(column)
    for size in np.unique(sizes[sizes >= 0]):
        rows = np.flatnonzero(sizes == size)
        for row, vector in zip(rows.tolist(), _vectors(matrix_from_arrow(column.take(rows), "a result"))):
            vectors[row] = vector
    return vectors


def _vectors(matrix: Matrix) -> list[Any]:
    if matrix.width <= WIDEST_LIST:
        return matrix.to_dense().tolist()
    starts, indices, values = (each.tolist() for each in matrix.to_sparse().without_zeros().entries)
    return [
        {"size": matrix.width, "indices": indices[a:b], "values": values[a:b]} for a, b in pairwise(starts)
    ]


def _plain(value: Any) -> Any:
    if hasattr(value, "toArray"):
        return value.toArray().tolist()
    if isinstance(value, dict) or hasattr(value, "asDict"):
        return {key: _plain(item) for key, item in (value if type(value) is dict else value.asDict()).items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
