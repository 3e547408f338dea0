"""Some rows of a Design, and which kernels multiply them. All three products are over stored values."""

from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear import kernels
from firesteel.core.arrays import Array
from firesteel.core.columns import dense_product, dense_sums

_BLAS_COLUMNS = 64  # from this many dense columns on, BLAS squares them faster than our kernel
_STRIP_CELLS = 1 << 16  # still in the cache when BLAS reads them


class Tile(NamedTuple):
    """Any mix of dense columns, codes and sparse rows."""

    rows: slice
    dense: tuple[Array, Array, Array, Array]
    codes: Array
    sparse: tuple[Array, Array, Array] | None

    def add_product(self, v: Array, out: Array) -> None:
        dense_product(*self.dense, v, out)
        if len(self.codes):
            kernels.code_product(self.codes, v, out)
        if self.sparse:
            kernels.sparse_product(*self.sparse, v, out)

    def add_sums(self, slopes: Array, curvatures: Array, sums: Array) -> None:
        dense_sums(*self.dense, slopes, curvatures, sums)
        if len(self.codes):
            kernels.code_sums(self.codes, slopes, curvatures, sums)
        if self.sparse:
            kernels.sparse_sums(*self.sparse, slopes, curvatures, sums)

    def add_pairs(self, weights: Array, gram: Array) -> None:
        """No weight may be negative."""
        memory, starts, shifts, slots = self.dense
        if len(slots) < _BLAS_COLUMNS:
            kernels.dense_pairs(*self.dense, weights, gram)
        else:
            rooted = np.empty((len(slots), len(weights)))
            kernels.dense_rooted(memory, starts, shifts, np.sqrt(weights), rooted)
            gram[np.ix_(slots, slots)] += np.triu(rooted @ rooted.T, 1)
        if len(slots) and len(self.codes):
            kernels.dense_code_pairs(*self.dense, self.codes, weights, gram)
        if len(self.codes) > 1:
            kernels.code_pairs(self.codes, weights, gram)
        if self.sparse:
            kernels.sparse_pairs(*self.dense, self.codes, *self.sparse, weights, gram)


class RowTile(NamedTuple):
    """Dense vectors that lie one after another, as in a column that Spark or Parquet delivers."""

    rows: slice
    values: Array
    shifts: Array

    def add_product(self, v: Array, out: Array) -> None:
        kernels.row_product(self.values, self.shifts, v, out)

    def add_sums(self, slopes: Array, curvatures: Array, sums: Array) -> None:
        found = np.zeros((3, len(self.shifts)))
        kernels.row_sums(self.values, self.shifts, slopes, curvatures, found)
        sums[: len(self.shifts)] += found.T
        sums[-1, :2] += slopes.sum(), curvatures.sum()

    def add_pairs(self, weights: Array, gram: Array) -> None:
        width, roots = len(self.shifts), np.sqrt(weights)
        step = max(_STRIP_CELLS // width, 4 * width)
        strip, products = np.empty((min(step, len(roots)), width)), np.zeros((width, width))
        for low in range(0, len(roots), step):
            rooted = strip[: len(roots) - low]
            kernels.rows_rooted(self.values[low:], self.shifts, roots[low:], rooted)
            products += rooted.T @ rooted
        gram[:-1, :-1] += np.triu(products, 1)
