"""The least and the greatest value of each slot, without expanding the matrix."""

from dataclasses import dataclass

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, Group
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix


@dataclass(frozen=True)
class Extremes:
    """NaN is passed over. A slot that holds nothing else has NaN for both."""

    low: Array
    high: Array

    @staticmethod
    def of(matrix: Matrix) -> "Extremes":
        low, high = np.full(matrix.width, np.inf), np.full(matrix.width, -np.inf)
        for group, span in matrix.spans():
            _widen(group, low[span], high[span])
        centre, scale = matrix.pending()
        with np.errstate(invalid="ignore"):
            ends = np.where(low > high, np.nan, (np.array([low, high]) - centre) * scale) + 0.0
        return Extremes(ends.min(axis=0), ends.max(axis=0))

    def merge(self, other: "Extremes") -> "Extremes":
        return Extremes(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


def _widen(group: Group, low: Array, high: Array) -> None:
    if not isinstance(group, Dense):
        stored = group.sparse()
        _entry_extremes(stored.indices, stored.values, group.rows, low, high)
    elif group.by_column:
        for slot, column in enumerate(group.packed.arrays):
            low[slot], high[slot] = np.fmin.reduce(column), np.fmax.reduce(column)
    else:
        _row_extremes(np.asarray(group.columns).T, low, high)


@kernel
def _row_extremes(cells: Array, low: Array, high: Array) -> None:
    for row in range(len(cells)):
        for slot in range(len(low)):
            value = cells[row, slot]
            low[slot] = value if value < low[slot] else low[slot]
            high[slot] = value if value > high[slot] else high[slot]


@kernel
def _entry_extremes(indices: Array, values: Array, rows: int, low: Array, high: Array) -> None:
    counts = np.zeros(len(low), np.int32)
    for entry in range(len(values)):
        slot, value = np.uint32(indices[entry]), values[entry]
        low[slot] = value if value < low[slot] else low[slot]
        high[slot] = value if value > high[slot] else high[slot]
        counts[slot] += 1
    for index in range(len(low)):
        if counts[index] < rows:
            low[index], high[index] = min(low[index], 0.0), max(high[index], 0.0)
