"""Stochastic gradient descent over sentences, one pair of words at a time.

The weights have a row for each word and then one for each node. The kernels find a row by its first cell.
"""

import numpy as np

from firesteel.algorithms.word2vec.tree import GROUP, Paths
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.lanes.floats import LANES, load, multiply_add, repeat, store, totals
from firesteel.core.lanes.instructions import prefetch
from firesteel.core.random import scramble

_SURE = 6  # Beyond this margin a node learns nothing, as in Spark.
_CELLS = 1024
_LONGEST_PATH = 128  # A longer one would take more than 2^64 words.
_COLD_NODES = 6  # Those nearer to the root are in the cache already.

# A node's error, by a step's side and the cell of its margin. The third side is padding.
_RIGHT = 1 / (1 + np.exp(_SURE - (np.arange(_CELLS - 2) + 0.5) * 2 * _SURE / (_CELLS - 2)))
_ERRORS = np.pad([-_RIGHT, 1 - _RIGHT, 0 * _RIGHT], [(0, 0), (1, 1)]).astype(np.float32).ravel()


def new_weights(rows: int, size: int) -> Array:
    """Zeros. Each row is padded to whole lanes, and starts on a cache line."""
    width = size + -size % LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % LANES :][: rows * width].reshape(rows, width)


@kernel
def descend(
    weights: Array, paths: Paths, words: Array, starts: Array, rates: Array, window: int, draw: np.uint64
) -> None:
    """Each word within a random reach of a centre learns to predict it."""
    width, first_node, last = weights.shape[1], len(paths.lengths), len(words) - 1
    nodes, sides = np.zeros(_LONGEST_PATH, np.int64), np.zeros(_LONGEST_PATH, np.uint32)
    gains, changed = np.zeros(_LONGEST_PATH + LANES, np.float32), np.zeros(width, np.float32)
    for sentence, rate in enumerate(rates):
        begin, end = starts[sentence], starts[sentence + 1]
        for centre in range(begin, end):
            word, following = words[centre], words[min(centre + 1, last)]
            depth = paths.starts[word + 1] - paths.starts[word]
            for at in range(depth):
                step = paths.steps[paths.starts[word] + at]
                nodes[at], sides[at] = (first_node + (step >> 1)) * width, (step & 1 if step else 2) * _CELLS
            for at in range(min(paths.lengths[following], _COLD_NODES)):
                _fetch(weights, first_node + (paths.steps[paths.starts[following] + at] >> 1))
            _fetch(weights, words[min(centre + window + 1, last)])
            reach = 1 + np.int64(scramble(draw + np.uint64(centre)) % np.uint64(window))
            for near in range(max(begin, centre - reach), min(end, centre + reach + 1)):
                if near != centre:
                    _margins(weights, words[near] * width, nodes, depth, gains)
                    _margins_to_gains(gains, sides, depth, rate)
                    _step(weights, words[near] * width, nodes, depth, gains, changed)


@kernel(inline="always")
def _fetch(weights: Array, row: int) -> None:
    for at in range(0, weights.shape[1], LANES):
        prefetch(weights, row * weights.shape[1] + at)


@kernel(inline="always")
def _margins(weights: Array, word: int, nodes: Array, depth: int, margins: Array) -> None:
    for first in range(0, depth, GROUP):
        a, b, c, d = nodes[first], nodes[first + 1], nodes[first + 2], nodes[first + 3]
        sum_a = sum_b = sum_c = sum_d = repeat(0)
        for at in range(0, weights.shape[1], LANES):
            x = load(weights, word + at)
            sum_a = multiply_add(x, load(weights, a + at), sum_a)
            sum_b = multiply_add(x, load(weights, b + at), sum_b)
            sum_c = multiply_add(x, load(weights, c + at), sum_c)
            sum_d = multiply_add(x, load(weights, d + at), sum_d)
        store(margins, first, totals(sum_a, sum_b, sum_c, sum_d))


@kernel(inline="always")
def _margins_to_gains(values: Array, sides: Array, depth: int, rate: np.float32) -> None:
    for at in range(depth):
        cell = values[at] * np.float32((_CELLS - 2) / (2 * _SURE)) + np.float32(_CELLS / 2)
        cell = cell if cell > np.float32(0) else np.float32(0)  # NaN too
        cell = cell if cell < np.float32(_CELLS - 1) else np.float32(_CELLS - 1)
        values[at] = rate * _ERRORS[sides[at] + np.uint32(cell)]


@kernel(inline="always")
def _step(weights: Array, word: int, nodes: Array, depth: int, gains: Array, changed: Array) -> None:
    """The word and its nodes move by each other's old values, so the word's new ones wait in `changed`."""
    for first in range(0, depth, GROUP):
        a, b, c, d = nodes[first], nodes[first + 1], nodes[first + 2], nodes[first + 3]
        gain_a, gain_b = repeat(gains[first]), repeat(gains[first + 1])
        gain_c, gain_d = repeat(gains[first + 2]), repeat(gains[first + 3])
        for at in range(0, weights.shape[1], LANES):
            x = load(weights, word + at)
            new = load(changed, at) if first else x
            old_a, old_b = load(weights, a + at), load(weights, b + at)
            old_c, old_d = load(weights, c + at), load(weights, d + at)
            new = multiply_add(gain_a, old_a, multiply_add(gain_b, old_b, new))
            new = multiply_add(gain_c, old_c, multiply_add(gain_d, old_d, new))
            store(weights, a + at, multiply_add(gain_a, x, old_a))
            store(weights, b + at, multiply_add(gain_b, x, old_b))
            store(weights, c + at, multiply_add(gain_c, x, old_c))
            store(weights, d + at, multiply_add(gain_d, x, old_d))
            if first + GROUP < depth:
                store(changed, at, new)
            else:
                store(weights, word + at, new)
