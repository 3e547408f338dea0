"""The random first guess that Spark makes at a document's mix, so that a saved model gives Spark's numbers.

It is Marsaglia and Tsang's gamma sampler on a Mersenne Twister, seeded and read as in Commons Math.
"""

from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

GAMMA_SHAPE = 100.0

# Spark seeds a model before it has its parameters, so this is the default: Java's hash of the class's name.
_SEED = 1421925485
_WORDS, _MASK = 624, 0xFFFFFFFF


def first_guesses(ids: Array, topics: int) -> Array:
    """One for each document's id. `transform` gives every document that of id 0."""
    _draw(ids.view(np.int64) + _SEED, found := np.empty((len(ids), topics)))
    return found


@kernel
def _draw(seeds: Array, out: Array) -> None:
    state, unseeded = np.empty(_WORDS + 1, np.int64), np.empty(_WORDS, np.int64)
    unseeded[0] = 19650218
    for at in range(1, _WORDS):
        unseeded[at] = (1812433253 * (unseeded[at - 1] ^ unseeded[at - 1] >> 30) + at) & _MASK
    d = GAMMA_SHAPE - 1 / 3
    for row in range(len(seeds)):
        _seed(state, unseeded, seeds[row])
        topic, spare = 0, np.nan
        while topic < out.shape[1]:
            normal, spare = spare, np.nan
            if np.isnan(normal):
                angle = 2 * np.pi * _uniform(state)
                radius = np.sqrt(-2 * np.log(_uniform(state)))
                normal, spare = radius * np.cos(angle), radius * np.sin(angle)
            root, square = 1 + normal / np.sqrt(9 * d), normal * normal
            v, u = root * root * root, _uniform(state)  # 52 bits cannot make a normal that leaves v below 0.
            if u < 1 - 0.0331 * square * square or np.log(u) < square / 2 + d * (1 - v + np.log(v)):
                out[row, topic] = d * v / GAMMA_SHAPE
                topic += 1


@kernel(_nrt=False)
def _seed(state: Array, unseeded: Array, seed: Any) -> None:
    """From the seed's two halves. The state's last entry says which word is next."""
    high, low, word = seed >> 32 & _MASK, (seed & _MASK) + 1, unseeded[0]
    for at in range(1, _WORDS):
        state[at] = word = (
            (unseeded[at] ^ (word ^ word >> 30) * 1664525) + (high if at & 1 else low)
        ) & _MASK
    state[1] = word = ((state[1] ^ (word ^ word >> 30) * 1664525) + low) & _MASK
    for at in range(2, _WORDS):
        state[at] = word = ((state[at] ^ (word ^ word >> 30) * 1566083941) - at) & _MASK
    state[1] = ((state[1] ^ (word ^ word >> 30) * 1566083941) - 1) & _MASK
    state[0], state[_WORDS] = 1 << 31, 0


@kernel(_nrt=False)
def _uniform(state: Array) -> float:
    """Twists only the two words that it reads."""
    bits = 0
    for _ in range(2):
        at = state[_WORDS]
        state[_WORDS] = after = (at + 1) % _WORDS
        joined = state[at] & 1 << 31 | state[after] & (1 << 31) - 1
        state[at] = word = state[(at + 397) % _WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF
        word ^= word >> 11
        word ^= word << 7 & 0x9D2C5680
        word ^= word << 15 & 0xEFC60000
        bits = bits << 26 | (word ^ word >> 18) >> 6
    return bits * 2.0**-52
