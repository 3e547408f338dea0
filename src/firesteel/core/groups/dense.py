"""Slots in which every cell is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.columns import Columns
from firesteel.core.groups import cell_kernels as kernels
from firesteel.core.groups.sparse import Sparse, joined
from firesteel.core.room import empty

_MANY_ROWS = 512  # Below this, preparing for a kernel costs more than it saves.
_FEW_PRODUCTS = 8  # Up to here, BLAS spends longer on packing the rows than on multiplying them.


@dataclass(frozen=True)
class Dense:
    """Float64 columns: separate arrays that were never copied, or the transpose of one 2-D array."""

    columns: Sequence[Array] | Array

    @property
    def width(self) -> int:
        return len(self.columns)

    def take(self, rows: Array) -> "Dense":
        if isinstance(self.columns, np.ndarray):
            return Dense((self.columns.T[rows] if self.by_column else self.columns.T.take(rows, axis=0)).T)
        return Dense([column.take(rows) for column in self.columns])

    def __reduce__(self) -> tuple[Any, ...]:
        return Dense, (self.columns,)  # without the cached views

    @property
    def nbytes(self) -> int:
        return 8 * self.width * self.rows

    @property
    def rows(self) -> int:
        if isinstance(self.columns, np.ndarray):
            return self.columns.shape[1]
        return len(self.columns[0]) if self.width else 0

    @property
    def by_column(self) -> bool:
        """Whether kernels can read each column where it is."""
        return not isinstance(self.columns, np.ndarray) or not self.columns.T.flags.c_contiguous

    @cached_property
    def packed(self) -> Columns:
        """Free only if `by_column`."""
        return Columns(self.columns)

    def spread(self, weights: Array) -> tuple[Array, Array]:
        """Each column's mean, and its sum of squared distances from the mean."""
        if self.by_column:
            return self.packed.spread(weights)
        mean, squares = np.zeros((2, self.width))
        kernels.row_spread(np.asarray(self.columns).T, weights, float(weights.sum()), mean, squares)
        return mean, squares

    @cached_property
    def even_spread(self) -> tuple[Array, Array]:
        """Without weights. One reading serves both the check for NaN and the moments."""
        return self.spread(np.ones(self.rows))

    def finite(self) -> bool:
        if self.rows >= _MANY_ROWS and np.isfinite(self.even_spread[0]).all():
            return True
        parts = [self.columns] if isinstance(self.columns, np.ndarray) else self.columns
        return all(np.isfinite(part).all() for part in parts)

    def product(self, weights: Array) -> Array:
        """With a (width, k) array, if not `by_column`."""
        cells, out = np.asarray(self.columns).T, empty(self.rows, weights.shape[1])
        if self.rows < _MANY_ROWS or not 1 < weights.shape[1] <= _FEW_PRODUCTS:
            return np.matmul(cells, weights, out)
        kernels.project_rows(cells, np.ascontiguousarray(weights.T), out)
        return out

    def add_product(self, weights: Array, out: Array, centre: Array | None = None) -> None:
        """Subtracting `centre` first keeps the digits of a column that lies far from zero."""
        if not self.by_column or self.rows < _MANY_ROWS:
            values = np.asarray(self.columns).T.reshape(len(out), self.width)
            out += (values if centre is None else values - centre) @ weights
            return
        shifts = np.zeros(self.width) if centre is None else np.ascontiguousarray(centre)
        for k, column in enumerate(np.ascontiguousarray(weights.T)):
            product = np.zeros(len(out))
            self.packed.add_product(shifts, column, product)
            out[:, k] += product

    def _cells(self) -> tuple[Array, Array, int]:
        if self.by_column:
            return self.packed.memory, self.packed.starts, 1
        return np.asarray(self.columns).T.ravel(), np.arange(self.width), self.width

    def select(self, slots: Array) -> "Dense":
        if self.by_column:
            return Dense([self.columns[slot] for slot in slots.tolist()])
        kernels.pick_cells(
            np.asarray(self.columns).T, slots.astype(np.uint32), cells := empty(self.rows, len(slots))
        )
        return Dense(cells.T)

    def cleared(self, marked: Array) -> "Dense":
        if self.by_column:
            return Dense([_only_nan(c) if mark else c for c, mark in zip(self.columns, marked)])
        cells = np.asarray(self.columns).T.copy()
        cells[:, marked] = _only_nan(cells[:, marked])
        return Dense(cells.T)

    def fill(self, out: Array, first: int) -> None:
        kernels.copy_cells(*self._cells(), first, out)

    def count(self, counts: Array) -> None:
        if self.by_column:
            kernels.count_in_columns(self.packed.memory, self.packed.starts, counts)
        else:
            kernels.count_in_rows(np.asarray(self.columns).T, counts)

    def append(self, first: int, free: Array, indices: Array, values: Array) -> None:
        kernels.append_cells(*self._cells(), first, free, indices, values)

    def sparse(self) -> Sparse:
        return joined([self], self.rows)


def _only_nan(values: Array) -> Array:
    return np.where(np.isnan(values), np.nan, 0.0)
