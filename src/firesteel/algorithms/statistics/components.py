"""The leading right singular vectors of the data: centred for PCA, and as it is for SVD.

They come from the covariance matrix or, where that is too large, by iteration.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.algorithms.statistics.lanczos import NOISE, Eigenpairs, largest
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits, size_of
from firesteel.core.threads import interruptibly

_FULL_SVD_WIDTH = 1024  # Beyond this, a few eigenvectors cost far less than Spark's choice of signs.
_DIRECT_WIDTH = 2048
_BLOCK = 8  # vectors, which fill a cache line


@dataclass(frozen=True)
class Components:
    directions: Array  # a column for each, with the most variance first
    shares: Array  # of the total, or NaN if that is zero
    total: float = np.nan  # the sum of the data's squares. A saved PCA model lacks it.

    @property
    def singular_values(self) -> Array:
        return np.sqrt(np.nan_to_num(self.shares) * self.total)

    def first(self, count: int) -> "Components":
        return Components(np.ascontiguousarray(self.directions[:, :count]), self.shares[:count], self.total)

    @staticmethod
    def of(scatter: Scatter, count: int, centred: bool = True) -> "Components":
        width = len(scatter.mean)
        if centred and width <= _FULL_SVD_WIDTH:
            directions, squares, _ = np.linalg.svd(scatter.products)
            with np.errstate(invalid="ignore"):
                return Components(directions, squares / squares.sum(), squares.sum()).first(count)
        square = scatter.products if centred else gram(scatter)
        if width > 20 * max(count, _BLOCK):
            found = largest(lambda vectors: vectors @ square, width, count, _BLOCK)
        else:
            found = Eigenpairs.of(square, count)
        if not centred and found.values[-1] < 1e-6 * found.values[0]:
            found = _without_squaring(scatter, count)
        return _signed(found, np.trace(square))

    @staticmethod
    def by_iteration(
        data: Dataset[Matrix], moments: Moments, count: int, centred: bool = True
    ) -> "Components":
        from firesteel.algorithms.statistics.gram import Factor

        squares = moments.squares if centred else moments.squares + moments.weight * moments.mean**2
        check_fits(16 * len(squares) * count, f"{count:,} components of {len(squares):,} slots", "Lower k.")
        # Most slots of hashed text are empty.
        used = np.union1d(np.flatnonzero(squares), np.argsort(squares == 0, kind="stable")[:count])
        centre = moments.mean[used] if centred else None

        def factor(matrix: Matrix) -> Factor:
            return Factor.of(
                (matrix if len(used) == matrix.width else matrix.select(used)).rescaled(centre, None)
            )

        with data.map(factor).persist() as factors:
            found = _by_rows(factors, count) if count <= moments.weight < 0.8 * len(used) else None
            found = found or _by_slots(factors, len(used), count)
        vectors = np.zeros((len(squares), count))
        vectors[used] = found.vectors.T
        return _signed(Eigenpairs(found.values, vectors.T), squares.sum())


def needs_iteration(width: int, count: int, passes_are_cheap: bool) -> bool:
    return width > max(_FULL_SVD_WIDTH if passes_are_cheap else _DIRECT_WIDTH, 10 * count)


def gram(scatter: Scatter) -> Array:
    """XᵀX"""
    return scatter.products + scatter.rows * np.outer(scatter.mean, scatter.mean)


def _without_squaring(scatter: Scatter, count: int) -> Eigenpairs:
    """From a root of XᵀX, which keeps small values where slots differ in scale or lie far from zero."""
    spread = np.sqrt(np.maximum(np.diagonal(scatter.products), 0))
    units = np.where(spread > 0, spread, 1)
    pairs = Eigenpairs.of(scatter.products / np.outer(units, units), len(units))
    root = np.sqrt(_above_noise(pairs.values))[:, None] * pairs.vectors * spread
    _, values, vectors = interruptibly(
        np.linalg.svd, np.vstack([np.sqrt(scatter.rows) * scatter.mean, root]), False
    )
    return Eigenpairs(values[:count] ** 2, vectors[:count])


def _above_noise(values: Array) -> Array:
    return np.where(values > NOISE * values[0], values, 0.0)


def _by_slots(factors: Dataset[Any], width: int, count: int) -> Eigenpairs:
    from firesteel.algorithms.statistics.gram import gram_times

    block = _BLOCK
    if factors.remote:  # A larger block takes more arithmetic, and fewer passes.
        block *= max(min(count // _BLOCK + 3, factors.task_bytes // (8 * _BLOCK * width)), 1)
    found = largest(partial(gram_times, factors), width, count, block)
    return Eigenpairs(_above_noise(found.values), found.vectors)


def _by_rows(factors: Dataset[Any], count: int) -> Eigenpairs | None:
    """With fewer rows than slots, XXᵀ is the smaller problem. None if the transpose is not to be had."""
    from scipy import sparse

    from firesteel.algorithms.statistics.gram import Factor

    blocks = [] if factors.remote else factors.collect()
    if not blocks or size_of(blocks) > factors.task_bytes:
        return None
    if not all(isinstance(each.cells, Sparse) and each.shift is None for each in blocks):
        return None
    parts = [sparse.csr_array(b.cells.entries[::-1], (b.cells.rows, b.cells.width)) for b in blocks]
    turned = sparse.vstack(parts, "csr").T.tocsr()
    # The order of its rows changes nothing, and loops of one length are predicted.
    ordered = turned[np.argsort(np.diff(turned.indptr), kind="stable")]
    starts, rows = ordered.indptr.astype(np.int64), ordered.indices.astype(np.int32)
    edges = np.unique(
        starts.searchsorted(np.linspace(0, turned.nnz, 1 + max(2 * min(turned.nnz >> 19, 8), 1)))
    )
    pieces = [
        Factor(Sparse(starts[low : high + 1], rows, ordered.data, turned.shape[1]))
        for low, high in pairwise([0, *edges[1:-1], len(starts) - 1])
    ]
    left = _by_slots(factors.tasks(lambda piece: piece, pieces), turned.shape[1], count)
    right = turned @ left.vectors.T
    well_scaled = left.values[-1] > 1e-4 * left.values[0]
    return Eigenpairs(
        left.values, (right / np.sqrt(left.values) if well_scaled else np.linalg.qr(right)[0]).T
    )


def _signed(found: Eigenpairs, total: float) -> Components:
    """Each direction's largest entry is made positive."""
    directions = np.ascontiguousarray(found.vectors.T)
    directions *= np.where(directions.max(axis=0) >= -directions.min(axis=0), 1.0, -1.0)
    with np.errstate(invalid="ignore"):
        return Components(directions, np.maximum(found.values, 0) / total, float(total))
