"""Grow a tree, or the rest of one, from rows that are all in memory."""

import numpy as np

from firesteel.algorithms.trees.bins import THRESHOLD, Bins
from firesteel.algorithms.trees.histogram import (
    Picks,
    child_key,
    fill_packed,
    fill_sparse,
    histogram_size,
    pick,
    tally,
)
from firesteel.algorithms.trees.kernels import outer
from firesteel.algorithms.trees.nodes import NODE, Nodes
from firesteel.algorithms.trees.partition import Sides, partition
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.split import Search, best_split, can_split, divide_stats, record
from firesteel.algorithms.trees.table import Columns, Table
from firesteel.core.arrays import Array
from firesteel.core.threads import interruptibly, stopped_by

_MANY_ROWS = 100_000


class Grower:
    """One thread's room for growing trees on a table. Only the rows' amounts differ between trees."""

    def __init__(self, table: Table, columns: Columns, bins: Bins, rules: Rules) -> None:
        rows, features = len(table.words), bins.features
        leaves = min(1 << rules.max_depth, rows + 1)
        arity = int(features["size"][features["kind"] != THRESHOLD].max(initial=0))
        categories = np.empty(min(leaves * arity, rows * rules.max_depth), np.int32)
        self._nodes = Nodes(np.empty(2 * leaves, NODE), np.empty((2 * leaves, rules.stats)), categories)
        self._data = table, columns, bins, rules
        self._room = (
            Picks.room(bins, rules, rows),
            Search.room(bins, rules),
            Sides.room(bins, rows),
            np.zeros(histogram_size(bins, rules)),
            np.empty((rules.max_depth + 2, 5), np.int64),
        )

    def grow(self, amounts: Array, rows: Array, key: int, depth: int = 0) -> Nodes:
        """The tree under a node with that key and depth. It reorders `rows`."""
        return interruptibly(self._grow, amounts, rows, key, depth, is_long=len(rows) > _MANY_ROWS)

    def _grow(self, amounts: Array, rows: Array, key: int, depth: int) -> Nodes:
        (splits, stats, categories), halt = self._nodes, np.zeros(1, np.uint8)
        with stopped_by(lambda: halt.fill(1)):
            count, listed = _grow(*self._data, amounts, rows, key, depth, *self._room, self._nodes, halt)
        return Nodes(
            splits[:count].view(np.uint8).copy().view(NODE), stats[:count].copy(), categories[:listed].copy()
        )


@outer
def _grow(
    table: Table,
    columns: Columns,
    bins: Bins,
    rules: Rules,
    amounts: Array,
    all_rows: Array,
    key: int,
    depth: int,
    picks: Picks,
    search: Search,
    sides: Sides,
    sums: Array,
    stack: Array,
    nodes: Nodes,
    halt: Array,
) -> tuple[int, int]:
    """Depth first, so that a subtree's rows stay in the cache. Returns the nodes and categories written."""
    counted = amounts.shape[1] == 1
    index, start, stop = 0, 0, len(all_rows)
    count, listed, waiting = 1, 0, 0
    while True:
        node, stats, rows = nodes.splits[index], nodes.stats[index], all_rows[start:stop]
        node.feature, node.left, node.cut, node.arity, node.missing_left = -1, 0, 0, 0, 0
        node.first, node.size, node.threshold, node.gain = listed, 0, 0.0, 0.0
        if index == 0 or not counted:
            tally(table.words, bins.label_mask, amounts, rows, rules, stats)
        if len(rows) > 1 and can_split(stats, depth, rules):
            pick(bins.features, rules, key, picks)
            if fill_packed(table.words, bins.features, bins.label_mask, amounts, rows, rules, picks, sums):
                fill_sparse(table, columns, bins, amounts, rows, rules, picks, key, stats, sums)
            slot, gain, size = best_split(sums, stats, table.words, rows, bins, rules, picks, search)
            if slot >= 0:
                listed += record(node, slot, gain, size, bins, search, nodes.categories[listed:])
                node.left = index = count
                count, depth, middle = count + 2, depth + 1, start
                if counted:
                    divide_stats(stats, search, rules, nodes.stats[index], nodes.stats[index + 1])
                if depth < rules.max_depth or not counted:
                    middle += partition(table, columns, bins.features, node, nodes.categories, rows, sides)
                later = stack[waiting]
                later[0], later[1], later[2] = index + 1, middle, stop
                later[3], later[4] = child_key(key, np.int64(1)), depth
                waiting, stop, key = waiting + 1, middle, child_key(key, np.int64(0))
                continue
        if not waiting or halt[0]:  # Another thread sets that.
            return count, listed
        waiting -= 1
        later = stack[waiting]
        index, start, stop, key, depth = later[0], later[1], later[2], later[3], later[4]
