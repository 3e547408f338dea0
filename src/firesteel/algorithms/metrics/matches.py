"""Which items of each row's predicted list are in its true list. An item counts once, where it first is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

MISS, HIT, REPEAT = 0, 1, 2
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Lists(NamedTuple):
    """A list for each row: int64 `starts` from 0, and float64 `items` without NaN or negative zero."""

    starts: Array
    items: Array


@dataclass(frozen=True)
class Matches:
    marks: Array  # MISS, HIT or REPEAT for each predicted item
    hits: Array  # for each row, how many distinct items are in both lists,
    predicted: Array  # in the predicted list,
    wanted: Array  # and in the true list
    first_wanted: Array  # for each true item, whether it is not a repeat

    @staticmethod
    def of(predicted: Lists, wanted: Lists) -> "Matches":
        longest = int(np.diff(predicted.starts + wanted.starts).max())
        counts = np.empty((3, len(predicted.starts) - 1), np.int64)
        marks, first = np.empty(len(predicted.items), np.uint8), np.empty(len(wanted.items), bool)
        bits = max(longest.bit_length() + 1, 10)
        keys = (array for each in (predicted, wanted) for array in (each.starts, each.items.view(np.uint64)))
        _match(*keys, bits, marks, counts, first)
        return Matches(marks, counts[0], counts[1], counts[2], first)


@kernel
def _match(
    starts: Array,
    items: Array,
    true_starts: Array,
    true_items: Array,
    bits: int,
    marks: Array,
    counts: Array,
    first: Array,
) -> None:
    """One hash table serves every row. Its stamps say which row filled a place, and from which list."""
    keys, stamps = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.int64)
    shift, mask = np.uint64(64 - bits), np.uint64((1 << bits) - 1)
    for row in range(len(starts) - 1):
        as_wanted, as_predicted, hits, predicted, wanted = 2 * row + 1, 2 * row + 2, 0, 0, 0
        for entry in range(np.uint64(true_starts[row]), np.uint64(true_starts[row + 1])):
            place = _place(keys, stamps, true_items[entry], as_wanted, shift, mask)
            first[entry] = is_new = stamps[place] < as_wanted
            keys[place], stamps[place] = true_items[entry], as_wanted
            wanted += is_new
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = _place(keys, stamps, items[entry], as_wanted, shift, mask)
            is_hit, is_repeat = stamps[place] == as_wanted, stamps[place] == as_predicted
            marks[entry] = HIT * is_hit + REPEAT * is_repeat
            keys[place], stamps[place] = items[entry], as_predicted
            hits += is_hit
            predicted += not is_repeat
        counts[0, row], counts[1, row], counts[2, row] = hits, predicted, wanted


@kernel(inline="always")
def _place(
    keys: Array, stamps: Array, item: np.uint64, oldest: int, shift: np.uint64, mask: np.uint64
) -> np.uint64:
    """Where the item is, or else where it belongs."""
    place = ((item ^ (item >> np.uint64(32))) * _GOLDEN) >> shift
    while (stamps[place] >= oldest) * np.uint64(1) * (keys[place] ^ item):
        place = (place + np.uint64(1)) & mask
    return place
