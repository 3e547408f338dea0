"""Hash tables of texts or of 8-byte numbers, which work on Arrow's buffers."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LONG = np.uint64(0xFF << 56)


class Keys(NamedTuple):
    """A number, or a text of under 8 bytes, is its own mark. A longer text has a hash, and is compared."""

    marks: Array
    starts: Array  # empty for numbers
    data: Array

    @staticmethod
    def of(values: pa.Array) -> "Keys":
        if values.type not in (pa.string(), pa.large_string()):
            marks = np.frombuffer(values.buffers()[1] or b"", np.uint64, len(values), 8 * values.offset)
            return Keys(marks, np.empty(0, np.uint64), np.empty(0, np.uint8))
        _, offsets, content = (values := values.cast(pa.large_string())).buffers()
        starts = np.frombuffer(offsets or bytes(8), np.uint64, len(values) + 1, 8 * values.offset)
        data = np.frombuffer(content or b"", np.uint8)
        return Keys(_text_marks(starts, data), starts, data)


def can_hash(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.int64(), pa.float64())


def _null_rows(values: pa.Array) -> Array:
    """A flag for each row or, if none is null, no flags."""
    return values.is_null().to_numpy(zero_copy_only=False) if values.null_count else np.empty(0, bool)


def distinct(values: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct values as they appear, and each row's position among them. Null gets their number."""
    codes, firsts = _distinct(Keys.of(values), nulls := _null_rows(values))
    if len(nulls):
        codes[nulls] = len(firsts)
    return (values if len(firsts) == len(values) else values.take(firsts)), codes


class Lookup:
    """Finds values among known ones of the same kind."""

    def __init__(self, known: pa.Array) -> None:
        self._keys = Keys.of(known)
        self._table = _filled(self._keys)

    def find(self, values: pa.Array, *, null: int) -> Array:
        """Each value's position as int32. An unknown one gets the number of known ones."""
        found = _find(Keys.of(values), self._keys, self._table)
        if values.null_count:
            found[_null_rows(values)] = null
        return found


# A table is open-addressed. Each place holds a mark, and then a position plus 1, or 0 if it is free.


@kernel(inline="always")
def _word(data: Array, at: Any) -> Any:
    word = np.uint64(0)
    for byte in range(8):  # LLVM makes one load of this.
        word |= np.uint64(data[at + np.uint64(byte)]) << np.uint64(8 * byte)
    return word


@kernel
def _text_marks(starts: Array, data: Array) -> Array:
    marks, eight = np.empty(len(starts) - 1, np.uint64), np.uint64(8)
    for row in range(len(marks)):
        at, end = starts[row], starts[row + 1]
        length, mark = end - at, np.uint64(0)
        if length >= eight:
            while at + eight < end:
                mark = (mark ^ _word(data, at)) * _ODD
                mark, at = mark ^ (mark >> np.uint64(29)), at + eight
            mark = (mark ^ _word(data, end - eight)) * _ODD + length
            marks[row] = (mark ^ (mark >> np.uint64(29))) | _LONG
            continue
        if at + eight <= np.uint64(len(data)):
            mark = _word(data, at) & ((np.uint64(1) << (eight * length)) - np.uint64(1))
        else:
            for byte in range(length):
                mark |= np.uint64(data[at + np.uint64(byte)]) << np.uint64(8 * byte)
        marks[row] = mark | (length << np.uint64(56))
    return marks


@kernel(inline="always")
def _home(mark: Any, table: Array) -> Any:
    mixed = (mark ^ (mark >> np.uint64(32))) * _ODD
    return ((mixed >> np.uint64(32)) * np.uint64(len(table))) >> np.uint64(32)


@kernel(inline="always")
def _next(place: Any, table: Array) -> Any:
    return (place + np.uint64(1)) & np.uint64(len(table) - 1)


@kernel(inline="always")
def _same_text(starts: Array, data: Array, row: Any, other_starts: Array, other: Array, position: Any) -> Any:
    """For texts of 8 bytes or more."""
    a, b, eight = starts[row], other_starts[position], np.uint64(8)
    last = starts[row + 1] - a - eight
    if other_starts[position + 1] - b - eight != last:
        last, difference = np.uint64(0), np.uint64(1)
    else:
        difference = _word(data, a + last) ^ _word(other, b + last)
    at = np.uint64(0)
    while at < last:
        difference |= _word(data, a + at) ^ _word(other, b + at)
        at += eight
    return difference == 0


@kernel
def _new_table(entries: int) -> Array:
    """Sparse while it fits the cache, since a collision costs a wrong guess at a branch."""
    size = 256
    while size < max(2 * entries, min(8 * entries, 1 << 15)):
        size *= 2
    return np.zeros((size, 2), np.uint64)


@kernel(inline="always")
def _put(table: Array, mark: Any, position: int) -> None:
    place = _home(mark, table)
    while table[place, 1]:
        place = _next(place, table)
    table[place, 0], table[place, 1] = mark, position + 1


@kernel
def _filled(keys: Keys) -> Array:
    table = _new_table(len(keys.marks))
    for position in range(len(keys.marks) - 1, -1, -1):  # Of equal values, the last is found.
        _put(table, keys.marks[position], position)
    return table


@kernel
def _find(keys: Keys, known: Keys, table: Array) -> Array:
    marks, starts, data = keys
    _, known_starts, known_data = known
    found = np.full(len(marks), len(known.marks), np.int32)
    for row in range(len(marks)):
        mark = marks[row]
        place, exact = _home(mark, table), mark < _LONG or not len(starts)
        while table[place, 1]:
            position = np.int64(table[place, 1]) - 1
            if table[place, 0] == mark:  # noqa: SIM102 (Numba inlines badly inside `and`)
                if exact or _same_text(starts, data, row, known_starts, known_data, position):
                    found[row] = position
                    break
            place = _next(place, table)
    return found


@kernel
def _distinct(keys: Keys, nulls: Array) -> tuple[Array, Array]:
    codes, firsts = np.empty(len(keys.marks), np.int32), np.empty(len(keys.marks), np.int64)
    row, count, room = 0, 0, 64
    while row < len(codes):
        table = _new_table(room)
        for position in range(count):
            _put(table, keys.marks[firsts[position]], position)
        row, count = _number_rows(keys, nulls, table, codes, firsts, row, count, room)
        room = min(len(codes), room * (32 if 2 * count > row else 4))  # Most rows may be new.
    return codes, firsts[:count]


@kernel
def _number_rows(
    keys: Keys, nulls: Array, table: Array, codes: Array, firsts: Array, start: int, count: int, room: int
) -> tuple[int, int]:
    """Goes on until the table is full. Returns the next row, and the number of distinct values."""
    marks, starts, data = keys
    for row in range(start, len(marks)):
        if len(nulls) and nulls[row]:
            continue
        mark, code = marks[row], count
        place, exact = _home(mark, table), mark < _LONG or not len(starts)
        while table[place, 1]:
            position = np.int64(table[place, 1]) - 1
            if table[place, 0] == mark:  # noqa: SIM102
                if exact or _same_text(starts, data, row, starts, data, firsts[position]):
                    code = position
                    break
            place = _next(place, table)
        codes[row] = code
        if code == count:
            table[place, 0], table[place, 1], firsts[count] = mark, count + 1, row
            count += 1
            if count == room:
                return row + 1, count
    return len(marks), count
