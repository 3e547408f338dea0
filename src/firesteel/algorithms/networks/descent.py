"""Gradient descent and AdamW. A step that makes the objective worse is taken back and shortened."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.objective import Evaluation
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.linear.search import Place, search
from firesteel.algorithms.networks.schedule import (
    Batch,
    Fit,
    Learning,
    Question,
    Stage,
    has_levelled,
    on,
    ridge,
)
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.room import empty

_MEMORY = 3  # A step may go uphill, but no higher than the objective was within so many steps.
_RECOVERY = 1.1
GENTLE_RATE = 0.05  # of AdamW, on scaled features


class Move(NamedTuple):
    """A step at full length, and the penalty under which it goes downhill."""

    step: Array
    penalty: Penalty


@dataclass
class GradientDescent:
    """On the loss plus `l2·x²/2`. If `fading`, step `t` is shorter by `√t`."""

    rates: Array | float
    l2: Array | float = 0.0
    fading: bool = False

    first_length = 1.0

    def move(self, point: Array, gradient: Array, iteration: int) -> Move:
        rates = self.rates / math.sqrt(iteration) if self.fading else self.rates
        # The divisor keeps a strong penalty on one weight from overshooting, and holding back all the rest.
        return Move(-rates * (gradient + self.l2 * point) / (1 + rates * self.l2), ridge(self.l2))

    def forget(self) -> None:
        """It keeps nothing."""


class AdamW:
    """A step at the full rate also takes `rates * decay` of each weight away. It ends with shorter steps."""

    def __init__(self, rates: Array, decay: Array, iterations: int) -> None:
        self.rates, self.decay, self.iterations = rates, decay, iterations
        self.moments, self.pushes = np.zeros((2, len(rates))), 0
        # Its first step moves every weight by the whole rate, however slight the slope.
        self.first_length = min(1.0, GENTLE_RATE / float(rates.max()))

    def move(self, point: Array, gradient: Array, iteration: int) -> Move:
        self.pushes += 1
        filled = 1 - 0.9**self.pushes, 1 - 0.999**iteration
        fade, (step, l2) = min(1.0, 5 * (1 - (iteration - 1) / self.iterations)), empty(2, len(point))
        _adam(point, gradient, self.moments, filled, self.rates, fade, self.decay, step, l2)
        return Move(step, ridge(l2))

    def forget(self) -> None:
        self.moments[0], self.pushes = 0.0, 0


@kernel
def _adam(
    point: Array,
    gradient: Array,
    moments: Array,
    filled: tuple[float, float],
    rates: Array,
    fade: float,
    decay: Array,
    step: Array,
    l2: Array,
) -> None:
    """The running `moments` began at zero, and `filled` is how far they have come from it."""
    for i in range(len(point)):
        momentum = moments[0, i] = 0.9 * moments[0, i] + 0.1 * gradient[i]
        power = moments[1, i] = 0.999 * moments[1, i] + 0.001 * gradient[i] ** 2
        size, rate = math.sqrt(power / filled[1]) + 1e-8, rates[i] * fade
        step[i] = -rate * (momentum / (filled[0] * size) + decay[i] * point[i]) / (1 + rate * decay[i])
        l2[i] = decay[i] * size


class Batching(NamedTuple):
    """Each iteration draws this fraction of the rows."""

    fraction: float = 1.0
    seed: int = 0
    ample: float = 1.0  # This share of the rows has too many for the model to learn their noise.

    def measure(self, point: Array, stage: Stage, draws: Iterator[int]) -> Learning[tuple[Batch, Evaluation]]:
        """On a fresh batch that is not empty."""
        while True:
            batch = Batch(
                stage.sample, min(1.0, self.fraction / stage.sample.share), (self.seed, next(draws))
            )
            if not math.isnan((loss := (yield Question(point, batch))).value):
                return batch, loss


def descend(
    start: Array,
    rule: GradientDescent | AdamW,
    stages: Sequence[Stage],
    batching: Batching,
    tol: float,
    reported: Callable[[Array, float], float] = lambda point, loss: loss,
) -> Learning[Fit]:
    """`reported` turns a point and its loss into an entry of the history."""
    point, length, draws, history, converged = start, rule.first_length, count(), list[float](), False
    for stage in stages:
        _, loss = yield from batching.measure(point, stage, draws)
        history[-1:], converged = [reported(point, loss.value)], False
        falls, since = deque[float](maxlen=_MEMORY), len(history) - 1
        while math.isfinite(loss.value) and len(history) <= stage.stop and not converged:
            step, penalty = rule.move(point, loss.gradient, len(history))
            batch, ahead = yield from batching.measure(target := point + length * step, stage, draws)
            here, there = Place.of(point, loss, penalty), Place.of(target, ahead, penalty)
            highest = max(accumulate(reversed(falls), initial=0.0))
            if there.value > here.value + highest and batch.fraction < 1:  # It may just be a harder batch.
                here = Place.of(point, (yield Question(point, batch)), penalty)
            if there.value <= here.value + highest:
                # On few of the rows, a long step gains by learning their noise.
                length = min(1.0 if batch.share >= batching.ample else rule.first_length, length * _RECOVERY)
            else:
                if here.gradient @ step >= 0:
                    rule.forget()
                    step = rule.move(point, here.loss.gradient, len(history)).step
                path = partial(_along, point, step)
                there = yield from on(batch, search(here, path, length / 2, penalty, False))
                length = float(abs(there.x - point).max() / abs(step).max()) if there is not here else length
            falls.append(here.value - there.value)
            moved = np.linalg.norm(there.x - point) / max(float(np.linalg.norm(there.x - start)), 1.0)
            point, loss = there.x, there.loss
            converged = bool(moved < tol or not moved) and batch.fraction == 1
            history.append(reported(point, loss.value))
    return Fit(point, history, converged or has_levelled(history, since), math.isfinite(loss.value))


def _along(point: Array, step: Array, length: float) -> Array:
    return point + length * step
