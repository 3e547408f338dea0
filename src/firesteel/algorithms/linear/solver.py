"""Minimises a convex loss plus a penalty in few passes.

Where a Hessian is cheap, every step is Newton's. Otherwise L-BFGS goes first, and a Hessian is bought when
the steps since the last one have cost as much, or when the steps still needed look set to.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.lbfgs import Lbfgs
from firesteel.algorithms.linear.newton import Newton
from firesteel.algorithms.linear.objective import Evaluation, Solver
from firesteel.algorithms.linear.pace import Pace, Step
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.search import Place, flat_change, search, visit
from firesteel.algorithms.linear.terrain import Terrain
from firesteel.core.arrays import Array

_CHEAP = 3.0  # a Hessian's price, in passes
_LONGEST_JUMP = 5.0  # in a score


class Solution(NamedTuple):
    point: Array
    history: list[float]  # the objective at the start and after each iteration
    converged: bool


def minimise(
    start: Array,
    penalty: Penalty,
    terrain: Terrain,
    max_iter: int,
    tol: float,
    follow: Callable[[Evaluation], Penalty] | None = None,
) -> Solver[Solution]:
    """An iteration is one step from a fresh Hessian, or two other steps.

    `follow` gives the penalty anew before each step, for a model that is a fixed point and not a minimum.
    """
    price, jumps = terrain.hessian_price, terrain.jumps.ravel()
    here = yield from visit(np.clip(start, penalty.lower, penalty.upper), penalty, price <= _CHEAP)
    unit, history = terrain.unit or max(here.loss.value, 1e-100), [here.value]
    pace = Pace(penalty, terrain, tol, unit)
    model: Lbfgs | Newton = Lbfgs()
    age, half_done, caution = 0, False, 1.0
    while True:
        if follow:
            here = Place.of(here.x, here.loss, penalty := follow(here.loss))
        if here.loss.hessian is not None:
            model, age = Newton(here.loss.hessian, penalty), 0
        steepest = penalty.steepest(here.x, here.gradient)
        # The same for every coordinate, so that collinear features share their effect as they do in Spark.
        even = caution * (1e-10 * unit + 1e-6 * math.sqrt(steepest @ steepest))
        # A rare category is too light for the line search to notice when its step overshoots.
        damping = np.maximum(abs(steepest) * jumps / _LONGEST_JUMP - here.loss.diagonal - penalty.l2, even)
        path = _path(model, here, steepest, penalty, terrain, damping)
        target = path(1.0)
        step = Step(abs(target - here.x), abs(flat_change(here, target, penalty)) / 2, steepest, here.loss)
        if even * (step.stride @ step.stride) > step.gain / 2:  # The damping holds it back, not the data.
            caution = max(caution / 100, 1e-8)
        if not half_done and len(history) > max_iter:
            return Solution(here.x, history, pace.is_near(step))

        pace.record(step)
        age += 1
        if (last := pace.is_last(step, history)) and pace.goes_unchecked(step):
            moved = here._replace(x=target, value=here.value - step.gain)
        elif last:
            moved = yield from search(here, path, 1.0, penalty, with_hessian=False)
        else:
            buy = price <= max(_CHEAP, age, pace.steps_left(age) / 2)
            buy = buy and not (isinstance(model, Newton) and pace.keeps_hessian(step))
            moved = yield from search(here, path, pace.length(step), penalty, with_hessian=buy)
        if moved is here:
            if last or step.fresh or (isinstance(model, Lbfgs) and not model.pairs):
                return Solution(here.x, history, last or pace.is_near(step))
            model = Lbfgs()  # What was learnt misleads.
            continue

        if half_done:
            history.pop()
        history.append(moved.value)
        if last:
            return Solution(moved.x, history, True)
        if moved.loss.hessian is None:
            model.learn(*_secant(here, moved))
        here, half_done = moved, not (half_done or step.fresh)


def _secant(here: Place, there: Place) -> tuple[Array, Array]:
    """A step and the change of the gradient, scaled to the curvature at its end by the cubic through both."""
    step, change = there.x - here.x, there.gradient - here.gradient
    if (mean_curvature := step @ change) > 1e-8 * abs(here.loss.value):  # Otherwise rounding would decide.
        fall = here.loss.value - there.loss.value
        bend = 6 * fall + 3 * (here.loss.gradient + there.loss.gradient) @ step
        change *= np.clip(1 + bend / mean_curvature, 0.5, 1.5)
    return step, change


def _path(
    model: Lbfgs | Newton, here: Place, steepest: Array, penalty: Penalty, terrain: Terrain, damping: Array
) -> Callable[[float], Array]:
    """The point for each length of step."""
    x = here.x
    if isinstance(model, Newton):
        target = model.target(x, here.gradient, damping)
        return lambda length: target if length == 1 else x + length * (target - x)
    diagonal = terrain.preconditioner(here.loss.diagonal) + penalty.l2 + damping
    valleys = partial(terrain.along_valleys, diagonal=here.loss.diagonal, l2=penalty.l2)
    if penalty.smooth:
        direction = model.direction(steepest, diagonal, None, valleys)
        return lambda length: x + length * direction
    lower, upper = penalty.face(x, steepest)
    # The floor of a scale, which comes first, is in the way of no valley.
    is_open = not penalty.l1.any() and np.isinf([lower[1:], upper[1:]]).all() and lower[0] < upper[0]
    direction = model.direction(steepest, diagonal, lower < upper, valleys if is_open else None)
    return lambda length: np.clip(x + length * direction, lower, upper)
