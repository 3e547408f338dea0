"""Refusing a support so low that its patterns would exhaust the memory, before they do."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.patterns.levels import Frontier, Level
from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.memory import memory_budget

_HARMLESS = 16  # items in all of a pattern's rows, whose combinations always fit
_DOUBT = 8  # An estimate is believed only if it is so many times too much.


@dataclass
class Room:
    """What is asked for, and how much its patterns have taken so far."""

    support: float
    least: int  # rows
    item_bytes: int
    in_sequences: bool
    patterns: int = 0
    size: int = 0

    def _bytes_each(self, length: int) -> int:
        """For the path, the work on it, and its row in the result."""
        return 96 + length * (24 + self.item_bytes)

    def take(self, found: Level) -> Level:
        self.patterns += len(found)
        self.size += len(found) * self._bytes_each(found.paths.shape[1])
        if self.size > memory_budget():
            self._refuse(f"at least {self.patterns:,}")
        return found

    def expect(self, sample: Level, weight: float) -> None:
        """Each of these patterns stands for `weight` others."""
        if weight * len(sample) * self._bytes_each(sample.paths.shape[1]) > _DOUBT * memory_budget():
            self._refuse(f"probably more than {float(f'{weight * len(sample):.0e}'):,.0f}")

    def look_ahead(self, frontier: Frontier, found: Array, counts: Array) -> None:
        """Items that are in every row of a set can join it in any combination."""
        if self.in_sequences or len(found) <= _HARMLESS:
            return
        owners = np.cumsum(frontier.sizes()).searchsorted(found, "right")
        sure = min(int(np.bincount(owners[counts == frontier.counts[owners]]).max(initial=0)), 60)
        if sure > _HARMLESS and self._bytes_each(sure // 2) << sure > memory_budget():
            self._refuse(f"at least {1 << sure:,}")

    def _refuse(self, patterns: str) -> None:
        rows = "1 row" if self.least == 1 else f"{self.least:,} rows"
        other = "lower maxPatternLength" if self.in_sequences else "drop the items that most rows have"
        raise IllegalArgumentException(
            f"minSupport is {self.support}, or {rows}, which {patterns} patterns reach. "
            f"They do not fit the {memory_budget() / 2**30:,.1f} GB of FIRESTEEL_MEMORY. "
            f"Raise minSupport, or {other}."
        )
