"""One lot's part in boosting: its scores, its rows' places in the growing tree, and their histograms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bagging import Bagging
from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.boosting.joint import Joint, fill_joint
from firesteel.algorithms.trees.boosting.lots import Lot
from firesteel.algorithms.trees.boosting.residuals import FROM_TOTALS, total_loss
from firesteel.algorithms.trees.histogram import Picks, fill_sparse, histogram_size, pick, tally
from firesteel.algorithms.trees.kernels import outer
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.partition import Sides, partition
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.table import Columns, Table
from firesteel.core.arrays import Array


@dataclass(frozen=True)
class Plan:
    bins: Bins
    rules: Rules
    bagging: Bagging
    sampled: bool  # whether rows are
    loss: str
    step: float


class Question(NamedTuple):
    """Asks for the histograms of a batch of nodes. The first about a tree also closes the tree before it."""

    tree: int
    grown: Sequence[Nodes]  # the trees before it, or at least the latest that the shard has not added
    tops: Nodes
    settled: int  # how many of its first nodes have split, or never will
    batch: Array


class Answer(NamedTuple):
    sums: Array
    root: Array  # its stats. This and the next two come only with a tree's first question.
    squares: Array  # by node of the tree before
    error: Array  # the loss and the weight of the validation rows


class Shard:
    """It starts from the `scores` of the first `trees`, and catches up with whatever it is asked about."""

    def __init__(self, lot: Lot, plan: Plan, scores: Array | None = None, trees: int = 0) -> None:
        table, size, bins = lot.rows.table, len(lot.totals), plan.bins
        self.plan, self.tree, self.scores = plan, trees, np.zeros(size) if scores is None else scores.copy()
        # Word by word, so that a split or a run of features reads nothing else.
        self.by_word = np.ascontiguousarray(table.words.T)
        self._table = self.by_word, table.starts, table.entries, table.by_column(len(bins.features))
        self._totals, self._training, self._held = (
            lot.totals,
            lot.rows.take(~lot.held),
            lot.rows.take(lot.held),
        )
        self._amounts, self._weighed = np.empty_like(lot.totals), -1
        self._rows, self._spans, self._divided = np.empty(size, np.uint32), np.empty((64, 2), np.int64), -1
        self._sides, self._room = (
            Sides.room(bins, size),
            (Picks.room(bins, plan.rules, size), Joint.room(bins, size)),
        )
        self._histogram_size = histogram_size(bins, plan.rules)

    def answer(self, question: Question) -> Answer:
        bins, rules, (tree, grown, tops, settled, batch) = self.plan.bins, self.plan.rules, question
        squares, error = np.empty(0), np.zeros(2)
        if tree and not settled:
            self.catch_up(grown[:-1], tree - 1)
            self._weigh()
            squares, error = self._add(grown[-1]), self._error()
        self.catch_up(grown, tree)
        sums, root = np.zeros((len(batch), self._histogram_size)), np.zeros(rules.stats)
        if len(batch):
            self._weigh()
            self._divide(tops, settled)
            data = *self._table, bins, rules, self._amounts, self._rows, self._spans
            _fill(*data, batch, *self._room, root, sums)
        return Answer(sums, root, squares, error)

    def catch_up(self, grown: Sequence[Nodes], tree: int) -> None:
        """`grown` ends just before that tree."""
        while self.tree < tree:
            self._add(grown[self.tree - tree])

    def _weigh(self) -> None:
        """The amounts of what the current tree learns. The first tree learns the labels."""
        if self._weighed == self.tree:
            return
        plan, rows, totals, self._weighed = self.plan, self._training, self._totals, self.tree
        from_totals = FROM_TOTALS.get(plan.loss)
        if signs := self.tree and not from_totals:
            rows = replace(rows, labels=np.where(rows.labels < self.scores[rows.copies], -1.0, 1.0))
        if signs or plan.sampled:
            plan.bagging.draw(rows, self.tree, totals := np.empty_like(totals), self._sides.spare)
        if self.tree and from_totals:
            from_totals(totals.ravel(), self.scores, self._amounts.ravel())
        else:
            self._amounts[:] = totals

    def _divide(self, tops: Nodes, settled: int) -> None:
        if len(self._spans) < len(tops.splits):
            self._spans = np.resize(self._spans, (2 * len(tops.splits), 2))
        if self._divided < settled:
            places = self._rows, self._spans, self._sides
            _divide(*self._table, self.plan.bins.features, tops, self._divided, settled, *places)
            self._divided = settled

    def _add(self, tree: Nodes) -> Array:
        """Add the current tree to the scores. Returns its nodes' squares, if the rows were weighed for it."""
        self._divide(tree, len(tree.splits))
        squares, step = np.zeros(len(tree.splits)), self.plan.step if self.tree else 1.0
        amounts = self._amounts if self._weighed == self.tree else self._totals
        _add(tree, step, amounts, self._rows, self._spans, self.scores, squares)
        self.tree, self._divided = self.tree + 1, -1
        return squares

    def _error(self) -> Array:
        if not len((held := self._held).copies):
            return np.zeros(2)
        weights = held.weights if len(held.weights) else None
        loss = total_loss(self.plan.loss, self.scores[held.copies], held.labels, weights)
        return np.array([loss, len(held.copies) if weights is None else weights.sum()])


