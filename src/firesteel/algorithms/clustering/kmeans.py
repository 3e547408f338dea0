"""k-means in few passes.

The start comes from a sample. A pass then updates the centres from all rows, and brings back those that lie
near a border. The next updates reassign only these, which still never raises the cost. Only a pass over all
rows can find that the fit has converged.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally, check_centres_fit, squares
from firesteel.algorithms.clustering.held import Held, Rows
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Size, draw
from firesteel.algorithms.clustering.seeding import parallel_seeds, random_seeds
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress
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
    """The data should be persisted. It gives fewer than k centres if it has fewer distinct rows."""
    size = Size(max(1024, 16 * goal.k), max(4096, 64 * goal.k), max(16384, 512 * goal.k))
    fit = fit_here((sample := draw(data, size, goal.seed)).points, goal)
    if sample.is_whole or not goal.max_iter:
        return fit
    data_bytes = 12 * (len(sample.points.values) + 1) * sample.rows / len(sample.points)
    centres, share = Centres(fit.centres), min(_BORDER_SHARE, data.task_bytes / data_bytes)
    sweep = _sweep(data, centres, share)
    if (
        goal.init_steps
        and sweep.cost > _SURPRISE * _costs(centres, 0.0, sample.points) @ sample.points.masses
    ):
        sample = draw(data, size, goal.seed, partial(_costs, centres, sweep.cost / sweep.tally.weights.sum()))
        other = Centres(fit_here(sample.points, goal).centres)
        if (second := _sweep(data, other, share)).cost < sweep.cost:
            centres, sweep = other, second
    return _lloyd(data, centres, goal, share, sweep)


def fit_here(points: Points, goal: Goal) -> Fit:
    """On rows that the driver holds."""
    k, random = min(goal.k, len(points)), np.random.default_rng(salted(goal.seed, "first centres"))
    check_centres_fit(k, points.width)
    seeds = (
        parallel_seeds(points, k, goal.init_steps, random)
        if goal.init_steps
        else random_seeds(points, k, random)
    )
    return _lloyd(Held(points, len(seeds)), Centres(seeds), goal, 0.0)


def _sweep(data: Rows, centres: Centres, share: float) -> _Sweep:
    return data.aggregate(partial(_Sweep.of, centres, share), _Sweep.merge)


def _costs(centres: Centres, extra: float, points: Points) -> Array:
    return centres.distances(points, centres.nearest(points)) + extra


def _lloyd(data: Rows, centres: Centres, goal: Goal, share: float, sweep: _Sweep | None = None) -> Fit:
    """`sweep` is the answer to the first pass, if that has been made."""
    done, settled = 0, True
    with progress("k-means", goal.max_iter) as advance:
        while done < goal.max_iter:
            found, before, sweep = sweep or _sweep(data, centres, share), centres, None
            centres, moved, gain = _updated(centres, found.tally, goal)
            if not moved:
                return Fit(centres.cells, done + 1, True)
            most, count = min(_BORDER_UPDATES, goal.max_iter - done - 1), 0
            if most and gain <= _BORDER_GAIN * found.cost and sum(map(len, found.border)):
                border = Held(Points.join(found.border), len(centres))
                centres, gain, count = _along_border(border, before, centres, found.tally, goal, most)
            done, settled = done + 1 + count, gain <= SETTLED * found.cost
            advance(1 + count)
    return Fit(centres.cells, done, settled)


def _along_border(
    border: Rows, before: Centres, centres: Centres, whole: Tally, goal: Goal, most: int
) -> tuple[Centres, float, int]:
    """Updates in which only these rows change sides. `whole` has all rows, as `before` assigned them.

    Returns the centres, what the last update saved, and how many there were.
    """
    base = border.aggregate(partial(_tally, before), Tally.merge)
    for count in range(most):
        tally = border.aggregate(partial(_tally, centres), Tally.merge)
        tally.sums -= base.sums
        tally.weights -= base.weights
        tally.merge(whole)
        tally.weights[tally.weights < 1e-9 * whole.weights] = 0.0  # Only rounding is left.
        updated, moved, gain = _updated(centres, tally, goal)
        if not moved:
            return centres, gain, count
        centres = updated
    return centres, gain, most


def _tally(centres: Centres, points: Points) -> Tally:
    return Tally.of(points, centres.nearest(points), len(centres))


def _updated(centres: Centres, tally: Tally, goal: Goal) -> tuple[Centres, bool, float]:
    """The new centres, whether one moved by more than `tol`, and what the moves save."""
    means = tally.means(centres.cells, goal.cosine)
    moves, reach = squares(means - centres.cells), 2 * goal.tol if goal.cosine else goal.tol * goal.tol
    return Centres(means), moves.max() > reach, moves @ tally.pulls(goal.cosine)
