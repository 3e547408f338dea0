"""k-means. Its start comes from a sample, so that few passes over all rows are left to make."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, check_centres_fit
from firesteel.algorithms.clustering.far_rows import Start, reach_of, with_far_rows
from firesteel.algorithms.clustering.held import Held
from firesteel.algorithms.clustering.lloyd import Lloyd, Sweep, Update
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Sample, Size, draw
from firesteel.algorithms.clustering.seeding import parallel_seeds, random_seeds
from firesteel.algorithms.clustering.turns import in_turns
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import salted
from firesteel.core.threads import parallel_map

SETTLED = 1e-3  # An update that saves less than this share of the cost changes nothing that matters.

_BORDER_SHARE = 1 / 8
_MOST_TURNS = 20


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
    gain: float  # what the last update saved, or 0 if the fit converged
    cost: float  # a weighted sum of squared distances, which later updates may have lowered

    @staticmethod
    def of(last: Update, cost: float) -> "Fit":
        return Fit(last.centres.cells, last.done, 0.0 if last.converged else last.gain, cost)

    @property
    def settled(self) -> bool:
        return self.gain <= SETTLED * self.cost


def kmeans(data: Dataset[Points], goal: Goal) -> Fit:
    """The data should be persisted. It gives fewer than k centres if it has fewer distinct rows."""
    size = Size(max(1024, 16 * goal.k), max(4096, 64 * goal.k), max(16384, 512 * goal.k))
    if (sample := draw(data, size, goal.seed)).is_whole or not goal.max_iter:
        return fit_here(sample.points, goal)
    data_bytes = 12 * (len(sample.points.values) + 1) * sample.rows / len(sample.points)
    share = min(_BORDER_SHARE, data.task_bytes / data_bytes)
    begin = partial(_start, data, goal, share)
    centres, sweep = (start := begin(sample)).found
    if goal.init_steps or len(centres) < goal.k:
        centres, sweep = with_far_rows(start, partial(draw, data, size, goal.seed), begin)
    return Fit.of(Lloyd(goal.max_iter, goal.tol, goal.cosine, share).run(data, centres, sweep), sweep.cost)


def fit_here(points: Points, goal: Goal) -> Fit:
    """On rows that the driver holds."""
    last = _iterate_here(points, goal)
    return Fit.of(last, float(_held_distances(last.centres, points) @ points.masses))


def _start(data: Dataset[Points], goal: Goal, share: float, sample: Sample) -> Start[tuple[Centres, Sweep]]:
    if len(sample.points) < goal.k * sample.points.width and not data.remote:
        seeds, turns = _seeds(sample.points, goal), max(sample.rows // len(sample.points), 2)
        # A turn is worth less if it spends more on the centres than on its rows.
        most = _MOST_TURNS if len(sample.points.values) > seeds.cells.size else _MOST_TURNS // 2
        centres = in_turns(data, seeds, turns, min(goal.max_iter, most), goal.seed, goal.cosine)
    else:
        centres = _iterate_here(sample.points, goal).centres
    sweep = Sweep.over(data, centres, share, reach_of(_held_distances(centres, sample.points)))
    return Start((centres, sweep), centres.locate, sweep.tally.weights, sweep.cost, sweep.far_cost)


def _iterate_here(points: Points, goal: Goal) -> Update:
    held = Held(points, len(seeds := _seeds(points, goal)))
    return Lloyd(goal.max_iter, goal.tol, goal.cosine, 0.0).run(held, seeds)


def _seeds(points: Points, goal: Goal) -> Centres:
    k, random = min(goal.k, len(points)), np.random.default_rng(salted(goal.seed, "first centres"))
    check_centres_fit(k, points.width)
    (narrow, slots), steps = points.narrowed(), goal.init_steps
    seeds = (
        parallel_seeds(narrow, k, steps, goal.cosine, random) if steps else random_seeds(narrow, k, random)
    )
    (cells := np.zeros((len(seeds), points.width)))[:, slots] = seeds
    return Centres(cells)


def _held_distances(centres: Centres, points: Points) -> Array:
    pieces = Held(points, len(centres), summaries=False).pieces
    return np.concatenate([distances for _, distances in parallel_map(centres.locate, pieces)])
