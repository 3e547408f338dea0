"""A pass over blocks that have tails, in which no block pays for every slot.

A block evaluates its head as usual. It hands its rows' derivatives to the merge, which adds them to the one
table that has a row for each slot. Slots outside the head are centred once, at the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.linear.losses import Derivatives, Loss
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, added, evaluate
from firesteel.algorithms.tails import Tail
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset, Survey, aggregate_all
from firesteel.core.jit import kernel

Pair = tuple[Array, ...]  # each row's slope and curvature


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
        tail, rows, tiles = block.tail, block.design.rows, list[list[Pair]]()
        slots: Any = np.append(tail.head_slots, len(self.scale) - 1) if tail else slice(None)
        key = slots.tobytes() if tail else b""
        rest = np.repeat(self._constant(key, slots), rows, axis=1)
        if tail:
            for weights, out in zip(self.stored, rest):
                _add_product(tail.rows, tail.slots, tail.values, weights, out)

        def loss(scores: Array, labels: Array, weights: Array | None) -> Derivatives:
            scores += rest[:, sum(len(tile[0][0]) for tile in tiles) :][:, : scores.shape[1]]
            found = self.loss(scores, labels, weights)
            tiles.append([*zip(found.slopes, found.curvatures), *([found.beside] if found.beside else [])])
            return found

        head = block.rescaled(self.centre[slots], self.scale[slots])
        found = evaluate(loss, Request(self.point[:, slots].ravel(), False), head)
        pairs = tiles[0] if len(tiles) == 1 else [tuple(np.hstack(each)) for each in zip(*tiles)]
        totals = np.array([(slopes.sum(), curvatures.sum()) for slopes, curvatures in pairs])
        return _Sums(len(self.scale), {key: _Head(slots, found, totals)}, [(tail, pairs)])

    def _constant(self, key: bytes, slots: Any) -> Array:
        """What centring the other slots adds to each score. Most blocks have the same head."""
        if key not in self._constants:
            (others := self.centre.copy())[slots] = 0.0
            self._constants[key] = -(self.stored @ others)[:, None]
        return self._constants[key]


@dataclass
class _Sums:
    width: int
    heads: dict[bytes, _Head]
    waiting: list[tuple[Tail | None, list[Pair]]]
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
            self.table = np.zeros((len(self.waiting[0][1]), self.width, 3))
        for tail, pairs in self.waiting:
            if tail:
                for pair, sums in zip(pairs, self.table):
                    _add_sums(tail.rows, tail.slots, tail.values, *pair, sums.ravel())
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


@kernel(fastmath={"contract"})
def _add_product(rows: Array, slots: Array, values: Array, weights: Array, out: Array) -> None:
    for entry in range(len(slots)):
        out[rows[entry]] += values[entry] * weights[slots[entry]]


@kernel(fastmath={"contract"})
def _add_sums(
    rows: Array, slots: Array, values: Array, slopes: Array, curvatures: Array, sums: Array
) -> None:
    """As in `kernels`, with each slot's three sums one after another."""
    for entry in range(len(slots)):
        at, x = np.uint64(3) * slots[entry], values[entry]
        slope, curvature = slopes[rows[entry]] * x, curvatures[rows[entry]] * x
        sums[at] += slope
        sums[at + np.uint64(1)] += curvature
        sums[at + np.uint64(2)] += curvature * x
