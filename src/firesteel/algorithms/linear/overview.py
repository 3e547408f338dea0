"""What the first pass of a linear model learns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from firesteel.algorithms.linear.costs import Work
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.moments import Moments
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

    def merge(self, other: "Overview[L]") -> "Overview[L]":
        return Overview(
            self.moments.merge(other.moments),
            self.labels.merge(other.labels),
            np.maximum(self.jumps, other.jumps),
            {span: own + other.covered[span] for span, own in self.covered.items() if span in other.covered},
            self.work.merge(other.work),
        )


def survey(data: Dataset[Packed], labels: Callable[[Packed], L]) -> Overview[L]:
    """One pass."""
    return data.aggregate(partial(_overview, labels), Overview.merge)


def _overview(labels: Callable[[Packed], Any], block: Packed) -> Overview[Any]:
    design, moments = block.design, block.moments
    covered = {span: share * moments.weight for span, share in design.coverage(moments.mean).items()}
    return Overview(moments, labels(block), design.jumps(), covered, Work.of(design))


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
