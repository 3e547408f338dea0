"""For each vector of one side, the other side's vectors with the largest products.

Candidates are tried from the longest down, until the rest are too short to beat what has been found.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from firesteel.algorithms.als.cells import LANES, aligned, every, get, not_below, put
from firesteel.algorithms.als.factors import Factors
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.threads import parallel_map

_GROUP = 8  # candidates that are scored at once
_TASK_PRODUCTS, _TASK_RESULTS = 1 << 30, 1 << 16


class Best(NamedTuple):
    """A row of choices for each id, from the best down. Of equal scores, the larger id comes first."""

    ids: Array
    chosen: Array
    scores: Array

    @staticmethod
    def merged(parts: Sequence["Best"], count: int) -> "Best":
        """For the same ids, from separate candidates."""
        chosen, scores = (
            np.hstack([part.chosen for part in parts]),
            np.hstack([part.scores for part in parts]),
        )
        order = np.lexsort((chosen, scores))[:, ::-1][:, :count]
        return Best(parts[0].ids, np.take_along_axis(chosen, order, 1), np.take_along_axis(scores, order, 1))


class Candidates(NamedTuple):
    ids: Array
    rows: Array  # from the longest vector down
    groups: Array  # those vectors, by group, slot and member
    lengths: Array  # of each group's first, with room for rounding

    @staticmethod
    def of(factors: Factors) -> "Candidates":
        lengths, rank = _lengths(factors.vectors), factors.vectors.shape[1]
        rows = np.argsort(-lengths)
        padded = factors.vectors[np.pad(rows, (0, -len(rows) % _GROUP))]
        groups = np.ascontiguousarray(padded.reshape(-1, _GROUP, rank).transpose(0, 2, 1))
        return Candidates(factors.ids, rows, groups, lengths[rows[::_GROUP]] * np.float32(1.001))

    def best(self, askers: Factors, count: int) -> Iterator[Best]:
        """In pieces of a size that depends on the count alone."""
        step = piece_size(count)
        pieces = (askers.take(slice(at, at + step)) for at in range(0, len(askers), step))
        return parallel_map(partial(self._best, min(count, len(self.ids))), pieces)

    def _best(self, count: int, askers: Factors) -> Best:
        keys = np.full((len(askers), count), np.iinfo(np.int64).min)
        work = aligned((self.groups.shape[1] + _GROUP + 2) * LANES, np.float32)
        lengths, step = _lengths(askers.vectors), LANES * (1 + _TASK_PRODUCTS // (LANES * self.groups.size))
        for at in range(0, len(askers), step):
            some = slice(at, at + step)
            _search(self, askers.vectors[some], lengths[some], keys[some], work, work.view(np.int32))
        keys.sort()
        keys = keys[:, ::-1]
        scores = _ordered.py_func((keys >> 32).astype(np.int32)).view(np.float32)
        return Best(askers.ids, self.ids[keys & 0xFFFFFFFF], scores)


def piece_size(count: int) -> int:
    return 16 * (1 + min(_TASK_RESULTS // count, 2048) // 16)


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)).astype(np.float32)


@kernel(inline="always")
def _ordered(bits: Any) -> Any:
    """Turns a float's bits into an integer with the same order, and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


@kernel(_nrt=False)
def _replace_least(heaps: Array, row: int, key: int) -> None:
    place, size = 0, heaps.shape[1]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heaps[row, np.uint64(min(child + 1, size - 1))] < heaps[row, np.uint64(child)]
        if heaps[row, np.uint64(child)] >= key:
            break
        heaps[row, np.uint64(place)], place = heaps[row, np.uint64(child)], child
    heaps[row, np.uint64(place)] = key


@kernel(_nrt=False)
def _search(
    candidates: Candidates, askers: Array, lengths: Array, keys: Array, work: Array, bits: Array
) -> None:
    """A key is a score above a row's number. `work` holds cells: the askers, their scores, and then their
    lengths and the scores to beat."""
    groups, rank = candidates.groups, askers.shape[1]
    length, bar = rank + _GROUP, rank + _GROUP + 1
    for first in range(0, len(askers), LANES):
        for lane in range(LANES):
            row = min(first + lane, len(askers) - 1)
            for slot in range(rank):
                work[slot * LANES + lane] = askers[row, slot]
            work[length * LANES + lane] = lengths[row]
            work[bar * LANES + lane] = np.nan if row == first + lane else np.inf
        for group in range(len(groups)):
            if not not_below(get(work, length) * every(work, candidates.lengths[group]), get(work, bar)):
                break
            a = b = c = d = e = f = g = h = every(work, 0)
            for slot in range(rank):
                x = get(work, slot)
                a, b = (
                    a + x * every(work, groups[group, slot, 0]),
                    b + x * every(work, groups[group, slot, 1]),
                )
                c, d = (
                    c + x * every(work, groups[group, slot, 2]),
                    d + x * every(work, groups[group, slot, 3]),
                )
                e, f = (
                    e + x * every(work, groups[group, slot, 4]),
                    f + x * every(work, groups[group, slot, 5]),
                )
                g, h = (
                    g + x * every(work, groups[group, slot, 6]),
                    h + x * every(work, groups[group, slot, 7]),
                )
            scores, near = (a, b, c, d, e, f, g, h), 0
            for score in scores:
                near |= not_below(score, get(work, bar))
            if not near:
                continue
            for member in range(min(_GROUP, len(candidates.rows) - group * _GROUP)):
                put(work, rank + member, scores[member])
                lanes = not_below(scores[member], get(work, bar))
                while lanes:
                    lane, lanes = trailing_zeros(lanes), lanes & (lanes - 1)
                    key = np.int64(_ordered(bits[(rank + member) * LANES + lane])) << 32
                    key |= candidates.rows[group * _GROUP + member]
                    if first + lane < len(askers) and key > keys[first + lane, 0]:
                        _replace_least(keys, first + lane, key)
                        bits[bar * LANES + lane] = _ordered(keys[first + lane, 0] >> 32)
