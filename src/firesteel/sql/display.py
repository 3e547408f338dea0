"""Frames, values and schemas as the text that Spark prints."""

import datetime as dt
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.schema import is_matrix, is_vector
from firesteel.core.text import java_number
from firesteel.sql.settings import time_zone
from firesteel.sql.types import ArrayType, DataType, MapType, StructType, UserDefinedType
from firesteel.sql.values import to_python

# The scripts that Spark counts as two columns wide.
_WIDE = re.compile(
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6]"
)
_ESCAPES = str.maketrans({char: "\\" + letter for char, letter in zip("\n\r\t\f\b\v\a", "nrtfbva")})


def cell_text(value: Any, kind: pa.DataType, null: str = "NULL") -> str:
    types = pa.types
    if value is None:
        return null
    if types.is_floating(kind):
        return java_number(np.float32(value) if kind == pa.float32() else float(value))
    if is_vector(kind):
        numbers = f"[{','.join(map(java_number, value.values))}]"
        is_sparse = hasattr(value, "indices")
        return f"({value.size},[{','.join(map(str, value.indices))}],{numbers})" if is_sparse else numbers
    if is_matrix(kind):
        return _matrix_text(value)
    if types.is_struct(kind):
        return "{" + ", ".join(cell_text(part, field.type, null) for part, field in zip(value, kind)) + "}"
    if types.is_map(kind):
        pairs = ((cell_text(k, kind.key_type), cell_text(v, kind.item_type, null)) for k, v in value.items())
        return "{" + ", ".join(map(" -> ".join, pairs)) + "}"
    if types.is_list(kind):
        return f"[{', '.join(cell_text(item, kind.value_type, null) for item in value)}]"
    if isinstance(value, dt.datetime):
        local = value.astimezone(time_zone()).replace(tzinfo=None) if kind.tz else value
        return str(local).rstrip("0") if local.microsecond else str(local)
    if isinstance(value, dt.timedelta):
        return _interval_text(value, kind)
    if isinstance(value, bytearray):
        return f"[{value.hex(' ').upper()}]"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value).lower() if types.is_boolean(kind) else str(value)


def _interval_text(span: dt.timedelta, kind: pa.DataType) -> str:
    sign, size = "-" * (span.days < 0), abs(span)
    if kind.unit == "s":
        return f"INTERVAL '{sign}{size.days}' DAY"
    clock = f"{dt.datetime.min + size % dt.timedelta(1):%H:%M:%S.%f}".rstrip("0").rstrip(".")
    return f"INTERVAL '{sign}{size.days} {clock}' DAY TO SECOND"


def _matrix_text(matrix: Any) -> str:
    if hasattr(matrix, "colPtrs"):
        outer = np.repeat(np.arange(len(matrix.colPtrs) - 1), np.diff(matrix.colPtrs))
        rows, columns = (outer, matrix.rowIndices) if matrix.isTransposed else (matrix.rowIndices, outer)
        entries = (f"({r},{c}) {java_number(v)}" for r, c, v in zip(rows, columns, matrix.values))
        return "\n".join([f"{matrix.numRows} x {matrix.numCols} CSCMatrix", *entries])
    cells = [[java_number(value) for value in row] for row in matrix.toArray()]
    widths = [max(map(len, column)) + 2 for column in zip(*cells)]
    return "\n".join("".join(map(str.ljust, row, widths)) for row in cells)


def column_text(column: pa.Array | pa.ChunkedArray, inner_null: str = "NULL") -> list[str | None]:
    return [None if v is None else cell_text(v, column.type, inner_null) for v in to_python(column)]


def table_text(table: pa.Table, rows: int, limit: int, vertical: bool) -> str:
    """The first rows, in cells of at most `limit` characters. A limit of 0 means none."""
    names = [name.translate(_ESCAPES) for name in table.column_names]
    columns = [[cut(cell, limit) for cell in column_text(c)] for c in table.slice(0, rows).columns]
    count = min(rows, len(table))
    text = (_records if vertical else _grid)(names, columns, count, limit)
    if vertical and not count:
        return "(0 rows)\n"
    return text + (f"only showing top {rows} row{'s' * (rows != 1)}\n" if len(table) > rows else "")


def cut(cell: str | None, limit: int) -> str:
    text = "NULL" if cell is None else cell.translate(_ESCAPES)
    if not 0 < limit < len(_units(text)) // 2:
        return text
    end = "" if limit < 4 else "..."
    kept = _units(text)[: 2 * (limit - len(end))].decode("utf-16-le", "surrogatepass")
    return kept.encode(errors="replace").decode() + end


def _units(text: str) -> bytes:
    """Java measures text in units of two bytes, and an emoji has two of them."""
    return text.encode("utf-16-le")


def _width(text: str) -> int:
    return len(_units(text)) // 2 + len(_WIDE.findall(text))


def _padded(text: str, width: int, left: bool = False) -> str:
    room = " " * (width - _width(text))
    return room + text if left else text + room


def _grid(names: list[str], columns: list[list[str]], count: int, limit: int) -> str:
    columns = [[name, *cells] for name, cells in zip(names, columns)]
    widths = [max(3, *map(_width, cells)) for cells in columns]
    rule = "+" + "+".join("-" * width for width in widths) + "+\n"
    header, *lines = (
        "|" + "|".join(_padded(cells[row], width, limit > 0) for cells, width in zip(columns, widths)) + "|\n"
        for row in range(count + 1)
    )
    return "".join([rule, header, rule, *lines, rule])


def _records(names: list[str], columns: list[list[str]], count: int, limit: int) -> str:
    left = max([3, *map(_width, names)])
    right = max([3, *(_width(cell) for cells in columns for cell in cells)])
    lines = []
    for row in range(count):
        lines.append(f"-RECORD {row}".ljust(left + right + 5, "-"))
        lines += [
            f" {_padded(name, left)} | {_padded(cells[row], right)} " for name, cells in zip(names, columns)
        ]
    return "\n".join(lines) + "\n"


def schema_tree(schema: StructType, level: int | None) -> str:
    return "\n".join(["root", *_branches(schema, " |", level or -1), ""])


def _branches(kind: DataType, prefix: str, depth: int) -> Iterator[str]:
    parts: list[tuple[str, DataType, str]] = []
    if isinstance(kind, StructType):
        parts = [(f.name.translate(_ESCAPES), f.dataType, f" (nullable = {f.nullable})") for f in kind]
    elif isinstance(kind, ArrayType):
        parts = [("element", kind.elementType, f" (containsNull = {kind.containsNull})")]
    elif isinstance(kind, MapType):
        note = f" (valueContainsNull = {kind.valueContainsNull})"
        parts = [("key", kind.keyType, ""), ("value", kind.valueType, note)]
    for name, part, note in parts if depth else []:
        spelled = part.simpleString() if isinstance(part, UserDefinedType) else part.jsonValue()
        spelled = spelled if isinstance(spelled, str) else part.typeName()
        yield f"{prefix}-- {name}: {spelled}{note.replace('True', 'true').replace('False', 'false')}"
        yield from _branches(part, prefix + "    |", depth - 1)
