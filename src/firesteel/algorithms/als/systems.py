"""Small symmetric systems, one in each lane. Entry (i, j) of a lower triangle is cell `i * (size + 1) + j`.

A size is a whole number of tiles. The odd length of a line keeps a column from crowding one set of the cache.
"""

from typing import Any

from firesteel.algorithms.als.cells import LANES, TILE, add_tile, every, get, if_above, put, root
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

_FREE_ROUNDS = 3
_MOST_ROUNDS = 200


@kernel(_nrt=False)
def add_products(system: Array, size: int, cells: Array, across: int, along: int, length: int) -> None:
    """Add the inner products of `size` vectors, which lie `across` cells apart."""
    one = every(system, 1)
    for i in range(0, size, TILE):
        for j in range(0, i + 1, TILE):
            layout = i * across, j * across, across, along, length
            add_tile(system, i * (size + 1) + j, size + 1, one, cells, layout)


@kernel(_nrt=False)
def solve(system: Array, size: int, x: Array, free: Array, health: Array) -> None:
    """By Cholesky's method, in place: `x` comes as the right-hand side. An unknown that is not free is 0.

    `health` falls to the least share of a diagonal entry that elimination left, where digits were lost.
    """
    line, zero, one = size + 1, every(x, 0), every(x, 1)
    for j in range(size):
        put(system, j * line + size, get(system, j * line + j))
    for first in range(0, size, TILE):
        for i in range(first, size if first else 0, TILE):
            add_tile(
                system, i * line + first, line, zero - one, system, (i * line, first * line, line, 1, first)
            )
        for j in range(first, first + TILE):
            pivot = get(system, j * line + j)
            share = if_above(get(free, j), zero, pivot / get(system, j * line + size), one)
            put(
                health, 0, if_above(share, get(health, 0), get(health, 0), if_above(share, zero, share, zero))
            )
            # An unknown that the others already determine is left at 0.
            inverse = if_above(
                share, every(x, 1e-14), if_above(get(free, j), zero, one / root(pivot), zero), zero
            )
            known = get(x, j) * inverse
            put(system, j * line + j, inverse)
            put(x, j, known)
            for i in range(j + 1, size):
                entry = get(system, i * line + j) * inverse
                put(system, i * line + j, entry)
                put(x, i, get(x, i) - entry * known)
            for later in range(j + 1, first + TILE):
                entry = get(system, later * line + j)
                for i in range(later, size):
                    put(
                        system,
                        i * line + later,
                        get(system, i * line + later) - entry * get(system, i * line + j),
                    )
    for j in range(size - 1, -1, -1):
        known = get(x, j) * get(system, j * line + j)
        put(x, j, known)
        for i in range(j):
            put(x, i, get(x, i) - get(system, j * line + i) * known)


@kernel(_nrt=False)
def solve_nonnegative(system: Array, size: int, x: Array, free: Array, health: Array, work: Any) -> None:
    """The least of `x.A.x / 2 - b.x` with no x below 0, by block principal pivoting.

    Every unknown on the wrong side of its bound changes sides at once. When that stops helping, only the last
    one does, which cannot cycle.
    """
    line, zero, one = size + 1, every(x, 0), every(x, 1)
    copy, wanted, slopes, flags = work
    scale, faults, fewest, patience = zero, zero, every(x, size + 1), zero
    for j in range(size):
        b = get(x, j)
        put(wanted, j, b)
        put(free, j, if_above(b, zero, one, zero))
        scale = if_above(b, scale, b, scale)
    slack = scale * every(x, 1e-6 if x.itemsize == 4 else 1e-12)
    for _ in range(_MOST_ROUNDS + size):
        for i in range(size):
            put(x, i, get(wanted, i))
            for at in range(i * line, i * line + i + 1):
                put(copy, at, get(system, at))
        solve(copy, size, x, free, health)
        for i in range(size):  # The diagonal is left out, since only the slopes of zeros count.
            slope, value = get(wanted, i), get(x, i)
            for j in range(i):
                entry = get(system, i * line + j)
                slope = slope - entry * get(x, j)
                put(slopes, j, get(slopes, j) - entry * value)
            put(slopes, i, slope)
        faults = zero
        for j in range(size):
            negative, held = if_above(zero, get(x, j), one, zero), if_above(get(slopes, j), slack, one, zero)
            put(slopes, j, if_above(get(free, j), zero, negative, held))
            faults = faults + get(slopes, j)
        put(flags, 0, faults)
        left = 0.0
        for lane in range(LANES):
            left += flags[lane]
        if not left:
            return
        patience = if_above(fewest, faults, every(x, _FREE_ROUNDS), patience - one)
        fewest = if_above(fewest, faults, faults, fewest)
        allowed = if_above(patience, zero, faults, one)
        for j in range(size - 1, -1, -1):
            change = if_above(allowed, zero, get(slopes, j), zero)
            put(free, j, if_above(change, zero, one - get(free, j), get(free, j)))
            allowed = allowed - change
    put(health, 0, if_above(faults, zero, zero, get(health, 0)))
    for j in range(size):
        put(x, j, if_above(get(x, j), zero, get(x, j), zero))
