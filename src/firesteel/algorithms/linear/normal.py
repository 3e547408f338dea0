"""Normal equations that may be singular, and the variances that follow from them."""

import numpy as np

from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.core.arrays import Array


class Factor:
    """A pivoted Cholesky factor. It leaves out each column that the others explain to within rounding."""

    def __init__(self, matrix: Array) -> None:
        """The matrix is positive semi-definite, with a positive diagonal."""
        from scipy.linalg import qr, solve_triangular
        from scipy.linalg.lapack import dpstrf

        size = len(matrix)
        self.unit = 1 / np.sqrt(matrix.diagonal())
        scaled = matrix * self.unit
        scaled *= self.unit[:, None]
        upper, order, rank, _ = dpstrf(scaled.T, 1e-15 * (size + 30), overwrite_a=True)
        self.kept, self.upper = order[:rank] - 1, np.triu(upper[:rank, :rank])
        # An orthonormal basis of the directions that are open, or of the settled ones if they are fewer.
        self.spans_open = 2 * rank >= size
        basis = np.empty((size, min(rank, size - rank)))
        if rank == size:
            self.basis = basis
            return
        if self.spans_open:
            explained = solve_triangular(self.upper, upper[:rank, rank:], check_finite=False)
            basis[order - 1] = np.vstack([-explained, np.eye(size - rank)]) * self.unit[order - 1, None]
        else:
            basis[order - 1] = np.triu(upper[:rank]).T / self.unit[order - 1, None]
        self.basis = qr(basis, mode="economic", check_finite=False)[0]

    def settled(self, vector: Array) -> Array:
        """The part of a vector that lies in the matrix's range."""
        along = self.basis @ (vector @ self.basis)
        return vector - along if self.spans_open else along

    def solve(self, vector: Array) -> Array:
        """The shortest solution, in which collinear features share their effect as they do in Spark."""
        from scipy.linalg.lapack import dpotrs

        found = np.zeros(len(vector))
        found[self.kept] = dpotrs(self.upper.T, (vector * self.unit)[self.kept], lower=True)[0]
        return self.settled(found * self.unit)

    def inverse_diagonal(self) -> Array:
        """NaN for a coordinate that the equations leave open."""
        from scipy.linalg.lapack import dtrtri

        found, share = np.zeros(len(self.unit)), (self.basis**2).sum(axis=1)
        found[self.kept] = (dtrtri(self.upper)[0] ** 2).sum(axis=1)
        return np.where((share if self.spans_open else 1 - share) < 1e-10, found * self.unit**2, np.nan)


class Standardised:
    """The mean products of the first `width` slots of a Scatter, for those that vary, over their `std`."""

    def __init__(self, scatter: Scatter, width: int, intercept: bool) -> None:
        spread = np.sqrt(scatter.products.diagonal()[:width] / scatter.rows)
        self.live = np.flatnonzero(spread)
        self.std = spread[self.live]
        self.mean = scatter.mean[self.live] / self.std
        self.products = scatter.products[np.ix_(self.live, self.live)]
        self.products /= self.std * scatter.rows
        self.products /= self.std[:, None]
        if not intercept:
            self.products += np.outer(self.mean, self.mean)

    def factor(self, l2: Array) -> Factor:
        matrix = self.products.copy()
        matrix.flat[:: len(matrix) + 1] += l2
        return Factor(matrix)


def variances(scatter: Scatter, l2: Array, intercept: bool) -> Array:
    """The diagonal of (XᵀWX + ΣW·l2)⁻¹, with any intercept last. NaN where the rows settle no value."""
    found, slots = np.full(len(l2) + 1, np.nan), Standardised(scatter, len(l2), intercept)
    found[-1] = 1.0
    if len(slots.live):
        factor, mean = slots.factor(l2[slots.live] / slots.std**2), slots.mean
        found[slots.live] = factor.inverse_diagonal() / slots.std**2
        settled = abs(mean - factor.settled(mean)).max() <= 1e-6 * max(abs(mean).max(), 1.0)
        found[-1] += mean @ factor.solve(mean) if settled else np.nan
    return found[: len(l2) + intercept] / scatter.rows
