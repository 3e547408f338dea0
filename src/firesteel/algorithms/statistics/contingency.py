"""How often each non-zero value of each slot goes with each label.

Small whole numbers are counted in a table, and the others are listed and hashed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.statistics.ordering import distinct
from firesteel.algorithms.statistics.products import pieces, stored_count
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

MAX_CATEGORIES = 10_000
_TABLED_VALUES = 1024


class Cells(NamedTuple):
    """How many rows have this value in this slot, and this label."""

    slots: Array
    values: Array
    labels: Array
    counts: Array

    def opens_category(self) -> Array:
        """Which of these ordered cells differ from the one before in more than the label."""
        opens = np.ones(len(self.slots), bool)
        opens[1:] = (self.slots[1:] != self.slots[:-1]) | (self.values[1:] != self.values[:-1])
        return opens


class _Table(NamedTuple):
    labels: Array
    counts: Array  # by value - 1, slot and label

    def cells(self) -> Cells:
        by_slot = self.counts.transpose(1, 0, 2)
        slots, below, codes = np.nonzero(by_slot)
        return Cells(slots, below + 1.0, self.labels[codes], by_slot[slots, below, codes])


def _added_up(parts: list[Cells]) -> Cells:
    """Each cell once, ordered by slot, value and label."""
    cells = Cells(*map(np.concatenate, zip(*parts)))
    (values, value_codes), (labels, label_codes) = distinct(cells.values), distinct(cells.labels)
    keys, places = distinct((cells.slots * len(values) + value_codes) * len(labels) + label_codes)
    pairs, label_codes = np.divmod(keys, len(labels))
    slots, value_codes = np.divmod(pairs, len(values))
    return Cells(slots, values[value_codes], labels[label_codes], np.bincount(places, cells.counts))


@dataclass
class Contingency:
    """The slot after the last is 1 in every row, and so counts the labels."""

    width: int
    table: _Table
    parts: list[Cells]  # Only the first is added up, and only now and then, so that merging stays linear.

    @staticmethod
    def of(matrix: Matrix, row_labels: Array) -> "Contingency":
        (labels, codes), width, matrix = distinct(row_labels), matrix.width, matrix.applied()
        room = 4 * stored_count(matrix) // max(width * len(labels), 1)
        table = np.zeros((min(room // 4 + 2, room, _TABLED_VALUES), width, len(labels)), np.int32)
        parts, top = [Cells(np.full(len(labels), width), np.ones(len(labels)), labels, np.bincount(codes))], 0
        for piece, span in pieces(matrix):
            if isinstance(piece, Sparse):
                left, high = _table_sparse(
                    piece.starts, piece.indices, piece.values, codes, span.start, table
                )
                slots, values = piece.indices[left[:, 1]].astype(np.int64), piece.values[left[:, 1]]
            else:
                left, high = _table_dense(piece, codes, span.start, table)
                slots, values = left[:, 1], piece[left[:, 0], left[:, 1]]
            parts.append(Cells(slots + span.start, values, labels[codes[left[:, 0]]], np.ones(len(left))))
            top = max(top, high)
        return Contingency(width, _Table(labels, table[1 : top + 1].astype(np.int64)), [_added_up(parts)])

    def merge(self, other: "Contingency") -> "Contingency":
        small, large = sorted((other.table, self.table), key=lambda table: table.counts.size)
        self.table = large if large is self.table else _Table(large.labels, large.counts.copy())
        if np.array_equal(small.labels, large.labels):
            self.table.counts[: len(small.counts)] += small.counts
        else:
            self.parts.append(small.cells())
        self.parts += other.parts
        if sum(len(part.slots) for part in self.parts) > 4 * len(self.parts[0].slots):
            self.parts = [_added_up(self.parts)]
        return self

    def added_up(self) -> "Contingency":
        """With everything in one part."""
        if len(self.parts) == 1 and not self.table.counts.size:
            return self
        empty = _Table(self.table.labels, self.table.counts[:0])
        return Contingency(self.width, empty, [_added_up([*self.parts, self.table.cells()])])

    def crowded_slot(self) -> int | None:
        """A slot that is known to have too many categories. `width` stands for the label."""
        if len((cells := self.parts[0]).slots) <= MAX_CATEGORIES:
            return None
        sizes = np.bincount(cells.slots[cells.opens_category() | (cells.slots == self.width)])
        return int(sizes.argmax()) if sizes.max() > MAX_CATEGORIES else None


# These return the row and the place of each entry that did not fit the table, and the largest value that did.


@kernel
def _table_dense(values: Array, codes: Array, first: int, table: Array) -> tuple[Array, int]:
    left, count, top, depth = np.empty((values.size, 2), np.int64), 0, 0, float(len(table))
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        for slot in range(values.shape[1]):
            value = values[row, slot]
            if 0 <= value < depth and int(value) == value:
                table[np.uint64(int(value)), np.uint64(first + slot), code] += 1
                top = max(top, int(value))
            elif value != 0:
                left[count, 0], left[count, 1] = row, slot
                count += 1
    return left[:count], top


@kernel
def _table_sparse(
    starts: Array, indices: Array, values: Array, codes: Array, first: int, table: Array
) -> tuple[Array, int]:
    left, count, top, depth = np.empty((values.size, 2), np.int64), 0, 0, float(len(table))
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = values[entry]
            if 0 <= value < depth and int(value) == value:
                table[np.uint64(int(value)), np.uint64(first + indices[entry]), code] += 1
                top = max(top, int(value))
            elif value != 0:
                left[count, 0], left[count, 1] = row, entry
                count += 1
    return left[:count], top
