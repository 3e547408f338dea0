"""Polars' strings as Arrow's. Polars is slow to convert short ones, which categories mostly are.

A view has 16 bytes: a size, and then a text of up to 12 bytes, or else a prefix, a buffer and an offset.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import SLACK, S, Texts, U, copy, load, scratch, store

_LEAST_ROWS = 1 << 14
_MOST_BYTES = 32  # for each row, outside its view. Those bytes are copied twice.
_INLINE = 12


def from_polars_texts(series: Any) -> pa.Array:
    import polars

    if len(series) < _LEAST_ROWS:
        return series.to_arrow()
    texts = series.to_arrow(compat_level=polars.CompatLevel.newest())
    _, stored, *buffers = texts.buffers()
    bases = np.cumsum([0, *map(len, buffers)])
    if not pa.types.is_string_view(texts.type) or bases[-1] > _MOST_BYTES * len(texts):
        return series.to_arrow()
    heap = scratch(bases[-1] + SLACK, np.uint8)
    for base, buffer in zip(bases, buffers):
        heap[base : base + len(buffer)] = np.frombuffer(buffer, np.uint8)
    views = np.frombuffer(stored, np.uint8, 16 * len(texts), 16 * texts.offset)
    valid = texts.is_valid().to_numpy(zero_copy_only=False) if texts.null_count else None
    if valid is not None:  # A null's view may point anywhere.
        views = (views.view(np.uint64).reshape(-1, 2) * valid[:, None]).ravel().view(np.uint8)
    size = views.view(np.uint32)[::4].sum(dtype=np.int64) if bases[-1] else _INLINE * len(texts)
    room = Texts.room(len(texts), int(size))
    _spell(views, heap, bases, room)
    return room.first(len(texts)).arrow(valid)


@kernel(_nrt=False)
def _spell(views: Array, heap: Array, bases: Array, out: Texts) -> None:
    free = 0
    for row in range(len(views) // 16):
        head, tail = load(views, 16 * row), load(views, 16 * row + 8)
        size = S(head & U(0xFFFFFFFF))
        if size <= _INLINE:
            store(out.data, free, head >> U(32))
            store(out.data, free + 4, tail)
        else:
            start = bases[tail & U(0xFFFFFFFF)] + S(tail >> U(32))
            copy(heap, start, start + size, out.data, free)
        free += size
        out.starts[U(row + 1)] = free
