"""L-BFGS on an objective that is not convex. What it learns on a sample carries over to the next stage."""

from collections.abc import Sequence

import numpy as np

from firesteel.algorithms.linear.lbfgs import Lbfgs
from firesteel.algorithms.linear.objective import Solver
from firesteel.algorithms.linear.search import Place, search, visit
from firesteel.algorithms.networks.schedule import Batch, Fit, Learning, Stage, has_levelled, on, ridge
from firesteel.core.arrays import Array

_NO_PENALTY = ridge(0.0)
_PATIENCE = 20  # iterations that together must gain less than `tol`, as in Spark
_MOST_STRETCHES = 6
_SMALL_MODEL = 50_000  # weights


def memory_for(weights: int) -> int:
    """More pairs save passes, until going through them costs as much as a pass."""
    return 30 if weights <= _SMALL_MODEL else 10


def quasi_newton(start: Array, stiffness: Array, stages: Sequence[Stage], tol: float) -> Learning[Fit]:
    """`stiffness` guesses the curvature along each weight, up to a common factor."""
    model, point, history, converged = Lbfgs(memory_for(len(start))), start, list[float](), False
    for stage in stages:
        point, converged = yield from on(
            Batch(stage.sample), _stage(model, stiffness, point, history, stage.stop, tol)
        )
    return Fit(point, history, converged or has_levelled(history), bool(np.isfinite(history[-1])))


def _stage(
    model: Lbfgs, stiffness: Array, point: Array, history: list[float], stop: int, tol: float
) -> Solver[tuple[Array, bool]]:
    """Adds to `history`. Returns the last point, and whether it converged."""
    here = yield from visit(point, _NO_PENALTY, False)
    history[-1:] = values = [here.value]  # The same point as the last stage ended on, measured anew.
    while np.isfinite(here.value) and len(history) <= stop:
        stalled = len(values) > _PATIENCE and values[-1 - _PATIENCE] - here.value <= tol * history[0]
        if stalled or np.linalg.norm(here.gradient) <= max(tol * here.value, 1e-8):
            return here.x, True
        if (there := (yield from _step(model, stiffness, here))) is here:
            if not model.pairs:  # Not even the steepest descent gains anything that float32 can show.
                return here.x, True
            model.pairs.clear()
            continue
        step, change = there.x - here.x, there.gradient - here.gradient
        if step @ change > 1e-30:
            model.learn(step, change)
        here = there
        values.append(here.value)
        history.append(here.value)
    return here.x, False


def _step(model: Lbfgs, stiffness: Array, here: Place) -> Solver[Place]:
    """Goes on while the slope stays steep, since on a plateau a short step shows no curvature."""
    # The first step has length 1. Later, a tiny factor leaves the length to the pairs.
    factor = 1e-12 if model.pairs else np.linalg.norm(here.gradient / stiffness)
    direction = model.direction(here.gradient, factor * stiffness, None, None)
    there = yield from search(here, lambda length: here.x + length * direction, 1.0, _NO_PENALTY, False)
    if there.value >= here.value:
        return here
    for _ in range(_MOST_STRETCHES):
        if there.gradient @ direction > 0.9 * (here.gradient @ direction):
            break
        further = yield from visit(here.x + 4 * (there.x - here.x), _NO_PENALTY, False)
        if not further.value < there.value:
            break
        there = further
    return there
