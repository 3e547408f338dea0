"""Fitted boosted trees: a weighted sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.boosting.residuals import targets, total_loss
from firesteel.algorithms.trees.forest import Forest
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix

_TREES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Ensemble:
    forest: Forest
    weights: Array

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the cached values, since a pickled forest may number its nodes anew."""
        return Ensemble, (self.forest, self.weights)

    @cached_property
    def _values(self) -> Array:
        """By node: what it adds to the score."""
        listing, values = self.forest.listing, self.forest.values.copy()
        values[listing.nodes, 0] *= self.weights[listing.trees]
        return values

    def scores(self, matrix: Matrix) -> Array:
        return self.forest.walker.sums(matrix, self.forest.roots, self.forest.depth, self._values)[:, 0]

    def losses(self, block: Examples, loss: str) -> Array:
        """The rows' weight, and then their total loss after each tree."""
        forest, labels, scores = self.forest, targets(loss, block.labels), np.zeros(len(block.labels))
        totals = [len(labels) if block.weights is None else block.weights.sum()]
        for start in range(0, len(forest), _TREES_AT_ONCE):
            roots = forest.roots[start : start + _TREES_AT_ONCE]
            for ends in forest.walker.ends(block.features, roots, forest.depth).T:
                scores += self._values[ends, 0]
                totals.append(total_loss(loss, scores, labels, block.weights))
        return np.array(totals)
