"""Isotonic regression. Ranges of the feature are pooled apart, and only their pools reach the driver.

That is exact: neighbours that violate the order within a range are pooled in the whole solution too.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.statistics.ordering import rising_order
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel

_BYTES_PER_POINT = 100  # while a range is joined and pooled
_SMALL_RANGE = 1 << 15  # points
_RANGES = 8  # where memory would allow fewer, to keep the cores busy
_STRIDE = 128  # points for each one in the sample that places the cuts


class Points(NamedTuple):
    """Distinct features in rising order, with the weight of each and its weighted sum of labels."""

    features: Array
    weights: Array
    sums: Array

    @staticmethod
    def of(features: Array, labels: Array, weights: Array | None) -> "Points | None":
        """None if no row has any weight."""
        if weights is None:
            weights = np.ones(len(labels))
        else:
            kept = slice(None) if weights.all() else np.flatnonzero(weights)
            features, labels, weights = features[kept], (labels * weights)[kept], weights[kept]
        features = features + 0.0  # never -0.0
        return Points(*_gather(rising_order(features)[0], features, weights, labels)) if len(labels) else None

    @staticmethod
    def join(parts: Sequence["Points"]) -> "Points":
        features, weights, sums = map(np.concatenate, zip(*parts))
        return Points(*_gather(features.argsort(kind="stable"), features, weights, sums))  # It merges runs.


class Pools(NamedTuple):
    """Ranges of the feature that share a prediction. The predictions rise strictly."""

    lows: Array
    highs: Array
    weights: Array
    sums: Array


def fit_isotonic(data: Dataset[Points]) -> tuple[Array, Array]:
    """The ends of each pool, and the prediction at each."""
    with data.persist() as kept:
        cuts = _cuts(np.sort(np.concatenate(kept.map(_sample).collect() or [[]])), kept.task_bytes)
        ranges = kept.regroup(partial(_split, cuts), _pool_range).aggregate(lambda one: [one], list.__add__)
    ranges.sort(key=lambda pools: pools.lows[0])
    pools = Pools(*_pooled(*map(np.concatenate, zip(*ranges))))
    ends = np.stack([pools.lows, pools.highs], axis=1)
    wanted = np.stack([np.ones(len(ends), bool), pools.highs > pools.lows], axis=1)
    return ends[wanted], (pools.sums / pools.weights).repeat(wanted.sum(axis=1))


def _sample(points: Points) -> Array:
    first = zlib.crc32(points.features[:8].tobytes()) % _STRIDE  # so that short blocks count fairly
    return points.features[first::_STRIDE].copy()


def _cuts(sample: Array, task_bytes: int) -> Array:
    points = len(sample) * _STRIDE
    ranges = max(-(-points * _BYTES_PER_POINT // task_bytes), min(_RANGES, points // _SMALL_RANGE), 1)
    return np.unique(sample[np.arange(1, ranges) * len(sample) // ranges])


def _split(cuts: Array, points: Points) -> Iterator[tuple[int, Points]]:
    edges = [0, *np.searchsorted(points.features, cuts), len(points.features)]
    for key, (start, stop) in enumerate(pairwise(edges)):
        if start < stop:
            yield key, Points(*(each[start:stop] for each in points))


def _pool_range(key: int, parts: list[Points]) -> Pools:
    points = Points.join(parts)
    return Pools(*(each.copy() for each in _pooled(points.features, *points)))


@kernel
def _gather(order: Array, features: Array, weights: Array, sums: Array) -> tuple[Array, Array, Array]:
    """In that order, with equal features made into one."""
    out, last = np.empty((3, len(order))), -1
    for row in order:
        if last >= 0 and out[0, last] == features[row]:
            out[1, last] += weights[row]
            out[2, last] += sums[row]
        else:
            last += 1
            out[0, last], out[1, last], out[2, last] = features[row], weights[row], sums[row]
    if 2 * last < len(order):  # A view would hold on to all of the room.
        out = out[:, : last + 1].copy()
    return out[0, : last + 1], out[1, : last + 1], out[2, : last + 1]


@kernel
def _pooled(lows: Array, highs: Array, weights: Array, sums: Array) -> tuple[Array, Array, Array, Array]:
    """Pool adjacent violators, and neighbours that predict the same."""
    out, count = np.empty((5, len(lows))), 0
    low, high, weight, total, mean = out[0], out[1], out[2], out[3], out[4]
    for row in range(len(lows)):
        start, own_weight, own_sum = lows[row], weights[row], sums[row]
        while count and mean[count - 1] >= own_sum / own_weight:
            count -= 1
            start, own_weight, own_sum = low[count], own_weight + weight[count], own_sum + total[count]
        low[count], high[count], weight[count], total[count] = start, highs[row], own_weight, own_sum
        mean[count] = own_sum / own_weight
        count += 1
    return low[:count], high[:count], weight[:count], total[:count]
