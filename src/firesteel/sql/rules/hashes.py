"""Digests of bytes, and Spark's hashes of rows."""

import hashlib
import zlib

import numpy as np
import pyarrow as pa
from pyarrow import types

from firesteel.core.arrays import Array
from firesteel.core.errors import shown
from firesteel.sql.expressions.conversions import BINARY
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import INT, LONG, STRING, Term
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule, by_row, templated
from firesteel.sql.types import simple_name

_SEED = 42


def _sha2(data: bytes, bits: int) -> str | None:
    return hashlib.new(f"sha{bits or 256}", data).hexdigest() if bits in (0, 224, 256, 384, 512) else None


def _is_hashable(kind: pa.DataType) -> bool:
    if types.is_list(kind):
        return not types.is_nested(kind.value_type) and _is_hashable(kind.value_type)
    if types.is_struct(kind):
        return simple_name(kind).startswith("struct") and all(_is_hashable(field.type) for field in kind)
    return not types.is_nested(kind) and not (types.is_decimal(kind) and kind.precision > 18)


def _as_bytes(values: pa.Array) -> pa.Array:
    """A value hashes as its bytes do: four of them, or eight for a wide type."""
    kind = values.type
    if kind in (STRING, BINARY):
        return values
    if types.is_decimal(kind):
        numbers = np.array([int(x.scaleb(kind.scale)) for x in values.to_pylist()], np.int64)
    elif types.is_floating(kind):  # Java has one NaN, and Spark one zero.
        numbers = np.where(np.isnan(values), np.nan, values.to_numpy() + 0).astype(f"f{kind.byte_width}")
    else:
        numbers = values.cast(LONG if kind.bit_width == 64 else INT).to_numpy()
    fixed = pa.Array.from_buffers(pa.binary(numbers.itemsize), len(values), [None, pa.py_buffer(numbers)])
    return fixed.cast(BINARY)


def _of_rows(name: str, kind: pa.DataType) -> Rule:
    def stir(states: Array, rows: Array, values: pa.Array) -> None:
        """Each value's hash is seeded by the one before it in its row. A null changes nothing."""
        from firesteel.algorithms.text import row_hashes

        rows, values = rows[values.is_valid().to_numpy(zero_copy_only=False)], values.drop_null()
        if types.is_list(values.type):
            stir(states, np.repeat(rows, values.value_lengths()), values.flatten())
        elif types.is_struct(values.type):
            for field in values.flatten():
                stir(states, rows, field)
        elif len(values):
            row_hashes.stir(name, _as_bytes(values), rows, states)

    def run(*columns: pa.Array) -> pa.Array:
        states = np.full(len(columns[0]), _SEED, np.uint64)
        for values in columns:
            stir(states, np.arange(len(states)), values)
        return pa.array(states.astype(f"i{kind.byte_width}"))

    def rule(first: Term, *rest: Term) -> Term:
        for x in (first, *rest):
            if not _is_hashable(x.type):
                raise Unsupported(f"{name} of {shown(x.name)}, which is {simple_name(x.type)}")
        return of_values(name, run, kind, first, *rest, nullable=False)

    return rule


def _crc32(data: bytes) -> int:
    return zlib.crc32(data)


RULES: dict[str, Rule] = {
    "md5": templated("md5({0})", [BINARY], STRING),
    "sha1": templated("sha1({0})", [BINARY], STRING),
    "sha2": by_row(_sha2, [BINARY, INT], STRING, nullable=True),
    "crc32": by_row(_crc32, [BINARY], LONG),
    "hash": _of_rows("hash", INT),
    "xxhash64": _of_rows("xxhash64", LONG),
}
SYNONYMS = {"sha": "sha1"}
