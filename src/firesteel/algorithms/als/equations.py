"""The normal equations of LANES rows of ratings at a time.

A row's vector x solves `(B + ridge I + Z'Z) x = Z't`. Z holds the vectors of what it rated, each times the
root of its weight. B is the sum of `y y'` over all vectors for implicit ratings, and otherwise 0. Where
`D = B + ridge I` is diagonal, a short row has the smaller system `(I + Z Z'/D) w = t`, and `x = Z'w / D`.
"""

from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.als.cells import (
    LANES,
    TILE,
    aligned,
    every,
    gather,
    get,
    if_above,
    pooled,
    put,
    root,
)
from firesteel.algorithms.als.systems import add_products, solve, solve_nonnegative
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.lanes.instructions import prefetch

_DEPTH = 32  # ratings of each lane that are gathered at once
_AHEAD = 2  # ratings between asking the cache for a vector and using it
_LARGEST = 1e16  # Sums of the squares of larger factors would not fit a float32.
LONG = 2048  # A row with so many ratings takes all the lanes.


class Terms(NamedTuple):
    """What the rows of one half-step share. Vectors are padded with zeros."""

    table: Array  # the other side's vectors, flat, each `width` long
    width: int  # whole lanes
    base: Array  # B, of whole tiles, with a tiny diagonal where it would have none
    penalty: float  # the ridge for each counted rating
    alpha: float
    implicit: bool


class Work(NamedTuple):
    """One thread's cells, and where each lane is in the ratings."""

    system: Array
    panel: Array  # a line of `width + 1` cells for each rating: its row of Z, and then its t
    x: Array
    free: Array
    scales: Array
    health: Array
    ratings: Array
    starts: Array
    places: Array
    ends: Array

    @staticmethod
    def of(terms: Terms) -> "Work":
        size, dtype = len(terms.base), terms.table.dtype
        counts = size * (size + 1), max(size, _DEPTH) * (terms.width + 1), size, size, size, 1, 2
        cells = (aligned(count * LANES, dtype) for count in counts)
        work = Work(*cells, *np.zeros((3, LANES), np.int64))  # type: ignore[call-arg]
        work.free.fill(1)
        return work


