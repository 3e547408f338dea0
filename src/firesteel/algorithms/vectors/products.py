"""Every product of one slot from each of several vectors."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.room import check_room, empty


def dense_products(factors: Sequence[Array]) -> Array:
    """Of (rows, width) arrays. The last factor's slot changes fastest."""

    def times(right: Array, left: Array) -> Array:
        check_room(len(left), width := left.shape[1] * right.shape[1])
        _dense_pairs(left, right, out := empty(len(left), width))
        return out

    return reduce(times, reversed(factors))


def sparse_products(factors: Sequence[Sparse]) -> Sparse:
    """As `dense_products`, for widths whose product fits an int32."""

    def times(right: Sparse, left: Sparse) -> Sparse:
        starts = np.append(0, np.cumsum(np.diff(left.starts) * np.diff(right.starts)))
        check_room(left.rows, starts[-1] / left.rows)
        indices, values = empty(starts[-1], dtype=np.int32), empty(starts[-1])
        _sparse_pairs(*left.entries, *right.entries, right.width, indices, values)
        return Sparse(starts, indices, values, left.width * right.width)

    return reduce(times, reversed(factors))


@kernel
def _dense_pairs(left: Array, right: Array, out: Array) -> None:
    width = right.shape[1]
    for row in range(len(out)):
        for a in range(left.shape[1]):
            value = left[row, a]
            for b in range(width):
                out[row, np.uint64(a * width + b)] = value * right[row, b]


@kernel
def _sparse_pairs(
    starts: Array,
    slots: Array,
    cells: Array,
    right_starts: Array,
    right_slots: Array,
    right_cells: Array,
    width: int,
    indices: Array,
    values: Array,
) -> None:
    free = np.uint64(0)
    for row in range(len(starts) - 1):
        for a in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            for b in range(np.uint64(right_starts[row]), np.uint64(right_starts[row + 1])):
                indices[free], values[free] = slots[a] * width + right_slots[b], cells[a] * right_cells[b]
                free += np.uint64(1)
