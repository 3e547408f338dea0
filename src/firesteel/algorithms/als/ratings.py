"""Ratings as they are read, and grouped by the side that is being solved."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.hashing import distinct
from firesteel.core.jit import kernel
from firesteel.core.random import draws
from firesteel.core.room import empty


class Ratings(NamedTuple):
    """Two columns of int64 ids, and float32 values."""

    users: Array
    items: Array
    values: Array


def joined(columns: Sequence[Array]) -> Array:
    return np.concatenate(columns, out=empty(sum(map(len, columns)), dtype=columns[0].dtype))


def numbered(ids: Array) -> tuple[Array, Array]:
    """The distinct ids in order, and each one's place among them as int32."""
    known, codes = distinct(pa.array(ids))
    order = np.argsort(known := known.to_numpy())
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return known[order], places.take(codes, out=empty(len(codes), dtype=np.int32), mode="wrap")


def spread(ids: Array, count: int) -> Iterator[tuple[int, Array]]:
    """Each of `count` homes that the ids' hashes name, with the positions of its ids."""
    homes = (draws(ids.view(np.uint64), 0, "home of an id") % np.uint64(count)).astype(np.int32)
    rows = Rows.of(homes, count, np.arange(len(ids), dtype=np.int32), homes.view(np.float32))
    return (
        (home, rows.others[rows.starts[home] : rows.starts[home + 1]])
        for home in np.flatnonzero(rows.lengths)
    )


class Rows(NamedTuple):
    """Row r rated `others[starts[r]:starts[r + 1]]`. A pair that is rated twice appears twice."""

    starts: Array
    others: Array
    values: Array

    @staticmethod
    def of(rows: Array, count: int, others: Array, values: Array) -> "Rows":
        """Each row keeps its ratings in the order given."""
        made = Rows(
            np.zeros(count + 2, np.int64),
            empty(len(rows), dtype=np.int32),
            empty(len(rows), dtype=np.float32),
        )
        _group(rows, others, values, made)
        return made._replace(starts=made.starts[:-1])

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    def owners(self) -> Array:
        """The row of each rating."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), self.lengths)

    def transposed(self, count: int) -> "Rows":
        return Rows.of(self.others, count, self.owners(), self.values)


@kernel(_nrt=False)
def _group(rows: Array, others: Array, values: Array, made: Rows) -> None:
    starts = made.starts
    for row in rows:
        starts[np.uint64(row + 2)] += 1
    for row in range(2, len(starts)):
        starts[row] += starts[row - 1]
    for at in range(len(rows)):
        place = np.uint64(starts[np.uint64(rows[at] + 1)])
        starts[np.uint64(rows[at] + 1)] += 1
        made.others[place], made.values[place] = others[at], values[at]
