"""L-BFGS on an objective that is not convex. What it learns on a sample carries over to the next stage."""

from collections.abc import Sequence

import numpy as np

from firesteel.algorithms.linear.lbfgs import Lbfgs
from firesteel.algorithms.linear.objective import Solver
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.search import Place, search, visit
from firesteel.algorithms.networks.schedule import Batch, Fit, Learning, Stage, has_levelled, on
from firesteel.core.arrays import Array

_PATIENCE = 20  # iterations that together must gain less than `tol`, as in Spark
_MOST_STRETCHES = 6
_SMALL_MODEL = 50_000  # weights


class QuasiNewton:
    """`stiffness` guesses the curvature along each weight, up to a common factor."""

    def __init__(self, stiffness: Array, penalty: Penalty, tol: float) -> None:
        self.stiffness, self.penalty, self.tol = stiffness, penalty, tol
        # More pairs save passes, until going through them costs as much as a pass.
        self.model = Lbfgs(30 if len(stiffness) <= _SMALL_MODEL else 10)
        self.losses: list[float] = []

    def learn(self, point: Array, stages: Sequence[Stage]) -> Learning[Fit]:
        """The history leaves out the penalty."""
        converged = False
        for stage in stages:
            point, converged = yield from on(Batch(stage.sample), self._stage(point, stage.stop))
        return Fit(point, self.losses, converged, bool(np.isfinite(self.losses[-1])))

    def _stage(self, point: Array, stop: int) -> Solver[tuple[Array, bool]]:
        """The last point, and whether it converged."""
        here = yield from visit(point, self.penalty, False)
        self.losses[-1:], values = [here.loss.value], [here.value]  # The last stage's end is measured anew.
        while np.isfinite(here.value) and len(self.losses) <= stop:
            gain = values[-1 - _PATIENCE] - here.value if len(values) > _PATIENCE else np.inf
            steepness = np.linalg.norm(here.gradient)
            if gain <= self.tol * self.losses[0] or steepness <= max(self.tol * here.value, 1e-8):
                return here.x, True
            if (there := (yield from self._step(here))) is here:
                if not self.model.pairs:  # Not even the steepest descent gains what float32 can show.
                    return here.x, True
                self.model.pairs.clear()
                continue
            step, change = there.x - here.x, there.gradient - here.gradient
            if step @ change > 1e-30:
                self.model.learn(step, change)
            here = there
            values.append(here.value)
            self.losses.append(here.loss.value)
        return here.x, has_levelled(self.losses, len(self.losses) - len(values))

    def _step(self, here: Place) -> Solver[Place]:
        """Goes on while the slope stays steep, since on a plateau a short step shows no curvature."""
        # The first step has length 1. Later, a tiny factor leaves the length to the pairs.
        factor = 1e-12 if self.model.pairs else np.linalg.norm(here.gradient / self.stiffness)
        direction = self.model.direction(here.gradient, factor * self.stiffness, None, None)
        there = yield from search(here, lambda length: here.x + length * direction, 1.0, self.penalty, False)
        if there.value >= here.value:
            return here
        for _ in range(_MOST_STRETCHES):
            if there.gradient @ direction > 0.9 * (here.gradient @ direction):
                break
            further = yield from visit(here.x + 4 * (there.x - here.x), self.penalty, False)
            if not further.value < there.value:
                break
            there = further
        return there
