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

    rows: float  # or their weight
    mean: Array
    products: Array  # Σ (x - mean)(x - mean)ᵀ

    @staticmethod
    def of(matrix: Matrix, weights: Array | None = None, labels: Array | None = None) -> "Scatter":
        """`labels` become one more slot, at the end."""
        check_width(matrix.width)
        first, *others = matrix.groups
        with np.errstate(invalid="ignore", over="ignore"):
            if others or not isinstance(first, Dense) or first.by_column:
                last = [] if labels is None else [Matrix(matrix.rows, (Dense([labels]),))]
                return _of_groups(Matrix.side_by_side([matrix, *last]) if last else matrix, weights)
            found, own = _of_rows(np.asarray(first.columns).T, weights, labels), slice(matrix.width)
            if matrix.centre is not None:
                found.mean[own] -= matrix.centre
            if matrix.scale is not None:
                found.mean[own] *= matrix.scale
                found.products[own] *= matrix.scale[:, None]
                found.products[:, own] *= matrix.scale
        return found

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


def _of_groups(matrix: Matrix, weights: Array | None) -> Scatter:
    moments, size = Moments.of(matrix, weights), matrix.width + 1
    design = Design.of(matrix, moments.mean).rescaled(np.append(moments.mean, 0.0), np.ones(size))
    sums, pairs = np.zeros((size + 1, 3)), np.zeros((size, size))
    for tile in design.tiles(0):
        own = np.ones(tile.rows.stop - tile.rows.start) if weights is None else weights[tile.rows]
        tile.add_sums(own, own, sums)
        tile.add_pairs(own, pairs)
    products = design.finish_gram(sums, pairs)[:-1, :-1]
    np.fill_diagonal(products, moments.squares)
    return Scatter(matrix.rows if weights is None else moments.weight, moments.mean, products)


def _of_rows(values: Array, weights: Array | None, labels: Array | None) -> Scatter:
    """Measuring from the heaviest row keeps the digits of a column far from zero, and needs one reading."""
    rows = len(values)
    last = np.empty((rows, 0)) if labels is None else labels[:, None]
    roots, total = (np.ones(rows), rows) if weights is None else (np.sqrt(weights), float(weights.sum()))
    heaviest = roots.argmax()
    origin = np.append(values[heaviest], last[heaviest])
    width = len(origin)
    step = max(_STRIP_CELLS // max(width, 1), 4 * width)
    strip, sums, products = np.empty((min(step, rows), width)), np.zeros(width), np.zeros((width, width))
    for low in range(0, rows, step):
        shifted, part = strip[: rows - low], slice(low, low + step)
        _shift(values[part], last[part].ravel(), roots[part], origin, shifted, sums)
        products += shifted.T @ shifted
    return Scatter(total, origin + sums / total, products - np.outer(sums, sums) / total)


@kernel
def _shift(values: Array, last: Array, roots: Array, origin: Array, out: Array, sums: Array) -> None:
    """`last` is one more column, unless it is empty."""
    for row in range(len(values)):
        root = roots[row]
        for slot in range(values.shape[1]):
            out[row, slot] = gap = (values[row, slot] - origin[slot]) * root
            sums[slot] += gap * root
    for row in range(len(last)):
        out[row, -1] = gap = (last[row] - origin[-1]) * roots[row]
        sums[-1] += gap * roots[row]
