"""Centres: which one a row is nearest to, how far it is, and where their rows pull them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from firesteel.algorithms.clustering import nearest_kernels, rows
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.memory import check_fits
from firesteel.core.room import empty


@dataclass
class Tally:
    """Of each centre's rows: their weighted sum, and their weight."""

    sums: Array
    weights: Array

    @staticmethod
    def of(points: Points, labels: Array, count: int) -> "Tally":
        (sums := empty(count, points.width)).fill(0.0)
        rows.add_up(points.entries, points.masses, labels, sums, weights := np.zeros(count))
        return Tally(sums, weights)

    def merge(self, other: "Tally") -> "Tally":
        self.sums += other.sums
        self.weights += other.weights
        return self

    def pulls(self, cosine: bool) -> Array:
        """What each centre's rows cost more, for each unit of its squared distance from their mean."""
        return np.sqrt(squares(self.sums)) * (self.weights > 0) if cosine else self.weights

    def means(self, otherwise: Array, cosine: bool) -> Array:
        """With `cosine` they have length 1. Where there is no mean, the row of `otherwise` stands in."""
        divisors = self.pulls(cosine)
        means = np.divide(self.sums, np.where(divisors > 0, divisors, 1.0)[:, None], empty(*self.sums.shape))
        if not (defined := divisors > 0).all():
            means[~defined] = otherwise[~defined]
        return means


class Centres:
    """A (count, width) array, and the forms of it that kernels read."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells

    def __reduce__(self) -> tuple[Any, ...]:
        return Centres, (self.cells,)  # without the cached forms

    def __len__(self) -> int:
        return len(self.cells)

    def nearest(self, points: Points) -> Array:
        """The first, in a tie."""
        return self.screen(points)[0]

    def screen(self, points: Points) -> tuple[Array, Array]:
        """Each row's nearest centre, and a margin that is small if another is almost as near."""
        labels, margins = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
        if len(self) == 1:
            return np.zeros_like(labels), np.full_like(margins, np.inf)
        for span, piece in points.stints(len(self)):
            if isinstance(piece.cells, Sparse):
                nearest_kernels.screen_sparse(piece.entries, *self._table, labels[span], margins[span])
            else:
                nearest_kernels.screen_dense(
                    piece.cells, self.cells, self._narrow, labels[span], margins[span]
                )
        return labels, margins

    def distances(self, points: Points, labels: Array) -> Array:
        """Squared, from each row to the centre that its label names. Zero only if they are equal."""
        norms = self._norms if isinstance(points.cells, Sparse) else np.empty((0, 2))
        rows.measure(points.entries, self.cells, norms, labels, out := np.empty(len(points)))
        return out

    @cached_property
    def _narrow(self) -> tuple[Array, float, Array, Array]:
        """As float32, around their median and within a distance of 1 from it in each slot."""
        origin = np.partition(self.cells, len(self) // 2, axis=0)[len(self) // 2]
        shifted = self.cells - origin
        shifted *= (unit := 1 / max(float(abs(shifted).max()), 1e-150))
        return origin, unit, shifted.astype(np.float32), (squares(shifted) / 2).astype(np.float32)

    @cached_property
    def _table(self) -> tuple[Array, Array, float]:
        table, halves = empty(*self.cells.shape[::-1]), np.zeros(len(self))
        return table, halves, nearest_kernels.tabulate(self.cells, table, halves)

    @cached_property
    def _norms(self) -> Array:
        return rows.squared_norms(self.cells)


def squares(vectors: Array) -> Array:
    """Each row's squared length."""
    return np.einsum("ij,ij->i", vectors, vectors)


def check_centres_fit(count: int, width: int) -> None:
    """A fit holds several forms of them, and several tallies."""
    check_fits(64 * count * width, f"{count:,} centres of {width:,} slots", "Lower k, or use fewer slots.")
