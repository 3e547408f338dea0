"""The loops over dense cells.

Where they come as `(memory, places, step)`, slot `j` of a row is `memory[places[j] + row * step]`.
"""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.jit import kernel

_TILE = 64  # rows, so that both the source and the target stay in the cache


@kernel
def copy_cells(memory: Array, places: Array, step: int, first: int, out: Array) -> None:
    """Into the slots of `out` from `first` on."""
    for row in range(len(out)):
        for slot in range(len(places)):
            out[row, np.uint64(first + slot)] = memory[np.uint64(places[slot] + row * step)]


@kernel
def pick_cells(cells: Array, slots: Array, out: Array) -> None:
    for row in range(len(cells)):
        for place in range(len(slots)):
            out[row, place] = cells[row, slots[place]]


@kernel
def transpose(cells: Array, out: Array) -> None:
    """The rows of `out` may be longer than needed."""
    for low in range(0, len(cells), 8 * _TILE):
        for first in range(0, len(out), _TILE // 2):
            columns = out[first : first + _TILE // 2]
            for row in range(np.uint64(low), np.uint64(min(low + 8 * _TILE, len(cells)))):
                for slot in range(len(columns)):
                    columns[slot, row] = cells[row, np.uint64(first + slot)]


@kernel
def rescale_cells(cells: Array, centre: Array, scale: Array, out: Array) -> None:
    for row in range(len(cells)):
        for slot in range(len(centre)):
            out[row, slot] = (cells[row, slot] - centre[slot]) * scale[slot]


@kernel(fastmath=VECTORISED)
def project_rows(cells: Array, lines: Array, out: Array) -> None:
    """`cells @ lines.T`, four rows at a time. The last four may overlap those before."""
    for low in range(0, len(cells), 4):
        row = max(min(low, len(cells) - 4), 0)
        for line in range(len(lines)):
            a = b = c = d = 0.0
            for slot in range(cells.shape[1]):
                weight = lines[line, slot]
                a += weight * cells[row, slot]
                b += weight * cells[row + 1, slot]
                c += weight * cells[row + 2, slot]
                d += weight * cells[row + 3, slot]
            out[row, line], out[row + 1, line], out[row + 2, line], out[row + 3, line] = a, b, c, d


@kernel
def count_in_rows(cells: Array, counts: Array) -> None:
    for row in range(len(cells)):
        count = 0
        for slot in range(cells.shape[1]):
            count += cells[row, slot] != 0
        counts[row] += count


@kernel
def count_in_columns(memory: Array, places: Array, counts: Array) -> None:
    for low in range(0, len(counts), 16 * _TILE):
        tile = counts[low : low + 16 * _TILE]
        for place in places:
            column = memory[place + low :]
            for row in range(len(tile)):
                tile[row] += column[row] != 0


@kernel
def append_cells(
    memory: Array, places: Array, step: int, first: int, free: Array, indices: Array, values: Array
) -> None:
    spare = len(values) - 1  # Zeros are written here, which needs no branch.
    for row in range(len(free)):
        entry = free[row]
        for slot in range(len(places)):
            value = memory[np.uint64(places[slot] + row * step)]
            target = np.uint64(spare + (entry - spare) * (value != 0))
            indices[target], values[target] = first + slot, value
            entry += value != 0
        free[row] = entry


@kernel
def row_spread(values: Array, weights: Array, total: float, mean: Array, squares: Array) -> None:
    for row in range(len(values)):
        for slot in range(len(mean)):
            gap = values[row, slot] - values[0, slot]
            mean[slot] += weights[row] * gap
            squares[slot] += weights[row] * gap * gap
    for slot in range(len(mean)):
        squares[slot] = max(squares[slot] - mean[slot] * mean[slot] / total, 0.0)
        mean[slot] = values[0, slot] + mean[slot] / total
