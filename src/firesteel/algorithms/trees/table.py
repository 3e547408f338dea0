"""Rows as bins, packed into words. Rows that bin alike are kept once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bins import THRESHOLD, Bins
from firesteel.algorithms.trees.cells import Cells
from firesteel.algorithms.trees.kernels import Record, at, inner, outer
from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrix import Matrix
from firesteel.core.random import scramble

LOW = (1 << 32) - 1


class NotACategory(IllegalArgumentException):
    """Its arguments are a message, the slot and the value, for a caller that knows the slot's name."""


class Table(NamedTuple):
    """Sparse features have an entry, `feature << 32 | bin`, wherever a row is not in their default bin."""

    words: Array
    starts: Array
    entries: Array

    @staticmethod
    def of(matrix: Matrix, classes: Array, bins: Bins) -> "Table":
        cells, rows = Cells.of(matrix), matrix.rows
        dense = bins.features[cells.dense_slots]
        if ((dense["word"] < 0) & (dense["size"] > 1)).any():  # Other blocks are sparser than this one.
            cells = Cells.compressed(matrix)
        entries, room = np.empty(len(cells.values), np.int64), (np.empty(128), np.empty(128, np.int64))
        table = Table(np.empty((rows, bins.words), np.int64), np.zeros(rows + 1, np.int64), entries)
        packed = bins.features[bins.features["word"] >= 0]
        blank = np.zeros(bins.words, np.int64)
        np.bitwise_or.at(blank, packed["word"], packed["default"].astype(np.int64) << packed["shift"])
        slot, value = _bin(cells, classes, bins, blank, *room, table)
        if slot >= 0:
            raise NotACategory(f"slot {slot} holds {value}, which is not one of its categories.", slot, value)
        return table._replace(entries=entries[: table.starts[-1]].copy())

    @staticmethod
    def stack(tables: Sequence["Table"]) -> "Table":
        words, starts, entries = zip(*tables)
        return Table(
            np.concatenate(words), _starts(np.concatenate([*map(np.diff, starts)])), np.concatenate(entries)
        )

    def take(self, rows: Array) -> "Table":
        if not len(self.entries):
            return Table(self.words.take(rows, axis=0), np.zeros(len(rows) + 1, np.int64), self.entries)
        counts = self.starts[1:][rows] - self.starts[rows]
        starts = _starts(counts)
        places = np.repeat(self.starts[rows] - starts[:-1], counts) + np.arange(starts[-1])
        return Table(self.words.take(rows, axis=0), starts, self.entries[places])

    def run(self, start: int, stop: int) -> "Table":
        starts = self.starts[start : stop + 1]
        return Table(self.words[start:stop], starts - starts[0], self.entries[starts[0] : starts[-1]])

    def hashes(self) -> Array:
        hashes = np.empty(len(self.words), np.uint32)
        _hash(self, hashes)
        return hashes

    def distinct(self) -> tuple["Table", Array]:
        """The different rows, and which of them each row is."""
        rows = len(self.words)
        copies, firsts = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
        count = _match(self, np.zeros(2 << rows.bit_length(), np.uint32), copies, firsts)
        return self if count == rows else self.take(firsts[:count]), copies

    def by_column(self, width: int) -> "Columns":
        columns = Columns(
            _starts(np.bincount(self.entries >> 32, minlength=width)), np.empty_like(self.entries)
        )
        if len(self.entries):
            _transpose(self, columns.starts.copy(), columns.entries)
        return columns


class Columns(NamedTuple):
    """A table's sparse entries by feature, as `row << 32 | bin`."""

    starts: Array
    entries: Array


def _starts(counts: Array) -> Array:
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


