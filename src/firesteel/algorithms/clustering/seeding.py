"""The first centres of k-means, from rows that the driver holds. There may be fewer than k distinct ones."""

from dataclasses import replace

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally
from firesteel.algorithms.clustering.choosing import choose
from firesteel.algorithms.clustering.held import Held
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.threads import parallel_map

_OVERSAMPLING = 3  # candidates for each centre, in each step
_FEWEST_CANDIDATES = 24
_BATCH_CELLS = 1 << 22  # of candidates that are dense at once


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


def parallel_seeds(points: Points, k: int, steps: int, cosine: bool, random: np.random.Generator) -> Array:
    """k-means||: each step draws candidates far from the earlier ones, and k of them are chosen.

    Before that, each moves to the mean of its rows, unless dense candidates would take too much room.
    """
    cover, step = _Cover(points, pick(points.masses, 1, random)), 0
    count = max(_OVERSAMPLING * k, _FEWEST_CANDIDATES)
    while step < steps or len(cover.distinct()[0]) < k:
        if not len(drawn := pick(costs := points.masses * cover.distances, count, random)):
            break
        cover.add(np.union1d(drawn, [costs.argmax()]))  # Chance alone often passes over a rare group.
        step += 1
    rows, weights = cover.distinct()
    candidates = points.take(rows)
    if isinstance(points.cells, np.ndarray) or len(rows) * points.width <= _BATCH_CELLS:
        tally = Tally.of(points, rows.searchsorted(cover.owners).astype(np.int32), len(rows))
        candidates = replace(candidates, cells=tally.means(candidates.to_dense(), cosine)[0])
    if len(rows) > k:
        chosen = choose(candidates, weights / weights.max(), k, random)
        # In many slots, a mean of many rows would take all rows from a mean of few, so rows start as equals.
        candidates = points.take(rows[chosen]) if len(points) < k * points.width else candidates.take(chosen)
    return candidates.to_dense()


class _Cover:
    """Candidates, and for each row the nearest of them and its squared distance."""

    def __init__(self, points: Points, first: Array) -> None:
        self.points = points
        self.owners, self.distances = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
        self.add(first)

    def add(self, rows: Array) -> None:
        for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * self.points.width // _BATCH_CELLS)):
            centres = Centres(self.points.take(batch).to_dense())
            found = parallel_map(centres.locate, Held(self.points, len(batch), summaries=False).pieces)
            labels, distances = map(np.concatenate, zip(*found))
            self.owners = np.where(distances < self.distances, batch[labels], self.owners)
            np.minimum(self.distances, distances, out=self.distances)

    def distinct(self) -> tuple[Array, Array]:
        """The candidates that some row is nearest to, and the weight of those rows."""
        weights = np.bincount(self.owners, self.points.masses)
        return (rows := np.flatnonzero(weights)), weights[rows]
