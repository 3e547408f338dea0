"""k-means in few passes.

The start comes from a sample. A pass then updates the centres from all rows, and brings back those that lie
near a border. The next updates reassign only these, which still never raises the cost. Only a pass over all
rows can find that the fit has converged.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally, squares
from firesteel.algorithms.clustering.passes import Passes, run_here, run_together
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Engine, Sample, Size, draw
from firesteel.algorithms.clustering.seeding import parallel_seeds, random_seeds
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset, Survey
from firesteel.core.memory import check_fits
from firesteel.core.random import salted

SETTLED = 1e-3  # An update that saves less than this share of the cost changes nothing that matters.

_BORDER_SHARE = 1 / 8
_BORDER_UPDATES = 6  # after each pass
_BORDER_GAIN = 4e-3  # After a greater saving, too many rows are about to move.
_SURPRISE = 1.05  # If the rows cost this much more than the sample foretold, it has missed some far ones.


@dataclass(frozen=True)
class Goal:
    k: int
    max_iter: int = 20
    tol: float = 1e-4
    seed: int = 0
    cosine: bool = False  # The points then have length 1.
    init_steps: int | None = 2  # of k-means||, or None to start from random rows


@dataclass(frozen=True)
class Fit:
    centres: Array
    iterations: int
    settled: bool


@dataclass
class _Sweep:
    """What a pass finds. The cost is a sum of squared distances."""

    tally: Tally
    cost: float
    border: list[Points]

    @staticmethod
    def of(centres: Centres, share: float, points: Points) -> "_Sweep":
        labels, margins = centres.screen(points)
        cost, border = centres.distances(points, labels) @ points.masses, []
        if share and len(centres) > 1:
            glance = margins[:: 7 if len(points) > 1000 else 1]
            limit = np.partition(glance, place := int(share * len(glance)))[place]
            border = [points.take(np.flatnonzero(margins < limit))]
        return _Sweep(Tally.of(points, labels, len(centres)), cost, border)

    def merge(self, other: "_Sweep") -> "_Sweep":
        return _Sweep(self.tally.merge(other.tally), self.cost + other.cost, self.border + other.border)


def kmeans(data: Dataset[Points], goal: Goal) -> Fit:
    """One fit. The data should be persisted."""
    return run_together(data, [fit_kmeans(Engine(data.remote, data.task_bytes), goal)], goal.max_iter + 2)[0]


def fit_kmeans(engine: Engine, goal: Goal) -> Passes[Fit]:
    size = Size(max(1024, 16 * goal.k), max(4096, 64 * goal.k), max(16384, 512 * goal.k))
    sample = yield from draw(engine, size, goal.seed)
    fit = fit_here(sample.points, goal)
    if sample.is_whole or not goal.max_iter:
        return fit
    centres, share = Centres(fit.centres), _border_share(engine, sample)
    sweep = yield _sweep(centres, share)
    if (
        goal.init_steps
        and sweep.cost > _SURPRISE * _costs(centres, 0.0, sample.points) @ sample.points.masses
    ):
        usual = sweep.cost / sweep.tally.weights.sum()
        sample = yield from draw(engine, size, goal.seed, partial(_costs, centres, usual))
        other = Centres(fit_here(sample.points, goal).centres)
        if (second := (yield _sweep(other, share))).cost < sweep.cost:
            centres, sweep = other, second
    return (yield from _lloyd(centres, goal, share, sweep))


def fit_here(points: Points, goal: Goal) -> Fit:
    """On rows that the driver holds."""
    k, random = min(goal.k, len(points)), np.random.default_rng(salted(goal.seed, "first centres"))
    check_fits(
        64 * k * points.width, f"{k:,} centres of {points.width:,} slots", "Lower k, or use fewer slots."
    )
    seeds = (
        parallel_seeds(points, k, goal.init_steps, random)
        if goal.init_steps
        else random_seeds(points, k, random)
    )
    return run_here(points, _lloyd(Centres(seeds), goal, 0.0), len(seeds))


def _sweep(centres: Centres, share: float) -> Survey[Points, _Sweep]:
    return Survey(partial(_Sweep.of, centres, share), _Sweep.merge)


def _costs(centres: Centres, extra: float, points: Points) -> Array:
    return centres.distances(points, centres.nearest(points)) + extra


def _border_share(engine: Engine, sample: Sample) -> float:
    data_bytes = 12 * (len(sample.points.values) + 1) * sample.rows / len(sample.points)
    return min(_BORDER_SHARE, engine.task_bytes / data_bytes)


def _lloyd(centres: Centres, goal: Goal, share: float, sweep: _Sweep | None = None) -> Passes[Fit]:
    """`sweep` is the answer to the first pass, if that has been made."""
    reach = 2 * goal.tol if goal.cosine else goal.tol * goal.tol  # as a squared distance
    done, settled = 0, True
    while done < goal.max_iter:
        found: _Sweep = sweep or (yield _sweep(centres, share))
        before, sweep = centres, None
        centres, moves, gain = _updated(centres, found.tally, goal.cosine)
        done += 1
        if moves <= reach:
            return Fit(centres.cells, done, True)
        updates = min(_BORDER_UPDATES, goal.max_iter - done) if gain <= _BORDER_GAIN * found.cost else 0
        if updates and found.border and len(border := Points.join(found.border)):
            steps = _along_border(before, centres, found.tally, goal.cosine, reach, updates)
            centres, count = run_here(border, steps, len(centres))
            done += count
        settled = gain <= SETTLED * found.cost or bool(updates)
    return Fit(centres.cells, done, settled)


def _along_border(
    before: Centres, centres: Centres, whole: Tally, cosine: bool, reach: float, most: int
) -> Passes[tuple[Centres, int]]:
    """Updates in which only these rows change sides. `whole` has all rows, as `before` assigned them."""
    base = yield Survey(partial(_tally, before), Tally.merge)
    for count in range(most):
        tally = yield Survey(partial(_tally, centres), Tally.merge)
        tally.sums -= base.sums
        tally.weights -= base.weights
        tally.merge(whole).weights[tally.weights < 1e-9 * whole.weights] = 0.0  # only rounding is left
        moved, moves, _ = _updated(centres, tally, cosine)
        if moves <= reach:
            return centres, count
        centres = moved
    return centres, most


def _tally(centres: Centres, points: Points) -> Tally:
    return Tally.of(points, centres.nearest(points), len(centres))


def _updated(centres: Centres, tally: Tally, cosine: bool) -> tuple[Centres, float, float]:
    """The new centres, the square of the longest move, and what the moves save."""
    means = tally.means(centres.cells, cosine)
    moves = squares(means - centres.cells)
    return Centres(means), moves.max(), moves @ (np.sqrt(squares(tally.sums)) if cosine else tally.weights)
