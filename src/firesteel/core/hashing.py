"""Hash tables of texts or of 8-byte numbers, which work on Arrow's buffers.

A place in a table holds a key of two words, and then a position. A number, or a text of up to 15 bytes, is
its own key. A longer text has a hash for a key, and is compared too. No key's second word is 0, which marks
a free place.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import U, first_bytes, load, scratch

_ODD, _OTHER_ODD = U(0x9E3779B97F4A7C15), U(0xD6E8FEB86659FD93)
_LONG = U(17 << 56)


class _Values(NamedTuple):
    numbers: Array  # empty for texts
    starts: Array  # empty for numbers
    data: Array

    @staticmethod
    def of(values: pa.Array) -> "_Values":
        size, offset, buffers = len(values), values.offset, values.buffers()
        if values.type not in (pa.string(), pa.large_string()):
            numbers = np.frombuffer(buffers[1] or b"", np.uint64, size, 8 * offset)
            return _Values(numbers, np.empty(0, np.uint64), np.empty(0, np.uint8))
        kind = np.dtype(np.uint32 if values.type == pa.string() else np.uint64)
        starts = np.frombuffer(buffers[1] or bytes(8), kind, size + 1, kind.itemsize * offset)
        return _Values(np.empty(0, np.uint64), starts, np.frombuffer(buffers[2] or b"", np.uint8))


def can_hash(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.int64(), pa.float64())


def distinct(values: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct values as they appear, and each row's position among them. Null gets their number."""
    given, nulls = _Values.of(values), _null_rows(values)
    codes, firsts = scratch(len(values), np.int32), scratch(len(values), np.int64)
    row, count, room, table = 0, 0, 1024, np.empty((0, 3), np.uint64)
    while row < len(values):
        table = _grown(table, room := min(room, len(values)))
        row, count = _number_rows(given, nulls, table, codes, firsts, row, count, room)
        room *= 32 if 10 * count > 9 * row else 4  # Nearly every row may be new.
    if len(nulls):
        codes[nulls] = count
    return (values if count == len(values) else values.take(firsts[:count])), codes


class Lookup:
    """Finds values among known ones of the same kind. Of equal ones, it finds the last."""

    def __init__(self, known: pa.Array) -> None:
        self._known = _Values.of(known.cast(pa.large_string()) if known.type == pa.string() else known)
        self._table, self._size = _new_table(len(known)), len(known)
        _enter(self._known, len(known), self._table)

    def find(self, values: pa.Array, *, null: int) -> Array:
        """Each value's position as int32. An unknown one gets the number of known ones."""
        found = scratch(len(values), np.int32)
        found.fill(self._size)
        _find(_Values.of(values), self._known, self._table, found)
        if values.null_count:
            found[_null_rows(values)] = null
        return found


def _null_rows(values: pa.Array) -> Array:
    """A flag for each row or, if none is null, no flags."""
    return values.is_null().to_numpy(zero_copy_only=False) if values.null_count else np.empty(0, bool)


def _new_table(entries: int) -> Array:
    """Sparse while it fits the cache, since a collision costs a wrong guess at a branch."""
    return np.zeros((max(2 * entries, min(16 * entries, 1 << 14)) + 1, 3), np.uint64)


def _grown(old: Array, entries: int) -> Array:
    _move(old, table := _new_table(entries))
    return table


@kernel(_nrt=False)
def _careful_key(data: Array, at: Any, size: Any) -> tuple[Any, Any]:
    """For a long text, or one near the end of its buffer."""
    head = tail = U(0)
    if size < U(16):
        for byte in range(np.int64(size)):
            part = U(data[at + U(byte)]) << U(8 * (byte % 8))
            head, tail = (head | part, tail) if byte < 8 else (head, tail | part)
        return head, tail | (size + U(1)) << U(56)
    for done in range(0, np.int64(size) - 8, 8):
        head = (head ^ head >> U(29) ^ load(data, at + U(done))) * _ODD
    return head + size, (load(data, at + size - U(8)) * _OTHER_ODD) >> U(8) | _LONG


