"""Compressed rows, and joining any groups into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import entry_kernels as kernels
from firesteel.core.room import check_room, empty


class Joinable(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def width(self) -> int: ...

    def sparse(self) -> "Sparse": ...

    def count(self, counts: Array) -> None:
        """Add each row's number of entries."""

    def append(self, first: int, free: Array, indices: Array, values: Array) -> None:
        """Write them from slot `first` on, at each row's `free` entry. The arrays' last entry is spare."""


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
        from firesteel.core.groups.dense import Dense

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
        """Without the zeros."""
        room = min(len(self.values), self.rows * len(slots)) + 1
        starts, indices, values = out = (
            np.zeros(self.rows + 1, np.int64),
            empty(room, dtype=np.int32),
            empty(room),
        )
        kernels.move_entries(*self.entries, places_of(slots, self.width), len(slots), out)
        if (np.diff(slots) < 0).any():
            kernels.sort_entries(*out)
        if 2 * (used := starts[-1]) < room:  # A view would hold on to all of the room.
            return Sparse(starts, indices[:used].copy(), values[:used].copy(), len(slots))
        return Sparse(starts, indices[:used], values[:used], len(slots))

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


def join_sparse(parts: Sequence[Joinable]) -> Sparse:
    """The parts side by side, as compressed rows."""
    return parts[0].sparse() if len(parts) == 1 else joined(parts, max(part.rows for part in parts))


def entry_counts(parts: Sequence[Joinable], rows: int) -> Array:
    """How many entries `join_sparse` gives each row."""
    counts = np.zeros(rows, np.int64)
    for part in parts:
        part.count(counts)
    return counts


def joined(parts: Sequence[Joinable], rows: int) -> Sparse:
    starts = _starts(entry_counts(parts, rows))
    indices, values = empty(starts[-1] + 1, dtype=np.int32), empty(starts[-1] + 1)
    free, width = starts[:-1].copy(), 0
    for part in parts:
        part.append(width, free, indices, values)
        width += part.width
    return Sparse(starts, indices[:-1], values[:-1], width)


def _starts(counts: Array) -> Array:
    kernels.running_totals(counts, starts := empty(len(counts) + 1, dtype=np.int64))
    return starts


def places_of(slots: Array, width: int) -> Array:
    """Where each slot lies among those that are selected. The others, and "no slot", lie past the end."""
    places = np.full(width + 1, len(slots), np.int32)
    places[slots] = np.arange(len(slots))
    return places
