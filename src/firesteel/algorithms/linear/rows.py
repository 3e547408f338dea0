"""All the blocks as one sparse matrix, for a solver that takes rows singly and in any order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.linear.design import Design
from firesteel.algorithms.linear.objective import Packed
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.threads import parallel_map

SIGN, SHARE, ALONG, SQUARE = range(4)
_FARTHEST = 1e3  # of a mean from zero, in standard deviations. Beyond it, centring here would lose digits.


@dataclass(frozen=True)
class Rows:
    """A row is its entries plus `offset`.

    `facts` has its label's sign, its share of the weight, its entries times `offset`, and its squared length.
    """

    entries: tuple[Array, Array, Array]
    offset: Array
    facts: Array
    stretch: Array  # from the blocks' slots to these. It is 0 for the intercept.

    @staticmethod
    def of(blocks: Sequence[Packed], weight: float, stretch: Array) -> "Rows | None":
        """For standardised blocks. None if they have long dense rows, or no small offset in common."""
        designs = [block.design for block in blocks]
        offset = _offset(designs[0])
        alike = (d.long_rows is None and abs(_offset(d) - offset).max() < 1e-11 for d in designs)
        if abs(offset).max() > _FARTHEST or not all(alike):
            return None
        offset *= stretch
        starts = np.cumsum(np.concatenate([[0], *map(_lengths, designs)])).view(np.uint64)
        entries = starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1])
        rows = Rows(entries, offset, np.empty((len(starts) - 1, 4)), stretch)
        firsts = np.cumsum([0, *(design.rows for design in designs)])
        list(parallel_map(lambda k: rows._fill(blocks[k], firsts[k], weight), range(len(blocks))))
        return rows

    def _fill(self, block: Packed, first: int, weight: float) -> None:
        design, offset, (starts, slots, values) = block.design, self.offset, self.entries
        facts, sparse = self.facts[first : first + design.rows], (starts[:0], slots[:0], values[:0])
        if own := design.sparse:
            sparse = own.starts.view(np.uint64), own.indices.view(np.uint32), own.values
        dense = design.columns.memory, design.columns.starts, design.dense_slots
        scale = design.scale * self.stretch
        _gather(*dense, design.codes, *sparse, scale, offset, starts[first:], slots, values, facts)
        facts[:, SIGN] = 2 * block.labels - 1
        facts[:, SHARE] = (1.0 if block.weights is None else block.weights) / weight
        facts[:, SQUARE] = np.maximum(facts[:, SQUARE] + 2 * facts[:, ALONG] + offset @ offset, 0.0)


def _offset(design: Design) -> Array:
    """For dense cells that are read without their shifts."""
    offset = design.offset.copy()
    offset[design.dense_slots] -= design.shifts * design.scale[design.dense_slots]
    return offset


def _lengths(design: Design) -> Array:
    entries = np.diff(design.sparse.starts) if design.sparse else np.zeros(design.rows, np.int64)
    return entries + len(design.dense_slots) + len(design.codes)


@kernel
def _gather(
    memory: Array,
    dense_starts: Array,
    dense_slots: Array,
    codes: Array,
    sparse_starts: Array,
    sparse_slots: Array,
    sparse_values: Array,
    scale: Array,
    offset: Array,
    starts: Array,
    slots: Array,
    values: Array,
    facts: Array,
) -> None:
    for i in range(len(facts)):
        at, along, square = np.int64(starts[i]), 0.0, 0.0
        for j in range(len(dense_slots)):
            slots[at], values[at], at = dense_slots[j], memory[dense_starts[j] + i], at + 1
        for group in range(len(codes)):
            slots[at], values[at], at = codes[group, i], 1.0, at + 1
        if len(sparse_starts):
            for entry in range(sparse_starts[i], sparse_starts[i + 1]):
                slots[at], values[at], at = sparse_slots[entry], sparse_values[entry], at + 1
        for entry in range(starts[i], starts[i + 1]):
            values[entry] = x = values[entry] * scale[slots[entry]]
            along += x * offset[slots[entry]]
            square += x * x
        facts[i, ALONG], facts[i, SQUARE] = along, square
