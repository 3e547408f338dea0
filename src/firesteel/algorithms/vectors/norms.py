"""Dividing each row by its norm."""

from dataclasses import replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.room import empty

_SAFE = 1e-280, 1e280  # A sum of powers outside these has lost digits, or has overflowed.


def normalised(matrix: Matrix, p: float) -> Matrix:
    matrix = matrix.settled()
    if isinstance(sparse := matrix.groups[0], Sparse):
        _normalise(sparse.starts, sparse.values, p, out := empty(len(sparse.values)))
        return replace(matrix, groups=(replace(sparse, values=out),))
    cells = matrix.to_dense()
    _normalise(np.arange(matrix.rows + 1) * matrix.width, cells.ravel(), p, out := empty(cells.size))
    return Matrix.from_dense(out.reshape(cells.shape))


@kernel(fastmath={"reassoc", "contract"})
def _normalise(starts: Array, values: Array, p: float, out: Array) -> None:
    for row in range(len(starts) - 1):
        start, stop, total = np.uint64(starts[row]), np.uint64(starts[row + 1]), 0.0
        if p == 2:
            for entry in range(start, stop):
                total += values[entry] * values[entry]
        elif p == 1:
            for entry in range(start, stop):
                total += abs(values[entry])
        if _SAFE[0] < total < _SAFE[1]:
            factor = 1 / (np.sqrt(total) if p == 2 else total)
            for entry in range(start, stop):
                out[entry] = values[entry] * factor
        else:
            _normalise_with_care(values[start:stop], p, out[start:stop])


@kernel
def _normalise_with_care(values: Array, p: float, out: Array) -> None:
    """Measured against the greatest value, no power overflows."""
    greatest, total = 0.0, 0.0
    for value in values:
        greatest = abs(value) if abs(value) > greatest else greatest
    greatest, root = greatest or 1.0, 1.0
    if p < np.inf:
        for value in values:
            total += (abs(value) / greatest) ** p if value != np.inf and value != -np.inf else 1.0
        root = total ** (1 / p) or 1.0
    for entry in range(len(values)):
        out[entry] = values[entry] / greatest / root
