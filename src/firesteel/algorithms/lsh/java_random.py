"""The sequences of `java.util.Random`, so that a seed gives the hash functions that it gives in Spark."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

_MULTIPLIER, _MASK = 0x5DEECE66D, (1 << 48) - 1


def gaussians(seed: int, count: int) -> Array:
    return _gaussians(_state(seed), count + count % 2)[:count]


def integers(seed: int, count: int, bound: int) -> Array:
    """Below a bound that is not a power of two."""
    return _integers(_state(seed), count, bound)


def _state(seed: int) -> Array:
    return np.array([(seed ^ _MULTIPLIER) & _MASK], np.uint64)


@kernel
def _bits(state: Array, count: int) -> np.int64:
    state[0] = (state[0] * np.uint64(_MULTIPLIER) + np.uint64(11)) & np.uint64(_MASK)
    return np.int64(state[0]) >> (48 - count)


@kernel
def _gaussians(state: Array, count: int) -> Array:
    """The polar method, which makes two at a time."""
    found, at = np.empty(count), 0
    while at < count:
        x = ((_bits(state, 26) << 27) + _bits(state, 27)) * 2.0**-52 - 1
        y = ((_bits(state, 26) << 27) + _bits(state, 27)) * 2.0**-52 - 1
        square = x * x + y * y
        if 0 < square < 1:
            factor = np.sqrt(-2 * np.log(square) / square)
            found[at], found[at + 1] = x * factor, y * factor
            at += 2
    return found


@kernel
def _integers(state: Array, count: int, bound: int) -> Array:
    found, at = np.empty(count, np.int64), 0
    while at < count:
        draw = _bits(state, 31)
        if draw < 2**31 // bound * bound:  # A higher one would favour the small results.
            found[at] = draw % bound
            at += 1
    return found
