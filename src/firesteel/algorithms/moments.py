"""The mean and spread of each slot, without expanding the matrix."""

from dataclasses import dataclass

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, OneHot
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix


@dataclass(frozen=True)
class Moments:
    """A constant slot has `squares` of exactly zero."""

    weight: float
    squared_weight: float
    mean: Array
    squares: Array  # the weighted sum of squared distances from the mean

    @staticmethod
    def of(matrix: Matrix, weights: Array | None = None) -> "Moments":
        if weights is not None and not weights.all():
            rows = np.flatnonzero(weights)
            matrix, weights = matrix.take(rows), weights[rows]
        mean, squares = np.zeros(matrix.width), np.zeros(matrix.width)
        if not matrix.rows:
            return Moments(0.0, 0.0, mean, squares)
        even = weights is None
        weights = np.ones(matrix.rows) if weights is None else weights
        total = float(weights.sum())
        for group, span in matrix.spans():
            if isinstance(group, OneHot):
                sums = _code_weights(group.codes, weights, group.width)
                mean[span] = share = sums[:-1] / sums.sum()
                squares[span] = total * share * (1 - share)
            elif not isinstance(group, Dense):
                entries = (group.starts, group.indices, group.values)
                _sparse_moments(*entries, weights, total, mean[span], squares[span])
            else:
                mean[span], squares[span] = group.even_spread if even else group.spread(weights)
        if matrix.centre is not None:
            mean -= matrix.centre
        if matrix.scale is not None:
            mean, squares = mean * matrix.scale, squares * matrix.scale**2
        return Moments(total, float(weights @ weights), mean, squares)

    def merge(self, other: "Moments") -> "Moments":
        if not self.weight or not other.weight:
            return self if self.weight else other
        weight, gap = self.weight + other.weight, other.mean - self.mean
        squares = self.squares + other.squares + gap**2 * (self.weight * other.weight / weight)
        mean = self.mean + gap * (other.weight / weight)
        return Moments(weight, self.squared_weight + other.squared_weight, mean, squares)

    @property
    def std(self) -> Array:
        """The unbiased standard deviation, with weights read as reliabilities, as Spark reads them."""
        freedom = self.weight - self.squared_weight / self.weight if self.weight else 0.0
        return np.sqrt(self.squares / freedom) if freedom > 0 else np.zeros_like(self.mean)


@kernel
def _code_weights(codes: Array, weights: Array, width: int) -> Array:
    sums = np.zeros(width + 1)
    for row in range(len(codes)):
        sums[np.uint32(codes[row])] += weights[row]
    return sums


# This measures from a slot's first value, which keeps the digits of a column far from zero.


@kernel
def _sparse_moments(
    starts: Array, indices: Array, values: Array, weights: Array, total: float, mean: Array, squares: Array
) -> None:
    table = np.zeros((len(mean), 5))  # A slot's numbers lie together, since wide rows miss the cache.
    first, gaps, squared, stored, counts = table[:, 0], table[:, 1], table[:, 2], table[:, 3], table[:, 4]
    for entry in range(starts[1]):
        first[indices[entry]] = values[entry]
    for row in range(len(weights)):
        for entry in range(starts[row], starts[row + 1]):
            slot = np.uint32(indices[entry])
            gap = values[entry] - first[slot]
            gaps[slot] += weights[row] * gap
            squared[slot] += weights[row] * gap * gap
            stored[slot] += weights[row]
            counts[slot] += 1
    for index in range(len(mean)):
        zeros = total - stored[index] if counts[index] < len(weights) else 0.0
        offset = gaps[index] - zeros * first[index]
        squares[index] = max(
            squared[index] + zeros * first[index] * first[index] - offset * offset / total, 0.0
        )
        mean[index] = first[index] + offset / total
