"""Polars' strings as Arrow's. Polars is slow to convert short ones, which categories mostly are."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, Texts, U, load, store

_LEAST_ROWS = 1 << 14
_INLINE = 12  # A view has 16 bytes: a size, and a text of up to 12. Longer ones lie in further buffers.


def from_polars_texts(series: Any) -> pa.Array:
    import polars

    if len(series) < _LEAST_ROWS:
        return series.to_arrow()
    texts = series.to_arrow(compat_level=polars.CompatLevel.newest())
    _, views, *further = texts.buffers()
    if not pa.types.is_string_view(texts.type) or any(map(len, further)):
        return series.to_arrow()
    room = Texts.room(len(texts), _INLINE * len(texts))
    _spell(np.frombuffer(views, np.uint8, 16 * len(texts), 16 * texts.offset), room)
    valid = texts.is_valid().to_numpy(zero_copy_only=False) if texts.null_count else None
    return room.first(len(texts)).arrow(valid)


@kernel(_nrt=False)
def _spell(views: Array, out: Texts) -> None:
    free = 0
    for row in range(len(views) // 16):
        head = load(views, 16 * row)
        store(out.data, free, head >> U(32))
        store(out.data, free + 4, load(views, 16 * row + 8))
        free += min(S(head & U(0xFFFFFFFF)), _INLINE)  # A null's size is arbitrary.
        out.starts[U(row + 1)] = free
