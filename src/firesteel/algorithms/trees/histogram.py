"""One node's sums: in all, and by bin for the features that it may split on."""

from typing import NamedTuple, TypeVar

import numpy as np

from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.kernels import at, inner
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.table import LOW, Columns, Table
from firesteel.core.arrays import Array
from firesteel.core.random import scramble

_TILE = 256
_LANES = 4

Arrays = TypeVar("Arrays", bound=tuple[Array, ...])


class Picks(NamedTuple):
    """A node's features, and where the histogram holds them."""

    features: Array
    places: Array  # by feature: where its cells start, or -1 if it is not picked
    packed: Array  # room to list the picked features that are packed
    member: Array  # by row: the key of the last node that marked it as its own
    tile: tuple[Array, Array, Array, Array]  # room for some rows: a word, cells, offsets in them, and amounts

    @staticmethod
    def room(bins: Bins, rules: Rules, rows: int) -> "Picks":
        features, packed = np.zeros(rules.picks, np.int64), np.empty(rules.picks + 1, np.int64)
        places, member = np.full(len(bins.features), -1, np.int64), np.zeros(rows, np.int64)
        cells, offsets = np.empty((2, _LANES, _TILE), np.uint32)
        tile = np.empty(_TILE, np.int64), cells, offsets, np.empty((3, _TILE))
        return Picks(features, places, packed, member, tile)


def histogram_size(bins: Bins, rules: Rules) -> int:
    """The most numbers that one node's histogram can hold."""
    return int(np.sort(bins.features["size"])[-rules.picks :].sum()) * rules.cell


def add_up(left: Arrays, right: Arrays) -> Arrays:
    """Merge two blocks' sums, in place."""
    for total, more in zip(left, right):
        total += more
    return left


@inner
def child_key(key: int, side: int) -> int:
    """A node's key depends on its tree and its path alone."""
    return int(np.int64(scramble(at(key * 3 + side))))


@inner
def pick(features: Array, rules: Rules, key: int, picks: Picks) -> int:
    """Floyd's sampling, which takes no time for the features it leaves out. Returns the histogram's size."""
    for feature in picks.features:
        picks.places[feature] = -1
    size, cell, skipped = 0, (rules.classes or 2) + rules.weighted, len(features) - rules.picks
    for index in range(rules.picks):
        last = skipped + index
        feature = (np.int64(scramble(at(~key + index))) & LOW) * (last + 1) >> 32
        feature = last if picks.places[feature] >= 0 else feature
        picks.features[index], picks.places[feature] = feature, size
        size += features[feature].size * cell
    return size


@inner
def tally(words: Array, label_mask: int, amounts: Array, rows: Array, rules: Rules, stats: Array) -> None:
    if rules.classes:
        for index in range(rules.classes):
            stats[index] = 0.0
        count = 0.0
        for row in rows:
            stats[at(words[row, 0] & label_mask)] += amounts[row, 0]
            count += amounts[row, at(rules.weighted)]
        stats[rules.classes] = count
        return
    weight = total = count = squares = 0.0
    for row in rows:
        weight += amounts[row, 0]
        total += amounts[row, 1]
        count += amounts[row, 2]
        squares += amounts[row, 3]
    stats[0], stats[1], stats[2], stats[3] = weight, total, count, squares


