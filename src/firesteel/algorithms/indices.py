"""Reading numbers as indices."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.tracing import primitive


@primitive
@kernel
def as_indices(values: Array, size: int) -> Array:
    """As int32, with `size` in the place of whatever is not a whole number from 0 to below it."""
    codes, limit = np.empty(len(values), np.int32), float(size)
    for row in range(len(values)):
        value = values[row]
        codes[row] = np.int32(value if (value >= 0) & (value < limit) & (value == np.floor(value)) else limit)
    return codes
