"""The nearest centre of each row.

A centre's score is half its squared length less its product with the row, both measured from an origin among
the centres. A row's margin is about the square of how much farther its second centre is than its first.
"""

from typing import Any

import numpy as np

from firesteel.algorithms.clustering.rows import dense_distance
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

_TILE = 128


@kernel(fastmath={"contract"})
def screen_dense(cells: Array, centres: Array, screen: Any, labels: Array, margins: Array) -> None:
    """Scores are float32. Where their rounding could change the answer, float64 distances decide."""
    origin, unit, narrow, halves = screen
    width, values = cells.shape[1], cells.reshape(-1)
    size = min(len(cells), _TILE if width < 64 else 4 * _TILE)
    tile, products = np.zeros((width, size), np.float32), np.empty((len(centres), size), np.float32)
    lengths, slacks = np.empty(size, np.float32), np.empty(size, np.float32)
    best, second, places = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.int32)
    rounding, least = np.float32((width + 8) * 2.0**-21), np.float32(1e-30)
    for low in range(0, len(cells), size):
        count = min(size, len(cells) - low)
        _turn(values, low, count, origin, unit, tile, lengths)
        np.dot(narrow, tile, products)
        for row in range(size):
            best[row], second[row], places[row] = np.inf, np.inf, 0
        for centre in range(len(centres)):
            half = halves[centre]
            for row in range(size):
                score, leader, runner = half - products[centre, row], best[row], second[row]
                loser = score if score > leader else leader
                second[row] = loser if loser < runner else runner
                places[row] = np.int32(centre) if score < leader else places[row]
                best[row] = score if score < leader else leader
        for row in range(count):
            gap, distance = second[row] - best[row], abs(lengths[row] + best[row] + best[row])
            slacks[row] = rounding * (lengths[row] + distance) + least
            labels[np.uint64(low + row)] = places[row]
            margins[np.uint64(low + row)] = gap * gap / (distance + gap + gap)
        for row in range(count):
            if second[row] - best[row] > slacks[row]:
                continue
            nearest = np.inf
            for centre in range(len(centres)):
                if halves[centre] - products[centre, row] > best[row] + slacks[row]:  # never with NaN
                    continue
                exact = dense_distance(values, low + row, centres, centre)
                if exact < nearest:
                    nearest, labels[low + row] = exact, centre


@kernel(fastmath={"contract"})
def _turn(
    values: Array, low: int, count: int, origin: Array, unit: float, tile: Array, lengths: Array
) -> None:
    """Rows into the columns of `tile`, and their squared lengths."""
    width = len(origin)
    for first in range(0, count, 16):
        for slot in range(width):
            shift = origin[slot]
            for row in range(np.uint64(first), np.uint64(min(first + 16, count))):
                tile[slot, row] = (values[np.uint64((low + np.int64(row)) * width + slot)] - shift) * unit
    for row in range(len(lengths)):
        lengths[row] = 0
    for slot in range(width):
        for row in range(len(lengths)):
            lengths[row] += tile[slot, row] * tile[slot, row]


@kernel
def tabulate(centres: Array, table: Array, halves: Array) -> float:
    """The centres slot by slot. A slot in which they all lie far from zero is measured from the first."""
    length = 0.0
    for slot in range(centres.shape[1]):
        origin = centres[0, slot]
        for centre in range(len(centres)):
            if abs(centres[centre, slot] - origin) > 0.01 * abs(origin):
                origin = 0.0
                break
        length += origin * origin
        for centre in range(len(centres)):
            table[slot, centre] = cell = centres[centre, slot] - origin
            halves[centre] += cell * (cell / 2 + origin)
    return length


@kernel(fastmath=VECTORISED)
def screen_sparse(
    entries: Any, table: Array, halves: Array, shift: float, labels: Array, margins: Array
) -> None:
    """`shift` is the squared length of the table's origin."""
    starts, indices, values = entries
    scores = np.empty(len(halves))
    for row in range(len(labels)):
        for centre in range(len(scores)):
            scores[centre] = halves[centre]
        length, last = -shift, starts[row + 1] - 1
        for a in range(starts[row], last + 1, 4):
            ea, eb, ec, ed = (
                np.uint64(a),
                np.uint64(min(a + 1, last)),
                np.uint64(min(a + 2, last)),
                np.uint64(min(a + 3, last)),
            )
            va, vb, vc, vd = (
                values[ea],
                values[eb] * (eb > ea),
                values[ec] * (ec > eb),
                values[ed] * (ed > ec),
            )
            sa, sb, sc, sd = (
                np.uint32(indices[ea]),
                np.uint32(indices[eb]),
                np.uint32(indices[ec]),
                np.uint32(indices[ed]),
            )
            length += va * va + vb * vb + vc * vc + vd * vd
            for j in range(len(scores)):
                scores[j] -= va * table[sa, j] + vb * table[sb, j] + vc * table[sc, j] + vd * table[sd, j]
        best, second, place = np.inf, np.inf, 0
        for centre in range(len(scores)):
            score = scores[centre]
            loser = score if score > best else best
            second = loser if loser < second else second
            place = centre if score < best else place
            best = score if score < best else best
        gap = second - best
        labels[row], margins[row] = place, gap * (gap / (abs(length + 2 * best) + 2 * gap))
