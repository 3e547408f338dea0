"""Huber regression, which fits the scale of the residuals together with the coefficients.

A row's loss is σ·(1 + H(residual / σ)) / 2, where H is the square up to ε and goes on in a straight line.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from firesteel.algorithms.linear.detours import intercepted
from firesteel.algorithms.linear.least_squares import constant_fit
from firesteel.algorithms.linear.losses import Derivatives
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, Solver
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.solver import Solution, minimise
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.algorithms.linear.terrain import Terrain
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel

_OUTLIER_CURVATURE = 0.01  # of its ceiling, which keeps a step finite when few rows are within ε
_FIRST_FLOOR = 0.03  # of the scale, as a share of the labels' spread
_LAST_FLOOR = 1e-11


@dataclass(frozen=True)
class Huber:
    """At one scale. Its notes are the slope and the curvature by that scale."""

    centre: float  # of the labels
    epsilon: float
    sigma: float

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        weighted, found = weights is not None, np.empty((6, len(labels)))
        settings = self.centre, self.epsilon, self.sigma
        _huber(scores[0], labels, weighted, weights if weighted else labels, *settings, *found)
        sums = found[:3].sum(axis=1)
        return Derivatives(float(sums[0]), scores, found[3:4], notes=sums[1:], beside=(found[4], found[5]))


@kernel(fastmath={"contract"})
def _huber(
    scores: Array,
    labels: Array,
    weighted: bool,
    weights: Array,
    centre: float,
    epsilon: float,
    sigma: float,
    losses: Array,
    sigma_slopes: Array,
    sigma_curvatures: Array,
    curvatures: Array,
    mixed: Array,
    ceilings: Array,
) -> None:
    """Replaces each score by its slope. A ceiling is the curvature of a parabola that lies above the loss."""
    inverse = 1 / sigma
    for i in range(len(scores)):
        weight, z = weights[i] if weighted else 1.0, (scores[i] - (labels[i] - centre)) * inverse
        inside = abs(z) <= epsilon
        clipped = z if inside else math.copysign(epsilon, z)
        curvature = weight * inverse if inside else 0.0
        losses[i] = weight * sigma * (0.5 + clipped * (z - 0.5 * clipped))
        scores[i], sigma_slopes[i] = weight * clipped, weight * 0.5 * (1 - clipped * clipped)
        mixed[i], sigma_curvatures[i] = -curvature * z, curvature * z * z
        ceilings[i] = ceiling = curvature if inside else weight * inverse * epsilon / abs(z)
        curvatures[i] = curvature if inside else _OUTLIER_CURVATURE * ceiling


def fit_huber(
    data: Dataset[Packed],
    overview: Overview[Moments],
    intercept: bool,
    epsilon: float,
    tunings: Sequence[Tuning],
) -> list[Fit]:
    """One fit for each tuning."""
    labels = overview.labels
    if fit := constant_fit(labels, len(overview.moments.mean), intercept):
        return [fit] * len(tunings)
    centre = float(labels.mean[0]) * intercept
    size = math.hypot(math.sqrt(labels.squares[0] / labels.weight), labels.mean[0] - centre)
    space, loss = Space(overview, intercept, scaled=True, size=size), Huber(centre, epsilon, size)
    terrain = space.terrain(data.remote)
    fits = space.solve(data, loss, tunings, partial(_descend, loss, space, terrain))
    return [fit._replace(intercepts=fit.intercepts + centre, scale=fit.scale * size) for fit in fits]


def _descend(loss: Huber, space: Space, terrain: Terrain, tuning: Tuning) -> Solver[Solution]:
    """The first coordinate is the scale, as a multiple of that of `loss`.

    If about half the rows fit exactly, the best scale is zero, and there the loss has corners that would
    trap a solver. So the scale has a floor, which is lowered only when the fit has settled on it.
    """
    penalty, point, floor, before = space.penalty(tuning), space.start(scale=1.0), _FIRST_FLOOR, None
    history: list[float] = []
    while True:
        penalty = replace(penalty, lower=np.append(floor, penalty.lower[1:]))
        steps = minimise(point, penalty, terrain, tuning.max_iter - len(history[1:]), tuning.tol)
        found = yield from intercepted(steps, partial(_at_scale, loss))
        history += found.history[1:] or found.history if history else found.history
        point, scale = found.point, found.point[0]
        held = scale <= 1.01 * floor and floor > _LAST_FLOOR
        if not held or len(history) > tuning.max_iter:
            return Solution(point, np.minimum.accumulate(history).tolist(), found.converged and not held)
        terrain = replace(terrain, unit=max(history[-1], 1e-6 * loss.sigma))
        floor = max(min(floor / 10, _FIRST_FLOOR * history[-1] / loss.sigma), _LAST_FLOOR)
        if before is not None:  # Until a row changes sides, the optimum moves in a straight line.
            point = point + (point - before) * (0.9 * scale / (before[0] - scale))
        before = found.point


def _at_scale(loss: Huber, request: Request) -> Solver[Evaluation]:
    """Adds the scale's derivatives. The curvature is the true one only where Newton's step is safe."""
    size, sigma = loss.sigma, float(request.point[0]) * loss.sigma
    found = yield Request(request.point[1:], request.with_hessian, replace(loss, sigma=sigma))
    assert found.notes is not None
    (slope, curvature), (mixed, ceilings) = found.notes[:2], found.notes[2:].reshape(2, -1)
    inside = curvature * sigma  # the mean square of the standardised residuals that are within ε
    if abs(slope) > 0.25 * inside:
        # Far from its best, the scale goes by itself to where it would be if no row changed sides.
        ratio = math.sqrt(inside / (inside + 2 * slope)) if inside + 2 * slope > 0 else math.inf
        curvature, mixed = slope / (1 - min(ratio, 3.0)) / sigma, 0 * mixed
    # A rare category whose rows are all outliers has too little curvature to stop its step.
    diagonal = np.append(curvature * size**2, np.maximum(found.diagonal * (1 + 1e-12), 0.55 * ceilings))
    if (hessian := found.hessian) is not None:
        hessian = np.pad(hessian, (1, 0))
        hessian[0, 1:] = hessian[1:, 0] = mixed * size
        np.fill_diagonal(hessian, diagonal)
    return Evaluation(found.value, np.append(slope * size, found.gradient), diagonal, hessian)
