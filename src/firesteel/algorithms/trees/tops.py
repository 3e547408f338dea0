"""Trees that grow a batch of nodes at a time, from histograms that were summed elsewhere."""

import numpy as np

from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.histogram import Picks, child_key, pick
from firesteel.algorithms.trees.kernels import outer
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.split import Search, best_split, can_split, divide_stats, record
from firesteel.core.arrays import Array

# A node that is still to grow. `count` is a bound on its rows.
OPEN = np.dtype([("node", "i8"), ("tree", "i8"), ("key", "i8"), ("depth", "i8"), ("count", "f8")])


class Tops:
    """The roots come first, and every node before its children."""

    def __init__(self, bins: Bins, rules: Rules) -> None:
        self.bins, self.rules, self._arity = bins, rules, int(bins.features["size"].max())
        no_rows = np.empty((0, 0), np.int64), np.empty(0, np.uint32)
        self._search = Picks.room(bins, rules, 0), Search.room(bins, rules), *no_rows

    def plant(self, keys: Array) -> Array:
        """Start afresh, with a root for each key."""
        self._room, self._count, self._listed = Nodes.leaves(len(keys) + 64, self.rules.stats), len(keys), 0
        return np.array([(tree, tree, key, 0, 0.0) for tree, key in enumerate(keys.tolist())], OPEN)

    @property
    def nodes(self) -> Nodes:
        splits, stats, categories = self._room
        return Nodes(splits[: self._count], stats[: self._count], categories[: self._listed])

    def split(self, batch: Array, sums: Array) -> Array:
        """Split those nodes that gain by it, whose stats must be known. Returns their children, in pairs."""
        if self._count + 2 * len(batch) > len(self._room.splits):
            more = Nodes.leaves(self._count + 2 * len(batch), self.rules.stats)
            self._room = Nodes.join([self.nodes, more])[0]
        if self._listed + len(batch) * self._arity > len(self._room.categories):
            spare = np.empty(self._listed + 2 * len(batch) * self._arity, np.int32)
            self._room = self._room._replace(categories=np.concatenate([self.nodes.categories, spare]))
        children, filled = np.empty(2 * len(batch), OPEN), (self._room, self._count, self._listed)
        born, self._listed = _split(batch, sums, self.bins, self.rules, *self._search, *filled, children)
        self._count += born
        return children[:born]


@outer
def _split(
    batch: Array,
    sums: Array,
    bins: Bins,
    rules: Rules,
    picks: Picks,
    search: Search,
    no_words: Array,
    no_rows: Array,
    tops: Nodes,
    count: int,
    listed: int,
    children: Array,
) -> tuple[int, int]:
    """Returns how many children are open, and how many categories the tops now hold."""
    born = 0
    for index in range(len(batch)):
        parent = batch[index]
        node, stats = tops.splits[parent.node], tops.stats[parent.node]
        if not can_split(stats, parent.depth, rules):
            continue
        pick(bins.features, rules, parent.key, picks)
        slot, gain, size = best_split(sums[index], stats, no_words, no_rows, bins, rules, picks, search)
        if slot < 0:
            continue
        node.left, node.first = count + born, listed
        listed += record(node, slot, gain, size, bins, search, tops.categories[listed:])
        divide_stats(stats, search, rules, tops.stats[node.left], tops.stats[node.left + 1])
        for side in range(2):
            child = children[born]
            child.node, child.tree, child.depth = count + born, parent.tree, parent.depth + 1
            child.key, child.count = child_key(parent.key, side), tops.stats[child.node, rules.classes or 2]
            born += 1
    return born, listed
