"""Choosing k of some weighted candidates, so that the others lie near them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from firesteel.algorithms.clustering.centres import median_of_few, squares
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.room import empty

_TRIALS = 8
_TABLE_ROWS = 1536  # Up to here, all distances between candidates are worked out at once.
_SWAP_ROUNDS = 3


def choose(candidates: Points, weights: Array, k: int, random: np.random.Generator) -> Array:
    apart = _distances(candidates)
    if len(candidates) > _TABLE_ROWS:
        return _greedy_choice(apart, weights, k, random)
    table = apart(slice(None))  # BLAS halves the work of an array times itself.
    chosen = _greedy_choice(table.__getitem__, weights, k, random)
    for _ in range(_SWAP_ROUNDS if k > 1 else 0):
        if not _swap(table, weights, chosen):
            break
    return chosen


def _distances(points: Points) -> Callable[[Any], Array]:
    """From some of the rows to all of them: squared, and only as exact as a random draw needs."""
    cells: Any = points.cells
    if sparse := isinstance(cells, Sparse):
        from scipy.sparse import csr_array

        cells = csr_array(cells.entries[::-1], (len(points), points.width))
        lengths, turned = (cells * cells).sum(axis=1), cells.T.tocsr()
    else:
        cells = np.subtract(cells, median_of_few(cells), empty(*cells.shape))
        lengths, turned = squares(cells), cells.T

    def from_rows(rows: Array | slice) -> Array:
        products = cells[rows] @ turned
        found = lengths[rows, None] + lengths - 2 * (products.toarray() if sparse else products)
        np.maximum(found, 1e-16 * lengths.mean() + 1e-300, out=found)  # They are known to differ.
        found[np.arange(len(found)), np.arange(len(points))[rows]] = 0.0
        return found

    return from_rows


def _greedy_choice(
    apart: Callable[[Array], Array], weights: Array, k: int, random: np.random.Generator
) -> Array:
    """k-means++, which draws several candidates for each place and keeps the one that saves the most."""
    chosen, distances, masses = np.empty(k, np.int64), np.full(len(weights), np.inf), weights
    for place, draws in enumerate(random.random((k, _TRIALS))):
        running = masses.cumsum()
        trials = np.minimum(running.searchsorted(draws * running[-1], "right"), len(weights) - 1)
        outcomes = np.minimum(apart(trials), distances)
        best = (outcomes @ weights).argmin()
        chosen[place], distances = trials[best], outcomes[best]
        masses = weights * distances
    return chosen


@kernel
def _swap(table: Array, weights: Array, chosen: Array) -> int:
    """Each candidate in turn replaces a chosen one, if that saves anything. Returns how many did."""
    count, swaps, stale = len(weights), 0, True
    first, second, owners, losses = (
        np.empty(count),
        np.empty(count),
        np.empty(count, np.int64),
        np.empty(len(chosen)),
    )
    for candidate in range(count):
        if stale:
            for row in range(count):
                first[row], second[row], owners[row] = np.inf, np.inf, 0
            for place in range(len(chosen)):
                distances = table[chosen[place]]
                for row in range(count):
                    second[row] = min(second[row], max(first[row], distances[row]))
                    owners[row] = place if distances[row] < first[row] else owners[row]
                    first[row] = min(first[row], distances[row])
        gain, cheapest = 0.0, 0
        for place in range(len(chosen)):
            losses[place] = 0.0
        for row in range(count):
            kept = min(table[candidate, row], first[row])
            gain += weights[row] * (first[row] - kept)
            losses[owners[row]] += weights[row] * (min(table[candidate, row], second[row]) - kept)
        for place in range(len(chosen)):
            cheapest = place if losses[place] < losses[cheapest] else cheapest
        stale = gain > 1.001 * losses[cheapest]
        if stale:
            chosen[cheapest] = candidate
            swaps += 1
    return swaps
