"""What one pass learns of each class, and the distributions that follow from it."""

from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.products import class_sums
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.memory import check_fits
from firesteel.core.room import empty

_VARIANCE_FLOOR = 1e-9  # as a share of the largest variance of a feature
_NEVER = -1e30  # The complement model ignores its priors, so only its weights can rule a class out.


class Distributions(NamedTuple):
    """Each has a row for every class up to the highest. One that never occurred has a prior of zero."""

    pi: Array
    theta: Array
    sigma: Array | None = None


@dataclass(frozen=True)
class Counts:
    """By class: its rows, their weight, and the weighted sum of their features."""

    rows: Array
    weights: Array
    sums: Array

    @staticmethod
    def of(block: Examples) -> "Counts":
        codes = block.labels.astype(np.intp)
        rows = np.bincount(codes)
        _check_size(len(rows), block.features.width)
        weights = np.ones(len(codes)) if block.weights is None else block.weights
        return Counts(
            rows, np.bincount(codes, weights), class_sums(block.features, codes, len(rows), weights)
        )

    def merge(self, other: "Counts") -> "Counts":
        short, long = (self, deepcopy(other)) if len(other.rows) > len(self.rows) else (other, self)
        for total, part in zip(vars(long).values(), vars(short).values()):
            total[: len(part)] += part
        return long

    def distributions(self, kind: str, smoothing: float) -> Distributions:
        seen, sums, width = self.rows > 0, self.sums, self.sums.shape[1]
        with np.errstate(divide="ignore"):
            pi = np.log(seen * (self.weights + smoothing)) - np.log(
                self.weights.sum() + seen.sum() * smoothing
            )
        if kind == "complement":
            sums = np.maximum(sums.sum(axis=0) - sums, 0.0)
        totals, outcomes = (self.weights, 2) if kind == "bernoulli" else (sums.sum(axis=1), width)
        theta = empty(*sums.shape)
        for label, total in enumerate(totals):
            added = smoothing if smoothing or total else 1.0  # With nothing to go by, all are equally likely.
            _log_shares(sums[label], added, total + outcomes * added, theta[label])
        if kind == "complement":
            np.negative(theta, out=theta)
            theta[~seen] = _NEVER
        return Distributions(pi, theta)


@kernel
def _log_shares(sums: Array, added: float, total: float, out: Array) -> None:
    """Most words occur in few classes, and all the others share one logarithm."""
    whole = np.log(total)
    unseen = np.log(added) - whole
    for slot in range(len(sums)):
        out[slot] = min(np.log(sums[slot] + added) - whole, 0.0) if sums[slot] else unseen


@dataclass(frozen=True)
class Spreads:
    """The moments of each class, or None where it has no rows."""

    classes: list[Moments | None]

    @staticmethod
    def of(block: Examples) -> "Spreads":
        codes = block.labels.astype(np.intp)
        ends = np.bincount(codes).cumsum()
        _check_size(len(ends), block.features.width)
        order = codes.astype(np.min_scalar_type(len(ends))).argsort(kind="stable")  # a radix sort

        def moments(rows: Array) -> Moments:
            return Moments.of(
                block.features.take(rows), None if block.weights is None else block.weights[rows]
            )

        return Spreads([moments(rows) if len(rows) else None for rows in np.split(order, ends[:-1])])

    def merge(self, other: "Spreads") -> "Spreads":
        return Spreads(
            [a.merge(b) if a and b else a or b for a, b in zip_longest(self.classes, other.classes)]
        )

    @property
    def overall(self) -> Moments:
        return reduce(Moments.merge, filter(None, self.classes))

    def distributions(self) -> Distributions:
        overall = self.overall
        floor = _VARIANCE_FLOOR * (overall.squares.max(initial=0.0) / overall.weight or 1.0)
        with np.errstate(divide="ignore"):
            pi = np.log([each.weight if each else 0.0 for each in self.classes]) - np.log(overall.weight)
        known = [each if each and each.weight else overall for each in self.classes]
        variances = np.array([each.squares / each.weight for each in known])
        return Distributions(pi, np.array([each.mean for each in known]), variances + floor)


def _check_size(classes: int, width: int) -> None:
    check_fits(
        6 * 8 * classes * width,
        f"{classes:,} classes of {width:,} features",
        "Check that the labels are class indices, or use fewer features.",
    )
