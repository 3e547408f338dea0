"""Blocks of a graph's edges, and the sums of the values that they carry between vertices."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.room import empty


class Edges(NamedTuple):
    sources: Array
    targets: Array
    weights: Array  # empty if all are 1

    @staticmethod
    def of(sources: Array, targets: Array, weights: Array | None) -> "Edges":
        """From int64 ids, which take half the room where they can."""
        first, second = empty(2, len(sources), dtype=np.uint32)
        if _narrow(sources, targets, first, second):
            sources, targets = first, second
        return Edges(sources, targets, np.empty(0) if weights is None else weights)


def neighbour_sums(values: Array, blocks: list[Edges]) -> Array:
    cells = empty(len(values), 2)  # so that a vertex's value and sum share a line of the cache
    cells[:, 0], cells[:, 1] = values, 0.0
    for block in blocks:
        _exchange(*block, cells.reshape(-1))
    return cells[:, 1].copy()


@kernel(_nrt=False)
def _exchange(sources: Array, targets: Array, weights: Array, cells: Array) -> None:
    """Edges often come sorted, so a source's sum stays in a register until another follows."""
    one, last, held = np.uint64(1), np.uint64(0), 0.0
    for edge in range(len(sources)):
        a, b = np.uint64(sources[edge]) << one, np.uint64(targets[edge]) << one
        if a != last:
            cells[last + one] += held
            last, held = a, 0.0
        if a != b:
            weight = weights[edge] if len(weights) else 1.0
            held += weight * cells[b]
            cells[b + one] += weight * cells[a]
    cells[last + one] += held


@kernel(_nrt=False)
def _narrow(sources: Array, targets: Array, first: Array, second: Array) -> bool:
    bits = 0
    for edge in range(len(sources)):
        first[edge], second[edge] = sources[edge], targets[edge]
        bits |= sources[edge] | targets[edge]
    return bits >> 32 == 0
