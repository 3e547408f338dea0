"""A tree of centres. A row goes from the root to the nearer child, until it is at a leaf."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, squares
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.rows import dot
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

_TILE = 64  # Rows descend together, so that the processor need not wait for each one's last step.


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and parents come before their children."""

    centres: Centres
    children: Array  # (nodes, 2) of int32. A leaf names itself twice, and an only child is named twice.
    sizes: Array  # in rows
    costs: Array  # as weighted sums of squared distances

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.centres, self.children, self.sizes, self.costs)  # without what is cached

    @cached_property
    def is_leaf(self) -> Array:
        return self.children[:, 0] == np.arange(len(self.children))

    def children_of(self, node: int) -> list[int]:
        return [] if self.is_leaf[node] else list(dict.fromkeys(self.children[node].tolist()))

    @cached_property
    def numbers(self) -> Array:
        """From left to right, leaves count up from 0. Other nodes count down from -1, parents first."""
        numbers, waiting, leaves, others = np.empty(len(self.children), np.int32), [0], 0, 0
        while waiting:
            if children := self.children_of(node := waiting.pop()):
                numbers[node] = others = others - 1
                waiting += reversed(children)
            else:
                numbers[node], leaves = leaves, leaves + 1
        return numbers

    @property
    def leaves(self) -> Array:
        """From left to right."""
        return np.argsort(self.numbers)[np.count_nonzero(~self.is_leaf) :]

    @cached_property
    def _planes(self) -> tuple[Array, Array, Array]:
        """For each node that has children, the plane between them."""
        left, right = (self.centres.cells[side] for side in self.children[~self.is_leaf].T)
        lines = np.where(self.is_leaf, -1, np.cumsum(~self.is_leaf) - 1).astype(np.int32)
        return lines, (normals := right - left), np.einsum("ij,ij->i", normals, (left + right) / 2)

    def descend(self, points: Points) -> Array:
        """The node at which each row ends. In a tie it goes left."""
        _descend(points.entries, self.children, *self._planes, nodes := np.zeros(len(points), np.int32))
        return nodes

    def locate(self, points: Points) -> tuple[Array, Array]:
        """The node at which each row ends, and its squared distance from that node's centre."""
        return (nodes := self.descend(points)), self.centres.distances(points, nodes)

    def clusters(self, points: Points) -> Array:
        """The number of each row's leaf."""
        return self.numbers.take(self.descend(points))

    def heights(self) -> Array:
        """The squared distance from each node to its farther child."""
        return np.max([squares(self.centres.cells[side] - self.centres.cells) for side in self.children.T], 0)


@kernel
def _descend(entries: Any, children: Array, lines: Array, normals: Array, cuts: Array, nodes: Array) -> None:
    starts, indices, values = entries
    moving = np.empty(_TILE, np.uint32)
    for low in range(0, len(nodes) if len(cuts) else 0, _TILE):
        count = min(_TILE, len(nodes) - low)
        for place in range(count):
            moving[place] = low + place
        while count:
            left = 0
            for place in range(count):
                row = moving[place]
                node = np.uint32(nodes[row])
                line = np.uint32(lines[node])
                side = dot(starts, indices, values, np.int64(row), normals, np.int64(line)) > cuts[line]
                nodes[row] = child = children[node, np.uint32(side)]
                moving[np.uint32(left)] = row
                left += lines[np.uint32(child)] >= 0
            count = left
