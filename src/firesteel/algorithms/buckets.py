"""Where values lie among sorted edges."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.room import empty
from firesteel.core.tracing import primitive

_TILE = 512  # values that are searched in step, so that no comparison waits for another
_FEW_EDGES = 32  # Up to here, vector instructions compare with every edge sooner than a search ends.
_FEW_GAPS = 10  # Up to here, they count each gap sooner than each value is put in its own.


@primitive
def buckets(values: Array, splits: Array) -> tuple[Array, bool]:
    """Each value's bucket as an int32, and whether every value has one. The last includes its upper end."""
    found = np.empty(len(values), np.int32)
    return found, _buckets(values, splits, found)


@primitive
def above(values: Array, threshold: float) -> Array:
    """1.0 for each value above the threshold, and 0.0 for the others."""
    _above(values.ravel(), threshold, out := empty(values.size))
    return out.reshape(values.shape)


def census(values: Array, edges: Array, wanted: Array) -> tuple[Array, Array]:
    """How many values each cell has, and the values in the wanted cells. NaN has no cell.

    The edges run from -inf to inf. Cell `2i` is edge `i` itself, and cell `2i + 1` the gap after it.
    """
    counts, kept = np.zeros(2 * len(edges), np.int64), np.empty(len(values) + 1)
    count = _census_by_gap if len(edges) <= _FEW_GAPS + 1 else _census_by_value
    return counts, kept[: count(values, edges, wanted, counts, kept)].copy()


@kernel
def _above(values: Array, threshold: float, out: Array) -> None:
    for i in range(len(values)):
        out[i] = 1.0 if values[i] > threshold else 0.0


@kernel
def _locate(values: Array, edges: Array, out: Array) -> None:
    """The position of the last edge that is at or below each value, or else 0."""
    out[:] = 0
    if len(edges) <= _FEW_EDGES:
        for edge in edges[1:]:
            for i in range(len(values)):
                out[i] += values[i] >= edge
        return
    size = len(edges)
    while size > 1:
        half = size // 2
        for i in range(len(values)):
            out[i] += half * (values[i] >= edges[np.uint64(out[i] + half)])
        size -= half


@kernel
def _buckets(values: Array, splits: Array, out: Array) -> bool:
    places, inside, low, high = np.empty(_TILE, np.int64), 0, splits[0], splits[-1]
    for start in range(0, len(values), _TILE):
        tile, target = values[start : start + _TILE], out[start : start + _TILE]
        _locate(tile, splits[:-1], places)
        for i in range(len(tile)):
            target[i] = places[i]
            inside += (tile[i] >= low) & (tile[i] <= high)
    return inside == len(values)


@kernel
def _census_by_gap(values: Array, edges: Array, wanted: Array, counts: Array, kept: Array) -> int:
    marks, free = np.empty(2 * _TILE, np.int64), np.uint64(0)
    for start in range(0, len(values), len(marks)):
        tile = values[start : start + len(marks)]
        marks[:] = 0
        for place in range(len(edges)):
            edge, reached, passed = edges[place], 0, 0
            for i in range(len(tile)):
                reached += tile[i] >= edge
                passed += tile[i] > edge
            counts[2 * place] += reached - passed
            counts[2 * place + 1] += passed
            if place:
                counts[2 * place - 1] -= reached
            if place and wanted[2 * place - 1]:
                before = edges[place - 1]
                for i in range(len(tile)):
                    marks[i] |= (tile[i] > before) & (tile[i] < edge)
        for i in range(len(tile)):
            kept[free] = tile[i]
            free += np.uint64(marks[i])
    return np.int64(free)  # type: ignore[return-value]


@kernel
def _census_by_value(values: Array, edges: Array, wanted: Array, counts: Array, kept: Array) -> int:
    places, free = np.empty(_TILE, np.int64), np.uint64(0)
    for start in range(0, len(values), _TILE):
        tile = values[start : start + _TILE]
        _locate(tile, edges[:-1], places)
        for i in range(len(tile)):
            value = tile[i]
            if value < np.inf:
                cell = np.uint64(2 * places[i] + (value > edges[np.uint64(places[i])]))
                counts[cell] += 1
                kept[free] = value  # Written always and kept sometimes, which needs no branch.
                free += np.uint64(wanted[cell])
            else:
                counts[-2] += value == np.inf
    return np.int64(free)  # type: ignore[return-value]
