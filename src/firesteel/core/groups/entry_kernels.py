"""The loops over codes and compressed rows."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


@kernel
def append_codes(codes: Array, width: int, first: int, free: Array, indices: Array, values: Array) -> None:
    for row in range(len(free)):
        if codes[row] < width:
            entry = np.uint64(free[row])
            indices[entry], values[entry] = first + codes[row], 1.0
            free[row] += 1


@kernel
def compress_codes(codes: Array, width: int, starts: Array, slots: Array) -> int:
    starts[0] = free = 0
    for row in range(len(codes)):
        slots[np.uint64(free)] = codes[row]
        free += codes[row] < width
        starts[row + 1] = free
    return free


@kernel
def running_totals(counts: Array, starts: Array) -> None:
    """Several times faster than `np.cumsum`."""
    starts[0] = total = 0
    for row in range(len(counts)):
        total += counts[row]
        starts[row + 1] = total


@kernel
def append_entries(
    starts: Array, slots: Array, stored: Array, first: int, free: Array, indices: Array, values: Array
) -> None:
    for row in range(len(free)):
        gap = free[row] - starts[row]
        for entry in range(starts[row], starts[row + 1]):
            source, target = np.uint64(entry), np.uint64(entry + gap)
            indices[target], values[target] = first + slots[source], stored[source]
        free[row] = starts[row + 1] + gap


@kernel
def scatter_entries(starts: Array, indices: Array, values: Array, first: int, out: Array) -> None:
    for row in range(len(out)):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            out[row, np.uint64(first + indices[entry])] = values[entry]


@kernel
def scale_entries(indices: Array, values: Array, scale: Array, out: Array) -> None:
    for entry in range(len(out)):
        out[entry] = values[entry] * scale[np.uint32(indices[entry])]


@kernel
def move_entries(
    starts: Array, indices: Array, values: Array, places: Array, width: int, out: tuple[Array, Array, Array]
) -> None:
    """Each to its slot's place, unless that is `width` or the value is zero."""
    (new_starts, slots, kept), free = out, 0
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = places[np.uint32(indices[entry])]
            slots[np.uint64(free)], kept[np.uint64(free)] = place, values[entry]
            free += (place < width) & (values[entry] != 0)
        new_starts[row + 1] = free


@kernel
def keep_entries(starts: Array, indices: Array, values: Array, keep: Array) -> tuple[Array, Array, Array]:
    room = keep.sum() + 1  # A dropped entry is written too, and then overwritten, which needs no branch.
    new_starts, slots, kept, free = np.zeros_like(starts), np.empty(room, np.int32), np.empty(room), 0
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            slots[np.uint64(free)], kept[np.uint64(free)] = indices[entry], values[entry]
            free += keep[entry]
        new_starts[row + 1] = free
    return new_starts, slots[:free], kept[:free]


@kernel
def sort_entries(starts: Array, indices: Array, values: Array) -> None:
    for row in range(len(starts) - 1):
        low, high = starts[row], starts[row + 1]
        for gap in (5985, 1750, 301, 57, 10, 1):  # Shell's sort, since most rows are short.
            for entry in range(low + gap, high):
                slot, value, place = indices[entry], values[entry], entry
                while place - gap >= low and indices[place - gap] > slot:
                    indices[place], values[place] = indices[place - gap], values[place - gap]
                    place -= gap
                indices[place], values[place] = slot, value


@kernel
def add_zeros(starts: Array, indices: Array, values: Array, slots: Array) -> tuple[Array, Array, Array]:
    room = len(values) + (len(starts) - 1) * len(slots)
    new_starts, merged, cells, free = np.zeros_like(starts), np.empty(room, np.int32), np.zeros(room), 0
    for row in range(len(starts) - 1):
        entry, stop, extra = starts[row], starts[row + 1], 0
        while entry < stop or extra < len(slots):
            if entry < stop and (extra == len(slots) or indices[entry] <= slots[extra]):
                extra += extra < len(slots) and indices[entry] == slots[extra]
                merged[free], cells[free] = indices[entry], values[entry]
                entry += 1
            else:
                merged[free] = slots[extra]
                extra += 1
            free += 1
        new_starts[row + 1] = free
    return new_starts, merged[:free], cells[:free]


@kernel
def add_code_product(codes: Array, weights: Array, out: Array) -> None:
    for k in range(weights.shape[1]):
        for row in range(len(codes)):
            if codes[row] < len(weights):
                out[row, k] += weights[np.uint32(codes[row]), k]


@kernel
def add_sparse_product(starts: Array, indices: Array, values: Array, weights: Array, out: Array) -> None:
    for row in range(len(out)):
        if weights.shape[1] >= 8:  # Whole rows of weights fill vector instructions.
            for entry in range(starts[row], starts[row + 1]):
                slot, value = np.uint32(indices[entry]), values[entry]
                for k in range(weights.shape[1]):
                    out[row, k] += value * weights[slot, k]
            continue
        for k in range(weights.shape[1]):
            total = 0.0
            for entry in range(starts[row], starts[row + 1]):
                total += values[entry] * weights[np.uint32(indices[entry]), k]
            out[row, k] += total
