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
from firesteel.algorithms.patterns.projecting import count_by_projecting
from firesteel.algorithms.patterns.rows import Index, Rows
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.memory import memory_budget
from firesteel.core.progress import progress
from firesteel.core.threads import parallel_map

_PART = 1 << 18  # candidates in one call of a kernel, whose counts stay in the cache
_BITS_PER_ROW = 2048  # that can be intersected while a projection reads one row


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
        least = least_count(support, rows)
        items, counts = _ranked(holders, least, commonest_first=longest is None)
        levels = [Level(2 * np.arange(len(items), dtype=np.int32)[:, None], counts)]
        if len(items) and longest != 1:
            room = _Room(support, least, items, longest)
            lazy = coded.map(partial(Rows.index, known=items))
            # An index is made sooner than it would cross from the JVM.
            with nullcontext(lazy) if lazy.remote else lazy.persist() as indexed:
                while len(levels) != longest and (found := _next_level(indexed, levels, room)):
                    levels.append(found)
    return Patterns(items, levels, rows)


def _ranked(holders: Counts, least: int, commonest_first: bool) -> tuple[pa.Array, Array]:
    """Ranks fall along a path. Spark lists a basket's rarest item first, and a sequence's commonest."""
    import pyarrow.compute as pc

    values, counts = holders.totals_and_null()
    kept = np.flatnonzero(counts >= least)
    items, counts = pa.concat_arrays([values, pa.nulls(1, values.type)]).take(kept), counts[kept]
    order = pc.array_sort_indices(items, "descending").to_numpy()
    order = order[np.argsort(-counts[order] if commonest_first else counts[order], kind="stable")]
    return items.take(order), counts[order].astype(np.int64)


@dataclass
class _Room:
    """What is asked for, and how much of the memory its patterns have taken."""

    support: float
    least: int
    items: pa.Array
    longest: int | None
    patterns: int = 0
    size: int = 0

    def _bytes_each(self, length: int) -> int:
        """For the path, the work on it, and its row in the result."""
        return 96 + length * (24 + self.items.nbytes // len(self.items))

    def take(self, found: Level) -> Level:
        length = found.paths.shape[1]
        self.patterns, self.size = (
            self.patterns + len(found),
            self.size + len(found) * self._bytes_each(length),
        )
        if self.size > memory_budget():
            self._refuse(self.patterns)
        return found

    def look_ahead(self, frontier: Frontier, counts: Array) -> None:
        """Items that are in every row of a pattern can be added to it in any combination."""
        sizes = frontier.sizes()
        if self.longest is None and sizes.max() > 16:
            sure = np.add.reduceat(
                counts == frontier.counts.repeat(sizes), np.cumsum(sizes) - sizes, dtype=int
            )
            if (at_least := 1 << min(int(sure.max()), 60)) * self._bytes_each(1) > max(
                memory_budget(), 1 << 24
            ):
                self._refuse(at_least)

    def _refuse(self, patterns: int) -> None:
        rows = "1 row" if self.least == 1 else f"{self.least:,} rows"
        other = "drop the items that most rows have" if self.longest is None else "lower maxPatternLength"
        raise IllegalArgumentException(
            f"minSupport is {self.support}, or {rows}, which at least {patterns:,} patterns reach. They do "
            f"not fit the {memory_budget() / 2**30:,.1f} GB of FIRESTEEL_MEMORY. "
            f"Raise minSupport, or {other}."
        )


def _next_level(data: Dataset[Index], levels: Sequence[Level], room: _Room) -> Level | None:
    frontier = Frontier.of(levels[-1], in_sequences=room.longest is not None)
    if not len(frontier.paths):
        return None
    # A pattern in many rows is slow to count, however few its candidates.
    parts = frontier.cut(frontier.sizes() + frontier.counts // 64, _PART)
    baskets = levels[0].counts if room.longest is None and len(levels) > 1 else None
    jobs = [_Job(part, baskets is not None and _suits_bits(part, baskets)) for part in parts]
    found = []
    with progress(f"Patterns of {len(levels) + 1} items", len(jobs)) as advance:
        for grown in _grown(data, jobs, room):
            found.append(room.take(grown))
            advance()
    return Level.stacked(found)


def _suits_bits(part: Frontier, baskets: Array) -> bool:
    bits = part.sizes() @ (baskets[part.paths[:, 0] >> 1] + 512.0)
    return bits < _BITS_PER_ROW * part.counts.sum()


@dataclass(frozen=True)
class _Job:
    part: Frontier
    by_bits: bool

    def counted(self, blocks: Sequence[Index]) -> Array:
        counts = np.zeros(self.part.sizes().sum(), np.int64)
        for block in blocks:
            (count_by_bits if self.by_bits else count_by_projecting)(block, self.part, counts)
        return counts

    def grown(self, counts: Array, room: _Room) -> Level:
        room.look_ahead(self.part, counts)
        return self.part.grown(counts, room.least)


def _grown(data: Dataset[Index], jobs: Sequence[_Job], room: _Room) -> Iterator[Level]:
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
