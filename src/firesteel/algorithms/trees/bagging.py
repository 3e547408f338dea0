"""How often each tree draws each row. That depends on the seed, the tree and the row's key alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.kernels import at, outer
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.table import LOW, Table
from firesteel.core.arrays import Array
from firesteel.core.random import draws

_MAX_DRAWS = 10  # of one row by one tree: more has a chance of 1e-8
_COMMON = 16  # copies in one block


@dataclass(frozen=True)
class Binned:
    """Training rows. Each is a copy of one of the table's rows, with a key, label and weight of its own."""

    table: Table
    copies: Array
    keys: Array
    labels: Array  # empty for classes, which the table holds
    weights: Array  # empty if every row counts once

    @staticmethod
    def of(block: Examples, bins: Bins, rules: Rules, seed: int) -> "Binned":
        labels, nothing = np.ascontiguousarray(block.labels, np.float64), np.empty(0)
        classes, labels = (labels, nothing) if rules.classes else (nothing, labels)
        weights = np.ones(len(block.keys) * rules.weighted) if block.weights is None else block.weights
        keys = draws(block.keys, seed, "tree rows").astype(np.uint32)
        weights = np.ascontiguousarray(weights, np.float64) if rules.weighted else nothing
        return Binned(*Table.of(block.features, classes, bins).distinct(), keys, labels, weights)

    @staticmethod
    def stack(blocks: Sequence["Binned"]) -> "Binned":
        return blocks[0] if len(blocks) == 1 else Binned.merge(blocks)[0]

    @staticmethod
    def merge(blocks: Sequence["Binned"]) -> tuple["Binned", Array]:
        """The blocks as one, and where its table has each row of their tables."""
        table, merged = Table.stack([block.table for block in blocks]).distinct()
        firsts = np.cumsum([0] + [len(block.table.words) for block in blocks])
        rows = [
            (merged[first:].take(b.copies), b.keys, b.labels, b.weights) for first, b in zip(firsts, blocks)
        ]
        return Binned(table, *map(np.concatenate, zip(*rows))), merged

    def take(self, rows: Array) -> "Binned":
        """Some of the training rows, with the whole table."""
        own = self.copies, self.keys, self.labels, self.weights
        return Binned(self.table, *(each[rows] if len(each) else each for each in own))

    def scattered(self, groups: int) -> Iterator[tuple[int, "Binned"]]:
        """In parts, so that the equal rows of all blocks meet. Very common rows are spread evenly instead."""
        common = np.bincount(self.copies) > _COMMON
        homes = np.where(common[self.copies], self.keys, self.table.hashes()[self.copies]) % groups
        order = homes.astype(np.min_scalar_type(groups)).argsort(kind="stable")
        for group, rows in enumerate(np.split(order, np.bincount(homes).cumsum()[:-1])):
            if len(rows):
                part = self.take(rows)
                used, copies = np.unique(part.copies, return_inverse=True)
                yield group, replace(part, table=self.table.take(used), copies=copies.astype(np.uint32))


class Bagging:
    """Each tree draws each row a Poisson number of times, or else at most once."""

    def __init__(self, trees: int, rate: float, replace: bool, seed: int) -> None:
        self.keys = draws(np.arange(trees, dtype=np.uint64), seed, "trees").view(np.int64)
        if replace:
            below = np.cumsum([math.exp(-rate) * rate**k / math.factorial(k) for k in range(_MAX_DRAWS)])
        else:
            below = np.array([1 - rate] + [1] * (_MAX_DRAWS - 1))
        # A row is drawn once for each step that its random 31 bits exceed.
        self._steps = tuple((np.rint(below * 2**31) - 1).astype(np.int32))

    def draw(self, block: Binned, tree: int, amounts: Array, rows: Array) -> Array:
        """Fill in the amounts of the table's rows. Returns those that were drawn, as the start of `rows`."""
        salt, tile = int(self.keys[tree]) & LOW, np.empty(1024, np.int32)
        amounts.fill(0)
        sources = block.copies, block.keys, block.labels, block.weights
        return rows[: _draw(*sources, salt, self._steps, tile, amounts, rows)]


@outer
def _draw(
    copies: Array,
    keys: Array,
    labels: Array,
    weights: Array,
    salt: int,
    steps: tuple[int, ...],
    tile: Array,
    amounts: Array,
    rows: Array,
) -> int:
    u32, width = np.uint32, amounts.shape[1]
    for start in range(0, len(keys), len(tile)):
        size = min(len(tile), len(keys) - start)
        for index in range(size):  # In 32 bits and apart from the sums, so that it is vectorised.
            bits = u32(keys[at(start + index)] ^ u32(salt))
            bits = u32(u32(bits ^ bits >> u32(16)) * u32(0x85EBCA6B))
            bits = u32(u32(bits ^ bits >> u32(13)) * u32(0xC2B2AE35))
            random, times = np.int32(u32(bits ^ bits >> u32(16)) >> u32(1)), np.int32(0)
            for step in range(_MAX_DRAWS):
                times = np.int32(times + (random > steps[step]))
            tile[index] = times
        if width == 1:
            for index in range(size):
                amounts[copies[at(start + index)], 0] += tile[index]
            continue
        for index in range(size):
            source, count = at(start + index), float(tile[index])
            row, weight = copies[source], count * weights[source] if len(weights) else count
            amounts[row, 0] += weight
            if len(labels):
                amounts[row, 1] += weight * labels[source]
                amounts[row, 2] += count
                amounts[row, 3] += weight * labels[source] * labels[source]
            else:
                amounts[row, 1] += count
    drawn = 0
    for row in range(len(amounts)):
        rows[at(drawn)] = row
        drawn += amounts[row, width >> 1] > 0  # the count, at each width
    return drawn
