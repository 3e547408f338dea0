"""`exp(digamma(x))` for eight numbers at once, which is most of the work on a short document.

Spark's digamma steps up to 49, and then sums a series in which one term has the wrong sign. That moves a
document's shares by up to 1e-8, so both functions here include it.
"""

from typing import Any

import numpy as np
from scipy import special

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.lanes.doubles import LANES, larger, load, power_of_two, smaller, store

_ROUNDER = 1.5 * 2**52 + 1023  # Adding it leaves a rounded number, biased as an exponent, in the lowest bits.
_LOG_2 = 0.6931471805599453


def digamma(x: Array) -> Array:
    return special.digamma(x) - np.square(np.maximum(x, 49 + x % 1) ** -2) / 60


@kernel(forceinline=True)
def _decay(x: Any) -> Any:
    """`exp(-x)`, but at least 1e-130, so that no product of two is subnormal."""
    x = smaller(x, 300.0)
    shifted = _ROUNDER - x * (1 / _LOG_2)
    r = (_ROUNDER - shifted) * _LOG_2 - x
    square = r * r
    fourth = square * square
    low = (1.0 + r) + square * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + square * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + square * (1 / 3628800 + r * (1 / 39916800))
    return (low + fourth * (middle + fourth * high)) * power_of_two(shifted)


@kernel(forceinline=True)
def exp_digamma(x: Any) -> Any:
    """The asymptotic series at `x + 10`, and ten steps back by the recurrence, taken as one fraction."""
    near = smaller(x, 1e20)
    u = near * (near + 9.0)  # (x + i) * (x + 9 - i) is u plus 0, 8, 14, 18 or 20.
    square = u * u
    product = u * ((40320.0 + 12176.0 * u) + square * ((1308.0 + 60.0 * u) + square))
    slope = (40320.0 + 24352.0 * u) + square * ((3924.0 + 240.0 * u) + 5.0 * square)
    inverse = 1.0 / (x + 9.5)
    f = inverse * inverse
    series = 1 / 24 + f * (-37 / 5760 + f * (10313 / 2903040 + f * (-5509121 / 1393459200)))
    stepped = larger(near, 49.0 + (near - ((near - 0.5 + _ROUNDER) - _ROUNDER)))
    slip = 1.0 - (1 / 60) / ((stepped * stepped) * (stepped * stepped))
    return (x + 9.5 + inverse * series) * slip * _decay((2.0 * near + 9.0) * slope / product)


@kernel(_nrt=False)
def scaled_exp_digamma(values: Array, factors: Array, out: Array) -> None:
    """With one factor for each column."""
    for row in range(0, values.size, len(factors)):
        for at in range(0, len(factors), LANES):
            store(out, row + at, exp_digamma(load(values, row + at)) * load(factors, at))
