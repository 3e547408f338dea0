"""The vectors of one side, and the ratings that two sides predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.hashing import Lookup
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Factors:
    """A float32 vector for each of the distinct int64 ids, which ascend."""

    ids: Array
    vectors: Array

    @staticmethod
    def merged(parts: Sequence["Factors"], rank: int) -> "Factors":
        ids = np.concatenate([np.empty(0, np.int64), *(part.ids for part in parts)])
        vectors = np.concatenate([np.empty((0, rank), np.float32), *(part.vectors for part in parts)])
        return Factors(ids, vectors).take(ids.argsort())

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return Factors, (self.ids, self.vectors)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(pa.array(self.ids))

    def find(self, ids: pa.Array) -> Array:
        """Each id's row. An unknown id, or null, gets the number of rows."""
        return self._lookup.find(ids, null=len(self)) if len(self) else np.zeros(len(ids), np.int32)

    def take(self, rows: Array | slice) -> "Factors":
        return Factors(self.ids[rows], self.vectors[rows])

    def among(self, ids: Array) -> "Factors":
        return self.take(np.isin(self.ids, ids))


def is_wide(ids: Array) -> bool:
    """Whether an id needs more than 32 bits."""
    return bool((ids != ids.astype(np.int32)).any())


def products(left: Array, left_rows: Array, right: Array, right_rows: Array) -> Array:
    """The inner products of pairs of rows, or NaN where a row is past the end."""
    made = np.empty(len(left_rows), np.float32)
    _products(left, left_rows, right, right_rows, made)
    return made


@kernel(_nrt=False)
def _products(left: Array, left_rows: Array, right: Array, right_rows: Array, made: Array) -> None:
    """Each term is rounded to float32 and added in order, which gives Spark's very bits."""
    for at in range(len(made)):
        a, b, total = np.uint32(left_rows[at]), np.uint32(right_rows[at]), np.float32(0)
        if a < len(left) and b < len(right):
            for slot in range(left.shape[1]):
                total += left[a, slot] * right[b, slot]
            made[at] = total
        else:
            made[at] = np.nan
