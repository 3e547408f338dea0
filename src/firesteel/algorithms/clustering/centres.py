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
from firesteel.core.tracing import primitive


@dataclass
class Tally:
    """Of each centre's rows: their weighted sum, and their weight."""

    sums: Array
    weights: Array

    @staticmethod
    def of(points: Points, labels: Array, count: int) -> "Tally":
        (sums := empty(count, points.width)).fill(0.0)
        (tally := Tally(sums, np.zeros(count))).add(points, labels)
        return tally

    def merge(self, other: "Tally") -> "Tally":
        self.sums += other.sums
        self.weights += other.weights
        return self

    def add(self, points: Points, labels: Array) -> None:
        rows.add_up(points.entries, points.masses, labels, self.sums, self.weights)

    def move(self, points: Points, sources: Array, targets: Array) -> None:
        self.add(points, targets)
        rows.add_up(points.entries, -points.masses, sources, self.sums, self.weights)

    def pulls(self, cosine: bool) -> Array:
        """What each centre's rows cost more, for each unit of its squared distance from their mean."""
        if not cosine:
            return self.weights
        means = self.sums / np.where(self.weights > 0, self.weights, np.inf)[:, None]
        return np.sqrt(squares(means)) * self.weights

    def means(self, old: Array, cosine: bool) -> tuple[Array, Array]:
        """And their squared distances from `old`, which stands in for a mean of nothing."""
        means, moves = empty(*old.shape), np.empty(len(old))
        rows.divide(self.sums, self.pulls(cosine), old, means, moves)
        return means, moves


class Centres:
    """A (count, width) array, and the forms of it that kernels read."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells

    def __reduce__(self) -> tuple[Any, ...]:
        return Centres, (self.cells,)  # without the cached forms

    def __len__(self) -> int:
        return len(self.cells)

    @primitive
    def nearest(self, points: Points) -> Array:
        """The first, in a tie."""
        return self.screen(points)[0]

    def locate(self, points: Points) -> tuple[Array, Array]:
        """Each row's nearest centre, and its squared distance from it."""
        return (labels := self.nearest(points)), self.distances(points, labels)

    def screen(self, points: Points) -> tuple[Array, Array]:
        """Each row's nearest centre, and a margin that is small if another is almost as near."""
        labels, margins = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
        if len(self) == 1 or not len(points):
            return np.zeros_like(labels), np.full_like(margins, np.inf)
        for span, piece in points.stints(len(self)):
            if isinstance(piece.cells, Sparse):
                nearest_kernels.screen_sparse(piece.entries, *self._table, labels[span], margins[span])
                if len(doubtful := np.flatnonzero(labels[span] < 0)):
                    labels[span][doubtful] = self._measured_nearest(piece.take(doubtful))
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

    def _measured_nearest(self, points: Points) -> Array:
        """Slow, but exact even where a slot holds huge values in only some of the rows."""
        labels, least = np.zeros(len(points), np.int32), np.full(len(points), np.inf)
        for label in range(len(self)):
            distances = self.distances(points, np.full_like(labels, label))
            labels[distances < least] = label
            np.minimum(least, distances, out=least)
        return labels

    @cached_property
    def _narrow(self) -> tuple[Array, float, Array, Array]:
        """As float32, within 1 of an origin in each slot. Some that never win make up a multiple of 4."""
        origin = median_of_few(self.cells)
        shifted, count = self.cells - origin, len(self) + -len(self) % 4
        shifted *= (unit := 1 / max(float(abs(shifted).max()), 1e-150))
        narrow, halves = np.zeros((count, len(origin)), np.float32), np.full(count, np.inf, np.float32)
        narrow[: len(self)], halves[: len(self)] = shifted, squares(shifted) / 2
        return origin, unit, narrow, halves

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


def median_of_few(vectors: Array) -> Array:
    """A place among them, even if one lies very far off: in each slot, the median of three."""
    a, b, c = vectors[0], vectors[len(vectors) // 2], vectors[-1]
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
