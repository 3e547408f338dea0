"""Sines and cosines together, in a loop that the compiler can vectorise."""

import math

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.tracing import primitive

# Taylor's series in the square of an angle. Within a quarter turn of zero, the next term is below 1e-17.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(11))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(11))


@kernel(fastmath={"contract"}, forceinline=True)
def _series(terms: tuple[float, ...], x: float) -> float:
    a, b, c, d, e, f, g, h, i, j, k = terms
    square = x * x
    even = a + square * (c + square * (e + square * (g + square * (i + square * k))))
    return even + x * (b + square * (d + square * (f + square * (h + square * j))))


@primitive
@kernel(fastmath={"contract"})
def on_circle(values: Array, period: float) -> tuple[Array, Array]:
    """The sine and cosine of each value's place in the period. Both are NaN where it is not finite."""
    sines, cosines = np.empty(len(values)), np.empty(len(values))
    rate = 1 / period
    for row in range(len(values)):
        turns = (values[row] - np.rint(values[row] * rate) * period) * rate
        half = (turns - np.rint(turns)) * math.pi
        sine, cosine = half * _series(_SINE, half * half), _series(_COSINE, half * half)
        sines[row], cosines[row] = 2 * sine * cosine, (cosine - sine) * (cosine + sine)
    return sines, cosines
