"""Exact quantiles in bounded memory. A sample brackets each answer, and a second pass mostly finds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from firesteel.algorithms.buckets import census
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.memory import size_of
from firesteel.core.threads import parallel_map

SAMPLE_ROWS, SAMPLE_BYTES = 1 << 15, 1 << 24
_LEAST_SAMPLE = 256  # From fewer values, a bracket would hardly be narrower than the last.


@dataclass(frozen=True)
class Sample:
    """Of `rows` rows, a random share `rate`. It decides how many passes follow, and never the answer."""

    rows: int
    stored: Array  # for each slot, the rows that store it, or all of them if blocks disagree on `absent`
    absent: Array  # its value in the others
    rate: float
    parts: list[Matrix]
    nbytes: float  # of the parts, roughly

    @staticmethod
    def of(matrix: Matrix) -> "Sample":
        stored, (centre, scale) = np.full(matrix.width, matrix.rows), matrix.pending()
        for group, span in matrix.spans():
            if not isinstance(group, Dense):
                stored[span] = np.bincount(group.sparse().indices, minlength=group.width)
        absent, parts = (0.0 - centre) * scale, [replace(matrix, layout="dense")]
        return Sample(matrix.rows, stored, absent, 1.0, parts, size_of(matrix.groups))._bounded(16)

    def merge(self, other: "Sample") -> "Sample":
        rate = min(self.rate, other.rate)
        left, right = self._thinned(rate), other._thinned(rate)
        kept = left.parts + right.parts, left.nbytes + right.nbytes
        # Blocks differ in which slots they store. One that stores all of a slot knows no absent value for it.
        absent = np.where(self.stored < self.rows, self.absent, other.absent)
        agreed, rows = (other.stored == other.rows) | (absent == other.absent), self.rows + other.rows
        stored = np.where(agreed, self.stored + other.stored, rows)
        return Sample(rows, stored, absent, rate, *kept)._bounded(4)

    def _bounded(self, slack: int) -> "Sample":
        """Once it is too large, it shrinks by `slack` more than it must, to leave room for further blocks."""
        rows = self.rows * self.rate
        excess = min(max(rows / SAMPLE_ROWS, self.nbytes / SAMPLE_BYTES), rows / (slack * _LEAST_SAMPLE))
        return self if excess <= 1 else self._thinned(self.rate / excess / slack)

    def _thinned(self, rate: float) -> "Sample":
        if rate == self.rate:
            return self
        share = rate / self.rate
        parts = (part.take(_picks(len(part), share)) for part in self.parts)
        return replace(
            self, rate=rate, parts=[part for part in parts if len(part)], nbytes=self.nbytes * share
        )


def _picks(count: int, rate: float) -> Array:
    """About that share of the positions: one at random from each stretch."""
    stretches = np.arange(np.ceil(count * rate))
    picks = ((stretches + np.random.default_rng(count).random(len(stretches))) / rate).astype(np.int64)
    return picks[picks < count]


def quantiles(data: Dataset[Matrix], sample: Sample, shares: Sequence[float] | Array) -> Array:
    """For each slot and share, the least value with that share of the values at or below it.

    NaN is passed over, and is the answer for a slot that holds nothing else.
    """
    wanted = np.array(shares)
    found = np.repeat(sample.absent[:, None], len(wanted), axis=1)
    # In a slot that few rows store, every quantile is the absent value. So wide sparse data needs no pass.
    slots = np.flatnonzero(sample.stored + 1 >= min(wanted.min(), 1 - wanted.max()) * sample.rows)
    if not len(slots):
        return found
    pools = np.hstack([np.empty((len(slots), 0)), *(_columns(part, slots) for part in sample.parts)])
    searches = list(parallel_map(partial(_first_search, wanted, sample), pools))
    while len(unsure := np.flatnonzero([search.expected is not None for search in searches])):
        room = max(data.task_bytes // 8 // len(unsure), _LEAST_SAMPLE * len(wanted))
        active = [searches[index] for index in unsure]
        rates = [min(1.0, room / (search.expected or 1)) for search in active]
        counted = data.aggregate(partial(_count, slots[unsure], active, rates), _add)
        narrowed = parallel_map(lambda each: _next_search(wanted, *each), zip(active, rates, counted))
        for index, search in zip(unsure, narrowed):
            searches[index] = search
    found[slots] = [search.low for search in searches]
    return found + 0.0


@dataclass(frozen=True)
class _Search:
    """For one slot, two values that very likely enclose each answer."""

    low: Array
    high: Array
    expected: float | None  # how many values lie between them. None once `low` holds the answers.

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """The edges and the wanted cells for `census`."""
        edges = np.unique(np.concatenate([[-np.inf, np.inf], self.low, self.high]))
        opened, closed = (np.searchsorted(np.sort(ends), edges, "right") for ends in (self.low, self.high))
        wanted = np.zeros(2 * len(edges), bool)
        wanted[1::2] = opened > closed
        return edges, wanted


_Counted = tuple[Array, list[Array]]  # the size of each cell, and values from the wanted ones


def _columns(matrix: Matrix, slots: Array) -> Sequence[Array] | Array:
    return (
        matrix if len(slots) == matrix.width else replace(matrix, layout="dense").select(slots)
    ).to_columns()


def _count(slots: Array, searches: list[_Search], rates: list[float], matrix: Matrix) -> list[_Counted]:
    found = [census(column, *search.cells) for column, search in zip(_columns(matrix, slots), searches)]
    return [
        (n, [pool if rate == 1 else pool[_picks(len(pool), rate)]]) for (n, pool), rate in zip(found, rates)
    ]


def _add(left: list[_Counted], right: list[_Counted]) -> list[_Counted]:
    return [(a[0] + b[0], a[1] + b[1]) for a, b in zip(left, right)]


def _ranks(shares: Array, count: int) -> Array:
    return np.maximum(np.ceil(shares * count).astype(np.int64) - 1, 0)


def _first_search(shares: Array, sample: Sample, pool: Array) -> _Search:
    pool = np.sort(pool[~np.isnan(pool)])
    if sample.rate == 1:
        answers = pool[_ranks(shares, len(pool))] if len(pool) else np.full(len(shares), np.nan)
        return _Search(answers, answers, None)
    low, high, share = _bracket(pool, shares, 0, len(pool), -np.inf, np.inf)
    return _Search(low, high, sample.rows * min(1.0, float(np.sum(share * (low < high)))))


def _next_search(shares: Array, search: _Search, rate: float, counted: _Counted) -> _Search:
    (edges, wanted), counts, pool = search.cells, counted[0], np.sort(np.concatenate(counted[1]))
    if not (ends := np.cumsum(counts))[-1]:
        return _Search(nothing := np.full(len(shares), np.nan), nothing, None)
    cells = np.searchsorted(ends, ranks := _ranks(shares, ends[-1]), "right")
    sizes, floor, ceiling = counts[cells], edges[cells // 2], edges[(cells + 1) // 2]
    places, first = ranks - (ends[cells] - sizes), np.searchsorted(pool, floor, "right")
    if (whole := wanted[cells] & (rate == 1)).any():
        floor[whole] = ceiling[whole] = pool[(first + places)[whole]]
    if (floor == ceiling).all():
        return _Search(floor, ceiling, None)
    stop = np.maximum(np.searchsorted(pool, ceiling), first)
    low, high, share = _bracket(pool, places / sizes, first, stop, floor, ceiling)
    return _Search(low, high, min(float(np.sum(sizes * share * (low < high))), ends[-1]))


def _bracket(
    pool: Array,
    shares: Array,
    first: Array | int,
    stop: Array | int,
    floor: Array | float,
    ceiling: Array | float,
) -> tuple[Array, Array, Array]:
    """Around a quantile of the gap whose sample is `pool[first:stop]`. Also the share of the gap inside."""
    size, padded = np.subtract(stop, first), np.append(pool, np.nan)
    margin = 4 * np.sqrt(size * shares * (1 - shares)) + 4  # standard deviations
    below, above = ((first + size * shares + side * margin).astype(np.int64) for side in (-1, 1))
    low = np.where(below > first, padded.take(below, mode="clip"), floor)
    high = np.where(above < stop, padded.take(above, mode="clip"), ceiling)
    return low, high, np.minimum(2 * margin / np.maximum(size, 1), 1.0)
