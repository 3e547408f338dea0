"""Exact distances from each row of one matrix to a range of the rows of another."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

# Takes rows of the left matrix, and for each the first and the end of a range of the right one.
# Gives the distances range after range.
Ruler: TypeAlias = Callable[[Array, Array, Array], Array]
Distance: TypeAlias = Callable[[Matrix, Matrix], Ruler]

_DENSE_FROM = 1 / 16  # the share of stored cells from which dense rows are faster


def euclidean(left: Matrix, right: Matrix) -> Ruler:
    if _stored(left) + _stored(right) >= _DENSE_FROM * left.width * (len(left) + len(right)):
        rows, columns = np.ascontiguousarray(left.to_dense()), np.ascontiguousarray(right.to_dense().T)
        return partial(_dense_euclidean, rows, columns)
    a, b = left.to_sparse(), right.to_sparse()
    return partial(_sparse_euclidean, a.starts, a.indices, a.values, b.starts, b.indices, b.values)


def jaccard(left: Matrix, right: Matrix) -> Ruler:
    a, b = members(left), members(right)
    return partial(_jaccard, a.starts, a.indices, b.starts, b.indices)


def members(vectors: Matrix) -> Sparse:
    """Each row as the set of its slots that are not zero."""
    return vectors.to_sparse().without_zeros()


def _stored(vectors: Matrix) -> int:
    if vectors.centre is not None or (isinstance(vectors.layout, str) and vectors.layout == "dense"):
        return len(vectors) * vectors.width
    return len(vectors.to_sparse().values)


@kernel
def _dense_euclidean(left: Array, columns: Array, rows: Array, firsts: Array, ends: Array) -> Array:
    """Many pairs advance together, so each sum keeps Spark's order and a tie with a threshold stays one."""
    squares, at = np.zeros((ends - firsts).sum()), 0
    for row, first, end in zip(rows, firsts, ends):
        for start in range(first, end, 512):
            sums = squares[at : at + min(512, end - start)]
            for slot in range(len(columns)):
                value, others = left[row, slot], columns[slot, start:]
                for other in range(len(sums)):
                    sums[other] += (value - others[other]) ** 2
            at += len(sums)
    return np.sqrt(squares, squares)


@kernel
def _sparse_euclidean(
    starts: Array, slots: Array, values: Array, other_starts: Array, other_slots: Array, other_values: Array,
    rows: Array, firsts: Array, ends: Array,
) -> Array:  # fmt: skip
    distances, at = np.empty((ends - firsts).sum()), 0
    for row, first, end in zip(rows, firsts, ends):
        for other in range(first, end):
            a, a_end, b, b_end = starts[row], starts[row + 1], other_starts[other], other_starts[other + 1]
            total = 0.0
            while a < a_end or b < b_end:
                has_a = b == b_end or (a < a_end and slots[a] <= other_slots[b])
                has_b = a == a_end or (b < b_end and other_slots[b] <= slots[a])
                total += ((values[a] if has_a else 0.0) - (other_values[b] if has_b else 0.0)) ** 2
                a, b = a + has_a, b + has_b
            distances[at] = np.sqrt(total)
            at += 1
    return distances


@kernel
def _jaccard(
    starts: Array,
    slots: Array,
    other_starts: Array,
    other_slots: Array,
    rows: Array,
    firsts: Array,
    ends: Array,
) -> Array:
    distances, at = np.empty((ends - firsts).sum()), 0
    for row, first, end in zip(rows, firsts, ends):
        own = slots[starts[row] : starts[row + 1]]
        for other in range(first, end):
            others = other_slots[other_starts[other] : other_starts[other + 1]]
            a = b = shared = np.uint64(0)
            while a < len(own) and b < len(others):
                x, y = own[a], others[b]
                a, b, shared = a + np.uint64(x <= y), b + np.uint64(y <= x), shared + np.uint64(x == y)
            distances[at] = 1 - shared / (len(own) + len(others) - np.int64(shared))
            at += 1
    return distances
