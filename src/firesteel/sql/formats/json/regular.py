"""Pieces in which each line is an object, and each field keeps to one type. Arrow reads those quickly."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from pyarrow.types import is_list, is_struct

from firesteel.sql.formats.json.nesting import is_too_deep
from firesteel.sql.formats.json.pieces import Piece

_PLAIN = (pa.string(), pa.bool_(), pa.int32(), pa.int64(), pa.float64())


class Irregular(Exception):
    """A piece needs Python's decoder, or other types."""


def all_columns(kind: pa.DataType, piece: Piece) -> list[pa.Array]:
    """Of a piece that has no other fields."""
    if not (found := columns(piece, kind, others="error")):
        raise Irregular
    return found


def columns(piece: Piece, kind: pa.DataType, others: str = "ignore") -> list[pa.Array] | None:
    """The fields of a struct, or None if the piece is not regular."""
    if not _is_plain(kind) or (table := _table(piece, pa.schema(kind), others)) is None:
        return None
    return [column.combine_chunks() for column in table.columns]


def type_of(piece: Piece) -> pa.DataType | None:
    if (table := _table(piece, None, "infer")) is None:
        return None
    with suppress(OverflowError, pa.ArrowInvalid):
        table.validate()
        return pa.struct(
            (name, _type(each.combine_chunks())) for name, each in zip(table.column_names, table.columns)
        )
    return None


def _type(values: pa.Array) -> pa.DataType:
    kind = values.type
    if is_struct(kind):
        return pa.struct((field.name, _type(part)) for field, part in zip(kind, values.flatten()))
    if is_list(kind):
        return pa.list_(_type(values.values))
    if kind == pa.string() and not pc.max(pc.binary_length(values)).as_py():
        return pa.null()
    if kind == pa.float64() and pc.greater_equal(pc.abs(values), 2.0**63).true_count:
        raise OverflowError  # It may be a whole number, which Spark keeps exact.
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _is_plain(kind: pa.DataType) -> bool:
    if is_struct(kind):
        return all(field.nullable and _is_plain(field.type) for field in kind)
    return _is_plain(kind.value_type) if is_list(kind) else kind in _PLAIN


def _table(piece: Piece, schema: pa.Schema | None, others: str) -> pa.Table | None:
    data, count = piece.data.to_pybytes(), len(piece.lines)
    if piece.is_one_record or not data.startswith(b"{") or data.count(b"}\n{") + 1 != count:
        return None
    if is_too_deep(data):
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data))
    parsing = pyarrow.json.ParseOptions(schema, unexpected_field_behavior=others)
    with suppress(pa.ArrowInvalid):
        table = pyarrow.json.read_json(pa.BufferReader(data), reading, parsing)
        return table if len(table) == count else None
    return None
