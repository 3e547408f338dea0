"""Generalised linear models, with Spark's penalty.

Spark penalises each reweighted least-squares problem, after dividing it by its own weight. So the penalty
is on unstandardised coefficients, and its strength follows the mean working weight as the fit goes on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.detours import intercepted
from firesteel.algorithms.linear.deviances import Deviance
from firesteel.algorithms.linear.families import PowerLink, Response, ShareLink, Tweedie
from firesteel.algorithms.linear.least_squares import label_moments
from firesteel.algorithms.linear.losses import Derivatives, Loss, Squared
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, Solver
from firesteel.algorithms.linear.overview import Overview, survey
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.solver import Solution, minimise
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException

_STEPS_TO_START = 3  # Spark does not count the fit that it starts from either.
_SMALL_STEPS = 4  # iterations without a Hessian that count as one
_SOFTNESSES = (1e-1, 3e-3, 1e-4, 3e-6, 1e-7)  # of the edge at a mean of 0, by the typical label


@dataclass(frozen=True)
class Targets:
    """What the first pass learns of labels and offsets."""

    labels: Moments
    offsets: tuple[
        float, float, float
    ]  # the least, the weighted sum, and the log of that sum of exponentials

    @staticmethod
    def of(block: Packed) -> "Targets":
        if block.labels.ndim == 1:
            return Targets(label_moments(block), (0.0, 0.0, math.log(block.moments.weight)))
        labels, offsets = block.labels
        weights, top = 1.0 if block.weights is None else block.weights, offsets.max()
        exposure = top + math.log((weights * np.exp(offsets - top)).sum())
        moments = label_moments(replace(block, labels=labels))
        return Targets(moments, (offsets.min(), (weights * offsets).sum(), exposure))

    def merge(self, other: "Targets") -> "Targets":
        (a, b, c), (x, y, z) = self.offsets, other.offsets
        return Targets(self.labels.merge(other.labels), (min(a, x), b + y, np.logaddexp(c, z)))


def fit_generalized(
    data: Dataset[Packed],
    overview: Overview[Targets],
    response: Response,
    intercept: bool,
    tunings: Sequence[Tuning],
) -> list[Fit]:
    """One fit for each tuning. Every weight must be positive."""
    problem = _Problem(overview, response, intercept, data.remote)
    return problem.space.solve(data, Deviance(response), tunings, problem.solve)


class _Problem:
    def __init__(
        self, overview: Overview[Targets], response: Response, intercept: bool, remote: bool
    ) -> None:
        self.response, self.intercept, self.targets = response, intercept, overview.labels
        labels, link = self.targets.labels, response.link
        variance = labels.squares[0] / labels.weight
        self.typical = typical = _typical(response, labels.mean[0], variance)
        self.restricted = isinstance(link, PowerLink) and link.power != 0  # Some scores stand for no mean.
        self.space = Space(
            overview, intercept, size=abs(float(link.score(typical))) if self.restricted else 1.0
        )
        # The loss lacks its constant, so its size comes from how much the labels vary.
        rarer = min(typical, 1 - typical) if isinstance(link, ShareLink) else typical
        unit = min(max(variance / 2, 1e-6 * rarer**2), rarer**2) / response.family.variance(typical)
        self.terrain = replace(self.space.terrain(remote), unit=float(unit))

    def solve(self, tuning: Tuning) -> Solver[Solution]:
        penalty = self.space.penalty(tuning._replace(standardise=False))

        def follow(found: Evaluation) -> Penalty:
            assert found.notes is not None
            return replace(penalty, l2=penalty.l2 * found.notes[0])

        start = self.space.start(self._intercept()) if self.intercept else (yield from self._guess())
        limit = tuning.max_iter * (_SMALL_STEPS if self.terrain.hessian_price == math.inf else 1)
        limits, moving = (limit + _STEPS_TO_START, tuning.tol), follow if tuning.l2 else None
        history: list[float] = []
        for loss in self._losses():
            steps = minimise(start, penalty, self.terrain, *limits, moving)
            start, values, converged = yield from intercepted(steps, partial(_served_by, loss))
            history = history[:-1] + values
        return Solution(start, history, converged)

    def _losses(self) -> list[Deviance]:
        """Each is minimised from where the last one ended."""
        if self.response != Response(Tweedie(1.0), PowerLink(1.0)):
            return [Deviance(self.response)]
        return [Deviance(self.response, share * float(self.typical)) for share in _SOFTNESSES]

    def _intercept(self) -> float:
        """One that predicts about the typical label, and leaves every row a valid score."""
        (least, total, exposure), weight = self.targets.offsets, self.targets.labels.weight
        link = self.response.link
        shift = (
            least
            if self.restricted
            else exposure - math.log(weight)
            if link == PowerLink(0)
            else total / weight
        )
        return float(link.score(self.typical) - shift)

    def _guess(self) -> Solver[Array]:
        """Without an intercept, zero is a poor start and may be no valid one."""
        point, terrain = self.space.start(), replace(self.terrain, unit=None)
        if isinstance(self.response.link, ShareLink):
            return point
        free = self.space.penalty(Tuning(0.0, 0.0, True, 0, 0.0))
        for lifting in (False, True):
            loss = _Nearness(self.response, self.typical, lifting)
            point = (
                yield from intercepted(minimise(point, free, terrain, 20, 1e-2), partial(_served_by, loss))
            ).point
            if not self.restricted or (yield Request(point, False)).value < math.inf:
                return point
        raise IllegalArgumentException(
            "this link needs a positive score for every row, and no coefficients were found that give one. "
            "Set fitIntercept=True, or use the log link."
        )


def _served_by(loss: Loss, request: Request) -> Solver[Evaluation]:
    return (yield request._replace(loss=loss))


def _typical(response: Response, mean: float, variance: float) -> Array:
    """The mean label, or the nearest value that has a finite score."""
    if response.family != Tweedie(0.0):
        inside = mean > 0 and isinstance(response.family, Tweedie)
        return np.array(mean) if inside else response.family.project(np.array(mean))
    sign = -1 if mean < 0 and response.link == PowerLink(-1.0) else 1
    return np.array(sign * max(sign * mean, math.sqrt(variance) / 10) or 1.0)


@dataclass(frozen=True, eq=False)
class _Nearness:
    """The squared distance from a score that suits the label. If `lifting`, only a lower score counts."""

    response: Response
    typical: Array
    lifting: bool

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        labels, offsets = labels if labels.ndim == 2 else (labels, 0.0)
        means = (np.where(labels * self.typical > 0, labels, 0.0) + self.typical) / 2
        targets = self.response.link.score(means) - offsets
        return Squared()(scores, targets, 1.0 * (scores[0] < targets) if self.lifting else weights)


def null_deviance(rows: Dataset[Examples], response: Response, intercept: bool) -> float:
    """The least deviance that rows without features can have."""
    with rows.map(Packed.of).persist() as data:
        score = 0.0
        if intercept:
            exactly = Tuning(0.0, 0.0, True, 100, 1e-8)
            score = fit_generalized(data, survey(data, Targets.of), response, True, [exactly])[0].intercepts[
                0
            ]
        return data.aggregate(partial(_deviance_at, response, score), add)


def _deviance_at(response: Response, score: float, block: Packed) -> float:
    labels, offsets = block.labels if block.labels.ndim == 2 else (block.labels, np.zeros(1))
    with np.errstate(all="ignore"):
        deviances = response.family.deviance(labels, response.means(score + offsets))
        return float((deviances if block.weights is None else deviances * block.weights).sum())
