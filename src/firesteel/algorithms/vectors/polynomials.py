"""Every product of up to `degree` slots of a vector, in Spark's order.

That order counts through the exponents, with the first slot's changing fastest. So each term is an earlier
one, its parent, times a slot that is no later than any of the parent's. Term 0 is the constant 1.
"""

import math
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.room import check_room, empty


def term_count(width: int, degree: int) -> int:
    """Without the constant."""
    return math.comb(width + degree, degree) - 1


def term_slots(term: int, width: int, degree: int) -> list[int]:
    """The slots that a term multiplies, rising, with repeats."""
    slots: list[int] = []
    while term:
        left = degree - len(slots)
        slots.append(slot := bisect_right(range(width), term - 1, key=lambda n: term_count(n, left)) - 1)
        term -= term_count(slot, left) + 1
    return slots[::-1]


def expanded(matrix: Matrix, degree: int) -> Matrix:
    """For a width whose term count fits an int32."""
    if not matrix.width:
        return matrix
    matrix, size = matrix.settled(), term_count(matrix.width, degree)
    jumps = np.ones((degree + 1, matrix.width), np.int64)  # from a parent, by its unused degree and the slot
    for left in range(degree):
        np.cumsum(jumps[left], out=jumps[left + 1])
    if not isinstance(sparse := matrix.groups[0], Sparse):
        check_room(matrix.rows, size)
        parents, slots, _ = _family(jumps, matrix.width, size)
        _dense_terms(matrix.to_dense(), parents, slots, out := empty(matrix.rows, size))
        return Matrix.from_dense(out)
    counts = np.diff(sparse.starts)
    sizes = np.array([term_count(count, degree) for count in range(counts.max() + 1)])
    starts = np.append(0, np.cumsum(sizes[counts]))
    check_room(matrix.rows, starts[-1] / matrix.rows)
    indices, values = empty(starts[-1], dtype=np.int32), empty(starts[-1])
    # The terms of fewer slots come first, so the family of the longest row serves every row.
    _sparse_terms(sparse.entries, jumps, _family(jumps, counts.max(), sizes[-1]), (starts, indices, values))
    return replace(matrix, groups=(Sparse(starts, indices, values, size).without_zeros(),))


@kernel
def _family(jumps: Array, width: int, size: int) -> tuple[Array, Array, Array]:
    """For each term, its parent, its own slot and its unused degree."""
    parents, slots = np.zeros(size + 1, np.uint32), np.zeros(size + 1, np.uint32)
    unused = np.full(size + 1, len(jumps) - 1, np.uint32)
    for term in range(size + 1):
        if unused[term]:
            for slot in range(np.int64(slots[term]) + 1 if term else width):
                child = term + jumps[unused[term], slot]
                parents[child], slots[child], unused[child] = term, slot, unused[term] - 1
    return parents, slots, unused


# As in Spark, a parent of zero gives zero, even times NaN.


@kernel
def _dense_terms(cells: Array, parents: Array, slots: Array, out: Array) -> None:
    for row in range(len(cells)):
        factors, terms = cells[row], out[row]
        for place in range(len(terms)):
            parent = terms[np.uint64(parents[place + 1] - 1)] if parents[place + 1] else 1.0
            terms[place] = parent * factors[slots[place + 1]] if parent else 0.0


@kernel
def _sparse_terms(
    entries: tuple[Array, ...], jumps: Array, family: tuple[Array, ...], out: tuple[Array, ...]
) -> None:
    (starts, indices, values), (parents, slots, unused), (out_starts, out_indices, out_values) = (
        entries,
        family,
        out,
    )
    terms, places = np.ones(len(parents)), np.zeros(len(parents), np.int64)
    for row in range(len(starts) - 1):
        for term in range(1, out_starts[row + 1] - out_starts[row] + 1):
            parent, entry = parents[term], np.uint64(starts[row] + slots[term])
            terms[term] = terms[parent] * values[entry] if terms[parent] else 0.0
            places[term] = places[parent] + jumps[unused[parent], np.uint32(indices[entry])]
            target = np.uint64(out_starts[row] + term - 1)
            out_indices[target], out_values[target] = places[term] - 1, terms[term]
