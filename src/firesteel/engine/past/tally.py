"""A frame's number of rows, learned from a pass that was made anyway."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from firesteel.core.block import Block


@dataclass(eq=False)
class Tally:
    rows: int | None = None

    def counting(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """A pass that stops early tells nothing."""
        rows = 0
        for block in blocks:
            rows += len(block)
            yield block
        self.rows = rows
