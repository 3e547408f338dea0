"""Rows that the driver holds, as the part of `Dataset` that an iteration needs."""

from collections.abc import Callable
from functools import reduce
from typing import Protocol, TypeVar

from firesteel.algorithms.clustering.points import Points
from firesteel.core.threads import parallel_map

S = TypeVar("S")

_THREADS_PAY = 1 << 22  # multiplications in a piece of work


class Rows(Protocol):
    def aggregate(self, summarise: Callable[[Points], S], merge: Callable[[S, S], S]) -> S: ...


class Held:
    """In pieces for the threads. The cuts do not depend on how many threads there are."""

    def __init__(self, points: Points, work: int, *, summaries: bool = True) -> None:
        """`work` is what a pass spends on each stored number."""
        stored = len(points.values)
        count = min(stored * (work + 32) // _THREADS_PAY, 16)
        if summaries:  # A piece must outweigh its summary, which spans all slots.
            count = min(count, stored // (16 * points.width + 1))
        self.pieces = points.pieces(1 << max(count.bit_length() - 1 - (count >= 4), 0))

    def aggregate(self, summarise: Callable[[Points], S], merge: Callable[[S, S], S]) -> S:
        return reduce(merge, parallel_map(summarise, self.pieces))
