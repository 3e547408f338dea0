"""The best of a few 2-means fits on rows that the driver holds."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally, squares
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.rows import add, dot
from firesteel.algorithms.clustering.seeding import pick
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.threads import parallel_map

_THREADS_PAY = 1 << 16  # stored numbers
_SAME_DIRECTION = 1e-24  # Scaling rows to length 1 leaves smaller squared distances between parallel ones.
_FEW_MOVES = 1e-3  # The share of rows whose changing sides is not worth another iteration.


class Halves(NamedTuple):
    centres: Array  # (2, width)
    sides: Array  # 0 or 1 for each row
    gain: float  # what the division saves, as a sum of squared distances


def halve(points: Points, max_iter: int, cosine: bool, random: np.random.Generator) -> Halves | None:
    """None if the rows are all the same."""
    nowhere, weights = np.zeros(len(points), np.int32), points.masses

    def masses_from(centre: Array) -> Array:
        return Centres(centre).distances(points, nowhere) * weights

    first = points.take(pick(weights, 1, random)).to_dense()
    if not len(far := pick(masses_from(first), 2, random)):
        return None
    whole = Tally.of(points, nowhere, 1)
    mean, others = whole.means(first, cosine)[0], points.take(far).to_dense()
    # One start cuts through the mean, which suits a single cloud. The others suit groups that lie apart.
    starts = [
        np.vstack(pair)
        for pair in (
            (2 * mean - first, first),
            (2 * mean - others[0], others[0]),
            (first, others[0]),
            (mean, others[-1]),
        )
    ]
    attempt = partial(_attempt, points, whole, max_iter, cosine)
    found = (parallel_map if len(points.values) > _THREADS_PAY else map)(attempt, starts)
    return max(filter(None, found), key=lambda halves: halves.gain, default=None)


def _attempt(points: Points, whole: Tally, max_iter: int, cosine: bool, centres: Array) -> Halves | None:
    sides, weights = np.zeros(len(points), np.int32), points.masses
    tally = Tally(np.zeros((2, points.width)), np.array([whole.weights[0], 0.0]))
    tally.sums[0] = whole.sums[0]
    _converge(points.entries, weights, cosine, max_iter, centres, sides, tally.sums, tally.weights)
    if sides.all() or not sides.any():
        return None
    apart = squares(centres[:1] - centres[1])[0]
    if cosine and apart < _SAME_DIRECTION:
        return None
    if cosine:
        return Halves(centres, sides, 2 * (tally.pulls(cosine).sum() - whole.pulls(cosine)[0]))
    return Halves(centres, sides, apart * tally.weights[0] * (tally.weights[1] / whole.weights[0]))


@kernel
def _converge(
    entries: Any,
    weights: Array,
    cosine: bool,
    max_iter: int,
    centres: Array,
    sides: Array,
    sums: Array,
    totals: Array,
) -> None:
    plane = np.empty((1, centres.shape[1]))
    for _ in range(max_iter):
        if _iterate(entries, weights, cosine, centres, plane, sides, sums, totals) <= _FEW_MOVES * len(sides):
            break


@kernel(fastmath={"contract"}, _nrt=False)  # Counting references would cost more than a row does.
def _iterate(
    entries: Any,
    weights: Array,
    cosine: bool,
    centres: Array,
    plane: Array,
    sides: Array,
    sums: Array,
    totals: Array,
) -> int:
    """Moves each row to its nearer centre, and the centres to their means. Returns how many rows moved."""
    starts, indices, values = entries
    cut, moves, width = 0.0, 0, centres.shape[1]
    for slot in range(width):
        plane[0, slot] = centres[1, slot] - centres[0, slot]
        cut += plane[0, slot] * (centres[1, slot] + centres[0, slot]) / 2
    for row in range(len(sides)):
        side = np.int64(dot(starts, indices, values, row, plane, np.int64(0)) > cut)
        if side != sides[row]:
            add(starts, indices, values, row, weights[row], sums, side)
            add(starts, indices, values, row, -weights[row], sums, 1 - side)
            totals[side] += weights[row]
            totals[1 - side] -= weights[row]
            sides[row] = side
            moves += 1
    for half in range(2):
        length = 0.0
        for slot in range(width if cosine else 0):
            length += (sums[half, slot] / totals[half]) ** 2
        divisor = np.sqrt(length) * totals[half] if cosine else totals[half]
        for slot in range(width if divisor > 0 else 0):
            centres[half, slot] = sums[half, slot] / divisor
    return moves
