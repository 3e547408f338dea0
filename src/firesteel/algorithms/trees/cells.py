"""A Matrix in the one form that the kernels read, with nothing expanded."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, Sparse, join_sparse
from firesteel.core.matrix import Matrix


class Cells(NamedTuple):
    """Stored numbers: the slots in `dense_slots` have one in every row, and the others are compressed."""

    dense: Array  # flat, so that both memory orders share one compiled kernel
    row_step: int
    column_step: int
    dense_slots: Array
    starts: Array
    slots: Array
    values: Array
    centre: Array
    scale: Array

    @staticmethod
    def of(matrix: Matrix) -> "Cells":
        dense = [(group, span) for group, span in matrix.spans() if isinstance(group, Dense)]
        others = [(group, span) for group, span in matrix.spans() if not isinstance(group, Dense)]
        if len(dense) == 1:
            columns = np.asarray(dense[0][0].columns)
        else:
            columns = np.array([column for group, _ in dense for column in group.columns])
        columns = columns.reshape(sum(group.width for group, _ in dense), matrix.rows)
        if columns.T.flags.c_contiguous:
            flat, row_step, column_step = columns.T.ravel(), len(columns), 1
        else:
            flat, row_step, column_step = columns.ravel(), 1, matrix.rows
        nothing = Sparse(np.zeros(matrix.rows + 1, np.int64), np.empty(0, np.int32), np.empty(0), 0)
        sparse = join_sparse([group.sparse() for group, _ in others] or [nothing])
        slots = _slots([span for _, span in others])[sparse.indices] if dense else sparse.indices
        return Cells(
            flat,
            row_step,
            column_step,
            _slots([span for _, span in dense]),
            np.ascontiguousarray(sparse.starts),
            np.ascontiguousarray(slots),
            np.ascontiguousarray(sparse.values),
            np.zeros(matrix.width) if matrix.centre is None else np.ascontiguousarray(matrix.centre),
            np.ones(matrix.width) if matrix.scale is None else np.ascontiguousarray(matrix.scale),
        )

    @staticmethod
    def compressed(matrix: Matrix) -> "Cells":
        return Cells.of(replace(matrix, groups=tuple(group.sparse() for group in matrix.groups)))

    def columns(self) -> Array:
        """The dense numbers as (slots, rows)."""
        width, rows = len(self.dense_slots), len(self.starts) - 1
        return self.dense.reshape(rows, width).T if self.column_step == 1 else self.dense.reshape(width, rows)

    def slots_where(self, holds: Callable[[Array], Array]) -> Array:
        """The slots that store such a number."""
        return np.union1d(self.dense_slots[holds(self.columns()).any(axis=1)], self.slots[holds(self.values)])

    def absent(self) -> Array:
        """Each slot's value in a row that stores nothing for it."""
        return (0.0 - self.centre) * self.scale


def _slots(spans: list[slice]) -> Array:
    ranges = [np.arange(span.start, span.stop, dtype=np.int32) for span in spans]
    return np.concatenate([np.empty(0, np.int32), *ranges])
