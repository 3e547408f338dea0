"""The rows that boosting keeps: little more than the distinct rows of bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.bagging import Bagging, Binned
from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.boosting.residuals import targets
from firesteel.algorithms.trees.rules import Rules
from firesteel.core.arrays import Array


def training_rows(block: Examples) -> Examples | None:
    """Labels may have a second row of marks: 0 for training, 1 for validation, and NaN for neither."""
    if block.labels.ndim == 1:
        return block
    kept = np.flatnonzero(block.labels[1] == 0)
    weights = None if block.weights is None else block.weights[kept]
    return (
        Examples(block.features.take(kept), block.labels[0, kept], weights, block.keys[kept])
        if len(kept)
        else None
    )


@dataclass(frozen=True)
class Lot:
    rows: Binned  # the validation rows, and the training rows if they are needed one by one
    held: Array  # which of those are for validation
    totals: Array  # by row of the table: the amounts of its training labels

    @staticmethod
    def of(block: Examples, bins: Bins, rules: Rules, seed: int, loss: str, singly: bool) -> "Lot":
        labels, marks = block.labels if block.labels.ndim == 2 else (block.labels, None)
        block = replace(block, labels=targets(loss, labels))
        rows = Binned.of(block, bins, rules._replace(weighted=block.weights is not None), seed)
        size, training = len(rows.table.words), rows if marks is None else rows.take(marks == 0)
        totals = np.empty((size, rules.amounts))
        Bagging(1, 1.0, False, seed).draw(training, 0, totals, np.empty(size, np.uint32))
        if marks is None:
            return Lot(
                rows if singly else rows.take(np.arange(0)), np.zeros(len(labels) * singly, bool), totals
            )
        kept = (marks == 1) | singly & (marks == 0)
        return Lot(rows.take(kept), marks[kept] == 1, totals)

    @staticmethod
    def stack(lots: Sequence["Lot"]) -> "Lot":
        if len(lots) == 1:
            return lots[0]
        rows, merged = Binned.merge([lot.rows for lot in lots])
        totals = np.concatenate([lot.totals for lot in lots])
        if len(rows.table.words) < len(merged):
            totals = np.stack([np.bincount(merged, column) for column in totals.T], axis=1)
        return Lot(rows, np.concatenate([lot.held for lot in lots]), totals)

    def cut(self, count: int) -> list["Lot"]:
        """Into even runs of the table's rows."""
        if count == 1:
            return [self]
        edges, lots = np.arange(count + 1) * len(self.totals) // count, []
        order = self.rows.copies.argsort(kind="stable")
        members = np.split(order, np.searchsorted(self.rows.copies[order], edges[1:-1]))
        for (start, stop), own in zip(pairwise(edges.tolist()), members):
            rows = self.rows.take(own)
            rows = replace(rows, table=rows.table.run(start, stop), copies=rows.copies - np.uint32(start))
            lots.append(Lot(rows, self.held[own], self.totals[start:stop]))
        return lots
