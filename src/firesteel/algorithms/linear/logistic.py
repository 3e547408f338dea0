"""Logistic regression, with Spark's choice among equal optima."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from firesteel.algorithms.linear.losses import Binomial, Multinomial
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import ClassWeights, Overview
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Shape:
    """What fits must have in common to share passes. Bounds have a row per output, intercept last."""

    outputs: int
    multinomial: bool
    intercept: bool
    bounds: tuple[Array, Array] | None


def fit_logistic(
    data: Dataset[Packed], overview: Overview[ClassWeights], shape: Shape, tunings: Sequence[Tuning]
) -> list[Fit]:
    """One fit for each tuning."""
    weights = overview.labels.weights
    if shape.intercept and not shape.bounds and np.count_nonzero(weights) == 1:
        return [_certain(int(weights.argmax()), len(overview.moments.mean), shape)] * len(tunings)
    space = Space(overview, shape.intercept, outputs=shape.outputs, bounds=shape.bounds)
    contrasts = len(weights) - 1 if space.centred and not overview.jumps.any() else 0
    terrain = replace(space.terrain(data.remote), relative=shape.multinomial, contrasts=contrasts)
    loss = Multinomial() if shape.multinomial else Binomial()
    fits = space.minimise(data, loss, space.start(_log_odds(weights, shape)), tunings, terrain)
    return list(map(_centred, fits, tunings)) if shape.multinomial and not shape.bounds else fits


def _certain(label: int, width: int, shape: Shape) -> Fit:
    """With a single label, an infinite intercept is the optimum."""
    if shape.multinomial:
        intercepts = np.where(np.arange(shape.outputs) == label, np.inf, 0.0)
    else:
        intercepts = np.array([np.inf if label else -np.inf])
    return Fit(np.zeros((shape.outputs, width)), intercepts, [0.0], True)


def _log_odds(class_weights: Array, shape: Shape) -> Array | float:
    """Intercepts that predict the share of each class."""
    weights = np.pad(class_weights, (0, shape.outputs + 1))
    if shape.multinomial:
        logs = np.log1p(weights[: shape.outputs])
        return logs - logs.mean()
    return np.log(weights[1] / weights[0]) if weights[:2].all() else 0.0


def _centred(fit: Fit, tuning: Tuning) -> Fit:
    """Adding the same to every class changes no probability. Only L1 prefers a mean other than zero."""
    coefficients = fit.coefficients if tuning.l1 else fit.coefficients - fit.coefficients.mean(axis=0)
    return fit._replace(coefficients=coefficients, intercepts=fit.intercepts - fit.intercepts.mean())
