"""A solver's coordinates, and the way from there to coefficients. Any linear model is a loss in a Space."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.linear.losses import Loss
from firesteel.algorithms.linear.objective import SOLVER_VECTORS, Packed, Solver, evaluate_all, solve_together
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.solver import Solution, minimise
from firesteel.algorithms.linear.terrain import Terrain
from firesteel.algorithms.linear.wide import evaluate_wide
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import current_stage
from firesteel.core.memory import check_fits
from firesteel.core.progress import progress


class Tuning(NamedTuple):
    """What may differ between fits that share passes."""

    l1: float
    l2: float
    standardise: bool
    max_iter: int
    tol: float


class Fit(NamedTuple):
    coefficients: Array  # (outputs, features)
    intercepts: Array
    history: list[float]
    converged: bool
    scale: float = 1.0  # the first coordinate, if the space is `scaled`


class Space:
    """For each output, the coefficients of `(feature - centre) * scale` and then the intercept.

    If `scaled`, a parameter of the loss comes first, which the caller serves.
    Bounds have a row per output, intercept last.
    """

    def __init__(
        self,
        overview: Overview[Any],
        intercept: bool,
        *,
        outputs: int = 1,
        bounds: tuple[Array, Array] | None = None,
        scaled: bool = False,
        std: Array | None = None,
        size: float = 1.0,
    ) -> None:
        """`std` replaces the features' own. `size` is that of a score, since solvers expect about 1."""
        moments = overview.moments
        count = outputs * len(moments.mean)
        fix = f"Use fewer features{' or classes' * (outputs > 1)}, or raise FIRESTEEL_MEMORY."
        check_fits(8 * SOLVER_VECTORS * count, f"the solver's {count:,} coefficients", fix)
        self.overview, self.outputs, self.bounded, self.first = overview, outputs, bool(bounds), int(scaled)
        self.size = size
        unbounded = np.full((outputs, len(moments.mean) + 1), np.inf)
        limits: tuple[Array, Array] = bounds or (-unbounded, unbounded)
        self.lower, self.upper = limits
        std = np.append(moments.std if std is None else std, float(intercept))
        # A constant feature gets a coefficient of zero, unless its bounds forbid that.
        std[:-1][(std == 0)[:-1] & ((self.lower > 0) | (self.upper < 0)).any(axis=0)[:-1]] = 1.0
        self.scale = np.divide(size, std, out=np.zeros(len(std)), where=std > 0)
        # Centring moves the intercept, which must be free to go.
        self.centred = intercept and np.isinf([self.lower[:, -1], self.upper[:, -1]]).all()
        self.centre = np.append(moments.mean if self.centred else np.zeros_like(moments.mean), 0.0)

    def start(self, intercepts: Array | float = 0.0, scale: float = 1.0) -> Array:
        """The point at which every coefficient is zero."""
        start = np.zeros((self.outputs, len(self.scale)))
        start[:, -1] = intercepts / self.size if self.scale[-1] else 0.0
        return self._flat(scale, start)

    def terrain(self, remote: bool) -> Terrain:
        overview, first = self.overview, self.first
        one_hots = [
            (slice(first + low, first + high), covered / overview.moments.weight)
            for (low, high), covered in overview.covered.items()
        ]
        jumps = np.tile(overview.jumps * self.scale / self.size, self.outputs)
        return Terrain(
            overview.work.hessian_price(self.outputs, len(self.scale), remote),
            self._flat(0.0, jumps).reshape(self.outputs, -1),
            one_hots if self.centred else (),
        )

    def penalty(self, tuning: Tuning) -> Penalty:
        size = np.full_like(self.scale, self.size) if tuning.standardise else self.scale.copy()
        size[-1] = 0.0
        size = self._flat(0.0, np.tile(size, self.outputs))
        live = self.scale > 0
        lower = np.divide(self.lower, self.scale, out=np.full_like(self.lower, -np.inf), where=live)
        upper = np.divide(self.upper, self.scale, out=np.full_like(self.upper, np.inf), where=live)
        return Penalty(
            tuning.l1 * size, tuning.l2 * size**2, self._flat(-np.inf, lower), self._flat(np.inf, upper)
        )

    def standardised(self, data: Dataset[Packed]) -> Dataset[Packed]:
        return data.map(partial(Packed.rescaled, centre=self.centre, scale=self.scale))

    def fit(self, solution: Solution) -> Fit:
        """In the units of the features."""
        found = solution.point[self.first :].reshape(self.outputs, -1) * self.scale + 0.0  # never -0.0
        found[:, -1] -= found @ self.centre
        if self.bounded:  # Scaling there and back can cross a bound by one digit.
            found = np.where(self.scale > 0, np.clip(found, self.lower, self.upper), 0.0)
        scale = float(solution.point[0]) if self.first else 1.0
        return Fit(found[:, :-1], found[:, -1], solution.history, solution.converged, scale)

    def minimise(
        self,
        data: Dataset[Packed],
        loss: Loss,
        start: Array,
        tunings: Sequence[Tuning],
        terrain: Terrain | None = None,
    ) -> list[Fit]:
        """The mean loss plus each tuning's penalty. Each fit is the same bit for bit as if it were alone."""
        known = terrain or self.terrain(data.remote)
        return self.solve(
            data, loss, tunings, lambda t: minimise(start, self.penalty(t), known, t.max_iter, t.tol)
        )

    def solve(
        self,
        data: Dataset[Packed],
        loss: Loss,
        tunings: Sequence[Tuning],
        solver: Callable[[Tuning], Solver[Solution]],
    ) -> list[Fit]:
        """`minimise`, for a model that takes its own route."""
        distinct, count = list(dict.fromkeys(tunings)), self.lower.size
        what = f"{len(distinct):,} models of {count:,} coefficients"
        check_fits(16 * len(distinct) * count, what, "Use a smaller grid, or set the search's numSamples.")
        if self.overview.has_tails:
            one_pass = partial(evaluate_wide, data, loss, self.centre, self.scale)
        else:
            one_pass = partial(evaluate_all, self.standardised(data), loss)
        with progress(f"{current_stage()} passes", 2 * max(t.max_iter for t in tunings) + 1) as advance:
            solutions = solve_together(one_pass, self.overview.moments.weight, map(solver, distinct), advance)
        fits = dict(zip(distinct, map(self.fit, solutions)))
        return [fits[tuning] for tuning in tunings]

    def _flat(self, scale: float, rest: Array) -> Array:
        return np.append(scale, rest) if self.first else rest.ravel()
