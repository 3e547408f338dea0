"""Conversion between Python's values and Arrow's columns, by PySpark's rules."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import MATRIX, VECTOR, is_matrix, is_vector
from firesteel.sql.row import named_row
from firesteel.sql.types import simple_name
from firesteel.sql.vector_objects import from_vectors

TIMESTAMP = pa.timestamp("us", "UTC")
_BOOLS, _BYTES, _LISTS = (bool, np.bool_), (bytes, bytearray), (list, np.ndarray)
_ATOMS: list[tuple[Any, pa.DataType]] = [
    (_BOOLS, pa.bool_()),
    (Integral, pa.int64()),
    (Real, pa.float64()),
    (str, pa.string()),
    (_BYTES, pa.binary()),
    (Decimal, pa.decimal128(38, 18)),
    (dt.datetime, TIMESTAMP),
    (dt.date, pa.date32()),
    (dt.timedelta, pa.duration("us")),
]


def linalg_type(value: Any) -> pa.DataType | None:
    """VECTOR or MATRIX for such an object. PySpark's count too, so this goes by shape, not by class."""
    if not hasattr(value, "toArray"):
        return None
    return MATRIX if hasattr(value, "numRows") else VECTOR


def field_names(row: Any) -> Sequence[str] | None:
    """The names that a Row or a named tuple carries."""
    return getattr(row, "__fields__", None) or getattr(row, "_fields", None)


def infer_type(values: Sequence[Any], column: str) -> pa.DataType:
    examples = {type(value): value for value in values if value is not None}.values()
    present = [value for value in values if value is not None]
    if not present:
        return pa.null()
    if all(isinstance(example, _LISTS) for example in examples):
        return pa.list_(pa.field("element", infer_type([x for value in present for x in value], column)))
    if all(isinstance(example, Mapping) for example in examples):
        keys, items = [k for v in present for k in v], [x for v in present for x in v.values()]
        return pa.map_(infer_type(keys or [""], column), infer_type(items, column))
    if all(isinstance(example, tuple) for example in examples):
        names = field_names(present[0]) or [f"_{n + 1}" for n in range(len(present[0]))]
        return pa.struct([(name, infer_type(part, column)) for name, part in zip(names, zip(*present))])
    kinds = {_atom_type(example, column) for example in examples}
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()
    if pa.string() in kinds and not kinds & {VECTOR, MATRIX}:
        return pa.string()
    if len(kinds) > 1:
        raise IllegalArgumentException(
            f"column {shown(column)} mixes {' and '.join(shown(example) for example in examples)}. "
            "Give its values one type."
        )
    return kinds.pop()


def _atom_type(value: Any, column: str) -> pa.DataType:
    kind = linalg_type(value) or next((kind for cls, kind in _ATOMS if isinstance(value, cls)), None)
    if kind is None:
        raise IllegalArgumentException(
            f"column {shown(column)} holds {shown(value)}, which fits no one type with its other values. "
            "Convert them to numbers, text, lists or vectors."
        )
    return kind


def from_python(values: Sequence[Any], kind: pa.DataType, column: str) -> pa.Array:
    if kind == VECTOR and (vectors := from_vectors(values)) is not None:
        return vectors
    write = _writer(kind)
    stored = []
    for value in values:
        try:
            stored.append(write(value))
        except (TypeError, ValueError, ArithmeticError):
            raise IllegalArgumentException(
                f"column {shown(column)} is of type {simple_name(kind)}, which cannot hold {shown(value)}. "
                "Change the value or the schema."
            ) from None
    return pa.array(stored, kind)


def _checked(accepted: Any, convert: Callable[[Any], Any] = lambda value: value) -> Callable[[Any], Any]:
    """Arrow alone would read 1.5 as the integer 1, and 'abc' as a list of letters."""

    def write(value: Any) -> Any:
        if value is not None and not isinstance(value, accepted):
            raise TypeError
        return None if value is None else convert(value)

    return write


