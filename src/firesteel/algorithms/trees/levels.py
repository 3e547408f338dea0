"""Grow trees whose rows do not fit one task.

The tops of all trees grow level by level, in shared passes that sum histograms. Once a node's rows fit
one task, they are sent to one, which finishes the subtree.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bagging import Bagging, Binned
from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.grow import Grower
from firesteel.algorithms.trees.histogram import (
    Picks,
    add_up,
    fill_packed,
    fill_sparse,
    histogram_size,
    pick,
    tally,
)
from firesteel.algorithms.trees.kernels import outer
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.partition import Sides, partition
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.table import Columns, Table
from firesteel.algorithms.trees.tops import Tops
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset

_GLANCE = 1 << 17  # rows of a node, which show whether its blocks repeat each other


class _Part(NamedTuple):
    """One block's rows of one node."""

    table: Table
    amounts: Array


@dataclass(frozen=True)
class _Pass:
    """What one pass needs: the tops so far, which start with the roots, and a batch of their nodes."""

    bins: Bins
    rules: Rules
    bagging: Bagging
    tops: Nodes
    batch: Array

    def histograms(self, block: Binned) -> tuple[Array, Array]:
        rules, columns = self.rules, block.table.by_column(len(self.bins.features))
        stats = np.zeros((len(self.batch), rules.stats))
        sums = np.zeros((len(self.batch), histogram_size(self.bins, rules)))
        picks = Picks.room(self.bins, rules, len(block.table.words))
        for own, amounts, rows, spans in self._trees(block, columns):
            data = block.table, columns, self.bins, rules, amounts, rows
            _fill(*data, self.batch[own], spans, picks, stats[own], sums[own])
        return stats, sums

    def parts(self, block: Binned) -> Iterator[tuple[int, _Part]]:
        for own, amounts, rows, spans in self._trees(block, block.table.by_column(len(self.bins.features))):
            for position, (start, stop) in enumerate(spans[self.batch["node"][own]], own.start):
                if start < stop:
                    yield position, _Part(block.table.take(rows[start:stop]), amounts[rows[start:stop]])

    def finish(self, position: int, parts: list[_Part]) -> tuple[int, Nodes]:
        table = Table.stack([part.table for part in parts])
        amounts = np.concatenate([part.amounts for part in parts])
        first = table.run(0, min(len(amounts), _GLANCE))
        if len(first.distinct()[0].words) < 0.7 * len(first.words):  # Merging costs as much as many levels.
            table, copies = table.distinct()
            amounts = np.stack([np.bincount(copies, column) for column in amounts.T], axis=1)
        grower = Grower(table, table.by_column(len(self.bins.features)), self.bins, self.rules)
        node, _, key, depth, _ = self.batch[position].item()
        return node, grower.grow(amounts, np.arange(len(amounts), dtype=np.uint32), key, depth)

    def _trees(self, block: Binned, columns: Columns) -> Iterator[tuple[slice, Array, Array, Array]]:
        """For each tree: its part of the batch, its amounts, its rows, and each node's span of those."""
        size = len(block.table.words)
        amounts, room = np.empty((size, self.rules.amounts)), np.empty(size, np.uint32)
        sides, spans = Sides.room(self.bins, size), np.empty((len(self.tops.splits), 2), np.int64)
        stack = np.empty(self.rules.max_depth + 2, np.int64)
        for tree, start, count in zip(*np.unique(self.batch["tree"], return_index=True, return_counts=True)):
            rows = self.bagging.draw(block, tree, amounts, room)
            _descend(block.table, columns, self.bins.features, self.tops, tree, rows, sides, stack, spans)
            yield slice(start, start + count), amounts, rows, spans


def grow_by_levels(
    data: Dataset[Binned],
    distinct: int,
    bins: Bins,
    rules: Rules,
    bagging: Bagging,
    row_bytes: float,
    histogram_bytes: int,
    advance: Callable[[int], None],
) -> Nodes:
    """`distinct` counts the rows in the blocks' tables. The first nodes of the result are the roots."""
    tops, small = Tops(bins, rules), []
    level = tops.plant(bagging.keys)
    level["count"] = distinct
    per_pass = max(histogram_bytes // (8 * (histogram_size(bins, rules) + rules.stats)), 1)
    while len(level):
        level["count"] = np.minimum(level["count"], distinct)
        # A node at the last depth needs only its stats, which a pass gives more cheaply than a shuffle.
        fits = (level["count"] * row_bytes <= data.task_bytes) & (level["depth"] < rules.max_depth)
        small.append(level[fits])
        level, children = level[~fits], [level[:0]]
        for start in range(0, len(level), per_pass):
            batch = level[start : start + per_pass]
            stats, sums = data.aggregate(_Pass(bins, rules, bagging, tops.nodes, batch).histograms, add_up)
            tops.nodes.stats[batch["node"]] = stats
            children.append(tops.split(batch, sums))
        level = np.concatenate(children)

    level = np.sort(np.concatenate(small), order=["tree", "node"])
    # Each tree has its own copy of the rows, so one shuffle for all could fill the disks.
    rounds = np.cumsum(level["count"]) * row_bytes // (data.task_bytes * (256 if data.remote else 4))
    subtrees, done = [], 0
    for batch in np.split(level, np.flatnonzero(np.diff(rounds)) + 1) if len(level) else ():
        work = _Pass(bins, rules, bagging, tops.nodes, batch)
        subtrees += data.regroup(work.parts, work.finish).collect()
        advance(int(batch["tree"][-1]) - done)
        done = int(batch["tree"][-1])
    nodes, starts = Nodes.join([tops.nodes, *(subtree for _, subtree in subtrees)])
    places = np.array([node for node, _ in subtrees], np.int64)
    nodes.splits[places], nodes.stats[places] = nodes.splits[starts[1:]], nodes.stats[starts[1:]]
    return nodes


@outer
def _descend(
    table: Table,
    columns: Columns,
    features: Array,
    tops: Nodes,
    root: int,
    rows: Array,
    sides: Sides,
    stack: Array,
    spans: Array,
) -> None:
    spans[root, 0], spans[root, 1], stack[0], waiting = 0, len(rows), root, 1
    while waiting:
        waiting -= 1
        node, start, stop = tops.splits[stack[waiting]], spans[stack[waiting], 0], spans[stack[waiting], 1]
        if node.feature >= 0:
            middle = start + partition(
                table, columns, features, node, tops.categories, rows[start:stop], sides
            )
            spans[node.left, 0], spans[node.left, 1] = start, middle
            spans[node.left + 1, 0], spans[node.left + 1, 1] = middle, stop
            stack[waiting], stack[waiting + 1] = node.left, node.left + 1
            waiting += 2


@outer
def _fill(
    table: Table,
    columns: Columns,
    bins: Bins,
    rules: Rules,
    amounts: Array,
    all_rows: Array,
    batch: Array,
    spans: Array,
    picks: Picks,
    stats: Array,
    sums: Array,
) -> None:
    for index in range(len(batch)):
        node, own = batch[index], sums[index]
        rows = all_rows[spans[node.node, 0] : spans[node.node, 1]]
        tally(table.words, bins.label_mask, amounts, rows, rules, stats[index])
        if node.depth < rules.max_depth:
            pick(bins.features, rules, node.key, picks)
            if fill_packed(table.words, bins.features, bins.label_mask, amounts, rows, rules, picks, own):
                fill_sparse(table, columns, bins, amounts, rows, rules, picks, node.key, stats[index], own)
