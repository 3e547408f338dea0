"""Pearson's test of independence between each slot and the label, from the counts of non-zero values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.statistics.ordering import distinct
from firesteel.algorithms.statistics.products import pieces
from firesteel.algorithms.statistics.significance import Significance
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

MAX_CATEGORIES = 10_000
_TABLED_VALUES = 1024  # Whole numbers below this may be counted in a table. Others are hashed.


class Cells(NamedTuple):
    """How many rows have this value in this slot, and this label."""

    slots: Array
    values: Array
    labels: Array
    counts: Array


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
    """The cells whose value is not zero. The slot after the last is 1 in every row, to count the labels."""

    width: int
    parts: list[Cells]  # added up only now and then, so that merging stays linear

    @staticmethod
    def of(matrix: Matrix, row_labels: Array) -> "Contingency":
        labels, codes = distinct(row_labels)
        everywhere = np.full(len(labels), matrix.width), np.ones(len(labels))
        parts = [Cells(*everywhere, labels, np.bincount(codes))]
        for piece, span in pieces(matrix):
            for slots, values, classes, counts in _count(piece, codes, len(labels)):
                parts.append(Cells(slots + span.start, values, labels[classes], counts))
        cells = _added_up(parts)
        if matrix.scale is not None:  # A pending shift or scale only renames values, unless the scale is 0.
            varying = np.append(matrix.scale, 1.0)[cells.slots] != 0
            cells = Cells(*(each[varying] for each in cells))
        return Contingency(matrix.width, [cells])

    def merge(self, other: "Contingency") -> "Contingency":
        self.parts += other.parts
        return (
            self.added_up() if sum(len(p.slots) for p in self.parts) > 4 * len(self.parts[0].slots) else self
        )

    def added_up(self) -> "Contingency":
        return self if len(self.parts) == 1 else Contingency(self.width, [_added_up(self.parts)])

    def cells(self) -> Cells:
        return self.added_up().parts[0]

    def crowded_slot(self) -> int | None:
        """A slot that is known to have too many categories. `width` stands for the label."""
        if len((cells := self.parts[0]).slots) <= MAX_CATEGORIES:
            return None
        sizes = np.bincount(cells.slots[_opens_category(cells) | (cells.slots == self.width)])
        return int(sizes.argmax()) if sizes.max() > MAX_CATEGORIES else None


def _opens_category(cells: Cells) -> Array:
    opens = np.ones(len(cells.slots), bool)
    opens[1:] = (cells.slots[1:] != cells.slots[:-1]) | (cells.values[1:] != cells.values[:-1])
    return opens


@dataclass(frozen=True)
class ChiSquare:
    statistics: Array
    freedom: Array

    @staticmethod
    def of(table: Contingency) -> "ChiSquare":
        cells = table.cells()
        label_counts = cells.counts[cells.slots == table.width]
        statistics, categories = np.zeros(table.width + 1), np.zeros(table.width + 1, np.int32)
        bounds = np.append(np.flatnonzero(_opens_category(cells)), len(cells.slots))
        codes = distinct(cells.labels)[1]
        _statistics(bounds, cells.slots, codes, cells.counts, label_counts, statistics, categories)
        freedom = np.maximum(categories[:-1] - 1, 0) * (len(label_counts) - 1)
        return ChiSquare(np.where(freedom > 0, statistics[:-1], 0.0), freedom)

    def significance(self) -> Significance:
        from scipy import special

        p_values, tested = np.ones(len(self.freedom)), self.freedom > 0
        p_values[tested] = special.chdtrc(self.freedom[tested], self.statistics[tested])
        with np.errstate(divide="ignore"):
            evidence = -np.log(p_values)
        far = p_values < 1e-300  # There, the tail of the gamma function is nearly its first term.
        a, x = self.freedom[far] / 2, self.statistics[far] / 2
        evidence[far] = x - a * np.log(x) + special.gammaln(a) + np.log(x - a + 1)
        return Significance(p_values, evidence)


def _count(piece: Array | Sparse, codes: Array, classes: int) -> list[tuple[Array, ...]]:
    """The slots, values, classes and counts of the table's cells, and those of the entries left over."""
    values, width = (piece.values, piece.width) if isinstance(piece, Sparse) else (piece, piece.shape[1])
    depth = min(4 * values.size // max(width * classes, 1), _TABLED_VALUES)
    table, left = np.zeros((depth, width, classes), np.int32), np.empty((values.size, 2), np.int64)
    if isinstance(piece, Sparse):
        left = left[: _table_sparse(piece.starts, piece.indices, values, codes, table, left)]
        rest = piece.indices[left[:, 1]].astype(np.int64), values[left[:, 1]]
    else:
        left = left[: _table_dense(values, codes, table, left)]
        rest = left[:, 1], values[left[:, 0], left[:, 1]]
    filled = np.flatnonzero(table[1:] != 0)
    below, slots, found = np.unravel_index(filled, table.shape)
    tabled = slots, below + 1.0, found, table[1:].ravel()[filled]
    return [tabled, (*rest, codes[left[:, 0]], np.ones(len(left)))]


# These return how many entries did not fit the table, and note the row and the place of each in `left`.


@kernel
def _table_dense(values: Array, codes: Array, table: Array, left: Array) -> int:
    count, depth = 0, np.uint64(len(table))
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        for slot in range(values.shape[1]):
            value = values[row, slot]
            if 0 <= value < depth and int(value) == value:
                table[np.uint64(int(value)), slot, code] += 1
            elif value != 0:
                left[count, 0], left[count, 1] = row, slot
                count += 1
    return count


@kernel
def _table_sparse(
    starts: Array, indices: Array, values: Array, codes: Array, table: Array, left: Array
) -> int:
    count, depth = 0, np.uint64(len(table))
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        for entry in range(starts[row], starts[row + 1]):
            value = values[entry]
            if 0 <= value < depth and int(value) == value:
                table[np.uint64(int(value)), np.uint32(indices[entry]), code] += 1
            elif value != 0:
                left[count, 0], left[count, 1] = row, entry
                count += 1
    return count


@kernel
def _statistics(
    bounds: Array, slots: Array, codes: Array, counts: Array, totals: Array, out: Array, categories: Array
) -> None:
    """Σ (observed - expected)² / expected. The labels that a category lacks are summed in one term."""
    rows, stored, first = totals.sum(), np.zeros(len(totals)), 0
    for category in range(len(bounds) - 1):
        low, high = bounds[category], bounds[category + 1]
        slot, share, others = slots[low], counts[low:high].sum() / rows, rows
        for cell in range(low, high):
            expected = share * totals[codes[cell]]
            out[slot] += (counts[cell] - expected) ** 2 / expected
            stored[codes[cell]] += counts[cell]
            others -= totals[codes[cell]]
        out[slot] += share * others
        categories[slot] += 1
        if high < len(slots) and slots[high] == slot:
            continue
        # The slot's last category is zero, which has the rows that are left.
        share, others = (rows - counts[first:high].sum()) / rows, rows
        for code in codes[first:high]:
            if stored[code] and share:
                expected = share * totals[code]
                out[slot] += (totals[code] - stored[code] - expected) ** 2 / expected
                others -= totals[code]
            stored[code] = 0
        if share:
            out[slot] += others * (1 - share) ** 2 / share
            categories[slot] += 1
        first = high