@kernel(_nrt=False)
def _fill_panel(terms: Terms, others: Array, values: Array, work: Work, depth: int, step: int) -> Any:
    """With each lane's next ratings, and zeros once it has none. Returns how many count towards the ridge."""
    table, panel, ratings, starts, width = terms.table, work.panel, work.ratings, work.starts, terms.width
    zero, one, last = every(panel, 0), every(panel, 1), len(others) - 1
    counted = zero
    for slot in range(depth):
        for lane in range(LANES):
            place = work.places[lane]
            at = np.uint64(min(place, last))
            starts[lane], ratings[lane] = others[at] * width, values[at]
            ratings[LANES + lane] = place < work.ends[lane]
            work.places[lane] = place + step
            coming = others[np.uint64(min(place + _AHEAD * step, last))] * width
            prefetch(table, coming)
            prefetch(table, coming + width - 1)
        rating, real = get(ratings, 0), get(ratings, 1)
        if terms.implicit:
            extra = every(panel, terms.alpha) * if_above(rating, zero, rating, zero - rating)
            least = every(panel, 1e-12)  # A rating without weight still has a target.
            scale = root(if_above(extra, least, extra, least))
            liked = if_above(rating, zero, real, zero)
            target, scale, counted = liked * (one + extra) / scale, scale * real, counted + liked
        else:
            target, scale, counted = rating * real, real, counted + real
        for part in range(width // LANES):
            gather(table, starts, part, scale, panel, slot * (width + 1) + part * LANES)
        put(panel, slot * (width + 1) + width, target)
    return counted


@kernel(_nrt=False)
def _take_rows(starts: Array, rows: Array, first: int, work: Work) -> tuple[int, int]:
    """Deal the next rows to the lanes. Returns how many there are, and the most ratings that a lane has."""
    longest = starts[rows[first] + 1] - starts[rows[first]]
    count, shared = min(LANES, len(rows) - first), longest >= LONG
    for lane in range(LANES):
        row = rows[first if shared else first + min(lane, count - 1)]
        work.places[lane], work.ends[lane] = starts[row] + lane * shared, starts[row + 1]
        work.health[lane] = 1
    return (1, -(-longest // LANES)) if shared else (count, longest)


@kernel(_nrt=False)
def next_equations(terms: Terms, ratings: Any, rows: Array, first: int, work: Work) -> int:
    """Put the equations of the next rows in `system` and `x`. Returns the number of those rows."""
    system, panel, x, size, across = work.system, work.panel, work.x, len(terms.base), terms.width + 1
    count, length = _take_rows(ratings.starts, rows, first, work)
    shared = work.ends[0] - work.places[0] >= LONG
    counted = zero = every(x, 0)
    for i in range(size):
        put(x, i, zero)
        for j in range((i | TILE - 1) + 1):
            put(system, i * (size + 1) + j, zero)
    for done in range(0, length, _DEPTH):
        depth = min(_DEPTH, length - done)
        counted = counted + _fill_panel(
            terms, ratings.others, ratings.values, work, depth, LANES if shared else 1
        )
        add_products(system, size, panel, 1, across, depth)
        for slot in range(depth):
            target = get(panel, slot * across + terms.width)
            for i in range(size):
                put(x, i, get(x, i) + target * get(panel, slot * across + i))
    ridge = every(x, terms.penalty) * (pooled(counted) if shared else counted)
    for i in range(size):
        put(x, i, pooled(get(x, i)) if shared else get(x, i))
        for j in range(i + 1):
            entry = get(system, i * (size + 1) + j)
            put(system, i * (size + 1) + j, (pooled(entry) if shared else entry) + every(x, terms.base[i, j]))
        put(system, i * (size + 2), get(system, i * (size + 2)) + ridge)
    return count


@kernel(_nrt=False)
def hand_over(x: Array, health: Array, count: int, first: int, solved: Array, healths: Array) -> None:
    """A vector that is NaN or too large gets a health of -1."""
    largest = every(x, _LARGEST)
    for i in range(solved.shape[1]):
        put(health, 0, if_above(largest * largest, get(x, i) * get(x, i), get(health, 0), every(x, -1)))
    for lane in range(count):
        healths[first + lane] = health[lane]
        for i in range(solved.shape[1]):
            solved[np.uint64(first + lane), np.uint64(i)] = x[np.uint64(i * LANES + lane)]


@kernel(_nrt=False)
def solve_rows(terms: Terms, ratings: Any, rows: Array, work: Work, solved: Array, healths: Array) -> None:
    """`rows` go from the longest down, here and below."""
    first = 0
    while first < len(rows):
        count = next_equations(terms, ratings, rows, first, work)
        solve(work.system, len(terms.base), work.x, work.free, work.health)
        hand_over(work.x, work.health, count, first, solved, healths)
        first += count


@kernel(_nrt=False)
def solve_short_rows(
    terms: Terms, ratings: Any, rows: Array, work: Work, solved: Array, healths: Array
) -> None:
    """Through the smaller system. B must be diagonal, and no row longer than it."""
    system, panel, x, scales = work.system, work.panel, work.x, work.scales
    rank, across, zero, one = len(terms.base), terms.width + 1, every(x, 0), every(x, 1)
    for first in range(0, len(rows), LANES):
        count, length = _take_rows(ratings.starts, rows, first, work)
        size = -(-length // TILE) * TILE
        counted = _fill_panel(terms, ratings.others, ratings.values, work, size, 1)
        for i in range(rank):
            put(scales, i, one / root(every(x, terms.base[i, i]) + every(x, terms.penalty) * counted))
        for slot in range(size):
            put(x, slot, get(panel, slot * across + terms.width))
            for i in range(rank):
                put(panel, slot * across + i, get(panel, slot * across + i) * get(scales, i))
            for j in range((slot | TILE - 1) + 1):
                put(system, slot * (size + 1) + j, one if j == slot else zero)
        add_products(system, size, panel, across, 1, rank)
        solve(system, size, x, work.free, work.health)
        for i in range(rank):
            total = zero
            for slot in range(length):
                total = total + get(x, slot) * get(panel, slot * across + i)
            put(scales, i, total * get(scales, i))
        hand_over(scales, work.health, count, first, solved, healths)


@kernel(_nrt=False)
def solve_bounded_rows(
    terms: Terms, ratings: Any, rows: Array, work: Work, solved: Array, healths: Array, spare: Work
) -> None:
    first, room = 0, (spare.system, spare.x, spare.scales, spare.health)
    while first < len(rows):
        count = next_equations(terms, ratings, rows, first, work)
        solve_nonnegative(work.system, len(terms.base), work.x, spare.free, work.health, room)
        hand_over(work.x, work.health, count, first, solved, healths)
        first += count
