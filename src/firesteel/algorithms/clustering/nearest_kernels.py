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

_TILE = 128  # rows
_SLOTS = 512  # of the centres, that stay in the cache while they are turned
_LONG_ROW = 64  # Shorter rows are turned into columns, which BLAS multiplies without packing them.


@kernel(fastmath={"contract"})
def screen_dense(cells: Array, centres: Array, screen: Any, labels: Array, margins: Array) -> None:
    """Scores are float32. Where their rounding could change the answer, float64 distances decide."""
    origin, unit, narrow, halves = screen
    width, values = cells.shape[1], cells.reshape(-1)
    size = min(len(cells) + -len(cells) % 4, _TILE)
    tile, turned = np.empty((size, width), np.float32), np.empty((width, size), np.float32)
    products, places = np.empty((len(halves), size), np.float32), np.empty(size, np.int32)
    lengths, slacks = np.empty(size, np.float32), np.empty(size, np.float32)
    best, second = np.empty(size, np.float32), np.empty(size, np.float32)
    rounding, least = np.float32((width + 8) * 2.0**-21), np.float32(1e-30)
    for low in range(0, len(cells), size):
        count = min(size, len(cells) - low)
        _narrow_rows(cells, low, origin, unit, tile, lengths)
        if width < _LONG_ROW:
            _turn(tile, turned)
            np.dot(narrow, turned, products)
        else:
            np.dot(narrow, tile.T, products)
        _two_best(halves, products, best, second, places)
        for row in range(count):
            gap, distance = second[row] - best[row], abs(lengths[row] + best[row] + best[row])
            slacks[row] = rounding * (lengths[row] + distance) + least
            labels[np.uint64(low + row)] = places[row]
            margins[np.uint64(low + row)] = gap * gap / (distance + gap + gap)
        for row in range(count):
            if second[row] - best[row] > slacks[row]:
                continue
            nearest, labels[low + row] = np.inf, 0
            for centre in range(len(centres)):
                if halves[centre] - products[centre, row] > best[row] + slacks[row]:  # never with NaN
                    continue
                exact = dense_distance(values, low + row, centres, centre)
                if exact < nearest:
                    nearest, labels[low + row] = exact, centre


@kernel(fastmath=VECTORISED)
def _narrow_rows(cells: Array, low: int, origin: Array, unit: float, tile: Array, lengths: Array) -> None:
    """The last row fills what is left of the tile."""
    for place in range(len(tile)):
        row, length = np.uint64(min(low + place, len(cells) - 1)), np.float32(0)
        for slot in range(len(origin)):
            tile[place, slot] = cell = np.float32((cells[row, slot] - origin[slot]) * unit)
            length += cell * cell
        lengths[place] = length


@kernel
def _turn(tile: Array, turned: Array) -> None:
    for low in range(0, len(tile), 4):
        a, b, c, d = np.uint64(low), np.uint64(low + 1), np.uint64(low + 2), np.uint64(low + 3)
        for slot in range(len(turned)):
            four = tile[a, slot], tile[b, slot], tile[c, slot], tile[d, slot]
            turned[slot, a], turned[slot, b], turned[slot, c], turned[slot, d] = four


@kernel
def _two_best(halves: Array, products: Array, best: Array, second: Array, places: Array) -> None:
    """The number of centres is a multiple of 4."""
    for row in range(len(best)):
        best[row], second[row], places[row] = np.inf, np.inf, 0
    for a in range(0, len(halves), 4):
        ha, hb, hc, hd = halves[a], halves[a + 1], halves[a + 2], halves[a + 3]
        pa, pb, pc, pd = products[a], products[a + 1], products[a + 2], products[a + 3]
        for row in range(len(best)):
            ranks = _ranked((best[row], second[row], places[row]), ha - pa[row], a)
            ranks = _ranked(_ranked(ranks, hb - pb[row], a + 1), hc - pc[row], a + 2)
            best[row], second[row], places[row] = _ranked(ranks, hd - pd[row], a + 3)


@kernel(forceinline=True)
def _ranked(ranks: tuple[float, float, Any], score: float, centre: int) -> tuple[float, float, Any]:
    """The best score, the second best, and the best centre, after one more."""
    best, second, place = ranks
    loser = score if score > best else best
    return (
        score if score < best else best,
        loser if loser < second else second,
        np.int32(centre) if score < best else place,
    )


@kernel(fastmath=VECTORISED)
def tabulate(centres: Array, table: Array, halves: Array) -> float:
    """The centres slot by slot. A slot in which they all lie far from zero is measured from the first."""
    origin, length = np.empty(_SLOTS), 0.0
    for low in range(0, len(table), _SLOTS):
        count, first = min(_SLOTS, len(table) - low), centres[0, low:]
        for slot in range(count):
            origin[slot] = first[slot]
        for centre in range(len(centres)):
            cells = centres[centre, low:]
            for slot in range(count):
                origin[slot] *= abs(cells[slot] - origin[slot]) <= 0.01 * abs(origin[slot])
        for slot in range(count):
            length += origin[slot] * origin[slot]
        for centre in range(len(centres)):
            cells, half = centres[centre, low:], 0.0
            for slot in range(count):
                half += (cells[slot] - origin[slot]) * (cells[slot] + origin[slot])
            halves[centre] += half / 2
        for slot in range(count):
            at, shift = np.uint64(low + slot), origin[slot]
            for centre in range(len(centres)):
                table[at, centre] = centres[centre, at] - shift
    return length


@kernel(fastmath=VECTORISED)
def screen_sparse(
    entries: Any, table: Array, halves: Array, shift: float, labels: Array, margins: Array
) -> None:
    """`shift` is the squared length of the table's origin. The label is -1 if rounding hides the answer."""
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
        ranks = np.inf, np.inf, np.int32(0)
        for centre in range(len(scores)):
            ranks = _ranked(ranks, scores[centre], centre)
        best, second, place = ranks
        gap, distance = second - best, abs(length + 2 * best)
        slack = 2.0**-46 * (abs(halves[place]) + abs(best))
        labels[row] = -1 if gap <= slack and slack > 1e-12 * distance else place
        margins[row] = gap * (gap / (distance + 2 * gap))
