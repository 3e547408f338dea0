"""Sines and cosines together, in a loop that the compiler can vectorise."""

import math

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

# Taylor's series, highest power first. Within a quarter turn of zero, the next term is below 1e-17.
_SINE = np.array([(-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1)])
_COSINE = np.array([(-1) ** n / math.factorial(2 * n) for n in range(10, -1, -1)])


@kernel(fastmath={"contract"})
def on_circle(values: Array, period: float) -> tuple[Array, Array]:
    """The sine and cosine of each value's place in the period. Both are NaN where it is not finite."""
    sines, cosines = np.empty(len(values)), np.empty(len(values))
    rate = 1 / period
    for row in range(len(values)):
        turns = (values[row] - np.rint(values[row] * rate) * period) * rate
        half = (turns - np.rint(turns)) * math.pi
        square, sine, cosine = half * half, 0.0, 0.0
        for term in range(len(_SINE)):
            sine, cosine = sine * square + _SINE[term], cosine * square + _COSINE[term]
        sine *= half
        sines[row], cosines[row] = 2 * sine * cosine, (cosine - sine) * (cosine + sine)
    return sines, cosines
