"""From each row's slots, in any order and with repeats, to sparse vectors."""

from dataclasses import replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, U, scratch

_BATCH = 4096  # entries that are sorted together, within the fastest caches
_MAX_DIGIT = 11
_TILE = 256  # rows


def bags(starts: Array, slots: Array, width: int) -> Sparse:
    """How often each row has each slot. The slot `width` is left out."""
    room, bits = _BATCH + int(np.diff(starts).max()), width.bit_length()
    rounds = max(-(-bits // _MAX_DIGIT), 1)
    tally, free = np.empty(1 << -(-bits // rounds), np.uint32), np.empty(len(starts), np.uint32)
    out = _room(len(starts) - 1, len(slots))
    _bags(
        starts, slots, width, rounds, np.empty(room, np.uint64), np.empty(room, np.uint64), tally, free, *out
    )
    return _filled(*out, width)


def sums(slots: Array, weights: Array, width: int) -> Sparse:
    """The same with weights, from two (columns, rows) arrays."""
    out = _room(slots.shape[1], slots.size)
    _sums(slots, weights, width, np.empty(_TILE, np.int32), *out)
    return _filled(*out, width)


def _room(rows: int, entries: int) -> tuple[Array, Array, Array]:
    return np.zeros(rows + 1, np.int64), scratch(entries, np.int32), scratch(entries, np.float64)


def _filled(starts: Array, indices: Array, values: Array, width: int) -> Sparse:
    return Sparse(starts, indices[: starts[-1]], values[: starts[-1]], width)


def marks(counts: Sparse) -> Sparse:
    """1 in place of every count."""
    return replace(counts, values=np.ones(len(counts.values)))


def at_least(counts: Sparse, least: Array) -> Sparse:
    """Without the counts that are below their row's bound."""
    values = counts.values * (counts.values >= np.repeat(least, np.diff(counts.starts)))
    return replace(counts, values=values).without_zeros()


@kernel(_nrt=False)
def _radix_round(keys: Array, count: int, shift: int, tally: Array, out: Array) -> None:
    mask, total = U(len(tally) - 1), 0
    for digit in range(len(tally)):
        tally[digit] = 0
    for entry in range(count):
        tally[keys[entry] >> U(shift) & mask] += 1
    for digit in range(len(tally)):
        tally[digit], total = total, total + tally[digit]
    for entry in range(count):
        digit = keys[entry] >> U(shift) & mask
        out[tally[digit]] = keys[entry]
        tally[digit] += 1


@kernel(_nrt=False)
def _bags(
    starts: Array,
    slots: Array,
    width: int,
    rounds: int,
    keys: Array,
    spare: Array,
    tally: Array,
    free: Array,
    new_starts: Array,
    indices: Array,
    values: Array,
) -> None:
    """Sorts many rows' entries by slot, then deals them back to their rows. No branch depends on a slot."""
    digit, low, count = int(np.log2(len(tally)) + 0.5), 0, 0
    while low < len(starts) - 1:
        high, base = low, starts[low]
        while high < len(starts) - 1 and starts[high] - base < _BATCH:
            free[high] = starts[high] - base
            for entry in range(starts[high] - base, starts[high + 1] - base):
                keys[U(entry)] = U(high) << U(33) | U(slots[U(base + entry)])
            high += 1
        size = starts[high] - base
        for each in range(rounds):
            _radix_round(keys, size, each * digit, tally, spare)
            keys, spare = spare, keys
        for entry in range(size):
            owner = keys[entry] >> U(33)
            spare[free[owner]] = keys[entry]
            free[owner] += 1
        for row in range(low, high):
            last, first = -1, 0
            for entry in range(starts[row] - base, starts[row + 1] - base):
                slot = S(np.uint32(spare[U(entry)]))
                fresh = S(slot != last)
                count, first, last = count + fresh, first + (entry - first) * fresh, slot
                indices[U(count - 1)], values[U(count - 1)] = slot, entry - first + 1
            count -= last == width
            new_starts[row + 1] = count
        low = high


@kernel(_nrt=False)
def _sums(
    slots: Array, weights: Array, width: int, ranks: Array, starts: Array, indices: Array, values: Array
) -> None:
    """An entry's place in its row is the number of entries before it, counted for many rows at once."""
    (columns, rows), count = slots.shape, 0
    for low in range(0, rows, _TILE):
        size, base = min(_TILE, rows - low), count
        for column in range(columns):
            mine = slots[column, low : low + size]
            ranks[:] = 0
            for other in range(columns):
                theirs, earlier = slots[other, low : low + size], np.int32(other < column)
                for row in range(size):
                    ranks[row] += np.int32(theirs[row] - earlier) < mine[row]
            for row in range(size):
                place = U(base + row * columns + ranks[row])
                indices[place], values[place] = mine[row], weights[column, U(low + row)]
        for row in range(size):
            last = -1
            for entry in range(base + row * columns, base + (row + 1) * columns):
                slot = indices[U(entry)]
                if slot == last:
                    values[U(count - 1)] += values[U(entry)]
                else:
                    indices[U(count)], values[U(count)] = slot, values[U(entry)]
                    count, last = count + 1, slot
            count -= last == width
            starts[low + row + 1] = count