def _writer(kind: pa.DataType) -> Callable[[Any], Any]:
    types = pa.types
    if types.is_floating(kind):
        return _checked((float, Real, Decimal), float)
    if types.is_integer(kind):
        return _checked((int, Integral), lambda value: _within(int(value), 1 << (kind.bit_width - 1)))
    if types.is_string(kind):
        return _checked(object, lambda value: str(value).lower() if isinstance(value, _BOOLS) else str(value))
    if types.is_decimal(kind):
        step, context = Decimal(1).scaleb(-kind.scale), Context(kind.precision, ROUND_HALF_UP)
        return _checked((Decimal, int), lambda value: Decimal(value).quantize(step, context=context))
    if types.is_timestamp(kind):
        return _checked(dt.datetime, lambda value: value.astimezone(dt.UTC) if kind.tz else value)
    if is_vector(kind) or is_matrix(kind):
        wanted = VECTOR if is_vector(kind) else MATRIX
        return _checked(object, lambda value: _linalg_parts(value, wanted))
    if types.is_map(kind):
        key, item = _writer(kind.key_type), _writer(kind.item_type)
        return _checked(Mapping, lambda value: [(key(k), item(v)) for k, v in value.items()])
    if types.is_list(kind):
        element = _writer(kind.value_type)
        return _checked((*_LISTS, tuple), lambda value: [element(x) for x in value])
    if types.is_struct(kind):
        writers = [_writer(field.type) for field in kind]

        def struct(value: Any) -> tuple[Any, ...]:
            parts = map(value.get, kind.names) if isinstance(value, Mapping) else value
            return tuple(write(part) for write, part in zip(writers, parts, strict=True))

        return _checked((tuple, list, Mapping), struct)
    return _checked(next((cls for cls, atom in _ATOMS if atom == kind), ()))


def _within(value: int, limit: int) -> int:
    if not -limit <= value < limit:
        raise OverflowError
    return value


def _linalg_parts(value: Any, kind: pa.DataType) -> tuple[Any, ...]:
    if linalg_type(value) is not kind:
        raise TypeError
    if kind is VECTOR:
        if hasattr(value, "indices"):
            return 0, int(value.size), value.indices, value.values
        return 1, None, None, value.toArray()
    sparse = hasattr(value, "colPtrs")
    places = (value.colPtrs, value.rowIndices) if sparse else (None, None)
    return int(not sparse), value.numRows, value.numCols, *places, value.values, bool(value.isTransposed)


def to_python(array: pa.Array | pa.ChunkedArray) -> list[Any]:
    """As `collect` gives them: vectors, matrices, Rows, dicts, and timestamps in local time."""
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in to_python(chunk)]
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return to_python(array.dictionary_decode())
    if is_vector(kind):
        values = _vectors(array)
    elif is_matrix(kind):
        values = [parts and _matrix(**parts) for parts in array.to_pylist()]
    elif types.is_struct(kind):
        names = kind.names
        values = [named_row(names, parts) for parts in zip(*map(to_python, array.flatten()))]
    elif types.is_map(kind):
        entries = list(zip(to_python(array.keys), to_python(array.items)))
        edges = array.offsets.to_pylist()
        values = [dict(entries[start:stop]) for start, stop in pairwise(edges)]
    elif types.is_list(kind) or types.is_large_list(kind):
        values = _cut(array, to_python(array.flatten()))
    elif types.is_timestamp(kind) and kind.tz:
        return [value and value.astimezone().replace(tzinfo=None) for value in array.to_pylist()]
    elif types.is_binary(kind):
        return [None if value is None else bytearray(value) for value in array.to_pylist()]
    elif (types.is_floating(kind) or types.is_integer(kind)) and not array.null_count:
        return array.to_numpy().tolist()
    else:
        return array.to_pylist()
    if not array.null_count:
        return values
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist())]


def _cut(lists: pa.Array, items: Any) -> list[Any]:
    stops = np.cumsum(lists.value_lengths().fill_null(0).to_numpy()).tolist()
    return [items[start:stop] for start, stop in zip([0, *stops], stops)]


def _vectors(array: pa.Array) -> list[Any]:
    from firesteel.core.vectors import DenseVector, SparseVector

    kinds, sizes, *lists = array.flatten()[:4]
    indices, values = (_cut(x, x.flatten().to_numpy(zero_copy_only=False, writable=True)) for x in lists)
    return [
        SparseVector(size, places, numbers) if kind == 0 else DenseVector(numbers)
        for kind, size, places, numbers in zip(kinds.to_pylist(), sizes.to_pylist(), indices, values)
    ]


def _matrix(type: int, colPtrs: Any, rowIndices: Any, **rest: Any) -> Any:
    from firesteel.core.matrices import DenseMatrix, SparseMatrix

    return DenseMatrix(**rest) if type else SparseMatrix(colPtrs=colPtrs, rowIndices=rowIndices, **rest)
