"""Functions for the inside of a loss's loop.

The C library's exp and log take one number at a time. These series let the compiler take eight.
"""

import math

import numpy as np

from firesteel.core.jit import kernel

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))
_LN2 = math.log(2)


@kernel(inline="always")
def exp(x: float) -> float:
    """Of `x` clipped to ±300, so that squares and sums of the result stay finite."""
    x = x if x > -300.0 else -300.0
    x = x if x < 300.0 else 300.0
    exponent = np.int32(x * (1 / _LN2) + 1023.5)  # as a double stores it
    rest, total = x - float(exponent - 1023) * _LN2, 0.0
    for term in _EXP_SERIES:
        total = total * rest + term
    return total * float(np.int64(np.int64(exponent) << 52).view(np.float64))


@kernel(inline="always")
def log1p(x: float) -> float:
    """For `x` from 0 to 1: 2 atanh(x / (2 + x)), taken of half of 1 + x where that is nearer to 1."""
    halved = 1.0 if x > 0.4142 else 0.0
    ratio, total = (x - halved) / (x + 2.0 + halved), 0.0
    for term in _ATANH_SERIES:
        total = total * (ratio * ratio) + term
    return total * ratio + halved * _LN2
