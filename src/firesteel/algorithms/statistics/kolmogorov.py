"""The two-sided Kolmogorov-Smirnov test against the standard normal distribution.

A histogram bounds the gap between the two distributions within each bucket. Only the values in buckets that
may hold the largest gap are then sorted, so the statistic is exact.
"""

import math
from functools import cache
from operator import add

import numpy as np

from firesteel.algorithms.metrics.bands import Band, map_bands
from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel

_REACH, _PER_UNIT = 6, 1024  # in standard deviations. The outer buckets go on for ever.
_BUCKETS = 2 * _REACH * _PER_UNIT


def largest_gap(data: Dataset[Array]) -> tuple[float, int]:
    """The statistic, and the number of values. None may be NaN."""
    counts = data.aggregate(lambda values: np.bincount(_buckets(values), minlength=_BUCKETS), add)
    total, expected = int(counts.sum()), _expected()
    found = np.append(0, counts.cumsum()) / total
    at_most = np.maximum(found[1:] - expected[:-1], expected[1:] - found[:-1])
    is_open = at_most >= np.abs(found - expected).max() - 1e-12
    skipped_below = np.where(is_open, 0, counts).cumsum()

    def candidates(values: Array) -> Outcomes | None:
        values = values.compress(is_open.take(_buckets(values)))
        return Outcomes(values, np.ones(len(values))) if len(values) else None

    def gap(band: Band) -> float:
        from scipy.special import ndtr

        values, at_or_above = band.positives.values, band.positives.weight_from() + band.positives_above
        unless_above = total - skipped_below[-1] + skipped_below[_buckets(values)]
        before, after = (unless_above - at_or_above[:-1]) / total, (unless_above - at_or_above[1:]) / total
        shares = ndtr(values)
        return float(np.maximum(after - shares, shares - before).max(initial=0))

    return max(map_bands(data.map(candidates), gap)), total


def p_value(statistic: float, count: int) -> float:
    """The chance of a gap at least as large."""
    exponent = (6 * count * statistic + 1) ** 2 / (18 * count)
    if count < 10_000 or exponent < 4:
        from scipy.stats import kstwo

        return float(kstwo.sf(statistic, count))
    # In the tail, SciPy's sum has a term for each value. Here its expansion in 1 / count is as good.
    one_side = math.exp(-exponent - (2 * exponent**2 - 4 * exponent - 1) / (18 * count))
    return 2 * (one_side - one_side**4)


@cache
def _expected() -> Array:
    """The share of the distribution below each bucket, followed by 1."""
    from scipy.special import ndtr

    return np.concatenate([[0], ndtr(np.arange(1, _BUCKETS) / _PER_UNIT - _REACH), [1]])


@kernel
def _buckets(values: Array) -> Array:
    out = np.empty(len(values), np.intp)
    for i in range(len(values)):
        out[i] = int(min(max((values[i] + _REACH) * _PER_UNIT, 0.0), _BUCKETS - 1.0))
    return out
