"""The labels of index columns that we returned in a frame which may lose them, as Polars always does.

A name alone proves nothing. A column gets its labels back only if it still lies in the memory that we
returned, or if every row still matches the column that it was indexed from.
"""

import threading
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import encode
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.forks import freed_by_fork
from firesteel.core.schema import Field, Schema
from firesteel.core.text import as_text
from firesteel.core.vocabulary import Vocabulary

_MOST_NAMES, _MOST_PER_NAME = 4096, 4


class _Returned(NamedTuple):
    attribute: Attribute
    memory: "weakref.ref[Array]"


_returned: dict[str, list[_Returned]] = {}  # The oldest name comes first, and in a list the newest column.
_lock = freed_by_fork(threading.Lock())


def remember(indices: pa.ChunkedArray, field: Field) -> pa.Array | pa.ChunkedArray:
    """The same values, in memory that `recalled` will recognise."""
    if not (field.attribute and field.attribute.values) or indices.null_count or indices.type != pa.float64():
        return indices
    memory = indices.to_numpy()
    with _lock:
        earlier = _returned.pop(field.name, [])
        _returned[field.name] = [_Returned(field.attribute, weakref.ref(memory)), *earlier][:_MOST_PER_NAME]
        if len(_returned) > _MOST_NAMES:
            del _returned[next(iter(_returned))]
    return pa.array(memory)


def recalled(field: Field, schema: Schema, read: Callable[[str], pa.ChunkedArray]) -> Field:
    if field.attribute or field.type != pa.float64() or not (known := _returned.get(field.name)):
        return field
    indices = read(field.name)
    for attribute, memory in known:
        if _lies_in(indices, memory()):
            return replace(field, attribute=attribute)
    for attribute, _ in known:
        sources = [each for each in schema if each.name == attribute.source]
        if len(sources) == 1 and _is_plain(sources[0]) and _match(indices, read(sources[0].name), attribute):
            return replace(field, attribute=attribute)
    return field


def _lies_in(indices: pa.ChunkedArray, memory: Array | None) -> bool:
    if memory is None or not len(indices) or indices.type != pa.float64():
        return False
    return all(0 <= part.buffers()[1].address - memory.ctypes.data < memory.nbytes for part in indices.chunks)


def _is_plain(field: Field) -> bool:
    return not (pa.types.is_nested(field.type) or isinstance(field.type, pa.BaseExtensionType))


def _match(indices: pa.ChunkedArray, source: pa.ChunkedArray, attribute: Attribute) -> bool:
    labels = (
        attribute.values if isinstance(attribute.values, Vocabulary) else Vocabulary(attribute.values or ())
    )
    candidates, codes = encode(source.combine_chunks())
    found = np.append(labels.find(as_text(candidates)), len(labels))
    # Where unseen values were kept, they have the last index.
    return np.array_equal(np.minimum(found, len(labels) - 1)[codes], indices.to_numpy())
