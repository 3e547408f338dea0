"""The support vector machine. Its hinge has a corner, so the solver follows ever sharper rounded ones.

Wide sparse rows try the `dual` first.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.detours import intercepted
from firesteel.algorithms.linear.dual import Ascent, ascend
from firesteel.algorithms.linear.losses import Derivatives
from firesteel.algorithms.linear.objective import Evaluation, Packed, Request, Solver
from firesteel.algorithms.linear.overview import ClassWeights, Overview
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.rows import Rows
from firesteel.algorithms.linear.solver import Solution, minimise
from firesteel.algorithms.linear.space import Fit, Space, Tuning
from firesteel.algorithms.linear.terrain import Terrain
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import current_stage
from firesteel.core.jit import kernel
from firesteel.core.progress import progress

_WIDEST, _NARROWEST = 1.0, 1e-11
_SHRINK, _FASTEST_SHRINK = 3.0, 30.0


@dataclass(frozen=True)
class RoundedHinge:
    """`(u + √(u² + width²)) / 2`, where `u` is how far a row's margin falls short of 1.

    It bends everywhere, so that a Newton step foresees the rows that it will carry over the corner.
    Its notes are the hinge itself, and the duality gap that the optimum at this width leaves.
    """

    width: float

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        found, weighted = np.empty((4, len(labels))), weights is not None
        _rounded(scores[0], labels, weighted, weights if weighted else labels, self.width, *found)
        sums = found[1:].sum(axis=1)
        return Derivatives(float(sums[0]), scores, found[:1], notes=sums[1:])


@kernel(fastmath={"contract"})
def _rounded(
    scores: Array,
    labels: Array,
    weighted: bool,
    weights: Array,
    width: float,
    curvatures: Array,
    losses: Array,
    hinges: Array,
    gaps: Array,
) -> None:
    """Replaces each score by its slope."""
    for i in range(len(scores)):
        sign, half = 1.0 - 2.0 * labels[i], 0.5 * weights[i] if weighted else 0.5
        short = 1.0 + sign * scores[i]
        root = math.sqrt(short * short + width * width)
        inverse = 1.0 / root
        losses[i] = half * (short + root)
        hinges[i] = half * (short + abs(short))
        gaps[i] = half * abs(short) * (1.0 - abs(short) * inverse)
        curvatures[i] = half * (width * inverse) ** 2 * inverse
        scores[i] = half * sign * (1.0 + short * inverse)


def fit_hinge(
    data: Dataset[Packed], overview: Overview[ClassWeights], intercept: bool, tunings: Sequence[Tuning]
) -> list[Fit]:
    """One fit for each tuning."""
    space, shares = Space(overview, intercept), np.append(overview.labels.weights, 0.0)[:2]
    terrain = replace(space.terrain(data.remote), provisional=True)
    # With weak features, nothing beats giving every row the commoner class.
    constant = _Place(2 * shares.min() / shares.sum(), space.start(np.sign(shares[1] - shares[0])))
    ascents = _ascents(data, space, intercept, tunings) if shares.all() else {}

    def solver(tuning: Tuning) -> Solver[Solution]:
        rivals = [constant] if intercept else []
        if ascent := ascents.get(tuning):
            rivals.append(_Place(ascent.objectives[-1], ascent.point))
        path = _Path(space.start(), space.penalty(tuning), terrain, tuning)
        return path.follow(min(rivals, key=lambda each: each.objective, default=None))

    fits = {t: space.fit(_solution(a.point, a.objectives, a.gap, t)) for t, a in ascents.items() if a.near}
    if rest := [tuning for tuning in tunings if tuning not in fits]:
        fits.update(zip(rest, space.solve(data, RoundedHinge(_WIDEST), rest, solver)))
    return [fits[tuning] for tuning in tunings]


def _ascents(
    data: Dataset[Packed], space: Space, intercept: bool, tunings: Sequence[Tuning]
) -> dict[Tuning, Ascent]:
    """What the dual reaches, for the tunings that have one, if the rows suit it and fit in one process."""
    work, width = space.overview.work, len(space.scale)
    wanted = [tuning for tuning in dict.fromkeys(tunings) if tuning.l2 and tuning.max_iter]
    size = 24 * (work.dense_cells + work.scattered_cells) + 100 * work.rows + 50 * work.blocks * width
    if not (wanted and work.suits_single_rows(width) and size <= data.driver_bytes):
        return {}
    blocks, found = space.standardised(data.map(Packed.whole)).collect(), {}
    with progress(f"{current_stage()} sweeps", sum(_passes_in(t.max_iter) for t in wanted)) as advance:
        for standardise in {tuning.standardise for tuning in wanted}:
            # In these units every coefficient has the same penalty.
            sizes = np.sqrt(space.penalty(Tuning(0.0, 1.0, standardise, 0, 0.0)).l2)
            stretch = np.divide(1.0, sizes, out=np.zeros(width), where=sizes > 0)
            rows = Rows.of(blocks, space.overview.moments.weight, stretch)
            for t in wanted:
                if rows and t.standardise == standardise:
                    found[t] = ascend(rows, t.l2, intercept, t.tol, _passes_in(t.max_iter), advance)
    return found


def _passes_in(iterations: int) -> int:
    """Spark's first iterations make long line searches, and ours must get as far."""
    return 3 * iterations + 9 * min(iterations, 4)


