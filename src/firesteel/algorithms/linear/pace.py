"""Reads a solver's steps to tell how far the next should go, and when to stop."""

import math
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.objective import Evaluation
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.terrain import Terrain
from firesteel.core.arrays import Array

_ROUNDING = 1e-17  # a gain that no sum can show, as a share of the loss
_SLACK = 1e4  # how far the squared slope may exceed the gain that is enough


class Step(NamedTuple):
    """A step that is proposed, and the place that it starts from."""

    stride: Array  # how far each coordinate would move
    gain: float  # what the objective should lose
    steepest: Array
    loss: Evaluation

    @property
    def fresh(self) -> bool:
        """Whether it comes from the Hessian at this very point."""
        return self.loss.hessian is not None


class Pace:
    """`unit` is the loss at the start."""

    def __init__(self, penalty: Penalty, terrain: Terrain, tol: float, unit: float) -> None:
        self.penalty, self.terrain, self.tol, self.unit = penalty, terrain, tol, unit
        self.enough = max(tol**2, _ROUNDING) * unit
        self.gains: list[float] = []
        # With no Hessian and no penalty, only a slope that will not fade betrays nearly collinear numbers.
        numbers = np.count_nonzero(terrain.jumps[0, :-1] == 0)
        blind = terrain.hessian_price == math.inf and not penalty.pulls and numbers > 1
        self.slack = 1e-2 if blind else _SLACK

    def record(self, step: Step) -> None:
        self.gains.append(max(step.gain, _ROUNDING * self.unit))

    @property
    def _rate(self) -> float:
        return self.gains[-1] / self.gains[-2] if len(self.gains) > 1 else 1.0

    def is_near(self, step: Step) -> bool:
        """Whether a fit that cannot go on has as good as converged."""
        return step.gain <= max(100 * self.enough, 1e-12 * self.unit) and self._is_level(step, _SLACK)

    def is_last(self, step: Step, history: list[float]) -> bool:
        jumps = self.terrain.jumps.ravel()
        left_after = step.gain * min(max(self._rate, 0.01), 1.0)
        if left_after <= self.enough and self._is_level(step, self.slack):
            if step.fresh or not self.penalty.pulls or step.gain <= _ROUNDING * self.unit:
                return True
            # A rare category hardly shows in the gain, and only a fresh Hessian is sure to have settled it.
            return bool((step.stride * np.maximum(jumps, 1.0)).max() <= 10 * self.tol)
        if self.penalty.pulls or self.terrain.hessian_price < math.inf or len(history) <= 10:
            return False
        # Once a category separates there is no optimum to reach, and L-BFGS would crawl on for ever.
        # Spark too gives up when twenty steps have gained less than `tol`.
        separated = bool((step.loss.diagonal[jumps > 0] < 1e-4 * self.unit).any())
        return separated and history[-11] - history[-1] <= self.tol * self.unit

    def goes_unchecked(self, step: Step) -> bool:
        """Whether a last step is not worth the pass that would show what it gained."""
        return self.terrain.provisional or bool(step.stride.max() <= 1e-3)

    def _is_level(self, step: Step, slack: float) -> bool:
        """Without a Hessian, features that are nearly collinear can make a steep slope promise little."""
        slope = step.steepest
        return step.fresh or bool(slope @ (slope / (self.unit + self.penalty.l2)) <= slack * self.enough)

    def length(self, step: Step) -> float:
        """The multiple of the step to try first."""
        if self.terrain.provisional:
            return 1.0
        if self.penalty.smooth and len(self.gains) == 1:
            return self.terrain.first_length(step.gain)
        if self.penalty.smooth and step.fresh and 0.3 < self._rate < 0.45 and step.gain < 1e-5 * self.unit:
            # Where labels separate, Newton's steps never end, and each gains 1/e of the last. Take many.
            return math.log(step.gain / self.enough) + 1
        return 1.0

    def keeps_hessian(self, step: Step) -> bool:
        """Whether the steps are closing in so fast that the curvature has all but stopped changing."""
        closing = step.gain < 0.03 * self.unit and self._rate < 0.15
        return closing and self.terrain.hessian_price > 1.5 and not self.terrain.jumps.any()

    def steps_left(self, age: int) -> float:
        """At the rate of the last three steps, if the curvature in use is old enough to have taken them."""
        if min(age, len(self.gains)) < 4:
            return 0.0
        fall = math.log(self.gains[-4] / self.gains[-1]) / 3
        return math.log(self.gains[-1] / self.enough) / max(fall, 0.2)
