"""Weibull survival times, some of them censored.

With `z = (log time - x·β) / σ`, a row's loss is `exp(z) - event · (z - log σ)`. That is convex in `β / σ` and
`1 / σ`, the coefficients of `z`. So the log of the time is the last feature, and the event is the label.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.detours import intercepted
from firesteel.algorithms.linear.losses import Derivatives
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, Solver
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.series import exp
from firesteel.algorithms.linear.solver import Solution, minimise
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Dense
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

_TIME = -2  # the coordinate of `1 / σ`, before the intercept


def with_time_as_feature(block: Examples) -> Examples:
    """For labels that have a row of log times and a row of events."""
    times = Matrix(block.features.rows, (Dense([block.labels[0]]),))
    return replace(block, features=Matrix.side_by_side([block.features, times]))


@dataclass(frozen=True)
class Times:
    events: float
    longest: float  # as a logarithm

    @staticmethod
    def of(block: Packed) -> "Times":
        return Times(float(block.labels[1].sum()), float(block.labels[0].max()))

    def merge(self, other: "Times") -> "Times":
        return Times(self.events + other.events, max(self.longest, other.longest))


@dataclass(frozen=True)
class Hazard:
    """The loss without its `log σ`."""

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        losses, curvatures = np.empty((2, *scores.shape))
        _hazard(scores[0], labels[1], losses[0], curvatures[0])
        return Derivatives(float(losses.sum()), scores, curvatures)


@kernel(fastmath={"contract"})
def _hazard(scores: Array, events: Array, losses: Array, curvatures: Array) -> None:
    """Replaces each score by its slope."""
    for i in range(len(scores)):
        curvatures[i] = hazard = exp(scores[i])
        losses[i] = hazard - events[i] * min(scores[i], 300.0)
        scores[i] = hazard - events[i]


def fit_survival(
    data: Dataset[Packed], overview: Overview[Times], intercept: bool, tunings: Sequence[Tuning]
) -> list[Fit]:
    """`scale` is σ. Some row must have an event, and the times must leave a spread to explain."""
    moments = overview.moments
    events, std = overview.labels.events / moments.weight, moments.std
    if not intercept:
        std[-1] = math.hypot(std[-1], moments.mean[-1])
    space = Space(overview, intercept, std=std)
    # Near the optimum without features. Newton's steps would be slow to tame a hazard that starts too high.
    start = space.start(math.log(events) - 0.5)
    highest = (overview.labels.longest - space.centre[_TIME]) / std[-1]
    start[_TIME] = 1 / max(1.0, highest / math.log(moments.weight + 1))
    terrain = replace(space.terrain(data.remote), unit=events)

    def with_scale(request: Request) -> Solver[Evaluation]:
        if (sharpness := request.point[_TIME]) <= 0:
            return Evaluation(math.inf, request.point, request.point, None)
        found = yield request
        found.gradient[_TIME] -= events / sharpness
        found.diagonal[_TIME] += events / sharpness**2
        if found.hessian is not None:
            found.hessian[_TIME, _TIME] += events / sharpness**2
        return found._replace(value=found.value - events * math.log(sharpness / std[-1]))

    def solver(t: Tuning) -> Solver[Solution]:
        return intercepted(minimise(start, space.penalty(t), terrain, t.max_iter, t.tol), with_scale)

    return list(map(_in_log_time, space.solve(data, Hazard(), tunings, solver)))


def _in_log_time(fit: Fit) -> Fit:
    scale = 1 / float(fit.coefficients[0, -1])
    return fit._replace(
        coefficients=0.0 - scale * fit.coefficients[:, :-1],
        intercepts=0.0 - scale * fit.intercepts,
        scale=scale,
    )
