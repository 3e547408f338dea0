"""Joining what several partitions learned from the same weights."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel


class Changes(NamedTuple):
    """For each row that changed: the sum of its changes, and the sum of their squared lengths."""

    rows: Array
    sums: Array
    squares: Array

    @staticmethod
    def between(old: Array, new: Array) -> "Changes":
        """Overwrites `new`."""
        return Changes(*_changes(old, new))

    def merge(self, other: "Changes") -> "Changes":
        rows = np.union1d(self.rows, other.rows)
        both = Changes(
            rows, np.zeros((len(rows), self.sums.shape[1]), np.float32), np.zeros(len(rows), np.float32)
        )
        for part in (self, other):
            _add(part, rows.searchsorted(part.rows), both)
        return both

    def apply(self, weights: Array) -> None:
        """Changes that are unrelated add up. Those that agree are one lesson learned twice, and are averaged."""
        _apply(self, weights)


@kernel(fastmath=VECTORISED)
def _changes(old: Array, new: Array) -> tuple[Array, Array, Array]:
    rows, squares, count = np.empty(len(old), np.int32), np.empty(len(old), np.float32), 0
    for row in range(len(old)):
        square = np.float32(0)
        for slot in range(old.shape[1]):
            new[count, slot] = change = new[row, slot] - old[row, slot]
            square += change * change
        rows[count], squares[count] = row, square
        count += square != 0
    return rows[:count], new[:count], squares[:count]


@kernel
def _add(part: Changes, places: Array, total: Changes) -> None:
    for at, place in enumerate(places):
        total.squares[place] += part.squares[at]
        for slot in range(part.sums.shape[1]):
            total.sums[place, slot] += part.sums[at, slot]


@kernel(fastmath=VECTORISED)
def _apply(changes: Changes, weights: Array) -> None:
    for at, row in enumerate(changes.rows):
        square = np.float32(0)
        for slot in range(weights.shape[1]):
            square += changes.sums[at, slot] ** 2
        share = changes.squares[at] / square if square > changes.squares[at] else np.float32(1)
        for slot in range(weights.shape[1]):
            weights[row, slot] += share * changes.sums[at, slot]
