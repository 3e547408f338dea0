"""Principal components: from the covariance matrix or, where that is too large, by Lanczos iteration."""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.algorithms.statistics.products import weighted_sum
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits

_FULL_SVD_WIDTH = 1024  # Beyond this, a few eigenvectors cost far less than Spark's choice of signs.
_DIRECT_WIDTH = 2048


@dataclass(frozen=True)
class Components:
    directions: Array  # a column for each, with the most variance first
    shares: Array  # of the total variance, or NaN if there is none

    def first(self, count: int) -> "Components":
        return Components(np.ascontiguousarray(self.directions[:, :count]), self.shares[:count])

    @staticmethod
    def of(scatter: Scatter, count: int) -> "Components":
        from scipy import linalg

        width = len(scatter.mean)
        if width > _FULL_SVD_WIDTH:
            found = linalg.eigh(scatter.products, subset_by_index=(width - count, width - 1))
            return _from_rising(found, np.trace(scatter.products))
        directions, squares, _ = np.linalg.svd(scatter.products)
        with np.errstate(invalid="ignore"):
            return Components(directions, squares / squares.sum()).first(count)

    @staticmethod
    def by_iteration(data: Dataset[Matrix], moments: Moments, count: int) -> "Components":
        """Each step is a pass, so `data` should be persisted."""
        from scipy.sparse import linalg

        width, total = len(moments.mean), moments.squares.sum()
        check_fits(4 * 8 * width * count, f"{count:,} components of {width:,} slots", "Lower k.")
        if not total:
            return Components(np.eye(width, count), np.full(count, np.nan))

        def times(vector: Array) -> Array:
            return data.aggregate(partial(_scatter_times, moments.mean, vector.ravel()), add)

        scatter = linalg.LinearOperator((width, width), times, dtype=np.float64)
        start = np.random.default_rng(0).normal(size=width)
        return _from_rising(linalg.eigsh(scatter, count, which="LA", v0=start, tol=1e-12), total)


def needs_iteration(width: int, count: int) -> bool:
    return width > max(_DIRECT_WIDTH, 10 * count)


def _scatter_times(mean: Array, vector: Array, matrix: Matrix) -> Array:
    centred = matrix.rescaled(mean, None)
    return weighted_sum(centred, centred.dot(vector[:, None])[:, 0])


def _from_rising(eigenpairs: tuple[Array, Array], total: float) -> Components:
    """Each direction's largest entry is made positive."""
    squares, directions = eigenpairs[0][::-1], eigenpairs[1][:, ::-1]
    largest = directions[np.abs(directions).argmax(axis=0), np.arange(len(squares))]
    with np.errstate(invalid="ignore"):
        return Components(directions * np.sign(largest), np.maximum(squares, 0) / total)
