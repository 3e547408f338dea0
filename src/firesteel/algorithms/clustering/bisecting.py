"""Bisecting k-means. The tree grows on a sample, and then each pass updates all of its centres at once."""

import heapq
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally, check_centres_fit, squares
from firesteel.algorithms.clustering.far_rows import Start, cost_beyond, reach_of, with_far_rows
from firesteel.algorithms.clustering.halving import Halves, halve
from firesteel.algorithms.clustering.held import Rows
from firesteel.algorithms.clustering.kmeans import SETTLED
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Sample, Size, draw
from firesteel.algorithms.clustering.tree import Tree
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import salted


@dataclass(frozen=True)
class Goal:
    k: int
    max_iter: int
    least_divisible: float  # a number of rows or, below 1, a share of them
    seed: int
    cosine: bool  # The points then have length 1.


@dataclass
class _Census:
    """Of the rows that end at each node. Costs are measured from the centres that they went by."""

    tally: Tally
    sizes: Array
    costs: Array
    far_cost: float  # of all rows beyond `reach`

    @staticmethod
    def of(tree: Tree, reach: float, points: Points) -> "_Census":
        (nodes, distances), count, masses = tree.locate(points), len(tree.sizes), points.masses
        sizes, costs = np.bincount(nodes, minlength=count), np.bincount(nodes, distances * masses, count)
        return _Census(Tally.of(points, nodes, count), sizes, costs, cost_beyond(reach, distances, masses))

    def merge(self, other: "_Census") -> "_Census":
        sums = self.sizes + other.sizes, self.costs + other.costs, self.far_cost + other.far_cost
        return _Census(self.tally.merge(other.tally), *sums)


def fit_bisecting(data: Dataset[Points], goal: Goal) -> tuple[Tree, bool]:
    """The tree, and whether it has settled."""
    size = Size(max(2048, 64 * goal.k), max(4096, 128 * goal.k), max(16384, 512 * goal.k))
    sample = draw(data, size, goal.seed)
    least = math.ceil(goal.least_divisible * (sample.rows if goal.least_divisible < 1 else 1))
    begin = partial(_start, data, goal, least)
    tree, census = with_far_rows(begin(sample), partial(draw, data, size, goal.seed), begin)
    leaves = 0
    while True:
        tree, settled = _refined(data, tree, census, goal, least)
        # A sample only estimates sizes, and may lack the rows that set a cluster's halves apart.
        divisible = tree.is_leaf & (tree.sizes >= max(least, 2)) & (tree.costs > 0)
        before, leaves = leaves, tree.is_leaf.sum()
        if not (before < leaves < goal.k and divisible.any()):
            return tree, settled
        importance = partial(_importance, tree, tree.costs[0] / tree.sizes[0], divisible)
        tree = _grown(tree, draw(data, size, goal.seed, importance), goal, least)
        census = _census(data, tree)


def _start(data: Rows, goal: Goal, least: int, sample: Sample) -> Start[tuple[Tree, _Census]]:
    tree = _grown(None, sample, goal, least)
    census = _census(data, tree, np.inf if sample.is_whole else reach_of(tree.locate(sample.points)[1]))
    return Start((tree, census), tree.locate, census.tally.weights, census.costs.sum(), census.far_cost)


def _census(data: Rows, tree: Tree, reach: float = np.inf) -> _Census:
    return data.aggregate(partial(_Census.of, tree, reach), _Census.merge)


def _importance(tree: Tree, usual: float, wanted: Array, points: Points) -> Array:
    nodes, distances = tree.locate(points)
    return (distances + usual) * wanted[nodes]


def _grown(tree: Tree | None, sample: Sample, goal: Goal, least: int) -> Tree:
    """Each step divides the leaf whose division saves the most. Sizes and costs are left at zero."""
    points, random = sample.points, np.random.default_rng(salted(goal.seed, "halves"))
    check_centres_fit(2 * min(goal.k, len(points)), points.width)
    centres = list(tree.centres.cells if tree else points.between(0, 1).to_dense())
    children = tree.children.tolist() if tree else [[0, 0]]
    queue: list[tuple[float, int, Array, Halves]] = []

    def consider(node: int, rows: Array, size: float) -> None:
        if size < least or len(rows) < 2:
            return
        if halves := halve(points.take(rows), goal.max_iter, goal.cosine, random):
            heapq.heappush(queue, (-halves.gain, node, rows, halves))

    ends = tree.descend(points) if tree else np.zeros(len(points), np.int32)
    for node in np.unique(ends).tolist():
        consider(node, np.flatnonzero(ends == node), tree.sizes[node] if tree else sample.rows)
    while queue and len(children) < 2 * goal.k - 1:
        _, node, rows, halves = heapq.heappop(queue)
        children[node] = pair = [len(children), len(children) + 1]
        children += [[child, child] for child in pair]
        centres += list(halves.centres)
        for side, child in enumerate(pair if len(children) < 2 * goal.k - 1 else ()):
            consider(child, own := rows[halves.sides == side], sample.counts[own].sum())
    return Tree(Centres(np.array(centres)), np.array(children, np.int32), *np.zeros((2, len(children))))


def _refined(data: Rows, tree: Tree, census: _Census, goal: Goal, least: int) -> tuple[Tree, bool]:
    """Moving an inner centre sends rows elsewhere, which can raise the cost. Such an update is undone."""
    cost = np.inf
    for remaining in reversed(range(goal.max_iter)):
        found, updated = census.costs.sum(), _updated(tree, census, goal.cosine)
        cells = np.vstack([updated.centres.cells[:1], tree.centres.cells[1:]])  # No row goes by the root.
        unmoved = replace(
            updated, centres=Centres(cells), costs=np.where(tree.is_leaf, census.costs, updated.costs)
        )
        tree = _pruned(updated, least)
        before, cost = min(cost, found), tree.costs[tree.is_leaf].sum()
        if (settled := before - cost <= SETTLED * cost) or not remaining:
            break
        census = _census(data, tree)
        if census.costs.sum() > found and len(tree.sizes) == len(updated.sizes):
            return unmoved, True
    return tree, settled


def _updated(tree: Tree, census: _Census, cosine: bool) -> Tree:
    """With each centre at the mean of its rows."""
    tally, sizes, old = census.tally, census.sizes, tree.centres.cells
    parents = np.flatnonzero(~tree.is_leaf)[::-1]
    for node in parents:
        for sums in (tally.sums, tally.weights, sizes):
            sums[node] = sums[tree.children[node]].sum(axis=0)
    (means, moves), pulls = tally.means(old, cosine), tally.pulls(cosine)
    costs = np.maximum(census.costs - pulls * moves, 0.0)
    for node in parents:
        pair = tree.children[node]
        costs[node] = costs[pair].sum() + pulls[pair] @ squares(means[pair] - means[node])
    return replace(tree, centres=Centres(means), sizes=sizes, costs=costs)


def _pruned(tree: Tree, least: int) -> Tree:
    """Without the divisions of too few rows, and those that leave a side empty."""
    children, kept = tree.children.copy(), np.arange(len(tree.sizes)) == 0
    for node in np.flatnonzero(~tree.is_leaf):
        if kept[node] and tree.sizes[node] >= least and tree.sizes[children[node]].all():
            kept[children[node]] = True
        else:
            children[node] = node
    places = (np.cumsum(kept) - 1).astype(np.int32)
    return Tree(Centres(tree.centres.cells[kept]), places[children[kept]], tree.sizes[kept], tree.costs[kept])
