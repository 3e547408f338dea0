"""Sums down a matrix's slots and along its rows, which read only the stored values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.groups import Dense, Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix


def pieces(matrix: Matrix) -> Iterator[tuple[Array | Sparse, slice]]:
    """The stored values as compressed rows or contiguous (rows, slots) arrays, each with its slots."""
    for group, span in matrix.spans():
        if not isinstance(group, Dense):
            yield group.sparse(), span
        elif not group.by_column:
            yield np.asarray(group.columns).T, span
        else:
            for slot, column in enumerate(group.columns, span.start):
                yield np.ascontiguousarray(column).reshape(-1, 1), slice(slot, slot + 1)


def stored_count(matrix: Matrix) -> int:
    """How many values the matrix holds, where a one-hot group has one for each row."""
    return sum(
        len(group.values)
        if isinstance(group, Sparse)
        else matrix.rows * (group.width if isinstance(group, Dense) else 1)
        for group in matrix.groups
    )


def class_sums(matrix: Matrix, codes: Array, classes: int, weights: Array) -> Array:
    """A (classes, width) array: the weighted sum of the rows that have each code."""
    (centre, scale), parts = matrix.pending(), [np.empty((classes, 0))]
    totals = np.bincount(codes, weights, classes)
    for piece, span in pieces(matrix):
        if isinstance(piece, Sparse):
            sums = np.outer(totals, -centre[span])
            _sparse_sums(piece.starts, piece.indices, piece.values, codes, weights, sums)
        else:
            sums = np.zeros((classes, piece.shape[1]))
            _dense_sums(piece, centre[span], codes, weights, sums)
        if matrix.scale is not None:
            sums *= scale[span]
        parts.append(sums)
    return parts[1] if len(parts) == 2 else np.hstack(parts)


def weighted_sum(matrix: Matrix, weights: Array) -> Array:
    """Xᵀ·weights."""
    return class_sums(matrix, np.zeros(matrix.rows, np.intp), 1, weights)[0]


def squared_lengths(matrix: Matrix) -> Array:
    (centre, scale), out = matrix.pending(), np.zeros(matrix.rows)
    for piece, span in pieces(matrix):
        if isinstance(piece, Sparse):
            _sparse_squares(piece.starts, piece.indices, piece.values, centre[span], scale[span], out)
        else:
            _dense_squares(piece, centre[span], scale[span], out)
    return out


def divided_rows(matrix: Matrix, divisors: Array) -> Matrix:
    if matrix.is_dense:
        return Matrix.from_dense(matrix.to_dense() / divisors[:, None])
    sparse = matrix.to_sparse()
    values = sparse.values / divisors.repeat(np.diff(sparse.starts))
    return Matrix(matrix.rows, (replace(sparse, values=values),))


# A loop over one slot would cost more than its body, so a lone column has loops of its own.


@kernel(fastmath=VECTORISED)
def _dense_sums(values: Array, centre: Array, codes: Array, weights: Array, sums: Array) -> None:
    cells, total = values.reshape(-1), 0.0
    if sums.size == 1:
        for row in range(len(codes)):
            total += weights[row] * (cells[row] - centre[0])
        sums[0, 0] += total
    elif len(centre) == 1:
        for row in range(len(codes)):
            sums[np.uint64(codes[row]), 0] += weights[row] * (cells[row] - centre[0])
    else:
        for row in range(len(codes)):
            code, weight = np.uint64(codes[row]), weights[row]
            for slot in range(len(centre)):
                sums[code, slot] += weight * (values[row, slot] - centre[slot])


@kernel(fastmath={"contract"})
def _sparse_sums(
    starts: Array, indices: Array, values: Array, codes: Array, weights: Array, sums: Array
) -> None:
    for row in range(len(codes)):
        own, weight = sums[np.uint64(codes[row])], weights[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            own[np.uint32(indices[entry])] += weight * values[entry]


@kernel(fastmath=VECTORISED)
def _dense_squares(values: Array, centre: Array, scale: Array, out: Array) -> None:
    if len(centre) == 1:
        cells, shift, factor = values.reshape(-1), centre[0], scale[0]
        for row in range(len(out)):
            out[row] += ((cells[row] - shift) * factor) ** 2
        return
    for row in range(len(out)):
        total = 0.0
        for slot in range(len(centre)):
            value = (values[row, slot] - centre[slot]) * scale[slot]
            total += value * value
        out[row] += total


@kernel
def _sparse_squares(
    starts: Array, indices: Array, values: Array, centre: Array, scale: Array, out: Array
) -> None:
    """A row's absent slots add what all slots would, less what its own would."""
    of_zeros = (0.0, 0.0)
    for slot in range(len(centre)):
        of_zeros = plus(of_zeros, (centre[slot] * scale[slot]) ** 2)
    for row in range(len(out)):
        stored, absent = 0.0, of_zeros
        for entry in range(starts[row], starts[row + 1]):
            at = np.uint32(indices[entry])
            stored += ((values[entry] - centre[at]) * scale[at]) ** 2
            absent = plus(absent, -((centre[at] * scale[at]) ** 2))
        out[row] += stored + max(absent[0] + absent[1], 0.0)


@kernel(inline="always")
def plus(total: tuple[float, float], term: float) -> tuple[float, float]:
    """A sum and its rounding error, so that a huge term can be taken out again."""
    rounded = total[0] + term
    added = rounded - total[0]
    return rounded, total[1] + ((total[0] - (rounded - added)) + (term - added))
