"""The distinct values of each slot that has few, and their positions.

Kernels get cells as a 2-D array, with the slot of each column. Sparse entries are one long row.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.room import empty

_Table = tuple[Array, Array]  # open addressing: the slot of each place, or -1, and its value


@dataclass(frozen=True)
class Distinct:
    """Pairs of a slot and a value, but not NaN. A slot with more than `limit` values has `limit + 1` here."""

    width: int
    limit: int
    slots: Array
    values: Array

    @staticmethod
    def of(matrix: Matrix, limit: int) -> "Distinct":
        empty = Distinct(matrix.width, limit, np.empty(0, np.int32), np.empty(0))
        if matrix.is_dense:
            return empty._from(matrix.to_dense(), np.arange(matrix.width, dtype=np.int32))
        sparse = matrix.to_sparse()
        gaps = np.flatnonzero(np.bincount(sparse.indices, minlength=matrix.width) < matrix.rows)
        zeros = replace(empty, slots=gaps.astype(np.int32), values=np.zeros(len(gaps)))
        return empty._from(sparse.values[None], sparse.indices).merge(zeros)

    def merge(self, other: "Distinct") -> "Distinct":
        return self._from(np.append(self.values, other.values)[None], np.append(self.slots, other.slots))

    def _from(self, cells: Array, slots: Array) -> "Distinct":
        owners, keys = table = _table(min(cells.size, self.width * (self.limit + 1)))
        _gather(cells, slots, np.full(self.width, self.limit + 1), table)
        return replace(self, slots=owners[owners >= 0], values=keys[owners >= 0])

    def categories(self) -> "Categories":
        """In each slot zero comes first, so that sparse vectors stay sparse, and then the others rise."""
        few = (np.bincount(self.slots, minlength=self.width) <= self.limit)[self.slots]
        slots, values = self.slots[few], self.values[few]
        order = np.lexsort((values, values != 0, slots))
        return Categories(self.width, slots[order], values[order])


@dataclass(frozen=True)
class Categories:
    """Pairs of a slot and a value, sorted by slot. A value's index is its position within its slot."""

    width: int
    slots: Array
    values: Array

    @cached_property
    def sizes(self) -> Array:
        """Zero for a slot that is not categorical."""
        return np.bincount(self.slots, minlength=self.width)

    @cached_property
    def _lookup(self) -> tuple[_Table, Array, Array]:
        """A table, the index at each of its places, and the slots in which zero does not stay zero."""
        table, indices = (
            _table(len(self.slots)),
            np.arange(len(self.slots)) - self.slots.searchsorted(self.slots),
        )
        at_place = np.zeros(len(table[0]))
        at_place[_insert(self.values, self.slots, table)] = indices
        return table, at_place, self.slots[(indices == 0) & (self.values != 0)]

    def index(self, matrix: Matrix) -> tuple[Matrix, tuple[Array, Array, Array]]:
        """The indices, where unknown values come last. Also the rows, slots and values of those."""
        (table, at_place, unlike_zero), matrix = self._lookup, matrix.settled()
        if isinstance(sparse := matrix.groups[0], Sparse):
            sparse = sparse.with_zeros(unlike_zero)
            cells, slots = sparse.values[None], sparse.indices
        else:
            cells, slots = matrix.to_dense(), np.arange(self.width, dtype=np.int32)
        rows = columns = np.empty(0, np.int64)
        if _translate(cells, slots, self.sizes, table, at_place, out := empty(*cells.shape)):
            rows, columns = np.nonzero(out == np.where(self.sizes, self.sizes, np.nan)[slots])
        unknown = slots[columns], cells[rows, columns]
        if not isinstance(sparse, Sparse):
            return Matrix.from_dense(out), (rows, *unknown)
        rows = sparse.starts.searchsorted(columns, "right") - 1
        return replace(matrix, groups=(replace(sparse, values=out[0]),)), (rows, *unknown)


def _table(pairs: int) -> _Table:
    size = 1 << max(2 * pairs, min(16 * pairs, 1 << 12), 1).bit_length()  # A small one may be roomy.
    return np.full(size, -1, np.int32), np.zeros(size)


@kernel(inline="always")
def _place(slot: int, value: float, owners: Array, keys: Array) -> np.uint64:
    """Where the pair is, or else where it belongs."""
    bits, mask = np.float64(value + 0.0).view(np.uint64), np.uint64(len(owners) - 1)
    mixed = (bits ^ (bits >> np.uint64(32))) + np.uint64(slot) * np.uint64(0xBF58476D1CE4E5B9)
    place = ((mixed * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while owners[place] >= 0 and not (owners[place] == slot and keys[place] == value):
        place = (place + np.uint64(1)) & mask
    return place


@kernel
def _gather(cells: Array, slots: Array, room: Array, table: _Table) -> None:
    owners, keys = table
    for row in range(len(cells)):
        for column in range(len(slots)):
            slot, value = slots[column], cells[row, column]
            if room[np.uint32(slot)] and value == value:
                place = _place(slot, value, owners, keys)
                if owners[place] < 0:
                    owners[place], keys[place] = slot, value + 0.0
                    room[slot] -= 1


@kernel
def _insert(values: Array, slots: Array, table: _Table) -> Array:
    (owners, keys), places = table, np.empty(len(slots), np.int64)
    for pair in range(len(slots)):
        places[pair] = place = _place(slots[pair], values[pair], owners, keys)
        owners[place], keys[place] = slots[pair], values[pair]
    return places


@kernel
def _translate(cells: Array, slots: Array, sizes: Array, table: _Table, at_place: Array, out: Array) -> bool:
    """Returns whether any value was unknown."""
    (owners, keys), unknown = table, False
    for row in range(len(cells)):
        for column in range(len(slots)):
            slot, value = slots[column], cells[row, column]
            if sizes[np.uint32(slot)]:
                place = _place(slot, value, owners, keys)
                value = at_place[place] if owners[place] >= 0 else float(sizes[slot])
                unknown |= owners[place] < 0
            out[row, column] = value
    return unknown
