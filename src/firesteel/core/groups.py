"""The three ways in which a Matrix holds neighbouring slots.

Each can `take` rows, `select` slots, set slots to zero (`cleared`), `fill` its part of a zeroed array, and
`count` and `append` its entries to compressed rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from firesteel.core import group_kernels as kernels
from firesteel.core.arrays import Array
from firesteel.core.columns import Columns
from firesteel.core.room import check_room, empty

_MANY_ROWS = 512  # Below this, preparing for a kernel costs more than it saves.


@dataclass(frozen=True)
class Dense:
    """Float64 columns: separate arrays that were never copied, or the transpose of one 2-D array."""

    columns: Sequence[Array] | Array

    @property
    def width(self) -> int:
        return len(self.columns)

    def take(self, rows: Array) -> "Dense":
        if isinstance(self.columns, np.ndarray):
            return Dense(self.columns.T[rows].T)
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

    def sparse(self) -> "Sparse":
        return _joined([self], self.rows)


@dataclass(frozen=True)
class OneHot:
    """Each row holds a single 1, in the slot that its int32 code names. The code `width` means no slot."""

    codes: Array
    width: int

    @property
    def rows(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "OneHot":
        return OneHot(self.codes.take(rows), self.width)

    def add_product(self, weights: Array, out: Array) -> None:
        kernels.add_code_product(self.codes, weights, out)

    def select(self, slots: Array) -> "OneHot":
        return OneHot(_places(slots, self.width).take(self.codes, mode="clip"), len(slots))

    def cleared(self, marked: Array) -> "OneHot":
        return replace(self, codes=np.where(marked.take(self.codes, mode="clip"), self.width, self.codes))

    def fill(self, out: Array, first: int) -> None:
        self.sparse().fill(out, first)

    def count(self, counts: Array) -> None:
        counts += self.codes < self.width

    def append(self, first: int, free: Array, indices: Array, values: Array) -> None:
        kernels.append_codes(self.codes, self.width, first, free, indices, values)

    def sparse(self) -> "Sparse":
        return _joined([self], self.rows)


@dataclass(frozen=True)
class Sparse:
    """Compressed rows: int64 `starts` from 0, int32 `indices` that rise within a row, float64 `values`."""

    starts: Array
    indices: Array
    values: Array
    width: int

    @staticmethod
    def of(entries: tuple[Array, Array, Array], width: int) -> "Sparse":
        return Sparse(*entries, width)

    @staticmethod
    def from_dense(values: Array) -> "Sparse":
        return Dense(np.asarray(values, np.float64).T).sparse()

    @property
    def rows(self) -> int:
        return len(self.starts) - 1

    @property
    def entries(self) -> tuple[Array, Array, Array]:
        return self.starts, self.indices, self.values

    def entry_rows(self) -> Array:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.rows), np.diff(self.starts))

    def take(self, rows: Array) -> "Sparse":
        counts = self.starts[rows + 1] - self.starts[rows]
        starts = _starts(counts)
        entries = np.repeat(self.starts[rows] - starts[:-1], counts) + np.arange(starts[-1])
        return Sparse(starts, self.indices[entries], self.values[entries], self.width)

    def add_product(self, weights: Array, out: Array) -> None:
        kernels.add_sparse_product(*self.entries, weights, out)

    def select(self, slots: Array) -> "Sparse":
        places = _places(slots, self.width).take(self.indices)
        entries = kernels.keep_entries(self.starts, places, self.values, places < len(slots))
        if (np.diff(slots) < 0).any():
            kernels.sort_entries(*entries)
        return Sparse.of(entries, len(slots))

    def cleared(self, marked: Array) -> "Sparse":
        return self._keeping(~marked.take(self.indices) | np.isnan(self.values))

    def fill(self, out: Array, first: int) -> None:
        kernels.scatter_entries(*self.entries, first, out)

    def count(self, counts: Array) -> None:
        counts += np.diff(self.starts)

    def append(self, first: int, free: Array, indices: Array, values: Array) -> None:
        kernels.append_entries(*self.entries, first, free, indices, values)

    def sparse(self) -> "Sparse":
        return self

    def without_zeros(self) -> "Sparse":
        return self._keeping(self.values != 0)

    def with_zeros(self, slots: Array) -> "Sparse":
        """The same cells, with an entry in every row for each of these rising slots."""
        if not len(slots):
            return self
        check_room(self.rows, len(slots))
        return Sparse.of(kernels.add_zeros(*self.entries, slots.astype(np.int32)), self.width)

    def _keeping(self, keep: Array) -> "Sparse":
        return self if keep.all() else Sparse.of(kernels.keep_entries(*self.entries, keep), self.width)


Group: TypeAlias = Dense | OneHot | Sparse


def join_sparse(parts: Sequence[Group]) -> Sparse:
    """The parts side by side, as compressed rows."""
    return parts[0].sparse() if len(parts) == 1 else _joined(parts, max(part.rows for part in parts))


def entry_counts(parts: Sequence[Group], rows: int) -> Array:
    """How many entries `join_sparse` gives each row."""
    counts = np.zeros(rows, np.int64)
    for part in parts:
        part.count(counts)
    return counts


def _joined(parts: Sequence[Group], rows: int) -> Sparse:
    starts = _starts(entry_counts(parts, rows))
    indices, values = empty(starts[-1] + 1, dtype=np.int32), empty(starts[-1] + 1)
    free, width = starts[:-1].copy(), 0
    for part in parts:
        part.append(width, free, indices, values)
        width += part.width
    return Sparse(starts, indices[:-1], values[:-1], width)


def _starts(counts: Array) -> Array:
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def _places(slots: Array, width: int) -> Array:
    """Where each slot lies among those that are selected. The others, and "no slot", lie past the end."""
    places = np.full(width + 1, len(slots), np.int32)
    places[slots] = np.arange(len(slots))
    return places


def _only_nan(values: Array) -> Array:
    return np.where(np.isnan(values), np.nan, 0.0)
