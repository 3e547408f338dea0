"""The frequent patterns of one length, and the candidates for the next.

A pattern is a path of steps. A step is twice an item's rank, plus 1 if the item joins the set before it
rather than beginning a new one. Ranks fall within a set, so a pattern has only one path.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Level:
    """Siblings differ only in the last step. They lie together by rising rank, the joining ones last."""

    paths: Array  # an int32 row for each pattern
    counts: Array

    def __len__(self) -> int:
        return len(self.counts)

    @staticmethod
    def stacked(parts: Sequence["Level"]) -> "Level":
        return Level(np.concatenate([p.paths for p in parts]), np.concatenate([p.counts for p in parts]))

    def at_least(self, count: int) -> "Level":
        return Level(self.paths[kept := self.counts >= count], self.counts[kept])


class Frontier(NamedTuple):
    """Patterns that may grow. Only an item that one of its siblings ends with can keep a pattern frequent.

    `ranges` has four positions in `steps` for each path: from and to the siblings whose item may follow in a
    new set, and from and to those whose item may join the last set. Candidates are numbered in that order.
    """

    paths: Array
    counts: Array
    ranges: Array
    steps: Array

    @staticmethod
    def of(level: Level, in_sequences: bool) -> "Frontier":
        _find_siblings(level.paths, in_sequences, ranges := np.empty((len(level), 4), np.int64))
        whole = Frontier(level.paths, level.counts, ranges, level.paths[:, -1].copy())
        return whole.take(np.flatnonzero(whole.sizes()))

    def take(self, rising: Array) -> "Frontier":
        return Frontier(
            self.paths.take(rising, 0), self.counts[rising], self.ranges.take(rising, 0), self.steps
        )

    def sizes(self) -> Array:
        """Each path's number of candidates."""
        return self.ranges[:, 1] - self.ranges[:, 0] + self.ranges[:, 3] - self.ranges[:, 2]

    def cut(self, costs: Array, limit: int) -> list["Frontier"]:
        """Parts that cost about `limit` each, and hold only the steps that they need."""
        totals = np.cumsum(costs)
        edges = np.unique([0, *totals.searchsorted(np.arange(limit, costs.sum(), limit)), len(totals)])
        return [self._part(slice(low, high)) for low, high in pairwise(edges)]

    def _part(self, span: slice) -> "Frontier":
        ranges = self.ranges[span]
        low, high = ranges[0, 0], ranges[-1].max()
        return Frontier(self.paths[span], self.counts[span], ranges - low, self.steps[low:high])

    def paths_of(self, candidates: Array) -> Array:
        """For rising numbers of candidates."""
        _extend(self, candidates, paths := np.empty((len(candidates), self.paths.shape[1] + 1), np.int32))
        return paths


@kernel(_nrt=False, forceinline=True)
def shared_steps(paths: Array, first: int, second: int) -> int:
    """How many steps two paths begin with alike."""
    depth = 0
    while depth < paths.shape[1] and paths[first, depth] == paths[second, depth]:
        depth += 1
    return depth


@kernel(_nrt=False)
def _find_siblings(paths: Array, in_sequences: bool, ranges: Array) -> None:
    first, last = 0, paths.shape[1] - 1
    while first < len(paths):
        stop = joining = first
        while stop < len(paths) and shared_steps(paths, first, stop) >= last:
            joining += 1 - (paths[stop, last] & 1)
            stop += 1
        for at in range(first, stop):
            ranges[at, 0], ranges[at, 1] = first, joining if in_sequences else first
            ranges[at, 2], ranges[at, 3] = first if at < joining else joining, at
        first = stop


@kernel(_nrt=False)
def _extend(frontier: Frontier, candidates: Array, out: Array) -> None:
    (paths, _, ranges, steps), path, before = frontier, 0, 0
    for at in range(len(candidates)):
        while True:
            following, place = ranges[path, 1] - ranges[path, 0], candidates[at] - before
            size = following + ranges[path, 3] - ranges[path, 2]
            if place < size:
                break
            path, before = path + 1, before + size
        for depth in range(paths.shape[1]):
            out[at, depth] = paths[path, depth]
        if place < following:
            out[at, -1] = steps[ranges[path, 0] + place]
        else:
            out[at, -1] = steps[ranges[path, 2] + place - following] | 1
