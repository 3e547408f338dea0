"""Counting candidate item sets by intersecting bit sets, which pays where many baskets are alike."""

from typing import Any

import numpy as np

from firesteel.algorithms.patterns.levels import Frontier, shared_steps
from firesteel.algorithms.patterns.rows import Index
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import S, U


@kernel
def count_by_bits(index: Index, frontier: Frontier, counts: Array) -> None:
    """Adds to each candidate's count. Only the baskets that have a path's first, rarest item get a bit."""
    (paths, _, ranges, steps), holder_starts = frontier, index.holder_starts
    lines = np.zeros(len(holder_starts), np.int32)  # Line 0 takes the bits of the items that nothing needs.
    first = before = 0
    while first < len(paths):
        stop, used, listed = first, 1, 0
        while stop < len(paths) and paths[stop, 0] == paths[first, 0]:
            for depth in range(1, paths.shape[1]):
                used = _give_line(lines, paths[stop, depth], used)
            for sibling in range(max(listed, ranges[stop, 2]), ranges[stop, 3]):
                used = _give_line(lines, steps[sibling], used)
            listed, stop = ranges[stop, 3], stop + 1
        root = paths[first, 0] >> 1
        entries = index.holders[holder_starts[root] : holder_starts[root + 1]]
        bits = np.zeros((used + paths.shape[1], (len(entries) + 63) // 64), np.uint64)
        _set_bits(index, entries, lines, bits)
        before = _intersect(frontier, first, stop, lines, bits, used, counts, before)
        lines[:root] = 0
        first = stop


@kernel(_nrt=False, forceinline=True)
def _give_line(lines: Array, step: int, used: int) -> int:
    if lines[U(step >> 1)]:
        return used
    lines[U(step >> 1)] = used
    return used + 1


@kernel(_nrt=False)
def _set_bits(index: Index, entries: Array, lines: Array, bits: Array) -> None:
    for basket in range(len(entries)):
        word, bit, entry = U(basket >> 6), U(1) << U(basket & 63), U(entries[basket])
        for later in range(entry + U(1), U(index.set_ends[entry])):
            bits[U(lines[U(index.ranks[later])]), word] |= bit


@kernel(_nrt=False)
def _intersect(
    frontier: Frontier, first: int, stop: int, lines: Array, bits: Array, top: int, counts: Array, before: int
) -> int:
    """The lines from `top` on hold the baskets of each pattern on the current path."""
    (paths, _, ranges, steps), words = frontier, bits.shape[1]
    for word in range(words):
        bits[top, word] = ~U(0)
    for path in range(first, stop):
        for depth in range(shared_steps(paths, path - 1, path) if path > first else 1, paths.shape[1]):
            out, parent, item = bits[top + depth], bits[top + depth - 1], bits[lines[paths[path, depth] >> 1]]
            for word in range(words):
                out[word] = parent[word] & item[word]
        own = bits[top + paths.shape[1] - 1]
        for sibling in range(ranges[path, 2], ranges[path, 3]):
            other, total = bits[U(lines[U(steps[U(sibling)] >> 1)])], 0
            for word in range(words):
                total += _ones(own[word] & other[word])
            counts[U(before)] += total
            before += 1
    return before


@kernel(_nrt=False)
def _ones(word: Any) -> int:
    """LLVM knows this idiom, and uses the processor's own instruction."""
    word -= (word >> U(1)) & U(0x5555555555555555)
    word = (word & U(0x3333333333333333)) + ((word >> U(2)) & U(0x3333333333333333))
    return S((((word + (word >> U(4))) & U(0x0F0F0F0F0F0F0F0F)) * U(0x0101010101010101)) >> U(56))
