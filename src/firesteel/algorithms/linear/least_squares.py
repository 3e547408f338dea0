"""Least squares with Spark's penalty: from one pass that sums every product, or else pass by pass.

Spark standardises the label too. In the label's own units, that divides the L2 penalty by its spread.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.losses import Squared
from firesteel.algorithms.linear.newton import Newton
from firesteel.algorithms.linear.normal import Standardised
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.threads import parallel_map


class Form(NamedTuple):
    """What fits must have in common to share their work."""

    intercept: bool
    exact: (
        bool  # as Spark's normal solver: a variance divides by the weight, and a closed form has no history
    )

    def std(self, moments: Moments) -> Array:
        return np.sqrt(moments.squares / moments.weight) if self.exact else moments.std

    def label_size(self, labels: Moments) -> float:
        return float(self.std(labels)[-1]) or abs(float(labels.mean[-1]))


@dataclass(frozen=True)
class Gram:
    """Of the features and then the label. Every weight must be positive."""

    scatter: Scatter
    squared_weight: float

    @staticmethod
    def of(block: Examples) -> "Gram":
        weights = block.weights
        squared_weight = len(block.labels) if weights is None else weights @ weights
        return Gram(Scatter.of(block.features, weights, block.labels), float(squared_weight))

    def merge(self, other: "Gram") -> "Gram":
        return Gram(self.scatter.merge(other.scatter), self.squared_weight + other.squared_weight)

    def moments(self, slots: slice) -> Moments:
        scatter = self.scatter
        return Moments(
            scatter.rows, self.squared_weight, scatter.mean[slots], scatter.products.diagonal()[slots]
        )

    @property
    def features(self) -> Moments:
        return self.moments(slice(-1))

    @property
    def labels(self) -> Moments:
        return self.moments(slice(-1, None))

    def ridge(self, form: Form, tuning: Tuning) -> Array:
        """The L2 penalty on each coefficient, in the units of the data."""
        sizes = form.std(self.features) if tuning.standardise else np.ones(len(self.features.mean))
        return tuning.l2 / (form.label_size(self.labels) or 1.0) * sizes**2


def label_moments(block: Packed) -> Moments:
    return Moments.of(Matrix(len(block.labels), (Dense([block.labels]),)), block.weights)


def constant_fit(labels: Moments, width: int, intercept: bool) -> Fit | None:
    """The fit to a label that leaves nothing to explain."""
    if labels.squares[0] or not (intercept or labels.mean[0] == 0):
        return None
    return Fit(np.zeros((1, width)), labels.mean.copy(), [0.0], True)


def fit_gram(gram: Gram, form: Form, tunings: Sequence[Tuning]) -> list[Fit]:
    """One fit for each tuning. This reads no data."""
    if fit := constant_fit(gram.labels, len(gram.features.mean), form.intercept):
        return [fit] * len(tunings)
    distinct = list(dict.fromkeys(tunings))
    fits = dict(zip(distinct, parallel_map(_Quadratic(gram, form).fit, distinct)))
    return [fits[tuning] for tuning in tunings]


def fit_by_passes(
    data: Dataset[Packed], overview: Overview[Moments], form: Form, tunings: Sequence[Tuning]
) -> list[Fit]:
    """`fit_gram`, for too many features to square."""
    labels = overview.labels
    if fit := constant_fit(labels, len(overview.moments.mean), form.intercept):
        return [fit] * len(tunings)
    centre, size = float(labels.mean[0]) * form.intercept, form.label_size(labels)
    reach = float(np.hypot(size, labels.mean[0] - centre))
    space = Space(overview, form.intercept, std=form.std(overview.moments), size=reach)
    fits = space.minimise(data, Squared(centre), space.start(), [t._replace(l2=t.l2 / size) for t in tunings])
    return [
        fit._replace(intercepts=fit.intercepts + centre, history=[each / size**2 for each in fit.history])
        for fit in fits
    ]


class _Quadratic:
    """Half the mean squared error, with the features and the label standardised."""

    def __init__(self, gram: Gram, form: Form) -> None:
        self.gram, self.form, scatter = gram, form, gram.scatter
        self.slots = slots = Standardised(scatter, len(scatter.mean) - 1, form.intercept)
        self.size = form.label_size(gram.labels)
        uncentred = 0.0 if form.intercept else scatter.mean[-1] / self.size
        self.pull = scatter.products[-1, slots.live] / scatter.rows / slots.std / self.size
        self.pull += slots.mean * uncentred
        self.at_zero = float(scatter.products[-1, -1] / scatter.rows / self.size**2 + uncentred**2) / 2

    def fit(self, tuning: Tuning) -> Fit:
        slots, form, features = self.slots, self.form, self.gram.features
        sizes = (form.std(features)[slots.live] if tuning.standardise else 1.0) / slots.std
        free = np.full(len(sizes), np.inf)
        penalty = Penalty(tuning.l1 / self.size * sizes, tuning.l2 / self.size * sizes**2, -free, free)
        x, history, converged = np.zeros(len(sizes)), [self.at_zero], True
        if tuning.l1 and len(x):
            x, converged = self._descend(penalty, tuning, history)
        elif len(x) and (form.exact or tuning.max_iter):
            x = slots.factor(penalty.l2).solve(self.pull)
            history = [0.0] if form.exact else [self.at_zero, self._value(x, penalty)]
        coefficients = np.zeros(len(features.mean))
        coefficients[slots.live] = x * self.size / slots.std + 0.0
        intercepts = self.gram.labels.mean - coefficients @ features.mean if form.intercept else np.zeros(1)
        return Fit(coefficients[None], intercepts, history, converged)

    def _value(self, x: Array, penalty: Penalty) -> float:
        return max(self.at_zero + x @ (self.slots.products @ x / 2 - self.pull), 0.0) + penalty.value(x)

    def _descend(self, penalty: Penalty, tuning: Tuning, history: list[float]) -> tuple[Array, bool]:
        """Proximal Newton steps. The first all but reaches the optimum, and the next shows that."""
        products, x = self.slots.products, np.zeros(len(self.pull))
        newton, damping = Newton(products, penalty), 1e-13 * products.diagonal()
        while True:
            gradient = products @ x - self.pull + penalty.l2 * x
            target = newton.target(x, gradient, damping)
            gain = gradient @ (x - target) + penalty.l1 @ (abs(x) - abs(target))
            if gain <= max(tuning.tol**2, 1e-15) * self.at_zero:
                return target if tuning.max_iter else x, True
            if len(history) > tuning.max_iter:
                return x, False
            x = target
            history.append(self._value(x, penalty))
