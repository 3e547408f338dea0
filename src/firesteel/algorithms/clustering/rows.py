"""Arithmetic on one row of `Points.entries`, dense or sparse, for other kernels to call."""

from typing import Any

import numpy as np

from firesteel.algorithms.statistics.products import plus
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

# Each takes one line of a 2-D array by its number, since making a view of it costs more than a short row.


@kernel(fastmath=VECTORISED, forceinline=True)
def dot(starts: Array, indices: Array, values: Array, row: int, vectors: Array, line: int) -> float:
    total, width, at = 0.0, vectors.shape[1], np.uint64(line)
    if len(starts):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[entry] * vectors[at, np.uint32(indices[entry])]
    else:
        for slot in range(width):
            total += values[np.uint64(row * width + slot)] * vectors[at, slot]
    return total


@kernel(fastmath={"contract"}, forceinline=True)
def add(
    starts: Array, indices: Array, values: Array, row: int, weight: float, sums: Array, line: int
) -> None:
    width, at = sums.shape[1], np.uint64(line)
    if len(starts):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            sums[at, np.uint32(indices[entry])] += weight * values[entry]
    else:
        for slot in range(width):
            sums[at, slot] += weight * values[np.uint64(row * width + slot)]


@kernel(fastmath=VECTORISED, forceinline=True)
def dense_distance(values: Array, row: int, centres: Array, line: int) -> float:
    total, width = 0.0, centres.shape[1]
    for slot in range(width):
        gap = values[np.uint64(row * width + slot)] - centres[np.uint64(line), slot]
        total += gap * gap
    return total


@kernel
def squared_norms(centres: Array) -> Array:
    """Each with its rounding error, so that a row's own slots can be taken out again."""
    norms = np.empty((len(centres), 2))
    for line in range(len(centres)):
        total = (0.0, 0.0)
        for slot in range(centres.shape[1]):
            total = plus(total, centres[line, slot] ** 2)
        norms[line, 0], norms[line, 1] = total
    return norms


@kernel
def measure(entries: Any, centres: Array, norms: Array, labels: Array, out: Array) -> None:
    """Each row's squared distance from the centre that its label names. Dense rows need no `norms`."""
    starts, indices, values = entries
    for row in range(len(out)):
        line = np.uint64(labels[row])
        if not len(starts):
            out[row] = dense_distance(values, row, centres, line)
            continue
        stored, met = 0.0, (0.0, 0.0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            cell = centres[line, np.uint32(indices[entry])]
            stored += (values[entry] - cell) ** 2
            met = plus(met, cell**2)
        out[row] = stored + max((norms[line, 0] - met[0]) + (norms[line, 1] - met[1]), 0.0)


@kernel
def add_up(entries: Any, weights: Array, labels: Array, sums: Array, totals: Array) -> None:
    starts, indices, values = entries
    for row in range(len(labels)):
        totals[np.uint64(labels[row])] += weights[row]
        add(starts, indices, values, row, weights[row], sums, labels[row])


@kernel(fastmath=VECTORISED)
def divide(sums: Array, divisors: Array, old: Array, means: Array, moves: Array) -> None:
    """The means, and their squared distances from the old ones, which stay if a divisor is not above 0."""
    for line in range(len(sums)):
        move, divisor = 0.0, divisors[line]
        for slot in range(sums.shape[1]):
            means[line, slot] = mean = sums[line, slot] / divisor if divisor > 0 else old[line, slot]
            move += (mean - old[line, slot]) ** 2
        moves[line] = move
