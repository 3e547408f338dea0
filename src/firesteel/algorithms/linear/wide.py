"""A pass over blocks that have tails, in which no block pays for every slot.

A block evaluates its head as usual. It hands its rows' derivatives to the merge, which adds them to the one
table that has a row for each slot. Slots outside the head are centred once, at the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.linear import kernels
from firesteel.algorithms.linear.losses import Derivatives, Loss
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, added, evaluate
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset, Survey, aggregate_all
from firesteel.core.jit import kernel


def evaluate_wide(
    data: Dataset[Packed], loss: Loss, centre: Array, scale: Array, requests: Sequence[Request]
) -> list[Evaluation]:
    """Weighted sums over `(features - centre) * scale`, without Hessians."""
    queries = [
        _Query(each.loss or loss, each.point.reshape(-1, len(scale)), centre, scale) for each in requests
    ]
    found = aggregate_all(data, [Survey(query.summarise, _Sums.merge) for query in queries])
    return [sums.finish(centre, scale, len(query.point)) for sums, query in zip(found, queries)]


class _Head(NamedTuple):
    """The sums over the blocks whose heads have these slots."""

    slots: Any
    evaluation: Evaluation
    totals: Array  # of the slopes and of the curvatures, for each output and then for `beside`


class _Query:
    def __init__(self, loss: Loss, point: Array, centre: Array, scale: Array) -> None:
        self.loss, self.point, self.centre, self.scale = loss, point, centre, scale
        self.stored = point * scale
        self._constants: dict[bytes, Array] = {}

    def summarise(self, block: Packed) -> "_Sums":
        slots: Any = np.append(block.tail.head_slots, len(self.scale) - 1) if block.tail else slice(None)
        key, tiles = slots.tobytes() if block.tail else b"", list[_Derived]()
        loss = partial(self._with_tail, block, self._constant(key, slots), tiles)
        head = block.rescaled(self.centre[slots], self.scale[slots])
        found = evaluate(loss, Request(self.point[:, slots].ravel(), False), head)
        totals = sum(np.array([(a.sum(), b.sum()) for a, b in tile.pairs]) for tile in tiles)
        return _Sums(len(self.scale), {key: _Head(slots, found, np.asarray(totals))}, tiles)

    def _constant(self, key: bytes, slots: Any) -> Array:
        """What centring the other slots adds to each score. Most blocks have the same head."""
        if key not in self._constants:
            (others := self.centre.copy())[slots] = 0.0
            self._constants[key] = -(self.stored @ others)[:, None]
        return self._constants[key]

    def _with_tail(
        self, block: Packed, constant: Array, tiles: list["_Derived"], scores: Array, *rest: Any
    ) -> Derivatives:
        """The loss of the next tile, which it notes in `tiles`."""
        low, entries = sum(len(tile.pairs[0][0]) for tile in tiles), None
        if block.tail:
            starts, slots, values = block.tail.entries.entries
            entries = starts[low : low + scores.shape[1] + 1].view(np.uint64), slots.view(np.uint32), values
            scores += constant
            for weights, out in zip(self.stored, scores):
                kernels.sparse_product(*entries, weights, out)
        found = self.loss(scores, *rest)
        pairs = [*zip(found.slopes, found.curvatures), *([found.beside] if found.beside else [])]
        tiles.append(_Derived(entries, pairs))
        return found


class _Derived(NamedTuple):
    """A tile's tail, and its rows' slopes and curvatures."""

    entries: tuple[Array, Array, Array] | None
    pairs: list[tuple[Array, Array]]


@dataclass
class _Sums:
    width: int
    heads: dict[bytes, _Head]
    waiting: list[_Derived]
    table: Array = field(default_factory=lambda: np.empty(0))

    def merge(self, other: "_Sums") -> "_Sums":
        for key, head in other.heads.items():
            if ours := self.heads.get(key):
                head = _Head(head.slots, added(ours.evaluation, head.evaluation), ours.totals + head.totals)
            self.heads[key] = head
        self.waiting += other.waiting
        self._enter()
        if len(other.table):
            self.table += other.table
        return self

    def _enter(self) -> None:
        if not len(self.table):
            self.table = np.zeros((len(self.waiting[0].pairs), self.width, 3))
        for entries, pairs in self.waiting:
            for pair, sums in zip(pairs, self.table) if entries else ():
                kernels.sparse_sums(*entries or (), *pair, sums)
        self.waiting = []

    def finish(self, centre: Array, scale: Array, outputs: int) -> Evaluation:
        self._enter()
        heads = list(self.heads.values())
        inside = np.zeros((len(self.table), self.width, 2))
        for head in heads:
            inside[:, head.slots] += head.totals[:, None]
        gradient, diagonal = found = np.empty((2, len(self.table), self.width))
        for each in zip(self.table, inside, gradient, diagonal):
            _outside_heads(centre, scale, *each)
        notes = None
        for slots, own, _ in heads:
            gradient[:outputs, slots] += own.gradient.reshape(outputs, -1)
            diagonal[:outputs, slots] += own.diagonal.reshape(outputs, -1)
            if own.notes is not None:
                count = len(own.notes) - 2 * len(own.gradient) // outputs * (len(self.table) - outputs)
                notes = own.notes[:count] + (0.0 if notes is None else notes)
                if len(self.table) > outputs:
                    found[:, outputs][:, slots] += own.notes[count:].reshape(2, -1)
        notes = None if notes is None else np.append(notes, found[:, outputs:])
        value = sum(head.evaluation.value for head in heads)
        return Evaluation(value, gradient[:outputs].ravel(), diagonal[:outputs].ravel(), None, notes)


@kernel
def _outside_heads(
    centre: Array, scale: Array, sums: Array, inside: Array, gradient: Array, diagonal: Array
) -> None:
    """The intercept is in every head, so any other slot that is gets exactly zero."""
    for j in range(len(scale)):
        slope, curvature, c = inside[-1, 0] - inside[j, 0], inside[-1, 1] - inside[j, 1], centre[j]
        gradient[j] = scale[j] * (sums[j, 0] - c * slope)
        diagonal[j] = scale[j] * scale[j] * (sums[j, 2] - 2 * c * sums[j, 1] + c * c * curvature)
