"""How a join is cut into tasks of bounded size, however unevenly its buckets are filled.

Buckets are hashed into cells, and neighbouring cells make a shard. A shard that is too large is cut into a
grid of tiles: a row goes to one line of the grid, and so meets each row of the other side once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import draws

CELLS = 1 << 14
_REMOTE_TASKS = 32
_LEAST_BYTES, _MOST_BYTES = 1 << 20, 1 << 28


def _cells(buckets: Array) -> Array:
    bits = (buckets + 0.0).view(np.uint64) + np.arange(buckets.shape[1], dtype=np.uint64)  # -0.0 becomes 0.0.
    return (draws(bits, 0, "cell") % np.uint64(CELLS)).astype(np.intp)


def cell_bytes(buckets: Array, size: int) -> Array:
    """What rows of this total size put in each cell."""
    return np.bincount(_cells(buckets).ravel(), minlength=CELLS) * (size / len(buckets))


@dataclass(frozen=True)
class Tiling:
    shards: Array  # of each cell, or -1 where a side has no rows
    lines: Array  # of each side, in each shard's grid
    firsts: Array  # each shard's first tile

    @staticmethod
    def of(sizes: Array, engine: Dataset[Any]) -> "Tiling":
        """From each side's `cell_bytes`."""
        shared = sizes.all(axis=0)
        sizes, limit = sizes[:, shared], min(engine.task_bytes, _MOST_BYTES)
        if engine.remote:  # Here threads share the work of one tile, which executors cannot.
            limit = min(limit, max(sizes.sum() // _REMOTE_TASKS, _LEAST_BYTES))
        shards = np.full(CELLS, -1)
        shards[shared] = np.unique(np.cumsum(sizes.sum(axis=0)) // limit, return_inverse=True)[1]
        lines = np.ceil([np.bincount(shards[shared], side) / limit for side in sizes]).astype(np.int64)
        return Tiling(shards, lines, np.cumsum(lines.prod(axis=0)) - lines.prod(axis=0))

    def scatter(self, side: int, buckets: Array, keys: Array) -> Iterator[tuple[list[int], Array]]:
        """Rows, with the tiles that need them. A row that has several buckets in a shard goes there once."""
        shards = np.sort(self.shards[_cells(buckets)], axis=1)
        rows, tables = np.nonzero(np.diff(shards, axis=1, prepend=-1))
        shards = shards[rows, tables]
        lines = (draws(keys, 0, "line") >> np.uint64(1)).astype(np.int64)[rows] % self.lines[side, shards]
        order = np.lexsort([lines, shards])
        starts = np.flatnonzero(np.diff(shards[order], prepend=-1) | np.diff(lines[order], prepend=-1))
        for first, chosen in zip(order[starts], np.split(rows[order], starts[1:])):
            shape = self.lines[:, shards[first]]
            grid = self.firsts[shards[first]] + np.arange(shape.prod()).reshape(shape)
            yield grid.take(lines[first], side).tolist(), chosen

    def belongs(self, tile: int, buckets: Array) -> Array:
        """Which of the buckets this tile must search."""
        return self.shards[_cells(buckets)] == self.firsts.searchsorted(tile, "right") - 1
