"""Finding the near pairs among rows that are in memory."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.lsh.distances import Distance, Ruler
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.threads import parallel_map

_PAIRS_AT_ONCE = 1 << 19


class Hashed(NamedTuple):
    vectors: Matrix
    buckets: Array  # a column for each table


class Pairs(NamedTuple):
    left: Array
    right: Array
    distances: Array

    def take(self, chosen: Array | slice) -> "Pairs":
        return Pairs(*(each[chosen] for each in self))


def distances_from(key: Matrix, vectors: Matrix, distance: Distance) -> Array:
    zero = np.zeros(1, np.int64)
    return distance(key, vectors)(zero, zero, zero + len(vectors))


def nearest(key: Hashed, rows: Hashed, distance: Distance, count: int) -> Array:
    """At most `count` of the rows that share a bucket with the key, nearest first."""
    candidates = np.flatnonzero((rows.buckets == key.buckets).any(axis=1))
    distances = distances_from(key.vectors, rows.vectors.take(candidates), distance)
    if len(candidates) > count:
        near = distances <= np.partition(distances, count - 1)[count - 1]
        candidates, distances = candidates[near], distances[near]
    return candidates[np.argsort(distances, kind="stable")[:count]]


def near_pairs(
    left: Hashed, right: Hashed, wanted: Array, distance: Distance, threshold: float
) -> Iterator[Pairs]:
    """Pairs nearer than the threshold. Each comes once, from the first table in which it shares a bucket.

    `wanted` marks the left rows to look up in each table.
    """
    for table in range(wanted.shape[1]):
        rows, others = np.flatnonzero(wanted[:, table]), np.argsort(right.buckets[:, table], kind="stable")
        rows = rows[np.argsort(left.buckets[rows, table], kind="stable")]
        own, known = left.buckets[rows, table], right.buckets[others, table]
        firsts, ends = known.searchsorted(own), known.searchsorted(own, "right")
        ruler = distance(left.vectors, right.vectors.take(others))
        batches = np.flatnonzero(np.diff(np.cumsum(ends - firsts) // _PAIRS_AT_ONCE)) + 1
        ranges = np.split(np.array([rows, firsts, ends]), batches, axis=1)
        for found in parallel_map(partial(_within, ruler, threshold), ranges):
            pairs = found._replace(right=others[found.right])
            yield pairs.take(
                (left.buckets[pairs.left, :table] != right.buckets[pairs.right, :table]).all(axis=1)
            )


def _within(ruler: Ruler, threshold: float, ranges: Array) -> Pairs:
    rows, firsts, ends = np.ascontiguousarray(ranges)
    distances, stops = ruler(rows, firsts, ends), np.cumsum(ends - firsts)
    near = np.flatnonzero(distances < threshold)
    owners = stops.searchsorted(near, "right")
    return Pairs(rows[owners], near + (ends - stops)[owners], distances[near])
