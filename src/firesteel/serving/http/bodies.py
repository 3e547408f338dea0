"""Requests' bodies to rows, within limits, and results to bodies."""

import base64
from decimal import Decimal
from operator import countOf
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from starlette.exceptions import HTTPException

JSON = "application/json"
ARROW = "application/vnd.apache.arrow.stream"
LARGEST_BODY = 16 << 20
MOST_ROWS = 100_000
DEEPEST = 32
_MOST_GROWTH = 64  # of an Arrow body, once its dictionaries are spelled out


def from_json(body: bytes) -> dict[str, Any] | list[Any]:
    try:
        rows = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise HTTPException(400, f"the body is not JSON: {error.msg}, at {place}.") from None
    if not isinstance(rows, dict | list):
        raise HTTPException(422, "the body holds no fields. Send an object, or an array of objects.")
    listed = rows if isinstance(rows, list) else []
    _check_rows(len(listed))
    # Each level takes a bracket, and the rows' own are all on one level.
    inner = body.count(b"[") + body.count(b"{") - countOf(map(type, listed), dict)
    if inner >= DEEPEST and _is_too_deep(rows):
        raise HTTPException(400, f"the body is nested more than {DEEPEST} deep. Send rows of fields.")
    return rows


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        inside = (each.values() if type(each) is dict else each for each in level)
        if not (level := [item for items in inside for item in items if type(item) in (dict, list)]):
            return False
    return True


def _check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise HTTPException(413, f"the body has {count:,} rows. Send at most {MOST_ROWS:,} at a time.")


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_spelled, option=orjson.OPT_NON_STR_KEYS)


def _spelled(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    return float(value) if isinstance(value, Decimal) else str(value)


def from_arrow(body: bytes) -> pa.Table:
    """Arrow's reader trusts its input, and so do kernels. So all of it is checked here."""
    try:
        if any(map(_is_compressed, pa.ipc.MessageReader.open_stream(body))):
            raise HTTPException(415, "the Arrow stream is compressed. Send it without compression.")
        table = pa.ipc.open_stream(body).read_all()
        _check_rows(table.num_rows)
        table.validate(full=True)
        size = sum(_spelled_size(chunk, DEEPEST) for column in table.columns for chunk in column.chunks)
        table.column_names  # noqa: B018 (they may not be UTF-8)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise HTTPException(400, f"the body is not an Arrow IPC stream: {str(error)[:200]}") from None
    if size > _MOST_GROWTH * len(body) + (1 << 20):
        raise HTTPException(413, f"the Arrow stream unpacks to over {_MOST_GROWTH} times its size.")
    return table


def _is_compressed(message: pa.Message) -> bool:
    """PyArrow cannot say, and would allocate whatever size a compressed buffer claims."""
    data = message.metadata.to_pybytes()

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(data[at : at + size], "little", signed=True)

    def child(table: int, field: int) -> int:
        """Where a field of a FlatBuffers table points, or 0 if it is not set."""
        layout, entry = table - number(table), 4 + 2 * field
        offset = number(layout + entry, 2) & 0xFFFF if table and entry < number(layout, 2) & 0xFFFF else 0
        return offset and table + offset + number(table + offset)

    header = child(number(0), 2)
    batch = {"record batch": header, "dictionary": message.type == "dictionary" and child(header, 1)}
    return bool(child(batch.get(message.type, 0), 3))


def _spelled_size(array: pa.Array, depth: int) -> int:
    """About the bytes that the values take when none is shared."""
    kind, types = array.type, pa.types
    if not depth:
        raise HTTPException(400, f"a column is nested more than {DEEPEST} deep. Send rows of fields.")
    if isinstance(array, pa.ExtensionArray):
        return _spelled_size(array.storage, depth - 1)
    if types.is_dictionary(kind) and not types.is_nested(kind.value_type):
        return len(array) + (pc.sum(_lengths(array.dictionary).take(array.indices)).as_py() or 0)
    if types.is_struct(kind):
        return len(array) + sum(_spelled_size(array.field(n), depth - 1) for n in range(kind.num_fields))
    if isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return len(array) + _spelled_size(array.values, depth - 1)
    if types.is_nested(kind) or types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        raise HTTPException(415, f"a column has the Arrow type {str(kind)[:80]}. Cast it to a plain one.")
    is_view = types.is_string_view(kind) or types.is_binary_view(kind)
    return len(array) + (is_view and (pc.sum(_lengths(array)).as_py() or 0))


def _lengths(values: pa.Array) -> pa.Array:
    kind, count = values.type, len(values)
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):  # A view starts with its length.
        words = pa.Array.from_buffers(
            pa.int32(), 4 * count, [None, values.buffers()[1]], 0, 4 * values.offset
        )
        return pa.array(words.to_numpy()[::4].clip(0))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return pa.repeat(0, count)
    return pc.binary_length(values)


def to_arrow(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
