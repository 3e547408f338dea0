"""Finding every frequent pattern, one length after another. The rows stay in their blocks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from operator import iadd

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import Counts
from firesteel.algorithms.patterns.bitsets import count_by_bits
from firesteel.algorithms.patterns.levels import Frontier, Level
from firesteel.algorithms.patterns.projecting import count_by_projecting, count_pairs
from firesteel.algorithms.patterns.room import Room
from firesteel.algorithms.patterns.rows import Index, Rows
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import Kernel
from firesteel.core.progress import progress
from firesteel.core.threads import parallel_map

_PART = 1 << 18  # candidates in one call of a kernel, whose counts stay in the cache
_MANY, _SAMPLE = 1 << 17, 1 << 10  # patterns
_BITS_PER_ROW = 4096  # that can be intersected while a projection reads one row


@dataclass(frozen=True)
class Patterns:
    items: pa.Array  # by rank
    levels: Sequence[Level]  # by length, from 1
    rows: int

    def at_least(self, support: float) -> "Patterns":
        """For item sets, whose commonest items have the first ranks."""
        levels = [level.at_least(least_count(support, self.rows)) for level in self.levels]
        return replace(self, items=self.items[: len(levels[0])], levels=[levels[0], *filter(len, levels[1:])])


def least_count(support: float, rows: int) -> int:
    return max(math.ceil(support * rows), 1)


def frequent_patterns(data: Dataset[Rows], support: float, longest: int | None = None) -> Patterns:
    """Sequences of at most `longest` items or, without that, item sets."""
    with data.persist() as coded:
        rows, holders = coded.aggregate(
            lambda block: (len(block), block.holders()), lambda a, b: (a[0] + b[0], a[1].merge(b[1]))
        )
        items, counts = _ranked(holders, least_count(support, rows), commonest_first=longest is None)
        levels = [Level(2 * np.arange(len(items), dtype=np.int32)[:, None], counts)]
        if len(items) and longest != 1:
            room = Room(support, least_count(support, rows), items.nbytes // len(items), longest is not None)
            lazy = coded.map(partial(Rows.index, known=items))
            # An index is made sooner than it would cross from the JVM.
            with nullcontext(lazy) if lazy.remote else lazy.persist() as indexed:
                levels = _Miner(indexed, levels[0], longest, room).levels()
    return Patterns(items, levels, rows)


def _ranked(holders: Counts, least: int, commonest_first: bool) -> tuple[pa.Array, Array]:
    """Ranks fall along a path. Spark lists a basket's rarest item first, and a sequence's commonest."""
    import pyarrow.compute as pc

    values, counts = holders.totals_and_null()
    kept = np.flatnonzero(counts >= least)
    items, counts = pa.concat_arrays([values, pa.nulls(1, values.type)]).take(kept), counts[kept]
    order = pc.array_sort_indices(items, "descending").to_numpy()
    order = order[np.argsort(-counts[order] if commonest_first else counts[order], kind="stable")]
    return items.take(order), counts[order].astype(np.int32 if counts.max(initial=0) < 2**31 else np.int64)


@dataclass(frozen=True)
class _Miner:
    data: Dataset[Index]
    singles: Level
    longest: int | None
    room: Room

    def levels(self) -> list[Level]:
        levels, has_scouted = [self.singles], False
        while len(levels) != self.longest:
            if len(levels[-1]) > _MANY and not has_scouted:
                has_scouted = True
                self._scout(levels[-1])
            frontier, found = Frontier.of(levels[-1], self.room.in_sequences), []
            jobs = self._jobs(frontier)
            with progress(f"Patterns of {len(levels) + 1} items", len(jobs)) as advance:
                for grown in _grown(self.data, jobs, self.room):
                    found.append(self.room.take(grown))
                    advance()
            if not any(found):
                break
            levels.append(Level.stacked(found))
        return levels

    def _scout(self, level: Level) -> None:
        """Estimates the levels to come, by growing only a sample of each."""
        random, weight = np.random.default_rng(0), 1.0
        while len(level) and level.paths.shape[1] != self.longest:
            frontier = Frontier.of(level, self.room.in_sequences)
            if not (count := len(frontier.paths)):
                return
            sample = np.sort(random.choice(count, min(count, _SAMPLE), replace=False))
            level = Level.stacked(list(_grown(self.data, self._jobs(frontier.take(sample)), self.room)))
            self.room.expect(level, weight := weight * count / len(sample))

    def _jobs(self, frontier: Frontier) -> list["_Job"]:
        # A pattern in many rows is slow to count, however few its candidates.
        parts = frontier.cut(frontier.sizes() + frontier.counts // 64, _PART)
        return [_Job(part, self._counter(part)) for part in parts]

    def _counter(self, part: Frontier) -> Kernel:
        if self.room.in_sequences:
            return count_by_projecting
        if part.paths.shape[1] == 1:
            return count_pairs
        bits = part.sizes() @ (self.singles.counts[part.paths[:, 0] >> 1] + 512.0)
        return count_by_bits if bits < _BITS_PER_ROW * part.counts.sum(dtype=float) else count_by_projecting


@dataclass(frozen=True)
class _Job:
    part: Frontier
    counter: Kernel

    def counted(self, blocks: Sequence[Index]) -> Array:
        counts = np.zeros(self.part.sizes().sum(), self.part.counts.dtype)
        for block in blocks:
            self.counter(block, self.part, counts)
        return counts

    def grown(self, counts: Array, room: Room) -> Level:
        found = np.flatnonzero(counts >= room.least)
        room.look_ahead(self.part, found, counts[found])
        return Level(self.part.paths_of(found), counts[found])


def _grown(data: Dataset[Index], jobs: Sequence[_Job], room: Room) -> Iterator[Level]:
    """Threads share out the jobs if there are enough, and otherwise the blocks, as executors always do."""
    if not data.remote and len(jobs) > 3:
        blocks = data.collect()
        yield from parallel_map(lambda job: job.grown(job.counted(blocks), room), jobs)
        return
    together = max(data.task_bytes // (8 * _PART), 1)
    for first in range(0, len(jobs), together):
        batch = jobs[first : first + together]
        totals = data.aggregate(partial(_counted_in, batch), lambda a, b: list(map(iadd, a, b)))
        yield from (job.grown(counts, room) for job, counts in zip(batch, totals))


def _counted_in(jobs: Sequence[_Job], block: Index) -> list[Array]:
    return [job.counted([block]) for job in jobs]
