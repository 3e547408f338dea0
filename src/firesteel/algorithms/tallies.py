"""The kernels of `profiles`. Each adds to `out[place, group, slot]` the tally that `kinds[place]` names."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

# What can be tallied for a slot. A gap is a value's distance from that in its group's first row.
SUM, ABSOLUTE, SQUARES, NON_ZEROS, LOWEST, HIGHEST, GAPS, SQUARED_GAPS, ROWS, WEIGHT = range(10)

_TILE = 128  # rows, which stay in the cache while their slots are tallied


@kernel
def _added(kind: int, tally: float, value: float, origin: float, weight: float, rows: float) -> float:
    """The tally after some rows that all hold one value."""
    if kind == SUM:
        return tally + weight * value
    if kind == ABSOLUTE:
        return tally + weight * abs(value)
    if kind == SQUARES:
        return tally + weight * value * value
    if kind == NON_ZEROS:
        return tally + (rows if value != 0 else 0.0)
    if kind == LOWEST:
        return value + 0.0 if (value < tally) | (tally != tally) else tally
    if kind == HIGHEST:
        return value + 0.0 if (value > tally) | (tally != tally) else tally
    if kind == GAPS:
        return tally + weight * (value - origin)
    if kind == SQUARED_GAPS:
        return tally + weight * (value - origin) * (value - origin)
    return tally + (rows if kind == ROWS else weight)


@kernel(fastmath={"contract"})
def tally_dense(
    values: Array, weights: Array, counts: Array, kinds: Array, origin: Array, out: Array
) -> None:
    """The rows come group by group. In registers, all kinds cost little more than one."""
    stop = 0
    for group in range(len(counts)):
        first, stop = stop, stop + counts[group]
        for start in range(first, stop, _TILE):
            for slot in range(values.shape[1]):
                total = absolute = squares = gaps = squared_gaps = 0.0
                non_zeros, lowest, highest, base = 0, np.inf, -np.inf, origin[group, slot]
                for row in range(start, min(start + _TILE, stop)):
                    value, weight = values[np.uint64(row), slot], weights[np.uint64(row)]
                    weighted, gap = weight * value, value - base
                    total += weighted
                    absolute += abs(weighted)
                    squares += weighted * value
                    non_zeros += value != 0
                    lowest = value if value < lowest else lowest
                    highest = value if value > highest else highest
                    gaps += weight * gap
                    squared_gaps += weight * gap * gap
                if lowest > highest:
                    lowest = highest = np.nan
                found = (total, absolute, squares, float(non_zeros), lowest, highest, gaps, squared_gaps)
                for place, kind in enumerate(kinds):
                    join = kind if kind in (LOWEST, HIGHEST) else SUM
                    out[place, group, slot] = _added(
                        join, out[place, group, slot], found[kind], 0.0, 1.0, 1.0
                    )


@kernel
def tally_sparse(
    starts: Array,
    indices: Array,
    values: Array,
    weights: Array,
    groups: Array,
    kinds: Array,
    origin: Array,
    out: Array,
) -> None:
    for place in range(len(kinds)):
        kind, tallies = kinds[place], out[place]
        for row in range(len(weights)):
            group, weight = np.uint64(groups[row]), weights[row]
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                slot = np.uint32(indices[entry])
                value, first = values[entry], origin[group, slot]
                tallies[group, slot] = _added(kind, tallies[group, slot], value, first, weight, 1.0)


@kernel
def tally_absent(values: Array, rows: Array, weights: Array, kinds: Array, origin: Array, out: Array) -> None:
    """Adds the rows that store nothing in a slot. The last two tallies are of those that do."""
    for place in range(len(kinds) - 2):
        kind, tallies = kinds[place], out[place]
        for group in range(len(rows)):
            for slot in range(len(values)):
                count = rows[group] - out[-2, group, slot]
                if count > 0:
                    weight, first = max(weights[group] - out[-1, group, slot], 0.0), origin[group, slot]
                    tallies[group, slot] = _added(
                        kind, tallies[group, slot], values[slot], first, weight, count
                    )