@inner
def fill_packed(
    words: Array,
    features: Array,
    label_mask: int,
    amounts: Array,
    rows: Array,
    rules: Rules,
    picks: Picks,
    sums: Array,
) -> bool:
    """Add the rows to the picked features that are packed. Returns whether there are others."""
    count, others = 0, False
    in_order = len(features) <= 16 * rules.picks  # Then neighbours can share the fetch of their word.
    for index in range(len(features) if in_order else rules.picks):
        slot = index if in_order else picks.features[index]
        picks.packed[at(count)], picked, feature = slot, picks.places[at(slot)] >= 0, features[at(slot)]
        count += picked & (feature.word >= 0)
        others |= picked & (feature.word < 0) & (feature.size > 1)
    cell, terms = (rules.classes or 2) + rules.weighted, (1 if rules.classes else 2) + rules.weighted
    fetched, places, offsets, added = picks.tile
    for start in range(0, len(rows) if count else 0, _TILE):
        # Each loop does one thing to a tile of rows: fetches overlap, and the arithmetic is vectorised.
        part, held = rows[start : start + _TILE], 0
        for index in range(len(part)):
            word = fetched[index] = words[part[index], 0]
            offsets[0, index], added[0, index] = word & label_mask, amounts[part[index], 0]
        for term in range(1, terms):
            for index in range(len(part)):
                offsets[term, index], added[term, index] = rules.classes or term, amounts[part[index], term]
        for first in range(0, count, _LANES):
            lanes = min(count - first, _LANES)
            for lane in range(lanes):
                slot = picks.packed[first + lane]
                feature, place = features[at(slot)], picks.places[at(slot)]
                if feature.word != held:
                    held = feature.word
                    for index in range(len(part)):
                        fetched[index] = words[part[index], at(held)]
                shift, mask = feature.shift, feature.mask
                for index in range(len(part)):
                    places[lane, index] = (fetched[index] >> shift & mask) * cell + place
            for term in range(terms):
                _add_lanes(places, lanes, offsets[term], added[term, : len(part)], sums)
    return others


@inner
def _add_lanes(places: Array, lanes: int, offsets: Array, amounts: Array, sums: Array) -> None:
    """Several features at once, so that an addition need not wait for the last one to the same bin."""
    for index in range(len(amounts)):
        offset, amount = offsets[index], amounts[index]
        sums[places[0, index] + offset] += amount
        if lanes > 1:
            sums[places[1, index] + offset] += amount
        if lanes > 2:
            sums[places[2, index] + offset] += amount
        if lanes > 3:
            sums[places[3, index] + offset] += amount


@inner
def _add(amounts: Array, row: int, label: int, rules: Rules, sums: Array, place: int) -> None:
    sums[at(place + label)] += amounts[at(row), 0]
    if amounts.shape[1] > 1:
        sums[at(place + max(rules.classes, 1))] += amounts[at(row), 1]
        if rules.weighted and not rules.classes:
            sums[at(place + 2)] += amounts[at(row), 2]


@inner
def fill_sparse(
    table: Table,
    columns: Columns,
    bins: Bins,
    amounts: Array,
    rows: Array,
    rules: Rules,
    picks: Picks,
    key: int,
    stats: Array,
    sums: Array,
) -> None:
    """Read the node's rows or the picked columns, whichever is less. The default bins get what is left."""
    cell, in_columns = (rules.classes or 2) + rules.weighted, 0
    for slot in picks.features:
        in_columns += columns.starts[slot + 1] - columns.starts[slot]
    by_column = (in_columns + len(rows)) * len(table.words) < len(table.entries) * len(rows)
    for row in rows[: len(rows) * by_column]:
        picks.member[row] = key
    for row in rows[len(rows) * by_column :]:
        for entry in table.entries[table.starts[row] : table.starts[row + 1]]:
            start = picks.places[at(entry >> 32)]
            if start >= 0:
                label = table.words[row, 0] & bins.label_mask
                _add(amounts, np.int64(row), label, rules, sums, start + (entry & LOW) * cell)
    for slot in picks.features:
        feature, place = bins.features[slot], picks.places[slot]
        if feature.word >= 0 or feature.size < 2:
            continue
        if by_column:
            for entry in columns.entries[columns.starts[slot] : columns.starts[slot + 1]]:
                if picks.member[at(entry >> 32)] == key:
                    label = table.words[at(entry >> 32), 0] & bins.label_mask
                    _add(amounts, entry >> 32, label, rules, sums, place + (entry & LOW) * cell)
        default = place + feature.default * cell
        for index in range(cell):
            rest = stats[index]
            for other in range(feature.size):
                rest -= sums[at(place + other * cell + index)]
            sums[default + index] = rest
