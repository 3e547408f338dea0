"""The covariance of every pair of slots, in one pass and without expanding the matrix."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.linear.design import Design
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.groups import Dense
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits

_STRIP_CELLS = 1 << 17  # still in the cache when BLAS reads them
_COPIES = 8  # of the square array, in the blocks under way and their working space


@dataclass(frozen=True)
class Scatter:
    """A constant slot has exactly zero on the diagonal."""

    rows: int
    mean: Array
    products: Array  # Σ (x - mean)(x - mean)ᵀ

    @staticmethod
    def of(matrix: Matrix) -> "Scatter":
        check_width(matrix.width)
        first, *others = matrix.groups
        with np.errstate(invalid="ignore", over="ignore"):
            if others or not isinstance(first, Dense) or first.by_column:
                return _of_groups(matrix)
            mean, products = _of_rows(np.asarray(first.columns).T)
            mean = mean if matrix.centre is None else mean - matrix.centre
            if matrix.scale is not None:
                mean, products = mean * matrix.scale, products * np.outer(matrix.scale, matrix.scale)
        return Scatter(matrix.rows, mean, products)

    def merge(self, other: "Scatter") -> "Scatter":
        with np.errstate(invalid="ignore", over="ignore"):
            rows, gap = self.rows + other.rows, other.mean - self.mean
            scaled = gap * np.sqrt(self.rows * other.rows / rows)
            products = np.outer(scaled, scaled)
            products += self.products
            products += other.products
            return Scatter(rows, self.mean + gap * (other.rows / rows), products)

    def correlation(self) -> Array:
        """The diagonal is 1. A slot that is constant or not finite has NaN elsewhere."""
        spread = np.sqrt(np.diagonal(self.products))
        spread[(spread == 0) | np.isinf(spread)] = np.nan
        out = np.clip(self.products / np.outer(spread, spread), -1, 1)
        np.fill_diagonal(out, 1.0)
        return out


def check_width(width: int) -> None:
    check_fits(_COPIES * 8 * width**2, f"the pairs of {width:,} slots", "Select fewer slots first.")


def _of_groups(matrix: Matrix) -> Scatter:
    moments, size = Moments.of(matrix), matrix.width + 1
    design = Design.of(matrix, moments.mean).rescaled(np.append(moments.mean, 0.0), np.ones(size))
    sums, pairs = np.zeros((size + 1, 3)), np.zeros((size, size))
    for tile in design.tiles(0):
        ones = np.ones(tile.rows.stop - tile.rows.start)
        tile.add_sums(ones, ones, sums)
        tile.add_pairs(ones, pairs)
    products = design.finish_gram(sums, pairs)[:-1, :-1]
    np.fill_diagonal(products, moments.squares)
    return Scatter(matrix.rows, moments.mean, products)


def _of_rows(values: Array) -> tuple[Array, Array]:
    """Measuring from the first row keeps the digits of a column far from zero, and needs one reading."""
    rows, width = values.shape
    step = max(_STRIP_CELLS // max(width, 1), 4 * width)
    strip, sums, products = np.empty((min(step, rows), width)), np.zeros(width), np.zeros((width, width))
    for low in range(0, rows, step):
        shifted = strip[: rows - low]
        _shift(values[low : low + step], values[0], shifted, sums)
        products += shifted.T @ shifted
    return values[0] + sums / rows, products - np.outer(sums, sums) / rows


@kernel
def _shift(values: Array, origin: Array, out: Array, sums: Array) -> None:
    for row in range(len(values)):
        for slot in range(len(origin)):
            out[row, slot] = gap = values[row, slot] - origin[slot]
            sums[slot] += gap
