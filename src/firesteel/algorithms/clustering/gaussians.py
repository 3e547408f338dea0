"""A mixture of normal distributions: its densities, and the sums that EM needs of some rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

EPSILON = 2.0**-52

_TILE = 128
_DENSE_CELLS = 1 << 20  # of sparse rows that are spelled out at once
_LONGEST_CALL = 1 << 31  # multiplications
_NEGLIGIBLE = -30.0  # the log of a share of a row that is not worth adding up


@dataclass
class Evidence:
    """For each component, sums over its shares of the rows, which are measured from its mean."""

    weights: Array
    sums: Array
    products: Array
    log_likelihood: float

    def merge(self, other: "Evidence") -> "Evidence":
        self.weights += other.weights
        self.sums += other.sums
        self.products += other.products
        self.log_likelihood += other.log_likelihood
        return self

    def moved(self, moves: Array) -> "Evidence":
        """Measured from means that lie this much farther on."""
        cross = (self.sums - self.weights[:, None] * moves / 2)[:, :, None] * moves[:, None, :]
        products = self.products - cross - cross.transpose(0, 2, 1)
        return Evidence(
            self.weights.copy(), self.sums - self.weights[:, None] * moves, products, self.log_likelihood
        )

    def __neg__(self) -> "Evidence":
        return Evidence(-self.weights, -self.sums, -self.products, -self.log_likelihood)


@dataclass(frozen=True)
class Mixture:
    """`by_spark` keeps the arithmetic of a model that Spark fitted.

    Spark ignores the directions in which a covariance is almost flat, and adds EPSILON to each density.
    """

    weights: Array
    means: Array
    covariances: Array
    by_spark: bool = False

    @cached_property
    def whitening(self) -> tuple[Array, Array]:
        """Matrices that make each component's rows standard normal, and its log density at its mean."""
        if self.by_spark:
            spreads, axes = np.linalg.eigh(self.covariances)
            kept = spreads > flat_spread(spreads)
            spreads = np.where(kept, spreads, 1.0)
            roots = axes.transpose(0, 2, 1) * (kept / np.sqrt(spreads))[:, :, None]
        else:
            from scipy.linalg.lapack import dtrtri

            factors = np.linalg.cholesky(self.covariances)
            spreads = np.diagonal(factors, axis1=1, axis2=2) ** 2
            roots = np.array([dtrtri(factor, lower=1)[0] for factor in factors])
        with np.errstate(divide="ignore"):
            return np.ascontiguousarray(roots), np.log(self.weights) - np.log(2 * np.pi * spreads).sum(
                axis=1
            ) / 2

    def is_sound(self) -> bool:
        """Whether its matrices are covariances."""
        try:
            return bool(np.isfinite(self.whitening[0]).all())
        except np.linalg.LinAlgError:
            return False

    def probabilities(self, points: Points) -> Array:
        """Of shape (rows, components)."""
        logs = np.hstack([logs for _, logs in self._log_densities(points)])
        logs = np.logaddexp(logs, np.log(EPSILON)) if self.by_spark else np.fmax(logs, -1e300)
        shares = np.exp(logs - logs.max(axis=0))
        return np.ascontiguousarray((shares / shares.sum(axis=0)).T)

    def log_likelihood(self, points: Points) -> float:
        return sum(_share_out(logs, piece.masses) for piece, logs in self._log_densities(points))

    def evidence(self, points: Points) -> Evidence:
        found = Evidence(
            np.zeros(len(self.weights)), np.zeros(self.means.shape), np.zeros(self.covariances.shape), 0.0
        )
        for piece, logs in self._log_densities(points):
            found.log_likelihood += _share_out(logs, piece.masses)
            _add_shares(piece.cells, logs, self.means, found.weights, found.sums, found.products)
        return found

    def _log_densities(self, points: Points) -> Iterator[tuple[Points, Array]]:
        """Dense runs of the rows, each with a (components, rows) array that includes the weights."""
        cells = len(points) * max(self.means.shape)
        for piece in points.pieces(
            1 + max(4 * cells // _DENSE_CELLS, len(points) * self.covariances.size // _LONGEST_CALL)
        ):
            dense, logs = piece.to_dense(), np.empty((len(self.weights), len(piece)))
            _log_densities(dense, self.means, *self.whitening, logs)
            yield Points(dense, piece.weights, piece.keys), logs


def flat_spread(spreads: Array) -> Array:
    """Given each covariance's eigenvalues, the one up to which Spark takes a direction for flat."""
    return EPSILON * spreads.shape[1] * spreads.max(axis=1, keepdims=True)


@kernel(fastmath={"contract"})
def _log_densities(cells: Any, means: Array, roots: Array, peaks: Array, out: Array) -> None:
    width, size = cells.shape[1], min(len(cells), _TILE)
    tile, gaps, white = np.zeros((width, size)), np.empty((width, size)), np.empty((width, size))
    lengths = np.empty(size)
    for low in range(0, len(cells), size):
        count = min(size, len(cells) - low)
        for row in range(count):
            for slot in range(width):
                tile[slot, row] = cells[np.uint64(low + row), slot]
        for part in range(len(means)):
            for slot in range(width):
                mean = means[part, slot]
                for row in range(size):
                    gaps[slot, row] = tile[slot, row] - mean
            np.dot(roots[part], gaps, white)
            for row in range(size):
                lengths[row] = 0.0
            for slot in range(width):
                for row in range(size):
                    lengths[row] += white[slot, row] * white[slot, row]
            for row in range(count):
                out[part, np.uint64(low + row)] = peaks[part] - lengths[row] / 2


@kernel
def _share_out(logs: Array, weights: Array) -> float:
    """Turns log densities into each component's share of the row's weight. Returns the log-likelihood."""
    likelihood = 0.0
    for row in range(len(weights)):
        top, total = -1e300, 0.0
        for part in range(len(logs)):
            top = logs[part, row] if logs[part, row] > top else top
        for part in range(len(logs)):
            gap = logs[part, row] - top
            logs[part, row] = share = np.exp(gap) if gap > _NEGLIGIBLE else 0.0
            total += share
        if total:
            likelihood += weights[row] * (top + np.log(total))
            factor = weights[row] / total
            for part in range(len(logs)):
                logs[part, row] *= factor
    return likelihood


@kernel(fastmath=VECTORISED)
def _add_shares(
    cells: Any, shares: Array, means: Array, weights: Array, sums: Array, products: Array
) -> None:
    width, size = cells.shape[1], 2 * _TILE
    gaps, weighted = np.ones((size, width + 1)), np.empty((size, width + 1))
    product, rows = np.empty((width + 1, width + 1)), np.empty(len(cells), np.uint32)
    for part in range(len(means)):
        found = 0
        for row in range(len(cells)):
            rows[np.uint64(found)] = row
            found += shares[part, row] > 0
        for low in range(0, found, size):
            count = min(size, found - low)
            for place in range(count):
                row = rows[np.uint64(low + place)]
                weighted[place, width] = share = shares[part, row]
                for slot in range(width):
                    gaps[place, slot] = gap = cells[row, slot] - means[part, slot]
                    weighted[place, slot] = share * gap
            np.dot(weighted[:count].T, gaps[:count], product)
            weights[part] += product[width, width]
            for slot in range(width):
                sums[part, slot] += product[width, slot]
                for other in range(width):
                    products[part, slot, other] += product[slot, other]
