"""Reading a column of arrays of numbers."""

import numpy as np
import pyarrow as pa

from firesteel.algorithms.metrics.matches import Lists
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, Schema, is_number
from firesteel.ml import columns

_LARGEST_ID = 1 << 53  # Beyond it, two integers may be the same double.


def holds_lists(field: Field) -> bool:
    """Empty lists, and an empty pandas column, may have no type."""
    item = field.type.value_type if pa.types.is_list(field.type) else None
    return pa.null() in (field.type, item) or (item is not None and is_number(item))


def list_field(schema: Schema, name: str) -> Field:
    if not holds_lists(field := schema[name]):
        raise columns.WrongType(field, "an array of numbers", "Give each item a numeric id.")
    return field


def read_lists(block: Block, name: str) -> Lists:
    def refusal(value: object, fix: str) -> IllegalArgumentException:
        return IllegalArgumentException(f"column {shown(name)} holds {shown(value)} {fix}")

    lists: pa.Array = block.columns[name]
    if lists.null_count:
        raise refusal(None, "where an array is needed. Drop those rows, or give them an empty array.")
    flat, starts = lists.flatten(), np.zeros(len(lists) + 1, np.int64)
    np.cumsum(lists.value_lengths().to_numpy(), out=starts[1:])
    items = Block({name: flat}, block.keys).numbers(name)
    if np.isnan(lowest := items.min(initial=1.0)):
        raise refusal(None if flat.null_count else lowest, "in an array. Remove such items.")
    if not pa.types.is_floating(flat.type) and max(-lowest, items.max(initial=0.0)) >= _LARGEST_ID:
        largest = flat[int(np.abs(items).argmax())].as_py()
        raise refusal(largest, "in an array, which a double cannot tell from its neighbours. Index the ids.")
    return Lists(starts, items + 0.0 if items.view(np.int64).min(initial=0) < 0 else items)


def read_as_vectors(block: Block, name: str) -> Matrix:
    starts, items = read_lists(block, name)
    if (other := (sizes := np.diff(starts)) != sizes[0]).any():
        raise IllegalArgumentException(
            f"column {shown(name)} holds arrays of size {sizes[0]} and of size {sizes[other][0]}. "
            "Give every row the same size."
        )
    return Matrix.from_dense(items.reshape(len(sizes), sizes[0]))
