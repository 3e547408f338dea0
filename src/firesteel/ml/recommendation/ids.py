"""Reading a column of user or item ids."""

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData, IllegalArgumentException, shown
from firesteel.core.schema import Field, Schema, is_number
from firesteel.ml import columns


def id_field(schema: Schema, name: str) -> Field:
    field = schema[name]
    if not (is_number(field.type) or field.type == pa.null()):
        raise columns.WrongType(field, "a whole number", "Number the ids with StringIndexer.")
    return field


def read_ids(block: Block, name: str) -> pa.Array:
    """As int64, with null for null and NaN."""
    given = block.columns[name]
    values: pa.Array = pa.array(given) if isinstance(given, np.ndarray) else given
    if pa.types.is_floating(values.type):
        numbers = block.numbers(name)
        with np.errstate(invalid="ignore"):
            ids, missing = numbers.astype(np.int64), np.isnan(numbers)
        if not (bad := ((ids != numbers) | (numbers >= 2.0**63)) & ~missing).any():
            return pa.array(ids, mask=missing if missing.any() else None)
        value = numbers[bad.argmax()]
    else:
        try:
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            value = next(
                v for v in values.drop_null().to_pylist() if v != int(v) or not -(2**63) <= v < 2**63
            )
    raise IllegalArgumentException(
        f"column {shown(name)} holds {value}. Ids must be whole numbers of at most 64 bits: "
        "number others with StringIndexer."
    )


def distinct_ids(name: str, block: Block) -> Array:
    return read_ids(block, name).unique().drop_null().to_numpy()


def all_ids(data: Dataset[Array]) -> Array:
    try:
        return data.aggregate(np.unique, np.union1d)
    except EmptyData:
        return np.empty(0, np.int64)
