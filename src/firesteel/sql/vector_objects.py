"""A column of vector objects, ours or PySpark's, as Arrow's structs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.schema import VECTOR
from firesteel.core.vectors import is_vector_object


def from_vectors(values: Sequence[Any]) -> pa.Array | None:
    """None unless every value is a vector."""
    examples = dict(zip(map(type, values), values))
    if not examples or not all(map(is_vector_object, examples.values())):
        return None
    sparse = {kind for kind, example in examples.items() if hasattr(example, "indices")}
    if sparse:
        kinds = np.array([type(each) not in sparse for each in values], np.int8)
        sizes = [int(each.size) if type(each) in sparse else None for each in values]
        indices = [each.indices if type(each) in sparse else None for each in values]
        places = [pa.array(sizes, pa.int32()), pa.array(indices, VECTOR["indices"].type)]
    else:
        kinds = np.ones(len(values), np.int8)
        places = [pa.nulls(len(values), VECTOR[name].type) for name in ("size", "indices")]
    numbers = pa.array([each.values for each in values], VECTOR["values"].type)
    if isinstance(numbers, pa.ChunkedArray):  # more cells than one array can hold
        return None
    return pa.StructArray.from_arrays([pa.array(kinds), *places, numbers], fields=list(VECTOR))
