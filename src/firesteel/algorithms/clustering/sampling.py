"""A weighted sample for the driver, on which a fit finds its start.

This is priority sampling: the rows with the least `uniform / mass` are kept, each with its weight divided by
its chance. Sums over the sample are then unbiased, however uneven the weights are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import uniform

_STRIDE = 37  # One row in so many tells where the cut will be.
_SHARE = 6  # Unless it is the whole, a sample is about this many times smaller than the data.


@dataclass(frozen=True)
class Size:
    """A sample has from `least` to `most` rows. Up to `whole` rows are not sampled at all."""

    least: int
    whole: int
    most: int

    def of(self, rows: int) -> int:
        return rows if rows <= self.whole else min(max(rows // _SHARE, self.least), self.most)


@dataclass(frozen=True)
class Sample:
    points: Points
    counts: Array  # how many rows each one stands for
    rows: int  # in the data

    @property
    def is_whole(self) -> bool:
        return len(self.points) == self.rows


class _Part(NamedTuple):
    points: Points
    masses: Array
    ranks: Array

    def below(self, limit: float) -> "_Part":
        if len(rows := np.flatnonzero(self.ranks < limit)) == len(self.ranks):
            return self
        return _Part(self.points.take(rows), self.masses.take(rows), self.ranks.take(rows))


@dataclass
class _Pool:
    """It holds every row whose rank is below `limit`, out of `rows` rows that store `stored` numbers."""

    parts: list[_Part]
    limit: float
    rows: int
    stored: int

    def merge(self, other: "_Pool") -> "_Pool":
        limit, rows = min(self.limit, other.limit), self.rows + other.rows
        parts = self.parts + [part.below(limit) for part in other.parts]
        return _Pool(parts, limit, rows, self.stored + other.stored)

    def cut(self, size: int, slack: float) -> "_Pool":
        if sum(len(part.ranks) for part in self.parts) <= slack * size:
            return self
        ranks = np.concatenate([part.ranks for part in self.parts])
        limit = min(self.limit, np.partition(ranks, size)[size])
        return replace(self, parts=[part.below(limit) for part in self.parts], limit=limit)


def draw(
    data: Dataset[Points], size: Size, seed: int, importance: Callable[[Points], Array] | None = None
) -> Sample:
    """A row's mass is its weight, times its importance if one is given. On Spark, this takes one pass."""
    purpose, room = "important points" if importance else "points", data.task_bytes

    def ranked(points: Points) -> _Part:
        masses = points.masses * importance(points) if importance else points.masses
        with np.errstate(divide="ignore", over="ignore"):
            return _Part(points, masses, (uniform(points.keys, seed, purpose) + 2.0**-54) / masses)

    def fitting(wanted: int, pool: _Pool) -> int:
        return max(size.least, min(wanted, room * pool.rows // (12 * pool.stored + 1)))

    def glance(points: Points) -> tuple[int, list[Array]]:
        if len(points) <= size.least:
            return len(points), [ranked(points).ranks[::_STRIDE]]
        return len(points), [ranked(points.take(np.arange(0, len(points), _STRIDE))).ranks]

    limit = np.inf
    if not data.remote:  # Here a pass costs less than copying rows that will not be kept.
        rows, found = data.aggregate(glance, lambda a, b: (a[0] + b[0], a[1] + b[1]))
        ranks = np.concatenate(found)
        if 64 <= (place := len(ranks) * size.of(rows) // rows) < len(ranks):
            limit = np.partition(ranks, place)[place]

    def trimmed(pool: _Pool) -> _Pool:
        return pool.cut(fitting(max(size.most, size.whole), pool), 1.5)

    def summarise(points: Points) -> _Pool:
        return trimmed(_Pool([ranked(points).below(limit)], limit, len(points), len(points.values)))

    pool = data.aggregate(summarise, lambda a, b: trimmed(a.merge(b)))
    pool = pool.cut(fitting(size.of(pool.rows), pool), 1.25 if limit < np.inf else 1)
    parts = [part.below(pool.limit) for part in pool.parts]
    points = Points.join([part.points for part in parts])
    counts = np.maximum(1 / (np.concatenate([part.masses for part in parts]) * pool.limit), 1.0)
    weighted = points if len(points) == pool.rows else replace(points, weights=points.masses * counts)
    return Sample(weighted, counts, pool.rows)