@outer
def _divide(
    by_word: Array,
    starts: Array,
    entries: Array,
    columns: Columns,
    features: Array,
    tops: Nodes,
    first: int,
    stop: int,
    rows: Array,
    spans: Array,
    sides: Sides,
) -> None:
    """Give the children of these nodes their spans of `rows`. A `first` of -1 starts a new tree."""
    table = Table(by_word.T, starts, entries)
    if first < 0:
        spans[0, 0], spans[0, 1] = 0, len(rows)
        for row in range(len(rows)):
            rows[row] = row
    for index in range(max(first, 0), stop):
        node, start, end = tops.splits[index], spans[index, 0], spans[index, 1]
        if node.feature >= 0:
            middle = start + partition(
                table, columns, features, node, tops.categories, rows[start:end], sides
            )
            spans[node.left, 0], spans[node.left, 1] = start, middle
            spans[node.left + 1, 0], spans[node.left + 1, 1] = middle, end


@outer
def _fill(
    by_word: Array,
    starts: Array,
    entries: Array,
    columns: Columns,
    bins: Bins,
    rules: Rules,
    amounts: Array,
    all_rows: Array,
    spans: Array,
    batch: Array,
    picks: Picks,
    joint: Joint,
    stats: Array,
    sums: Array,
) -> None:
    """If the batch is the root, it leaves its stats."""
    table = Table(by_word.T, starts, entries)
    for index in range(len(batch)):
        node, own = batch[index], sums[index]
        rows = all_rows[spans[node.node, 0] : spans[node.node, 1]]
        pick(bins.features, rules, node.key, picks)
        sparse = fill_joint(by_word, bins.features, amounts, rows, rules.weighted, picks, joint, own)
        if sparse or node.node == 0:
            tally(table.words, bins.label_mask, amounts, rows, rules, stats)
        if sparse:
            fill_sparse(table, columns, bins, amounts, rows, rules, picks, node.key, stats, own)


@outer
def _add(
    tree: Nodes, step: float, amounts: Array, rows: Array, spans: Array, scores: Array, squares: Array
) -> None:
    for index in range(len(tree.splits) - 1, -1, -1):
        node, weight, total = tree.splits[index], tree.stats[index, 0], 0.0
        if node.feature >= 0:
            squares[index] = squares[node.left] + squares[node.left + 1]
            continue
        value = tree.stats[index, 1] / weight * step if weight else 0.0
        for row in rows[spans[index, 0] : spans[index, 1]]:
            scores[row] += value
            total += amounts[row, 3]
        squares[index] = total
