"""Each loss once, as a function of raw scores. It knows nothing of features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from firesteel.algorithms.linear.series import exp, log1p
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


class Derivatives(NamedTuple):
    """A weighted sum of losses, with its first and second derivatives by each score."""

    value: float
    slopes: Array
    curvatures: Array
    coupling: Callable[[int, int], Array] | None = None  # minus the mixed derivative of two outputs
    notes: Array | None = None  # further weighted sums, for the solver
    beside: tuple[Array, Array] | None = None  # further slopes and curvatures, whose sums end the notes


class Loss(Protocol):
    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        """`scores` has a row for each output, and may be overwritten. `labels` may have several rows too."""


@dataclass(frozen=True)
class Squared:
    """Half the squared distance of one output from the label, less `centre`."""

    centre: float = 0.0

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        scores -= labels - self.centre if self.centre else labels
        if weights is None:
            return Derivatives(float(scores[0] @ scores[0]) / 2, scores, np.ones_like(scores))
        slopes = scores * weights
        return Derivatives(float(slopes[0] @ scores[0]) / 2, slopes, weights[None])


@dataclass(frozen=True)
class Binomial:
    """One output: the log odds of label 1. A label may be any share from 0 to 1."""

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        losses, curvatures = np.empty((2, *scores.shape))
        weighted = weights is not None
        _binomial(scores[0], labels, weighted, weights if weighted else labels, losses[0], curvatures[0])
        return Derivatives(float(losses.sum()), scores, curvatures)


@dataclass(frozen=True)
class Multinomial:
    """One output for each class."""

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        weights = np.ones(len(labels)) if weights is None else weights
        (shares, curvatures), (totals, own) = np.empty((2, *scores.shape)), np.empty((2, len(labels)))
        _multinomial(slopes := scores, labels, weights, shares, curvatures, totals, own)
        value = float(weights @ (np.log(totals) - own))
        return Derivatives(value, slopes, curvatures, lambda a, b: weights * shares[a] * shares[b])


@kernel(fastmath={"contract"})
def _multinomial(
    scores: Array, labels: Array, weights: Array, shares: Array, curvatures: Array, totals: Array, own: Array
) -> None:
    """Replaces each score by its slope. `own` gets the label's score, less the highest."""
    highest = np.full(len(labels), -np.inf)
    for k in range(len(scores)):
        for i in range(len(labels)):
            highest[i] = scores[k, i] if scores[k, i] > highest[i] else highest[i]
    for i in range(len(labels)):
        totals[i], own[i] = 0.0, scores[np.uint32(labels[i]), i] - highest[i]
    for k in range(len(scores)):
        for i in range(len(labels)):
            shares[k, i] = exp(scores[k, i] - highest[i])
            totals[i] += shares[k, i]
    for k in range(len(scores)):
        for i in range(len(labels)):
            share = shares[k, i] = shares[k, i] / totals[i]
            curvatures[k, i] = weights[i] * share * (1.0 - share)
            scores[k, i] = weights[i] * (share - (labels[i] == k))


@kernel(fastmath={"contract"})
def _binomial(
    scores: Array, labels: Array, weighted: bool, weights: Array, losses: Array, curvatures: Array
) -> None:
    """Replaces each score by its slope.

    It leaves the sum to NumPy: a loop that stores is vectorised or not by where its arrays happen to lie,
    so the order of a sum inside it would vary from run to run.
    """
    for i in range(len(scores)):
        score = scores[i]
        small = exp(-abs(score))
        limit = 1.0 - labels[i] if score > 0 else -labels[i]  # the slope far out on this side
        weight = weights[i] if weighted else 1.0
        losses[i] = weight * (log1p(small) + limit * score)
        large = 1.0 / (1.0 + small)
        scores[i] = weight * (limit + (-small if score > 0 else small) * large)
        curvatures[i] = weight * small * large * large
