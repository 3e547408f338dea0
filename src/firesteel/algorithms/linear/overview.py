"""What the first pass of a linear model learns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from firesteel.algorithms.linear.costs import Work
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.moments import Moments
from firesteel.algorithms.tails import Tail
from firesteel.algorithms.wide_moments import RunningMoments
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset


class Mergeable(Protocol):
    def merge(self, other: Self) -> Self: ...


L = TypeVar("L", bound=Mergeable)


@dataclass(frozen=True)
class Overview(Generic[L]):
    moments: Moments
    labels: L  # whatever the model wants to know of them
    jumps: Array
    covered: dict[tuple[int, int], float]  # as in `Design.coverage`, but as weights
    work: Work
    has_tails: bool


def survey(data: Dataset[Packed], labels: Callable[[Packed], L]) -> Overview[L]:
    """One pass."""
    found = data.aggregate(partial(_Findings.of, labels), _Findings.merge)
    moments, jumps = found.moments.total(), found.jumps.whole()
    return Overview(moments, found.labels, jumps, found.covered, found.work, found.has_tails)


@dataclass(frozen=True)
class _Jumps:
    """The largest size for each slot, of which a block with a tail names some."""

    width: int
    slots: Array | None
    sizes: Array

    def whole(self) -> Array:
        return self.sizes if self.slots is None else self._added_to(np.zeros(self.width))

    def merge(self, other: "_Jumps") -> "_Jumps":
        return _Jumps(self.width, None, other._added_to(self.whole()))

    def _added_to(self, sizes: Array) -> Array:
        if self.slots is None:
            return np.maximum(sizes, self.sizes)
        np.maximum.at(sizes, self.slots, self.sizes)
        return sizes


@dataclass(frozen=True)
class _Findings:
    """An overview in the making."""

    moments: RunningMoments
    labels: Any
    jumps: _Jumps
    covered: dict[tuple[int, int], float]
    work: Work
    has_tails: bool

    @staticmethod
    def of(labels: Callable[[Packed], Any], block: Packed) -> "_Findings":
        design, moments, tail = block.design, block.moments, block.tail
        covered = {span: share * moments.weight for span, share in design.coverage(moments.mean).items()}
        jumps = _Jumps(len(design.scale), None, design.jumps())
        if tail:
            sizes = np.append(jumps.sizes[:-1], abs(tail.values))
            jumps = _Jumps(tail.width + 1, np.append(tail.head_slots, tail.slots), sizes)
            covered = _covered(covered, tail, block.weights)
        work = Work.of(design, len(tail.values) if tail else 0)
        running = RunningMoments(moments, tail, block.weights)
        return _Findings(running, labels(block), jumps, covered, work, tail is not None)

    def merge(self, other: "_Findings") -> "_Findings":
        return _Findings(
            self.moments.merge(other.moments),
            self.labels.merge(other.labels),
            self.jumps.merge(other.jumps),
            {span: own + other.covered[span] for span, own in self.covered.items() if span in other.covered},
            self.work.merge(other.work),
            self.has_tails or other.has_tails,
        )


def _covered(
    in_head: dict[tuple[int, int], float], tail: Tail, weights: Array | None
) -> dict[tuple[int, int], float]:
    places, slots, values = tail.head_slots.tolist(), tail.slots, tail.values
    found = {(places[low], places[high - 1] + 1): own for (low, high), own in in_head.items() if low < high}
    filling = (values > 0) * tail.entry_weights(weights)
    for low, high in tail.code_spans if (values >= 0).all() else ():
        found[low, high] = float(filling[(slots >= low) & (slots < high)].sum())
    return found


@dataclass(frozen=True)
class ClassWeights:
    """The weight of each class, up to the highest that occurs."""

    weights: Array

    @staticmethod
    def of(block: Packed) -> "ClassWeights":
        return ClassWeights(np.bincount(block.labels.astype(np.intp), block.weights).astype(np.float64))

    def merge(self, other: "ClassWeights") -> "ClassWeights":
        short, long = sorted((self.weights, other.weights), key=len)
        return ClassWeights(long + np.pad(short, (0, len(long) - len(short))))
