"""Fitted trees: what they predict, and what they are made of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.predict import Walker
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.tracing import take

MAX_DEPTH = 30


@dataclass(frozen=True)
class Listing:
    """A forest's nodes as Spark numbers them: tree by tree, each node before its left and right subtrees."""

    nodes: Array  # where the forest holds each
    trees: Array
    ids: Array  # within the tree
    depths: Array
    rights: Array  # the right child's id, or -1 in a leaf. The left child's is the next one.

    @property
    def leaves(self) -> Array:
        return self.rights < 0


@dataclass(frozen=True, eq=False)
class Forest:
    """The trees under `roots`, down to `depth`. Its nodes may hold more, if it is a part of `whole`."""

    nodes: Nodes
    roots: Array
    width: int
    classes: int  # 0 for regression
    depth: int = MAX_DEPTH
    whole: "Forest | None" = None

    def __len__(self) -> int:
        return len(self.roots)

    def part(self, trees: slice, depth: int = MAX_DEPTH) -> "Forest":
        """Some of the trees, cut at a depth. Nothing is copied."""
        return replace(self, roots=self.roots[trees], depth=min(depth, self.depth), whole=self.whole or self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A part is pickled without the rest of the whole, and without what is cached."""
        if not self.whole:
            return Forest, (self.nodes, self.roots, self.width, self.classes, self.depth)
        listing, places = self.listing, np.zeros(len(self.nodes.splits), np.int32)
        kept = np.sort(listing.nodes)  # which keeps siblings side by side
        places[kept] = np.arange(len(kept))
        splits = self.nodes.splits.take(kept)
        splits["feature"][places[listing.nodes[listing.leaves]]] = -1
        inner = splits["feature"] >= 0
        splits["left"] = places[np.where(inner, splits["left"], 0)]
        splits["size"] = sizes = np.where(inner & (splits["arity"] > 0), splits["size"], 0)
        firsts = np.cumsum(sizes) - sizes
        categories = self.nodes.categories[
            np.repeat(splits["first"] - firsts, sizes) + np.arange(sizes.sum())
        ]
        splits["first"] = firsts
        nodes = Nodes(splits, self.nodes.stats[kept], categories)
        return Forest, (nodes, places[self.roots].astype(self.roots.dtype), self.width, self.classes)

    def reweighted(self, power: int) -> "Forest":
        """As if every row had weighed 2 to that power as much."""
        counts = np.arange(self.nodes.stats.shape[1]) == (self.classes or 2)
        return replace(self, nodes=self.nodes._replace(stats=np.ldexp(self.nodes.stats, power * ~counts)))

    def pruned(self) -> "Forest":
        """With each subtree whose leaves all predict the same made into one leaf."""
        listing, splits = self.listing, self.nodes.splits.copy()
        features = splits["feature"]
        features[listing.nodes[listing.leaves]] = -1
        for depth in reversed(range(listing.depths.max())):
            parents = listing.nodes[~listing.leaves & (listing.depths == depth)]
            left, right = splits["left"][parents], splits["left"][parents] + 1
            agree = self.predictions(left) == self.predictions(right)
            features[parents[agree & (features[left] < 0) & (features[right] < 0)]] = -1
        return Forest(self.nodes._replace(splits=splits), self.roots, self.width, self.classes)

    @cached_property
    def walker(self) -> Walker:
        return self.whole.walker if self.whole else Walker.of(self.nodes, self.width)

    @cached_property
    def weights(self) -> Array:
        """By node: the weight of its training rows."""
        return sum(self.nodes.stats.T[1 : self.classes], self.nodes.stats[:, 0])

    @cached_property
    def values(self) -> Array:
        """By node: the share of each class, or the mean label."""
        if self.whole:
            return self.whole.values
        sums = self.nodes.stats.T[: self.classes] if self.classes else self.nodes.stats.T[1:2]
        weights = np.where(self.weights == 0, 1.0, self.weights)
        return np.stack([column / weights for column in sums], axis=1)

    def impurities(self, impurity: str, nodes: Array) -> Array:
        if impurity == "variance":
            weights, sums, _, squares = self.nodes.stats[nodes].T
            weights = np.where(weights == 0, 1.0, weights)
            return np.maximum((squares - sums * (sums / weights)) / weights, 0.0)
        shares = self.values[nodes]
        if impurity == "gini":
            return (shares * (1 - shares)).sum(axis=1)
        return 0.0 - (shares * np.log2(np.where(shares > 0, shares, 1.0))).sum(axis=1)

    def predictions(self, nodes: Array) -> Array:
        values = self.values[nodes]
        return values.argmax(axis=1).astype(np.float64) if self.classes else values[:, 0]

    @property
    def votes(self) -> Callable[[Matrix], Array]:
        """For each row, the sum of its leaves' values. The function holds only what it reads."""
        return partial(self.walker.sums, roots=self.roots, depth=self.depth, values=self.values)

    @property
    def means(self) -> Callable[[Matrix], Array]:
        votes, trees = self.votes, len(self)
        return lambda matrix: votes(matrix)[:, 0] / trees

    def class_weights(self, matrix: Matrix) -> Array:
        """For each row, the weight of each class in its leaf of the first tree."""
        return take(self._class_weights, self._ends(matrix)[:, 0])

    @cached_property
    def _class_weights(self) -> Array:
        whole = self.whole
        return whole._class_weights if whole else np.ascontiguousarray(self.nodes.stats[:, : self.classes])

    def variances(self, matrix: Matrix) -> Array:
        """For each row, the variance of the labels in its leaf of the first tree."""
        return self.impurities("variance", self._ends(matrix)[:, 0])

    def _ends(self, matrix: Matrix) -> Array:
        return self.walker.ends(matrix, self.roots, self.depth)

    def leaf_numbers(self, matrix: Matrix) -> Array:
        """For each row and tree, the leaf that it reaches, counted from the left."""
        return take(self._leaf_numbers, self._ends(matrix))

    @cached_property
    def leaf_counts(self) -> Array:
        return np.bincount(self.listing.trees[self.listing.leaves])

    @cached_property
    def _leaf_numbers(self) -> Array:
        numbers, counts = np.zeros(len(self.nodes.splits)), self.leaf_counts
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        numbers[self.listing.nodes[self.listing.leaves]] = within
        return numbers

    @cached_property
    def listing(self) -> Listing:
        features, lefts = self.nodes.splits["feature"], self.nodes.splits["left"]
        levels, inner = [self.roots], []
        while True:
            inner.append((features[levels[-1]] >= 0) & (len(levels) <= self.depth))
            if not inner[-1].any():
                break
            levels.append((lefts[levels[-1][inner[-1]], None] + [0, 1]).ravel())
        sizes = [np.ones(len(level), np.int64) for level in levels]
        for depth in reversed(range(len(levels) - 1)):
            sizes[depth][inner[depth]] += sizes[depth + 1][::2] + sizes[depth + 1][1::2]
        starts, trees = np.cumsum(sizes[0]) - sizes[0], np.repeat(np.arange(len(self)), sizes[0])
        nodes, depths, rights = np.full((3, len(trees)), -1)
        places = starts
        for depth, level in enumerate(levels):
            nodes[places], depths[places] = level, depth
            if len(parents := places[inner[depth]]):
                right = parents + 1 + sizes[depth + 1][::2]
                rights[parents] = right - starts[trees[parents]]
                places = np.stack([parents + 1, right], axis=1).ravel()
        return Listing(nodes, trees, np.arange(len(trees)) - starts[trees], depths, rights)

    @cached_property
    def missing_left(self) -> Array:
        """For each node of the listing, whether it sends NaN left of its threshold, which Spark cannot."""
        return (self.nodes.splits["missing_left"][self.listing.nodes] != 0) & ~self.listing.leaves

    def importances(self, by_tree: bool = True) -> Array:
        """Each feature's share of the weighted gains: of each tree that splits, averaged, or else of all."""
        inner = ~self.listing.leaves
        nodes, trees = self.listing.nodes[inner], self.listing.trees[inner]
        gains = self.nodes.splits["gain"][nodes] * self.weights[nodes]
        totals = np.bincount(trees, gains)[trees] if by_tree else 1.0
        shares = np.bincount(
            self.nodes.splits["feature"][nodes], gains / np.where(totals, totals, 1), self.width
        )
        return shares / (shares.sum() or 1.0)
