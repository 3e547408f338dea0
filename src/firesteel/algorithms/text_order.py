"""Sorting texts as Java does, by UTF-16 units."""

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import Texts, U

_STEP = 7  # bytes in a digit. An eighth holds how many of them the text has.


def alphabetical(texts: pa.Array) -> Array:
    return by_count(texts, np.zeros(len(texts)))


def by_count(texts: pa.Array, counts: Array) -> Array:
    """The rows by rising count, and alphabetically among equal counts."""
    known, rows = Texts.of(texts), np.argsort(counts, kind="stable")
    ends = np.append(np.diff(counts[rows]) != 0, True)
    _sort_runs(known.starts, known.data, rows, ends)
    return rows


@kernel
def _digit(data: Array, at: int, stop: int) -> np.uint64:
    digit = U(0)
    for place in range(at, at + _STEP):
        byte = U(data[U(place)]) if place < stop else U(0)
        # UTF-16 puts U+E000 to U+FFFF, which begin with these two bytes, after the emoji.
        digit = (digit | (byte + U(0x10) if byte >> U(1) == 0x77 else byte)) << U(8)
    return digit | U(min(stop - at, _STEP + 1))


@kernel
def _sort_runs(starts: Array, data: Array, rows: Array, ends: Array) -> None:
    """A radix sort from the first byte, of each run of rows that ends where `ends` says."""
    digits, spare_digits = np.empty(len(rows), np.uint64), np.empty(len(rows), np.uint64)
    spare_rows, free = np.empty_like(rows), np.empty(257, np.int64)
    stops = np.flatnonzero(ends[: len(rows)]) + 1
    # Each is a run, the place of its digits in the texts, and their next byte's shift, or -8 if unread.
    work = [(stops[run - 1] if run else 0, stops[run], -_STEP, -8) for run in range(len(stops))]
    while work:
        low, high, depth, shift = work.pop()
        if high - low < 2 or (shift < 0 <= depth and digits[low] & U(0xFF) <= _STEP):
            continue
        if shift < 0:
            depth, shift = depth + _STEP, 56
            for at in range(low, high):
                digits[at] = _digit(data, starts[rows[at]] + depth, starts[rows[at] + 1])
        if high - low <= 32:
            _insertion_sort(digits, rows, low, high)
            for at in range(low + 1, high + 1):
                if at == high or digits[at] != digits[low]:
                    if at - low > 1:
                        work.append((low, at, depth, -8))
                    low = at
            continue
        free[:] = 0
        for at in range(low, high):
            free[np.int64(digits[at] >> U(shift) & U(0xFF)) + 1] += 1
        free[0] = low
        for byte in range(256):
            if free[byte + 1] > 1:
                work.append((free[byte], free[byte] + free[byte + 1], depth, shift - 8))
            free[byte + 1] += free[byte]
        for at in range(low, high):
            pile = np.int64(digits[at] >> U(shift) & U(0xFF))
            spare_digits[free[pile]], spare_rows[free[pile]] = digits[at], rows[at]
            free[pile] += 1
        for at in range(low, high):
            digits[at], rows[at] = spare_digits[at], spare_rows[at]


@kernel
def _insertion_sort(digits: Array, rows: Array, low: int, high: int) -> None:
    for start in range(low + 1, high):
        digit, row, at = digits[start], rows[start], start
        while at > low and digits[at - 1] > digit:
            digits[at], rows[at] = digits[at - 1], rows[at - 1]
            at -= 1
        digits[at], rows[at] = digit, row