@inner
def _find_bins(feature: Record, thresholds: Array, values: Array, found: Array) -> int:
    """Returns the position of a value that is not one of the feature's categories, or -1."""
    size, own = np.int64(feature.size - feature.missing), thresholds[feature.first :]
    if feature.kind != THRESHOLD:
        for index in range(len(values)):
            if 0 <= values[index] < size and values[index] == int(values[index]):
                found[index] = int(values[index])
            elif feature.missing and np.isnan(values[index]):
                found[index] = size
            else:
                return index
        return -1
    for index in range(len(values)):
        found[index] = 0
    while size > 1:  # All the binary searches advance together, which leaves no branch to mispredict.
        half = size >> 1
        for index in range(len(values)):
            found[index] += half * (own[at(found[index] + half - 1)] < values[index])
        size -= half
    for index in range(len(values) * feature.missing):
        found[index] = feature.size - 1 if np.isnan(values[index]) else found[index]
    return -1


@outer
def _bin(
    cells: Cells, classes: Array, bins: Bins, blank: Array, values: Array, found: Array, table: Table
) -> tuple[int, float]:
    """Returns the slot and value of an invalid category, or -1. Dense slots must be packed or constant."""
    words, filled = table.words, 0
    for start in range(0, len(words), len(values)):
        size = min(len(values), len(words) - start)
        for row in range(start, start + size):
            for word in range(len(blank)):
                words[row, word] = blank[word]
            if len(classes):
                words[row, 0] |= int(classes[row])
            for entry in range(cells.starts[row], cells.starts[row + 1]):
                slot = cells.slots[entry]
                feature = bins.features[slot]
                values[0] = (cells.values[entry] - cells.centre[slot]) * cells.scale[slot]
                if _find_bins(feature, bins.thresholds, values[:1], found) >= 0:
                    return slot, values[0]
                if feature.word >= 0:
                    words[row, feature.word] ^= (found[0] ^ feature.default) << feature.shift
                elif found[0] != feature.default:
                    table.entries[filled] = np.int64(slot) << 32 | found[0]
                    filled += 1
            table.starts[row + 1] = filled
        for column in range(len(cells.dense_slots)):
            slot = cells.dense_slots[column]
            feature, centre, scale = bins.features[slot], cells.centre[slot], cells.scale[slot]
            for index in range(size):
                stored = cells.dense[at((start + index) * cells.row_step + column * cells.column_step)]
                values[index] = (stored - centre) * scale
            wrong = _find_bins(feature, bins.thresholds, values[:size], found)
            if wrong >= 0:
                return slot, values[wrong]
            place, shift, default = at(feature.word), feature.shift, feature.default
            for index in range(size if feature.word >= 0 else 0):
                words[at(start + index), place] ^= (found[index] ^ default) << shift
    return -1, 0.0


@inner
def _row_hash(words: Array, starts: Array, entries: Array, row: int) -> int:
    mixed = 0
    for word in range(words.shape[1]):
        mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D + words[row, word]
    for entry in range(starts[row], starts[row + 1]):
        mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D + entries[entry]
    return int(np.int64(scramble(at(mixed))))


@outer
def _hash(table: Table, out: Array) -> None:
    for row in range(len(out)):  # The high bits, since `_match` places rows by the low ones.
        out[row] = _row_hash(table.words, table.starts, table.entries, row) >> 32 & LOW


@outer
def _match(table: Table, seen: Array, copies: Array, firsts: Array) -> int:
    words, starts, entries = table
    count, last = 0, len(seen) - 1
    for row in range(len(words)):
        start, size = starts[row], starts[row + 1] - starts[row]
        place = _row_hash(words, starts, entries, row) & last
        while seen[place]:
            other = np.int64(firsts[seen[place] - 1])
            same = starts[other + 1] - starts[other] == size
            for word in range(words.shape[1]):
                same &= words[row, word] == words[other, word]
            for entry in range(size if same else 0):
                same &= entries[start + entry] == entries[starts[other] + entry]
            if same:
                break
            place = (place + 1) & last
        if not seen[place]:
            firsts[count] = row
            count += 1
            seen[place] = count
        copies[row] = seen[place] - 1
    return count


@outer
def _transpose(table: Table, free: Array, out: Array) -> None:
    for row in range(len(table.words)):
        for entry in table.entries[table.starts[row] : table.starts[row + 1]]:
            out[free[entry >> 32]] = row << 32 | entry & LOW
            free[entry >> 32] += 1