def _solution(point: Array, objectives: list[float], left: float, tuning: Tuning) -> Solution:
    """From the best objective after each pass, and how far the last may be above the optimum."""
    history, passes, best = [1.0], len(objectives) - 1, objectives[-1]
    while _passes_in(len(history) - 1) < max(passes, min(tuning.max_iter, 1)):
        history.append(objectives[min(_passes_in(len(history)), passes)])
    return Solution(point, history, min(left, best) <= 100 * max(tuning.tol, 1e-9) * best)


class _Place(NamedTuple):
    objective: float  # with the true hinge
    point: Array
    rounded: float = math.inf
    gap: float = math.inf


class _Stop(Exception):
    """No pass is left, or none is needed."""


class _Path:
    """The optima of narrower and narrower roundings. Of all the points that it visits, it keeps the best."""

    def __init__(self, start: Array, penalty: Penalty, terrain: Terrain, tuning: Tuning) -> None:
        self.penalty, self.terrain, self.tuning = penalty, terrain, tuning
        self.best = self.lowest = _Place(1.0, start)
        self.objectives: list[float] = []  # the best so far, after each pass
        self.left = math.inf  # an estimate of how far the objective is above its optimum
        self.newton = terrain.hessian_price < math.inf
        # What a stage may leave to gain, as a share of its gap. Only Newton's steps come by digits cheaply.
        self.settled = 1e-4 if self.newton else 1e-2

    def follow(self, rival: _Place | None) -> Solver[Solution]:
        with suppress(_Stop):
            yield from self._narrow(rival)
        return _solution(self.best.point, self.objectives, self.left, self.tuning)

    def _narrow(self, rival: _Place | None) -> Solver[None]:
        start, width, shrink, enough = self.best.point, _WIDEST, _SHRINK, 1e-2
        if rival and self.tuning.max_iter:
            self.best = rival
        last = None
        while True:
            before, self.lowest = len(self.objectives), _Place(math.inf, start)
            solver = minimise(start, self.penalty, self._terrain(width), 1000, math.sqrt(enough))
            point = (yield from intercepted(solver, partial(self._visit, width))).point
            found = self.lowest
            # Optima lie nearly on a line, once the width is small.
            drift = (point - last[1]) / (width - last[0]) if last and width < 0.3 else 0.0
            fall = abs(last[2] - found.objective) if last else math.inf
            self.left = min(2 * found.gap, max(fall, found.gap / 100))
            if self.left <= self.tuning.tol * found.objective or width < _NARROWEST:
                self.left = 0.0
                yield from self._visit(width, Request(point - width * drift, False))
                return
            on_line = len(self.objectives) == before + 1 and width < 0.1 and self.newton
            shrink = min(2 * shrink, _FASTEST_SHRINK) if on_line else _SHRINK
            last, enough = (width, point, found.objective), self.settled * abs(found.gap) / shrink
            start, width = point + (width / shrink - width) * drift, width / shrink

    def _terrain(self, width: float) -> Terrain:
        """Holds back a rare category, for which Newton's step overshoots if its rows miss the corner."""
        held = max(1.0, 2.5 / width) if self.newton else 1.0
        return replace(self.terrain, jumps=self.terrain.jumps * held, unit=1.0)

    def _visit(self, width: float, request: Request) -> Solver[Evaluation]:
        found = yield request._replace(loss=RoundedHinge(width))
        assert found.notes is not None
        penalty, (hinge, gap) = self.penalty.value(request.point), found.notes
        place = _Place(float(hinge) + penalty, request.point, found.value + penalty, gap)
        self.lowest = min(self.lowest, place, key=lambda each: each.rounded)
        self.best = min(self.best, place, key=lambda each: each.objective)
        self.objectives.append(self.best.objective)
        if not self.best.objective or len(self.objectives) > _passes_in(self.tuning.max_iter):
            raise _Stop
        return found
