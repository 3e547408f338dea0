"""The block that clusterings are fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firesteel.algorithms.statistics.products import stored_count
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.room import empty
from firesteel.core.tracing import primitive

_LONGEST_CALL = 1 << 31  # multiplications in one kernel call, so that Ctrl-C lands soon
_NO_STARTS, _NO_INDICES = np.empty(0, np.int64), np.empty(0, np.int32)


@dataclass(frozen=True)
class Points:
    """Finite vectors with positive weights, as one (rows, width) array or as compressed rows."""

    cells: Array | Sparse
    weights: Array | None  # None if every row counts once
    keys: Array

    @staticmethod
    @primitive
    def of(matrix: Matrix, weights: Array | None, keys: Array) -> "Points":
        """Rows that are at least half full take little more room as dense ones."""
        if matrix.centre is not None and not matrix.is_dense:
            matrix = matrix.applied()
        if 2 * stored_count(matrix) >= matrix.rows * matrix.width:
            return Points(np.ascontiguousarray(matrix.to_dense()), weights, keys)
        return Points(matrix.to_sparse(), weights, keys)

    @staticmethod
    def join(parts: Sequence["Points"]) -> "Points":
        if len(parts) == 1:
            return parts[0]
        weights = None if parts[0].weights is None else np.concatenate([part.masses for part in parts])
        keys, cells = np.concatenate([part.keys for part in parts]), [part.cells for part in parts]
        if len(dense := [each for each in cells if isinstance(each, np.ndarray)]) == len(parts):
            return Points(np.concatenate(dense, out=empty(len(keys), parts[0].width)), weights, keys)
        sparse = [each if isinstance(each, Sparse) else Sparse.from_dense(each) for each in cells]
        starts = np.concatenate([[0], *(np.diff(each.starts) for each in sparse)]).cumsum()
        indices, values = (np.concatenate([each.entries[at] for each in sparse]) for at in (1, 2))
        return Points(Sparse(starts, indices, values, parts[0].width), weights, keys)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def width(self) -> int:
        return self.cells.width if isinstance(self.cells, Sparse) else self.cells.shape[1]

    @property
    def masses(self) -> Array:
        """The weights, as an array in any case."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def values(self) -> Array:
        """Every stored number."""
        return self.cells.values if isinstance(self.cells, Sparse) else self.cells.reshape(-1)

    @property
    def entries(self) -> tuple[Array, Array, Array]:
        """For the kernels that take either form. Dense rows have no starts and no indices."""
        return (
            self.cells.entries if isinstance(self.cells, Sparse) else (_NO_STARTS, _NO_INDICES, self.values)
        )

    @property
    def matrix(self) -> Matrix:
        cells = self.cells
        return Matrix(len(self), (cells,)) if isinstance(cells, Sparse) else Matrix.from_dense(cells)

    def to_dense(self) -> Array:
        return self.matrix.to_dense() if isinstance(self.cells, Sparse) else self.cells

    def take(self, rows: Array) -> "Points":
        cells: Any
        if isinstance(self.cells, Sparse):
            cells = _sparse_rows(self.cells, rows)
        else:
            cells = self.cells.take(rows, 0, empty(len(rows), self.width), "clip")
        return Points(cells, None if self.weights is None else self.weights.take(rows), self.keys.take(rows))

    def between(self, low: int, high: int) -> "Points":
        """These rows, which are not copied."""
        cells: Any
        if isinstance(self.cells, Sparse):
            starts = self.cells.starts[low : high + 1]
            span = slice(starts[0], starts[-1])
            cells = Sparse(starts - starts[0], self.cells.indices[span], self.values[span], self.width)
        else:
            cells = self.cells[low:high]
        return Points(cells, None if self.weights is None else self.weights[low:high], self.keys[low:high])

    def pieces(self, count: int) -> list["Points"]:
        """At most that many even runs of rows."""
        if (count := min(count, len(self))) <= 1:
            return [self]
        return [self.between(len(self) * at // count, len(self) * (at + 1) // count) for at in range(count)]

    def stints(self, work: int) -> Iterator[tuple[slice, "Points"]]:
        """Runs of rows that one kernel call may take, if each stored number costs `work`."""
        low = 0
        for piece in self.pieces(-(-len(self.values) * work // _LONGEST_CALL)):
            yield slice(low, low := low + len(piece)), piece

    def narrowed(self) -> tuple["Points", Array | slice]:
        """Without the slots in which no row stores anything, and the slots that are left."""
        if not isinstance(cells := self.cells, Sparse) or not len(cells.indices):
            return self, slice(None)
        (used := np.zeros(self.width, bool))[cells.indices] = True
        places, slots = used.cumsum(dtype=np.int32) - 1, np.flatnonzero(used)
        narrow = Sparse(cells.starts, places.take(cells.indices), cells.values, len(slots))
        return replace(self, cells=narrow), slots

    def divided(self, divisors: Array) -> "Points":
        """Each row over its own divisor."""
        if isinstance(self.cells, Sparse):
            values = self.values / divisors.repeat(np.diff(self.cells.starts))
            return replace(self, cells=replace(self.cells, values=values))
        return replace(self, cells=np.divide(self.cells, divisors[:, None], empty(*self.cells.shape)))


def _sparse_rows(cells: Sparse, rows: Array) -> Sparse:
    """`Sparse.take` by a kernel, which pays off in a fit."""
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(cells.starts[rows + 1] - (firsts := cells.starts[rows]), out=starts[1:])
    taken = Sparse(starts, empty(starts[-1], dtype=np.int32), empty(starts[-1]), cells.width)
    _copy_entries(firsts, cells.indices, cells.values, *taken.entries)
    return taken


@kernel
def _copy_entries(
    firsts: Array, slots: Array, stored: Array, starts: Array, indices: Array, values: Array
) -> None:
    for row in range(len(firsts)):
        for step in range(starts[row + 1] - starts[row]):
            source, target = np.uint64(firsts[row] + step), np.uint64(starts[row] + step)
            indices[target], values[target] = slots[source], stored[source]
