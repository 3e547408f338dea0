"""The line search, for any solver that yields requests."""

from collections.abc import Callable
from typing import NamedTuple

from firesteel.algorithms.linear.objective import Evaluation, Request, Solver
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.core.arrays import Array


class Place(NamedTuple):
    """A point, with the whole objective and the gradient of its smooth part."""

    x: Array
    value: float
    gradient: Array
    loss: Evaluation

    @staticmethod
    def of(x: Array, loss: Evaluation, penalty: Penalty) -> "Place":
        return Place(x, loss.value + penalty.value(x), loss.gradient + penalty.l2 * x, loss)


def visit(x: Array, penalty: Penalty, with_hessian: bool) -> Solver[Place]:
    loss = yield Request(x, with_hessian)
    return Place.of(x, loss, penalty)


def flat_change(here: Place, x: Array, penalty: Penalty) -> float:
    """The change of the objective on the way to `x`, if its smooth part were flat."""
    return float(
        here.gradient @ (x - here.x) + (0.0 if penalty.smooth else penalty.l1 @ (abs(x) - abs(here.x)))
    )


def search(
    here: Place, path: Callable[[float], Array], length: float, penalty: Penalty, with_hessian: bool
) -> Solver[Place]:
    """Shorten the step until the objective falls. Returns `here` if it never does."""
    rounding = 1e-15 * abs(here.value)
    for _ in range(40):
        x = path(length)
        if (slope := flat_change(here, x, penalty)) >= 0:
            length /= 2
            continue
        there = yield from visit(x, penalty, with_hessian)
        change = there.value - here.value
        if change <= 1e-4 * slope + rounding:
            return there._replace(value=min(there.value, here.value))
        if -slope <= rounding:
            break
        # The lowest point of the parabola through what is known.
        length *= min(0.5, max(0.1, slope / (2 * (slope - change))))
    return here
