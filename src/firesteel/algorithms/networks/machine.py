"""Training a factorization machine.

The solver's point has a row of factors and the linear weight for each scaled feature, and then the intercept.
A regression's labels are divided by their spread.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.losses import Binomial, Squared
from firesteel.algorithms.networks import kernels
from firesteel.algorithms.networks.census import Census, Scaling
from firesteel.algorithms.networks.descent import GENTLE_RATE, AdamW, Batching, GradientDescent, descend
from firesteel.algorithms.networks.passes import Job
from firesteel.algorithms.networks.rows import Rows
from firesteel.algorithms.networks.schedule import stages
from firesteel.algorithms.networks.scoring import Machine
from firesteel.core.arrays import Array
from firesteel.core.random import salted

_TILE_CELLS = 1 << 18
_AMPLE_GD_RATE = 0.25
_AMPLE_ROWS = 50  # for each weight


class Settings(NamedTuple):
    size: int
    linear: bool
    intercept: bool
    adam: bool
    step_size: float
    penalty: float
    fraction: float
    spread: float  # of the initial factors
    max_iter: int
    tol: float
    seed: int

    @property
    def centres(self) -> bool:
        """The linear terms and the intercept make up for centring, if they are there and free to move."""
        return self.linear and self.intercept and (self.adam or not self.penalty)


@dataclass(frozen=True)
class Interactions:
    """The loss of a machine. The table's last row holds the intercept, as one float64."""

    settings: Settings
    label_unit: float | None  # None for a classifier

    def table(self, point: Array) -> Array:
        size, rows = self.settings.size, point[:-1].reshape(-1, self.settings.size + 1)
        table = kernels.zeros(len(rows) + 1, kernels.padded(size + 2))
        table[:-1, : size + 1] = rows
        table[:-1, size + 1] = np.einsum("ij,ij->i", rows[:, :-1], rows[:, :-1])
        table[-1].view(np.float64)[0] = point[-1]
        return table

    def gradient(self, point: Array, sums: Array) -> Array:
        size, gradient = self.settings.size, np.empty_like(point)
        rows = gradient[:-1].reshape(-1, size + 1)
        np.multiply(point[:-1].reshape(rows.shape), -sums[:-1, size + 1, None], out=rows)
        rows += sums[:-1, : size + 1]
        rows[:, -1] = sums[:-1, size] * self.settings.linear
        gradient[-1] = sums[-1, 0] * self.settings.intercept
        return gradient if self.label_unit is None else 2 * gradient

    def work(self, rows: Rows) -> int:
        return 4 * (rows.cells + 8 * len(rows)) * kernels.padded(self.settings.size + 2)

    def sums(self, table: Array, rows: Rows) -> tuple[float, Array]:
        size, width, value = self.settings.size, table.shape[1], 0.0
        marks = np.array([np.arange(width) == size + 1, np.arange(width) != size + 1], np.float32)
        totals, tiles = kernels.zeros(*table.shape), len(rows) * width // _TILE_CELLS + 1
        sums = kernels.aligned(-(-len(rows) // tiles), width)
        for tile in rows.pieces(tiles):
            scores = np.empty((1, len(tile)))
            kernels.interact(tile.dense, tile.entries, table, marks, size, sums, scores[0])
            scores += table[-1].view(np.float64)[0]
            if self.label_unit is None:
                found = Binomial()(scores, tile.labels, tile.weights)
            else:
                found = Squared()(scores, tile.labels / self.label_unit, tile.weights)
            kernels.spread(tile.dense, tile.entries, marks, sums, found.slopes[0], totals)
            totals[-1, 0] += found.slopes.sum()
            value += found.value
        return value if self.label_unit is None else 2 * value, totals  # Spark does not halve the squares.


def machine_job(settings: Settings, census: Census, scaling: Scaling, pool: float) -> Job:
    """Its model is a `Machine`."""
    regression, mean = not len(census.class_weights), float(census.labels.mean[0])
    spread = math.sqrt(census.labels.squares[0] / census.weight)
    unit = ((spread if settings.intercept else math.hypot(spread, mean)) or 1.0) if regression else 1.0
    # What 1 in each of the solver's coordinates comes to in the user's.
    units = np.append(np.outer(scaling.scale, [math.sqrt(unit)] * settings.size + [unit]), unit)

    def machine(point: Array) -> Machine:
        return _machine(point * units, settings.size, scaling, len(census.filled))

    def reported(point: Array, loss: float) -> float:
        squares = sum(float(np.square(part).sum()) for part in machine(point)) if settings.penalty else 0.0
        return loss * unit**2 + settings.penalty * squares / 2

    start = np.random.default_rng(salted(settings.seed, "factors")).normal(0, settings.spread, len(units))
    start[settings.size :: settings.size + 1] = 0.0
    share = min(max(mean, 1e-12), 1 - 1e-12)
    start[-1] = settings.intercept * (mean / unit if regression else math.log(share / (1 - share)))
    plan = stages(settings.max_iter, len(start), census.telling_rows, pool)
    ample = _AMPLE_ROWS * len(start) / max(census.telling_rows, 1.0) if settings.fraction == 1 else 1.0
    batching = Batching(max(settings.fraction, 1 / census.rows), settings.seed, min(ample, 1.0))
    learning = descend(start, _rule(settings, units, unit), plan, batching, settings.tol, reported)
    return Job(Interactions(settings, unit if regression else None), learning, plan, machine)


def _rule(settings: Settings, units: Array, label_unit: float) -> AdamW | GradientDescent:
    """A step size that was made tiny to suit large features is raised again once they are scaled."""
    boosts = 1 / units if settings.adam else (label_unit / units) ** 2
    enough = max(GENTLE_RATE if settings.adam else _AMPLE_GD_RATE, settings.step_size)
    rates = np.clip(settings.step_size * boosts, settings.step_size, enough)
    if not settings.adam:
        return GradientDescent(rates, settings.penalty * (units / label_unit) ** 2, fading=True)
    decay = settings.penalty / rates
    decay[-1] = 0.0
    return AdamW(rates, decay, settings.max_iter)


def _machine(point: Array, size: int, scaling: Scaling, width: int) -> Machine:
    """Multiplies out the centring."""
    rows, centre = point[:-1].reshape(-1, size + 1), scaling.centre
    own, pull = np.square(rows[:, :-1]).sum(axis=1), centre @ rows[:, :-1]
    linear, factors = np.zeros(width), np.zeros((width, size))
    linear[scaling.slots] = rows[:, -1] - rows[:, :-1] @ pull + own * centre
    factors[scaling.slots] = rows[:, :-1]
    return Machine(
        float(point[-1] - centre @ rows[:, -1] + (pull @ pull - own @ centre**2) / 2), linear, factors
    )
