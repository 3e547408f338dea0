"""Divide a node's rows between its children, in place and keeping their order."""

from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.kernels import Record, at, inner
from firesteel.algorithms.trees.table import LOW, Columns, Table
from firesteel.core.arrays import Array


class Sides(NamedTuple):
    """Room for a partition. The last two are all clear between uses."""

    spare: Array
    goes_left: Array  # flags by position among the node's rows
    left_bins: Array  # flags by bin
    unusual: Array  # flags by row: it does not go the way of a sparse feature's default bin

    @staticmethod
    def room(bins: Bins, rows: int) -> "Sides":
        left_bins = np.zeros(bins.features["size"].max(), np.uint8)
        return Sides(np.empty(rows, np.uint32), np.empty(rows, np.uint8), left_bins, np.zeros(rows, np.uint8))


@inner
def partition(
    table: Table,
    columns: Columns,
    features: Array,
    node: Record,
    categories: Array,
    rows: Array,
    sides: Sides,
) -> int:
    """Returns how many go left."""
    feature, cut, (spare, goes_left, left_bins, unusual) = features[node.feature], node.cut, sides
    listed = categories[node.first : node.first + node.size]
    for category in listed:
        left_bins[category] = 1
    gap = feature.size - 1 if node.missing_left else -1
    left_bins[at(feature.size - 1)] |= node.missing_left
    usual = (feature.default <= cut) | left_bins[feature.default]
    column = columns.entries[columns.starts[node.feature] : columns.starts[node.feature + 1]]
    if feature.word >= 0:
        word, shift, mask = at(feature.word), feature.shift, feature.mask
        for index in range(len(rows)):
            found = table.words[rows[index], word] >> shift & mask
            goes_left[index] = left_bins[at(found)] if cut < 0 else (found <= cut) | (found == gap)
    elif len(column) * len(table.words) < len(table.entries) * len(rows):
        for entry in column:
            unusual[at(entry >> 32)] = ((entry & LOW <= cut) | left_bins[entry & LOW]) ^ usual
        for index in range(len(rows)):
            goes_left[index] = unusual[rows[index]] ^ usual
        for entry in column:
            unusual[at(entry >> 32)] = 0
    else:
        for index in range(len(rows)):
            goes_left[index] = usual
            for entry in table.entries[table.starts[rows[index]] : table.starts[rows[index] + 1]]:
                if entry >> 32 == node.feature:
                    goes_left[index] = (entry & LOW <= cut) | left_bins[entry & LOW]
    for category in listed:
        left_bins[category] = 0
    left_bins[at(feature.size - 1)] = 0
    lefts = 0
    for index in range(len(rows)):  # Each row is written to both sides, since a branch would be mispredicted.
        rows[at(lefts)] = spare[at(index - lefts)] = rows[index]
        lefts += goes_left[index]
    for index in range(len(rows) - lefts):
        rows[at(lefts + index)] = spare[index]
    return lefts
