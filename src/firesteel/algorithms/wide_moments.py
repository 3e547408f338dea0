"""Moments of any number of slots, at a cost for each block that depends on its entries alone."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.tails import Tail, parted
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

_ROUNDING = 1e-12  # of the total weight


@dataclass
class RunningMoments:
    """Of blocks that may have tails. `head` is that of all the slots, until a tail is merged."""

    head: Moments
    tail: Tail | None
    weights: Array | None
    table: Array | None = None  # for each slot, the weight, mean and squares of the cells that were stored

    @staticmethod
    def of(matrix: Matrix, weights: Array | None = None) -> "RunningMoments":
        head, tail = parted(matrix)
        return RunningMoments(Moments.of(head, weights), tail, weights)

    @property
    def witness(self) -> Array:
        """Of one block: numbers that any NaN or infinity in it would reach."""
        return np.append(self.head.mean, self.tail.values.sum()) if self.tail else self.head.mean

    def merge(self, other: "RunningMoments") -> "RunningMoments":
        if self._is_plain and other._is_plain:
            return RunningMoments(self.head.merge(other.head), None, None)
        other._add_to(table := self._tabled())
        weight, squared = (
            getattr(self.head, n) + getattr(other.head, n) for n in ("weight", "squared_weight")
        )
        return RunningMoments(Moments(weight, squared, np.empty(0), np.empty(0)), None, None, table)

    def total(self) -> Moments:
        if self._is_plain:
            return self.head
        table, weight = self._tabled(), self.head.weight
        zeros = np.zeros_like(table)
        zeros[:, 0] = np.where((absent := weight - table[:, 0]) > _ROUNDING * weight, absent, 0.0)
        _pool(table, np.arange(len(table)), zeros)
        return Moments(weight, self.head.squared_weight, table[:, 1].copy(), table[:, 2].copy())

    @property
    def _is_plain(self) -> bool:
        return self.tail is None and self.table is None

    def _tabled(self) -> Array:
        if self.table is not None:
            return self.table
        self._add_to(table := np.zeros((self.tail.width if self.tail else len(self.head.mean), 3)))
        return table

    def _add_to(self, table: Array) -> None:
        head, tail = self.head, self.tail
        found = np.column_stack([np.full_like(head.mean, head.weight), head.mean, head.squares])
        found = found if self.table is None else self.table
        _pool(table, tail.head_slots if tail else np.arange(len(table)), found)
        if tail:
            cells = np.zeros((len(tail.values), 3))
            cells[:, 0] = tail.entry_weights(self.weights)
            cells[:, 1] = tail.values
            _pool(table, tail.slots.astype(np.intp), cells)


@kernel
def _pool(table: Array, slots: Array, found: Array) -> None:
    """Each row of `found` joins the table's row for its slot."""
    for row in range(len(slots)):
        slot, weight = slots[row], found[row, 0]
        if weight > 0:
            before, gap = table[slot, 0], found[row, 1] - table[slot, 1]
            share = weight / (before + weight)
            table[slot, 0] += weight
            table[slot, 1] += gap * share
            table[slot, 2] += found[row, 2] + gap * before * share * gap
