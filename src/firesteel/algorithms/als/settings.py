"""What a fit is asked for, and the vectors that it starts from."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.random import draws, scramble
from firesteel.core.room import empty
from firesteel.core.threads import parallel_map

SPAN = 4096  # vectors that a thread takes at a time


@dataclass(frozen=True)
class Settings:
    rank: int
    iterations: int
    penalty: float
    implicit: bool
    alpha: float
    nonnegative: bool
    seed: int

    def first_vectors(self, ids: Array, side: str) -> Array:
        """Random, of length 1, and decided by the id alone."""
        vectors = empty(len(ids), self.rank, dtype=np.float32)
        _draw(draws(ids.view(np.uint64), self.seed, f"factors of the {side} side"), self.nonnegative, vectors)
        return vectors

    def gram(self, vectors: Array) -> Array | None:
        """The sum of the vectors' outer products, which stands for the pairs that nobody rated."""

        def part(start: int) -> Array:
            some = vectors[start : start + SPAN].astype(np.float64)
            return some.T @ some

        return reduce(np.add, parallel_map(part, range(0, len(vectors), SPAN))) if self.implicit else None


@kernel(_nrt=False)
def _draw(keys: Array, positive: bool, vectors: Any) -> None:
    """The first entries agree in sign, as the ratings mostly do. That avoids the worst local optima."""
    for row in range(len(keys)):
        squares = 0.0
        for slot in range(vectors.shape[1]):
            value = (np.int64(scramble(keys[row] + np.uint64(slot)) >> np.uint64(41)) + 0.5) * 2.0**-22 - 1
            vectors[row, slot] = 1.0 if slot == 0 else abs(value) if positive else value
            squares += vectors[row, slot] ** 2
        for slot in range(vectors.shape[1]):
            vectors[row, slot] *= 1 / np.sqrt(squares)