@kernel(forceinline=True)
def _key(values: _Values, row: int) -> tuple[Any, Any]:
    if len(values.numbers):
        return values.numbers[U(row)], U(1)
    at = U(values.starts[U(row)])
    size = U(values.starts[U(row + 1)]) - at
    if size >= U(16) or at + U(16) > U(len(values.data)):
        return _careful_key(values.data, at, size)
    head = first_bytes(load(values.data, at), np.int64(size))
    return head, first_bytes(load(values.data, at + U(8)), np.int64(size) - 8) | (size + U(1)) << U(56)


@kernel(forceinline=True)
def _home(head: Any, tail: Any, table: Array) -> Any:
    mixed = (head ^ head >> U(32)) * _ODD + (tail ^ tail >> U(32)) * _OTHER_ODD
    return (mixed >> U(32)) * U(len(table)) >> U(32)


@kernel(forceinline=True)
def _next(place: Any, table: Array) -> Any:
    return (place if place else U(len(table))) - U(1)


@kernel(_nrt=False)
def _same_text(values: _Values, row: int, others: _Values, position: int) -> bool:
    a, b = U(values.starts[row]), U(others.starts[position])
    last = U(values.starts[row + 1]) - a - U(8)
    if U(others.starts[position + 1]) - b - U(8) != last:
        return False
    difference = load(values.data, a + last) ^ load(others.data, b + last)
    for done in range(0, np.int64(last), 8):
        difference |= load(values.data, a + U(done)) ^ load(others.data, b + U(done))
    return difference == 0


@kernel(_nrt=False)
def _move(old: Array, table: Array) -> None:
    for at in range(len(old)):
        if old[at, 1]:
            place = _home(old[at, 0], old[at, 1], table)
            while table[place, 1]:
                place = _next(place, table)
            table[place, 0], table[place, 1], table[place, 2] = old[at, 0], old[at, 1], old[at, 2]


@kernel(_nrt=False)
def _enter(known: _Values, count: int, table: Array) -> None:
    """In order, since the first are often the most frequent, and should get their own places."""
    for row in range(count):
        head, tail = _key(known, row)
        place = _home(head, tail, table)
        while table[place, 1]:
            equal = (table[place, 0] == head) & (table[place, 1] == tail)
            if equal and (tail < _LONG or _same_text(known, row, known, np.int64(table[place, 2]))):
                break
            place = _next(place, table)
        table[place, 0], table[place, 1], table[place, 2] = head, tail, row


@kernel(_nrt=False)
def _find(values: _Values, known: _Values, table: Array, found: Array) -> None:
    for row in range(len(found)):
        head, tail = _key(values, row)
        place = _home(head, tail, table)
        while table[place, 1]:
            position, equal = np.int64(table[place, 2]), (table[place, 0] == head) & (table[place, 1] == tail)
            if equal and (tail < _LONG or _same_text(values, row, known, position)):
                found[row] = position
                break
            place = _next(place, table)


@kernel(_nrt=False)
def _number_rows(
    values: _Values,
    nulls: Array,
    table: Array,
    codes: Array,
    firsts: Array,
    start: int,
    count: int,
    room: int,
) -> tuple[int, int]:
    """Goes on until the table is full. Returns the next row, and the number of distinct values."""
    for row in range(start, len(codes)):
        if len(nulls) and nulls[U(row)]:
            continue
        head, tail = _key(values, row)
        place = _home(head, tail, table)
        while table[place, 1]:
            position, equal = np.int64(table[place, 2]), (table[place, 0] == head) & (table[place, 1] == tail)
            if equal and (tail < _LONG or _same_text(values, row, values, firsts[position])):
                codes[U(row)] = position
                break
            place = _next(place, table)
        else:
            table[place, 0], table[place, 1], table[place, 2] = head, tail, count
            codes[U(row)], firsts[count] = count, row
            count += 1
            if count == room:
                return row + 1, count
    return len(codes), count
