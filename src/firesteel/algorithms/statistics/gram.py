"""Multiplying several vectors by XᵀX in one reading of X. This imports Numba, so import it late."""

from dataclasses import dataclass, replace
from operator import iadd

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Dense, Sparse
from firesteel.core.jit import kernel
from firesteel.core.lanes.doubles import LANES, load, repeat, store
from firesteel.core.matrix import Matrix
from firesteel.core.room import empty

_STRIP_CELLS = 1 << 16  # still in the cache for the second product


@dataclass(frozen=True)
class Factor:
    """A block of X: stored cells, less a shift that would fill sparse ones."""

    cells: Array | Sparse
    shift: Array | None = None

    @staticmethod
    def of(matrix: Matrix) -> "Factor":
        if matrix.is_dense:
            return Factor(matrix.to_dense())
        if matrix.centre is None:
            return Factor(matrix.to_sparse())
        # A dense slot may lie far from zero, and keeps its digits only if it is centred first.
        (centre, scale), groups = matrix.pending(), list(matrix.groups)
        shift = centre * scale
        for place, (group, span) in enumerate(matrix.spans()):
            if isinstance(group, Dense):
                groups[place], shift[span] = Dense(np.asarray(group.columns) - centre[span, None]), 0
        return Factor(replace(matrix, groups=tuple(groups), centre=None).to_sparse(), shift)

    def squared_times(self, panels: Array) -> Array:
        """Each panel is a (width, LANES) array."""
        out = _aligned_zeros(*panels.shape)
        if not isinstance(self.cells, Sparse):
            vectors = np.hstack(list(panels))
            total, step = (
                np.zeros(vectors.shape[::-1]),
                max(_STRIP_CELLS // len(vectors), 2 * vectors.shape[1]),
            )
            for low in range(0, len(self.cells), step):
                strip = self.cells[low : low + step]
                total += (strip @ vectors).T @ strip
            return np.ascontiguousarray(total.reshape(len(panels), LANES, -1).transpose(0, 2, 1))
        for panel, sums in zip(panels, out):
            offsets = np.zeros(LANES) if self.shift is None else -self.shift @ panel
            _add_squared_times(*self.cells.entries, panel, offsets, sums)
            if self.shift is not None:
                sums -= np.outer(self.shift, offsets)
        return out


def gram_times(data: Dataset[Factor], vectors: Array) -> Array:
    """XᵀX times each row of `vectors`, in one pass."""
    count, width = vectors.shape
    panels = _aligned_zeros(-(-count // LANES), width, LANES)
    for low, panel in zip(range(0, count, LANES), panels):
        panel[:, : count - low] = vectors[low : low + LANES].T
    products = data.aggregate(lambda factor: factor.squared_times(panels), iadd)
    return np.ascontiguousarray(products.transpose(0, 2, 1)).reshape(-1, width)[:count]


def _aligned_zeros(*shape: int) -> Array:
    """Arrow's pool starts an array on a cache line, so that a slot's lanes share one."""
    (out := empty(*shape)).fill(0.0)
    return out


@kernel(_nrt=False)
def _add_squared_times(
    starts: Array, slots: Array, values: Array, panel: Array, offsets: Array, out: Array
) -> None:
    """`offsets` is added to each row's products, and is replaced by their sums."""
    offset, sums = load(offsets, 0), repeat(0.0)
    for row in range(len(starts) - 1):
        start, stop, products = np.uint64(starts[row]), np.uint64(starts[row + 1]), offset
        for entry in range(start, stop):
            products = products + values[entry] * load(panel, LANES * slots[entry])
        for entry in range(start, stop):
            at = LANES * slots[entry]
            store(out, at, load(out, at) + values[entry] * products)
        sums = sums + products
    store(offsets, 0, sums)
