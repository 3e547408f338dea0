"""Patterns as Arrow's lists, and item sets from such lists."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from firesteel.algorithms.patterns.levels import Level
from firesteel.algorithms.patterns.mining import Patterns
from firesteel.algorithms.patterns.rows import Rows
from firesteel.core.arrays import Array

_CHUNK = 1 << 18  # patterns, few enough for 32-bit offsets


def list_type(kind: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", kind))


def as_lists(starts: Array, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), values, list_type(values.type))


def item_sets(items: pa.Array, paths: Sequence[Array]) -> pa.ChunkedArray:
    chunks = [as_lists(_row_starts(part), items.take(part.ravel() >> 1)) for part in _chunks(paths)]
    return pa.chunked_array(chunks, list_type(items.type))


def sequences(items: pa.Array, paths: Sequence[Array]) -> pa.ChunkedArray:
    def chunk(part: Array) -> pa.Array:
        set_starts = np.append(np.flatnonzero(~part.ravel() & 1), part.size)
        sets = as_lists(set_starts, items.take(part.ravel() >> 1))
        return as_lists(set_starts.searchsorted(_row_starts(part)), sets)

    return pa.chunked_array(list(map(chunk, _chunks(paths))), list_type(list_type(items.type)))


def _chunks(paths: Sequence[Array]) -> Iterator[Array]:
    return (each[low : low + _CHUNK] for each in paths for low in range(0, len(each), _CHUNK))


def _row_starts(paths: Array) -> Array:
    return np.arange(0, paths.size + 1, paths.shape[1], np.int32)


def read_item_sets(lists: pa.Array, counts: Array, rows: int) -> Patterns:
    """From sets in any order. Items of equal counts are ranked in the order of their sets of one."""
    sets = Rows.of(lists, lists.type.value_type)
    lengths = np.diff(sets.set_starts)
    if not (lengths.all() and ((counts > 0) & (counts <= rows)).all()):
        raise ValueError("it has an empty item set, or a frequency out of range")
    singles = np.flatnonzero(lengths == 1)
    items = lists.take(singles[np.argsort(-counts[singles], kind="stable")]).flatten()
    ranks, levels = sets.ranks_in(items)[sets.codes], []
    for length in range(1, lengths.max(initial=1) + 1):
        chosen = np.flatnonzero(lengths == length)
        paths = 2 * np.sort(ranks[sets.set_starts[chosen, None] + np.arange(length)])[:, ::-1]
        paths[:, 1:] += 1
        order = np.lexsort(paths.T[::-1])
        levels.append(Level(paths[order], counts[chosen[order]]))
    if (ranks == len(items)).any() or (np.diff(levels[0].paths[:, 0]) != 2).any():
        raise ValueError("its sets of one do not list each item once")
    return Patterns(items, levels, rows)
