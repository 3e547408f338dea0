"""Vectors of several sizes, which no one Matrix can hold."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from firesteel.core.block import Values
from firesteel.core.vector_columns import vector_sizes


def is_ragged(vectors: Values) -> bool:
    """Never with a null, which the reader of a Matrix refuses."""
    return isinstance(vectors, pa.Array) and not vectors.null_count and bool(np.ptp(vector_sizes(vectors)))


def size_by_size(vectors: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Converts the vectors of each size together, and keeps the order of the rows."""
    order = (sizes := vector_sizes(vectors)).argsort()
    alike = np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1)
    return pa.concat_arrays([convert(vectors.take(rows)) for rows in alike]).take(order.argsort())
