"""A fit whose ratings, and whose larger table, are never in one place.

A shard holds all the ratings of some ids of the larger side. An iteration is one pass with one shuffle:
each shard solves its vectors from the smaller table, and sends them with their ratings to the groups that
solve that table anew.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.als.census import Census
from firesteel.algorithms.als.factors import Factors
from firesteel.algorithms.als.ratings import Ratings, Rows, joined, numbered, spread
from firesteel.algorithms.als.settings import Settings
from firesteel.algorithms.als.step import Schedule
from firesteel.algorithms.als.whole import Whole
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.hashing import Lookup
from firesteel.core.threads import one_blas_thread

_TABLE_TASKS = 16  # The smaller table may take this many times a task's memory.


class _Shard(NamedTuple):
    ids: Array
    ratings: Rows


class _Part(NamedTuple):
    """What a group needs from a shard: the vectors that rated its members, and those ratings."""

    vectors: Array
    lengths: Array
    members: Array
    values: Array
    gram: Array | None  # of the whole shard


@contextmanager
def sharded(data: Dataset[Ratings], rank: int) -> Iterator["Shards"]:
    census = data.aggregate(Census.of, Census.merge)
    more_users = census.users.number >= census.items.number
    many, few = (census.users, census.items) if more_users else (census.items, census.users)
    if (size := few.number * (4 * rank + 8)) > _TABLE_TASKS * data.task_bytes:
        side = "items" if more_users else "users"
        setting = "spark.firesteel.taskMemory" if data.remote else "FIRESTEEL_MEMORY"
        raise IllegalArgumentException(
            f"the factors of about {few.number:,} {side} take {size / 2**20:,.0f} MB, "
            f"and each task needs all of the smaller side's. Lower rank, drop rare ids, or raise {setting}."
        )
    data = data if more_users else data.map(lambda block: Ratings(block.items, block.users, block.values))
    known = few.ids() if few.whole else data.aggregate(lambda block: np.unique(block.items), np.union1d)
    count = math.ceil((12 * census.ratings + 4 * rank * many.number) / data.task_bytes)
    with data.regroup(partial(_scatter, count), partial(_shard, known), count).persist() as shards:
        yield Shards(shards, more_users, many.wide, known, many.number, census.ratings)


def _scatter(count: int, block: Ratings) -> Iterator[tuple[int, Ratings]]:
    return ((key, Ratings(*(column[rows] for column in block))) for key, rows in spread(block.users, count))


def _shard(known: Array, _: int, parts: list[Ratings]) -> _Shard:
    many, few, values = map(joined, zip(*parts))
    (ids, rows), others = numbered(many), Lookup(pa.array(known)).find(pa.array(few), null=0)
    if others.max() == len(known):
        raise IllegalArgumentException("the ratings changed when they were read again. Checkpoint the frame.")
    return _Shard(ids, Rows.of(rows, len(ids), others, values))


@dataclass(frozen=True)
class Shards:
    shards: Dataset[_Shard]
    more_users: bool
    wide: bool
    few: Array
    many: int  # roughly
    ratings: int

    def fit(self, settings: Settings, advance: Callable[[int], None]) -> tuple[Dataset[Factors], Factors]:
        few, groups = None, self._groups(settings.rank)
        if groups == 1 and settings.iterations:  # One task would receive everything in every iteration.
            gathered = self.shards.regroup(lambda shard: [(0, shard)], partial(_alone, settings, self.few), 1)
            (few,) = gathered.collect()
            advance(settings.iterations)
        else:
            for _ in range(settings.iterations):
                few = self._iterate(settings, few, groups)
                advance(1)
        many = self.shards.map(partial(_solved, settings, few))
        return many, Factors(self.few, settings.first_vectors(self.few, "smaller") if few is None else few)

    def _iterate(self, settings: Settings, few: Array | None, groups: int) -> Array:
        send, receive = (
            partial(_send, settings, few, groups),
            partial(_receive, settings, len(self.few), groups),
        )
        made = np.empty((len(self.few), settings.rank), np.float32)
        for group, vectors in self.shards.regroup(send, receive, groups).collect():
            made[group::groups] = vectors
        return made

    def _groups(self, rank: int) -> int:
        """As few as memory allows, since a vector is sent to every group that it rated."""

        def size(groups: int) -> float:
            senders = self.many * (1 - (1 - 1 / groups) ** (self.ratings / self.many))
            return 8 * self.ratings / groups + 4 * rank * senders

        groups = 1
        while groups < len(self.few) and size(groups) > 2 * self.shards.task_bytes:
            groups += 1 + groups // 4
        return min(groups, len(self.few))


def _solved(settings: Settings, few: Array | None, shard: _Shard) -> Factors:
    if few is None:
        return Factors(shard.ids, settings.first_vectors(shard.ids, "larger"))
    with one_blas_thread():
        return Factors(shard.ids, Schedule.of(shard.ratings, settings).solve(few, settings.gram(few)))


def _alone(settings: Settings, few: Array, _: int, shards: list[_Shard]) -> Array:
    columns = zip(*((ids, rows.lengths, rows.others, rows.values) for ids, rows in shards))
    many, lengths, others, values = map(np.concatenate, columns)
    by_many = Rows(np.append(0, lengths.cumsum()), others, values)
    with one_blas_thread():
        whole = Whole(True, many, few, by_many, by_many.transposed(len(few)))
        return whole.fit(settings, lambda steps: None)[1].vectors


def _send(settings: Settings, few: Array | None, groups: int, shard: _Shard) -> Iterator[tuple[int, _Part]]:
    """Member m of group g is row `m * groups + g` of the smaller table."""
    vectors, ratings = _solved(settings, few, shard).vectors, shard.ratings
    with one_blas_thread():
        gram = settings.gram(vectors)
    members, homes = np.divmod(ratings.others, np.int32(groups))
    places = Rows.of(homes, groups, np.arange(len(homes), dtype=np.int32), ratings.values)
    members, owners = members[places.others], ratings.owners()[places.others]
    for group, (start, stop) in enumerate(pairwise(places.starts)):
        firsts = start + np.flatnonzero(np.diff(owners[start:stop], prepend=-1))
        lengths, own = np.diff(firsts, append=stop), slice(start, stop)
        yield group, _Part(vectors[owners[firsts]], lengths, members[own], places.values[own], gram)


def _receive(settings: Settings, size: int, groups: int, group: int, parts: list[_Part]) -> tuple[int, Array]:
    *columns, grams = zip(*parts)
    vectors, lengths, members, values = map(np.concatenate, columns)
    by_sender = Rows(np.append(0, lengths.cumsum()), members, values)
    schedule = Schedule.of(by_sender.transposed(len(range(group, size, groups))), settings)
    with one_blas_thread():
        return group, schedule.solve(vectors, reduce(np.add, grams) if settings.implicit else None)
