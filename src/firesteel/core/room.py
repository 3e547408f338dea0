"""Memory for results, and refusing one that cannot fit before any of it is built."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.memory import memory_budget

MAX_SLOTS = 2**31 - 1  # of a vector, and of one block of them, since Spark and Arrow count in 32 bits

_ALWAYS_FITS = 1 << 27  # numbers
_SMALL = 1 << 14


def empty(*shape: int, dtype: Any = np.float64) -> Array:
    """As `np.empty`, from Arrow's pool. It reuses memory, and new pages cost more than filling them does."""
    if (size := math.prod(shape)) < _SMALL:
        return np.empty(shape, dtype)
    return np.frombuffer(pa.allocate_buffer(int(size) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def check_room(rows: int, each: float) -> None:
    """For a block of vectors that store `each` numbers, on average."""
    if rows * each > _ALWAYS_FITS and rows * each > min(MAX_SLOTS, memory_budget() // 16):
        raise IllegalArgumentException(
            f"{rows:,} vectors of {each:,.0f} stored numbers need {rows * each * 8 / 2**30:,.1f} GB at once, "
            "which does not fit. Keep wide vectors sparse, select fewer slots, or raise FIRESTEEL_MEMORY."
        )
