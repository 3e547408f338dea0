"""Which rows each iteration sees.

Far from an optimum, a sample points the same way as all the rows do. So a fit on plenty of rows spends its
first iterations on growing samples, which are small enough for the driver, and its last ones on every row.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from firesteel.algorithms.linear.objective import Evaluation, Solver
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.core.arrays import Array

R = TypeVar("R")

_GROWTH = 4
_MOST_SIZES = 3
_LEAST_ROWS = 4000
_ROWS_PER_WEIGHT = 1.5  # in a sample
_POOL_PER_WEIGHT = 6  # in all the samples together
_LEAST_ITERATIONS = 20
_TURN = 8  # iterations on one sample, which are too few to learn its noise


class Sample(NamedTuple):
    """The rows whose fixed draw lies from `low` to `high`."""

    low: float = 0.0
    high: float = 1.0

    @property
    def share(self) -> float:
        return self.high - self.low


class Batch(NamedTuple):
    """A `fraction` of a sample, which `draw` picks."""

    sample: Sample
    fraction: float = 1.0
    draw: tuple[int, int] = (0, 0)  # a seed and a serial number

    @property
    def share(self) -> float:
        return self.fraction * self.sample.share


class Question(NamedTuple):
    point: Array
    batch: Batch


class Stage(NamedTuple):
    sample: Sample
    stop: int  # It ends by this iteration of the fit.


class Fit(NamedTuple):
    point: Array
    history: list[float]  # the objective at the start and after each iteration, on that iteration's rows
    converged: bool
    finite: bool  # False if the loss overflows at the start


# As `Solver`, but each request names its rows. An empty batch has the value NaN, and an overflow infinity.
Learning = Generator[Question, Evaluation, R]


def on(batch: Batch, solver: Solver[R]) -> Learning[R]:
    """Run a solver on these rows."""
    try:
        request = next(solver)
        while True:
            request = solver.send((yield Question(request.point, batch)))
    except StopIteration as stop:
        return stop.value


def ridge(l2: Array | float) -> Penalty:
    return Penalty(np.zeros(1), np.atleast_1d(l2), np.full(1, -np.inf), np.full(1, np.inf))


def stages(max_iter: int, weights: int, telling_rows: float, pool: float) -> list[Stage]:
    """For a model of that many weights. Samples come from a `pool`, which is a share of the rows.

    Each size of sample gets twice the iterations of the next.
    """
    shares, share = [1.0], 1 / _GROWTH
    if max_iter >= _LEAST_ITERATIONS and pool * telling_rows >= _POOL_PER_WEIGHT * weights:
        while share * telling_rows >= max(_LEAST_ROWS, _ROWS_PER_WEIGHT * weights):
            if share <= pool and len(shares) <= _MOST_SIZES:
                shares.insert(0, share)
            share /= _GROWTH
    plan, done = [], 0
    for level, share in enumerate(shares[:-1], 1):
        stop = round(max_iter * (1 - 0.5**level) / (1 - 0.5 ** len(shares)))
        samples = int(pool / share)
        turns = max(1, (stop - done) // _TURN) if samples > 1 else 1
        for turn in range(turns):
            low = turn % samples * share
            plan.append(Stage(Sample(low, low + share), done + (stop - done) * (turn + 1) // turns))
        done = stop
    return [*plan, Stage(Sample(), max_iter)]


def has_levelled(losses: list[float], since: int) -> bool:
    """Whether a fit that ran out of iterations has as good as converged.

    Its last tenth gained under 1% of what all did, or less than the noise of its batches. The losses before
    `since` are of other rows.
    """
    recent = np.array(losses[since:][-max(2, len(losses) // 10 + 1) :])
    if len(losses) <= 2 or not (half := len(recent) // 2) or not np.isfinite(recent).all():
        return False
    gain, noise = recent[:half].mean() - recent[-half:].mean(), np.diff(recent).std() / np.sqrt(half)
    return bool(2 * gain <= 0.01 * max(losses[0] - recent[-1], 0.0) + 4 * noise)
