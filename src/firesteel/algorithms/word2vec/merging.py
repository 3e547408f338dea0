"""Joining what several partitions learned from the same weights."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

# The sum of step sizes over which a row settles near its best value. Found by trial, on real text.
_WORD_SETTLES, _NODE_SETTLES = 30.0, 225.0


def merged_shares(effort: Array, partitions: int) -> Array:
    """How much of the partitions' summed changes each row takes, given the sum of its steps in one of them.

    Changes to a rare row add up. A common row settles in every partition, so its changes are averaged.
    """
    settled = np.maximum(effort / np.repeat([_WORD_SETTLES, _NODE_SETTLES], len(effort) // 2), 1e-12)
    return (np.expm1(-partitions * settled) / np.expm1(-settled) / partitions).astype(np.float32)


class Changes(NamedTuple):
    """The rows that changed, in rising order, and by how much."""

    rows: Array
    sums: Array

    @staticmethod
    def between(old: Array, new: Array) -> "Changes":
        """Overwrites `new`."""
        return Changes(*_changes(old, new))

    def merge(self, other: "Changes") -> "Changes":
        rows = np.union1d(self.rows, other.rows)
        sums, whole = np.zeros((len(rows), self.sums.shape[1]), np.float32), np.ones(len(rows), np.float32)
        for part in (self, other):
            part._replace(rows=rows.searchsorted(part.rows)).add_to(sums, whole)
        return Changes(rows, sums)

    def add_to(self, weights: Array, shares: Array) -> None:
        _add(self.rows, self.sums, shares, weights)


@kernel
def _changes(old: Array, new: Array) -> tuple[Array, Array]:
    rows, count = np.empty(len(old), np.int64), 0
    for row in range(len(old)):
        before, after, change, moved = old[row], new[row], new[count], False
        for slot in range(len(before)):
            moved |= after[slot] != before[slot]
        if moved:
            for slot in range(len(before)):
                change[slot] = after[slot] - before[slot]
            rows[count] = row
            count += 1
    return rows[:count], new[:count]


@kernel
def _add(rows: Array, sums: Array, shares: Array, weights: Array) -> None:
    for at, row in enumerate(rows):
        share = shares[row]
        for slot in range(weights.shape[1]):
            weights[row, slot] += share * sums[at, slot]
