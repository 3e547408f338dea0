"""The kernels of `profiles`. Each adds to `out[place, group, slot]` the tally that `kinds[place]` names."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

# What can be tallied for a slot. A gap is a value's distance from that in its group's first row.
SUM, ABSOLUTE, SQUARES, NON_ZEROS, LOWEST, HIGHEST, GAPS, SQUARED_GAPS, ROWS, WEIGHT = range(10)

_TILE = 512  # rows, which are tallied apart so that long sums keep their digits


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
    """The rows come group by group. Each loop over slots is simple enough to vectorise."""
    stop, width, with_gaps = 0, values.shape[1], (kinds == GAPS).any()
    found = np.empty((SQUARED_GAPS + 1, width))
    for group in range(len(counts)):
        first, stop = stop, stop + counts[group]
        for start in range(first, stop, _TILE):
            found[:], found[LOWEST], found[HIGHEST] = 0.0, np.inf, -np.inf
            for row in range(np.uint64(start), np.uint64(min(start + _TILE, stop))):
                weight = weights[row]
                for slot in range(width):
                    value = values[row, slot]
                    found[SUM, slot] += weight * value
                    found[ABSOLUTE, slot] += weight * abs(value)
                    found[SQUARES, slot] += weight * value * value
                for slot in range(width):
                    value, low, high = values[row, slot], found[LOWEST, slot], found[HIGHEST, slot]
                    found[NON_ZEROS, slot] += 1.0 if value != 0 else 0.0
                    found[LOWEST, slot] = value if value < low else low
                    found[HIGHEST, slot] = value if value > high else high
                for slot in range(width if with_gaps else 0):
                    gap = values[row, slot] - origin[group, slot]
                    found[GAPS, slot] += weight * gap
                    found[SQUARED_GAPS, slot] += weight * gap * gap
            for place, kind in enumerate(kinds):
                join, tallies = kind if kind in (LOWEST, HIGHEST) else SUM, out[place, group]
                for slot in range(width):
                    if join == SUM or found[LOWEST, slot] <= found[HIGHEST, slot]:  # or all are NaN
                        tallies[slot] = _added(join, tallies[slot], found[kind, slot], 0.0, 1.0, 1.0)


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
