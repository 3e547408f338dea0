"""Counting candidates by reading what comes after each pattern, in the rows that have it.

A pattern's projection is the rising list of the entries at which it can end.
"""

import numpy as np

from firesteel.algorithms.patterns.levels import Frontier, shared_steps
from firesteel.algorithms.patterns.rows import Index
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, U


@kernel(_nrt=False)
def count_pairs(index: Index, frontier: Frontier, counts: Array) -> None:
    """`count_by_projecting` for single items of baskets, whose candidates are all the ranks below theirs."""
    before = 0
    for path in range(len(frontier.paths)):
        rank, own = frontier.paths[path, 0] >> 1, counts[before:]
        for entry in index.holders[index.holder_starts[rank] : index.holder_starts[rank + 1]]:
            for later in range(U(entry + 1), U(index.set_ends[U(entry)])):
                own[U(index.ranks[later])] += 1
        before += rank


@kernel
def count_by_projecting(index: Index, frontier: Frontier, counts: Array) -> None:
    """Adds to each candidate's count."""
    (paths, _, ranges, steps), holder_starts = frontier, index.holder_starts
    length, kinds = paths.shape[1], 2 * len(holder_starts)
    # The projections of the children of each pattern on the current path. Little of the room is touched.
    stack = np.empty(2 * len(index.ranks) * (length - 1), np.int32)
    begins, ends = np.empty((length, kinds), np.int64), np.empty((length, kinds), np.int64)
    free, places, seen = np.full(kinds, -1), np.full(kinds, -1), np.full(kinds, -1)
    placed = before = visit = 0
    for path in range(len(paths)):
        for depth in range(shared_steps(paths, path - 1, path) if path else 0, length - 1):
            stop, top = path, 2 * len(index.ranks) * depth
            while stop < len(paths) and shared_steps(paths, path, stop) > depth:
                child = paths[stop, depth + 1]
                if free[child] < 0:
                    begins[depth + 1, child] = free[child] = top
                    top += holder_starts[(child >> 1) + 1] - holder_starts[child >> 1]
                stop += 1
            _deal(index, _projection(index, stack, begins, ends, depth, paths[path, depth]), free, stack)
            for below in range(path, stop):
                child = paths[below, depth + 1]
                if free[child] >= 0:
                    ends[depth + 1, child], free[child] = free[child], -1
        own, entries = ranges[path], _projection(index, stack, begins, ends, length - 1, paths[path, -1])
        while placed < max(own[1], own[3]):  # What earlier siblings left in `places` lies outside the ranges.
            places[U(steps[placed])] = placed
            placed += 1
        visit = _tally(index, entries, own, paths[path, -1] & 1, places, seen, visit, counts[before:])
        before += own[1] - own[0] + own[3] - own[2]


@kernel(inline="always")
def _projection(index: Index, stack: Array, begins: Array, ends: Array, depth: int, step: int) -> Array:
    if depth:
        return stack[begins[depth, step] : ends[depth, step]]
    return index.holders[index.holder_starts[step >> 1] : index.holder_starts[(step >> 1) + 1]]


@kernel(_nrt=False)
def _deal(index: Index, entries: Array, free: Array, stack: Array) -> None:
    """Projects every child for which `free` has a place."""
    ranks, row_end = index.ranks, -1
    for entry in entries:
        set_end = index.set_ends[U(entry)]
        stop = set_end if entry < row_end else index.row_ends[U(entry)]  # A row's first ending sees the most.
        row_end = index.row_ends[U(entry)]
        for later in range(entry + 1, stop):
            step = U(2 * ranks[U(later)] + (later < set_end))
            if free[step] >= 0:
                stack[U(free[step])] = later
                free[step] += 1


@kernel(_nrt=False)
def _tally(
    index: Index,
    entries: Array,
    own: Array,
    joined: int,
    places: Array,
    seen: Array,
    visit: int,
    counts: Array,
) -> int:
    """Counts a row once for each candidate, by marking it `seen` with the number of this visit to the row."""
    ranks, row_end = index.ranks, -1
    following, joining = own[1] - own[0], own[3] - own[2]
    for entry in entries:
        set_end = index.set_ends[U(entry)]
        if entry >= row_end:
            visit, row_end = visit + 1, index.row_ends[U(entry)]
            for later in range(U(set_end), U(row_end)):
                step = U(2 * ranks[later])
                place = U(places[step] - own[0])
                if place < U(following):
                    counts[place] += S(seen[step] != visit)
                    seen[step] = visit
        for later in range(U(entry + 1), U(set_end)):
            rank = ranks[later]
            place = U(places[U(2 * rank + joined)] - own[2])
            if place < U(joining):
                counts[U(following) + place] += S(seen[U(2 * rank + 1)] != visit)
                seen[U(2 * rank + 1)] = visit
    return visit
