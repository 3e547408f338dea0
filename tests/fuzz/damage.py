"""Ways to damage a file of a saved model. Each is a description, and a function that gives the new bytes."""

import json
import math
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyarrow import parquet

GONE = object()
_LONG = "long " * 400


def _replacements(value):
    if isinstance(value, bool):
        return [not value, "a"]
    if isinstance(value, int):
        return [value + 1, value - 1, 0, -2, 2**31 - 1, 2**63 - 1, 10**30, 0.5, "a"]
    if isinstance(value, float):
        return [math.nan, math.inf, -1.0, 0.0, 1e300, "a", [value]]
    if isinstance(value, str):
        return ["", "x", "features", _LONG, 1, [value]]
    if isinstance(value, list):
        return [[], value[1:], value[:-1], value + value[-1:], value[::-1], [value], 1, "a"]
    if isinstance(value, dict) and "values" in value:  # Sound vectors and matrices of other sizes.
        return [value | change for change in _resized(value)]
    return [[], {}, 1]


def _resized(struct):
    if "numRows" not in struct:
        return [{"type": 0, "size": size, "indices": [], "values": []} for size in (0, 1, 2**31 - 1)]
    rows, columns = struct["numRows"], struct["numCols"]
    shapes = [(columns, rows), (rows, 0), (0, columns), (rows, columns + 1), (rows + 1, columns), (-1, -1)]
    dense = [{"type": 1, "numRows": a, "numCols": b, "values": [0.5] * (a * b)} for a, b in shapes]
    wide = {"type": 0, "numCols": 2**31 - 1, "colPtrs": [0] * (rows + 1), "isTransposed": True}
    return [*dense, wide | {"rowIndices": [], "values": []}]


def _changes(value, path=()):
    """Pairs of a path and what to put there. Of a list, only the ends change. JSON inside text counts too."""
    if not isinstance(value, tuple):  # Arrow aborts rather than write a map with a broken entry.
        yield from ((path, new) for new in [*_replacements(value), None, GONE] if new != value)
    if isinstance(value, str) and value[:1] in ("{", "["):
        with suppress(ValueError):
            yield from _changes(json.loads(value), (*path, json))
    elif isinstance(value, dict | list | tuple) and value:
        for key in value if isinstance(value, dict) else sorted({0, len(value) - 1}):
            yield from _changes(value[key], (*path, key))


def changed(value, path, new):
    if not path:
        return new
    if path[0] is json:
        return json.dumps(changed(json.loads(value), path[1:], new), default=lambda gone: None)
    copy = dict(value) if isinstance(value, dict) else list(value)
    copy[path[0]] = changed(value[path[0]], path[1:], new)
    if copy[path[0]] is GONE:
        del copy[path[0]]
    return tuple(copy) if isinstance(value, tuple) else copy


def _as_json(value):
    return json.dumps(value).encode()


def _as_parquet(schema, rows):
    """In the old types if the values fit them, and without checksums."""
    try:
        table = pa.Table.from_pylist(rows, schema)
        parquet.write_table(table, sink := pa.BufferOutputStream())
    except (pa.ArrowException, OverflowError, TypeError):
        parquet.write_table(pa.Table.from_pylist(rows), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def _retyped(table, place, change):
    table = table.set_column(place, table.field(place).name, change(table.column(place).combine_chunks()))
    parquet.write_table(table, sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


_TYPES = {
    "float32": lambda column: column.cast(_leaves_as(column.type, pa.float32()), safe=False),
    "int64": lambda column: column.cast(_leaves_as(column.type, pa.int64()), safe=False),
    "text": lambda column: column.cast(_leaves_as(column.type, pa.string())),
    "lists": lambda column: pa.ListArray.from_arrays(range(len(column) + 1), column),
    "nulls": lambda column: pa.nulls(len(column), column.type),
}


def _leaves_as(kind, leaf):
    if pa.types.is_struct(kind):
        return pa.struct((field.name, _leaves_as(field.type, leaf)) for field in kind)
    return pa.list_(_leaves_as(kind.value_type, leaf)) if hasattr(kind, "value_type") else leaf


def _scrambled(content, random):
    at = random.randrange(len(content))
    piece = random.choice(
        [b"", b"\0", b"\xff" * 4, b"9", b"-", bytes([content[at] ^ 1 << random.randrange(8)])]
    )
    return (
        content[:at] + piece + content[at + max(len(piece), 1) :] if random.random() < 0.9 else content[:at]
    )


def opened(file):
    """Its contents as plain values, and a function that makes a file's bytes of such values."""
    if file.suffix != ".parquet":
        return json.loads(file.read_bytes()), _as_json
    table = parquet.ParquetFile(file).read()
    return table.to_pylist(), partial(_as_parquet, table.schema)


def damages(file, random):
    content, (value, write) = file.read_bytes(), opened(file)
    if file.suffix == ".parquet":
        table = parquet.ParquetFile(file).read()
        for place, name in enumerate(table.column_names):
            for kind, change in _TYPES.items():
                yield f"{name} as {kind}", partial(_retyped, table, place, change)
        content = write(value)  # Checksums would stop nearly every change of a byte.
    else:
        yield "nested", lambda: b"[" * 100_000
    for path, new in _changes(value):
        place = ".".join("json" if key is json else str(key) for key in path)
        shown = "gone" if new is GONE else repr(new)[:60]
        yield f"{place} = {shown}", lambda path=path, new=new: write(changed(value, path, new))
    for number in range(20):
        yield f"bytes {number}", partial(bytes, _scrambled(content, random))
