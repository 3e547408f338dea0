"""The two families of hash functions. Each gives a row one bucket in each table."""

import numpy as np

from firesteel.algorithms.lsh import java_random
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

PRIME = 2038074743


def draw_directions(seed: int, tables: int, width: int) -> Array:
    """One unit vector in each row."""
    drawn = java_random.gaussians(seed, tables * width).reshape(tables, width)
    return drawn * (1 / np.linalg.norm(drawn, axis=1, keepdims=True))


def projected_buckets(vectors: Matrix, directions: Array, bucket_length: float) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        buckets = vectors.dot(directions.T)
        buckets *= 1 / bucket_length
    return np.floor(buckets, out=buckets)


def draw_permutations(seed: int, tables: int) -> Array:
    """The slope and the offset of a line modulo PRIME in each row."""
    return java_random.integers(seed, 2 * tables, PRIME - 1).reshape(tables, 2) + np.array([1, 0])


def least_members(vectors: Matrix, permutations: Array) -> Array:
    """The least of each row's stored slots, under each permutation."""
    sets, buckets = vectors.to_sparse(), np.empty((len(vectors), len(permutations)))
    _least_members(sets.starts, sets.indices, permutations.astype(np.uint64), buckets)
    return buckets


@kernel
def _least_members(starts: Array, members: Array, permutations: Array, buckets: Array) -> None:
    prime = np.uint64(PRIME)
    for row in range(len(buckets)):
        own = members[starts[row] : starts[row + 1]]
        for table in range(len(permutations)):
            slope, offset, least = permutations[table, 0], permutations[table, 1], prime
            for member in own:
                least = min(least, (np.uint64(member + 1) * slope + offset) % prime)
            buckets[row, table] = least
