"""The first centres of k-means, from rows that the driver holds. There may be fewer than k distinct ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, median_of_few, squares
from firesteel.algorithms.clustering.held import Held
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.threads import parallel_map

_OVERSAMPLING = 3  # candidates for each centre, in each step
_FEWEST_CANDIDATES = 16
_TRIALS = 24
_BATCH_CELLS = 1 << 22  # of candidates that are dense at once
_TABLE_ROWS = 1024  # Up to here, all distances between candidates are worked out beforehand.


def pick(masses: Array, count: int, random: np.random.Generator) -> Array:
    """Up to that many different rows, each drawn in proportion to its mass."""
    if len(rows := np.flatnonzero(masses > 0)) <= count:
        return rows
    ranks = random.standard_exponential(len(rows)) / masses[rows]
    return np.sort(rows[np.argpartition(ranks, count)[:count]])


def random_seeds(points: Points, k: int, random: np.random.Generator) -> Array:
    """Rows drawn by weight. One that repeats another is drawn again."""
    cover = _Cover(points, pick(points.masses, k, random))
    while len(found := cover.distinct()[0]) < k and cover.distances.any():
        cover.add(pick(points.masses * (cover.distances > 0), k - len(found), random))
    return points.take(found).to_dense()


def parallel_seeds(points: Points, k: int, steps: int, random: np.random.Generator) -> Array:
    """k-means||: each step draws candidates far from the earlier ones, and k-means++ chooses among them."""
    cover, step = _Cover(points, pick(points.masses, 1, random)), 0
    while step < steps or len(cover.distinct()[0]) < k:
        if not len(
            drawn := pick(points.masses * cover.distances, max(_OVERSAMPLING * k, _FEWEST_CANDIDATES), random)
        ):
            break
        cover.add(drawn)
        step += 1
    candidates, weights = cover.distinct()
    if len(candidates) > k:
        candidates = candidates[_greedy_choice(_distances(points.take(candidates)), weights, k, random)]
    return points.take(candidates).to_dense()


class _Cover:
    """Candidates, and for each row the nearest of them and its squared distance."""

    def __init__(self, points: Points, first: Array) -> None:
        self.points = points
        self.owners, self.distances = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
        self.add(first)

    def add(self, rows: Array) -> None:
        for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * self.points.width // _BATCH_CELLS)):
            nearest = partial(_nearest, Centres(self.points.take(batch).to_dense()))
            found = parallel_map(nearest, Held(self.points, len(batch), summaries=False).pieces)
            labels, distances = map(np.concatenate, zip(*found))
            self.owners = np.where(distances < self.distances, batch[labels], self.owners)
            np.minimum(self.distances, distances, out=self.distances)

    def distinct(self) -> tuple[Array, Array]:
        """The candidates that some row is nearest to, and the weight of those rows."""
        weights = np.bincount(self.owners, self.points.masses)
        return (rows := np.flatnonzero(weights)), weights[rows]


def _nearest(centres: Centres, points: Points) -> tuple[Array, Array]:
    return (labels := centres.nearest(points)), centres.distances(points, labels)


def _distances(points: Points) -> Callable[[Array], Array]:
    """From some of the rows to all of them: squared, and only as exact as a random draw needs."""
    cells: Any = points.cells
    if sparse := isinstance(cells, Sparse):
        from scipy.sparse import csr_array

        cells = csr_array(cells.entries[::-1], (len(points), points.width))
        lengths, turned = (cells * cells).sum(axis=1), cells.T.tocsr()
    else:
        cells = cells - median_of_few(cells)
        lengths, turned = squares(cells), cells.T

    def from_rows(rows: Array) -> Array:
        products = cells[rows] @ turned
        found = lengths[rows, None] + lengths - 2 * (products.toarray() if sparse else products)
        np.maximum(found, 1e-16 * lengths.mean() + 1e-300, out=found)  # They are known to differ.
        found[np.arange(len(rows)), rows] = 0.0
        return found

    return from_rows(np.arange(len(points))).__getitem__ if len(points) <= _TABLE_ROWS else from_rows


def _greedy_choice(
    apart: Callable[[Array], Array], weights: Array, k: int, random: np.random.Generator
) -> Array:
    """k-means++, which draws several candidates for each place and keeps the one that saves the most."""
    weights, chosen = weights / weights.max(), pick(weights, 1, random)
    distances, found = apart(chosen)[0], chosen.tolist()
    for draws in random.random((k - 1, _TRIALS)):
        running = (weights * distances).cumsum()
        trials = np.minimum(running.searchsorted(draws * running[-1], "right"), len(weights) - 1)
        outcomes = np.minimum(apart(trials), distances)
        best = (outcomes @ weights).argmin()
        found.append(trials[best])
        distances = outcomes[best]
    return np.array(found)
