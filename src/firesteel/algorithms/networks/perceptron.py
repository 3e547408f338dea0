"""Training a network of sigmoid layers under a softmax."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.linear.losses import Binomial, Multinomial
from firesteel.algorithms.linear.penalty import Penalty
from firesteel.algorithms.networks import kernels
from firesteel.algorithms.networks.census import Census, Scaling
from firesteel.algorithms.networks.descent import Batching, GradientDescent, descend
from firesteel.algorithms.networks.passes import Job
from firesteel.algorithms.networks.quasi_newton import QuasiNewton
from firesteel.algorithms.networks.rows import Rows
from firesteel.algorithms.networks.schedule import ridge, stages
from firesteel.algorithms.networks.scoring import split_layers, weight_count
from firesteel.core.arrays import Array
from firesteel.core.random import salted

_TILE_CELLS = 1 << 18  # outputs that the way back finds in the cache
_PRIOR = 0.4  # the penalty on a weight, against the summed loss
_PRIOR_ROWS = 1000  # which keep it from outweighing a handful of rows
_NO_ENTRIES = np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.zeros(0, np.float32)
_NO_WEIGHTS = np.zeros((0, 0), np.float32)


class Settings(NamedTuple):
    sizes: list[int]
    initial: Array | None  # in Spark's layout
    step_size: float | None  # None for L-BFGS
    max_iter: int
    tol: float
    seed: int

    @property
    def standardises(self) -> bool:
        """Gradient descent from given weights takes the very steps that Spark does."""
        return self.initial is None or self.step_size is None


@dataclass(frozen=True)
class Network:
    """The loss of layers with these sizes, whose hidden units give their sigmoid less `shift`.

    In the table, hidden layers are padded with idle units, and two classes have one output: their difference.
    """

    sizes: tuple[int, ...]
    shift: float

    @cached_property
    def _widths(self) -> list[int]:
        first, *hidden, classes = self.sizes
        second, *rest = *map(kernels.padded, hidden), classes if classes > 2 else 1
        return [first, kernels.padded(second), *rest]

    def table(self, point: Array) -> Array:
        table, layers = kernels.zeros(weight_count(self._widths)), split_layers(point, self.sizes)
        if self.sizes[-1] <= 2:
            layers[-1] = layers[-1][:, -1:] - layers[-1][:, :1]
        for layer, held in zip(layers, split_layers(table, self._widths)):
            inputs, outputs = len(layer) - 1, layer.shape[1]
            held[:inputs, :outputs], held[-1, :outputs] = layer[:-1], layer[-1]
        return table

    def gradient(self, point: Array, sums: Array) -> Array:
        gradient, layers = np.zeros_like(point), split_layers(sums, self._widths)
        if self.sizes[-1] <= 2:
            layers[-1] = layers[-1][:, :1] * ([-1, 1] if self.sizes[-1] == 2 else 0)
        for layer, held in zip(split_layers(gradient, self.sizes), layers):
            inputs, outputs = len(layer) - 1, layer.shape[1]
            layer[:-1], layer[-1] = held[:inputs, :outputs], held[-1, :outputs]
        return gradient

    def work(self, rows: Rows) -> int:
        widths = self._widths
        return rows.cells * widths[1] + len(rows) * (weight_count(widths[1:]) + 16 * sum(widths[1:]))

    def sums(self, table: Array, rows: Rows) -> tuple[float, Array]:
        widths, shift, value = self._widths, np.float32(self.shift), 0.0
        loss, classes = (Binomial(), 1) if self.sizes[-1] <= 2 else (Multinomial(), self.sizes[-1])
        layers, totals = split_layers(table, widths), split_layers(sums := kernels.zeros(len(table)), widths)
        turned = [_NO_WEIGHTS, *(np.ascontiguousarray(layer[:-1].T) for layer in layers[1:])]
        tiles = max(1, min(len(rows) * sum(widths[1:]) // _TILE_CELLS + 1, len(rows) // 256))
        buffers = [kernels.aligned(-(-len(rows) // tiles), width) for width in widths[1:]]
        for tile in rows.pieces(tiles):
            cells = [tile.dense, *(buffer[: len(tile)] for buffer in buffers)]
            entries = [tile.entries, *[_NO_ENTRIES] * len(layers)]
            for at, layer in enumerate(layers):
                kernels.forward(cells[at], entries[at], layer, at + 1 < len(layers), shift, cells[at + 1])
            found = loss(cells[-1][:, :classes].T.astype(np.float64, order="C"), tile.labels, None)
            kernels.narrow_slopes(found.slopes, cells[-1])
            for at in reversed(range(len(layers))):
                kernels.backward(cells[at], entries[at], turned[at], shift, cells[at + 1], totals[at])
            value += found.value
        return (value if self.sizes[-1] > 1 else 0.0), sums


def perceptron_job(settings: Settings, census: Census, scaling: Scaling, pool: float) -> Job:
    """Its model is the weights in Spark's layout."""
    network = Network((len(scaling.slots), *settings.sizes[1:]), 0.5 if settings.standardises else 0.0)
    if settings.initial is None:
        start = _random_weights(network, census, scaling, settings.seed)
        base = np.zeros(weight_count(settings.sizes))
    else:
        start = _to_solver(network, scaling, settings.sizes, census.features.mean, settings.initial)
        base, pool = settings.initial, 0.0  # A sample would undo what these weights have learnt.
    plan = stages(settings.max_iter, len(start), census.telling_rows, pool)
    if settings.step_size is None:
        # It could pull weights that start small or saturated to zero, where every slope vanishes.
        prior = _prior(network, census) if settings.initial is None else ridge(0.0)
        solver = QuasiNewton(_stiffness(network, census, scaling), prior, settings.tol)
        learning = solver.learn(start, plan)
    else:
        learning = descend(start, GradientDescent(settings.step_size), plan, Batching(), settings.tol)
    model = partial(_to_spark, network, scaling, settings.sizes, census.features.mean, base)
    return Job(network, learning, plan, model)


def _random_weights(network: Network, census: Census, scaling: Scaling, seed: int) -> Array:
    """As Spark's, but by the features that a row fills, and wider after a sigmoid, which varies little."""
    random, parts = np.random.default_rng(salted(seed, "initial weights")), []
    filled = scaling.full + census.filled[scaling.slots[scaling.full :]].sum() / census.weight
    hidden = len(network.sizes) - 2
    reaches = [2.4, *[3.6] * (hidden - 1), 6.0] if hidden else [0.0]
    for at, (inputs, outputs) in enumerate(pairwise(network.sizes)):
        reach = reaches[at] / np.sqrt(max(1.0, inputs if at else filled))
        parts.append(random.uniform(-reach, reach, (inputs + 1) * outputs))
    start = np.concatenate(parts)
    # No slope would remove what all the classes' scores share, and OneVsRest compares those scores.
    last = split_layers(start, network.sizes)[-1]
    last -= last.mean(axis=1, keepdims=True)
    counts = np.log1p(np.pad(census.class_weights, (0, network.sizes[-1] - len(census.class_weights))))
    start[-len(counts) :] = counts - counts.mean()
    return start


def _stiffness(network: Network, census: Census, scaling: Scaling) -> Array:
    """A rare feature moves the loss of few rows, and no sigmoid damps what the last layer does."""
    layers = split_layers(stiffness := np.ones(weight_count(network.sizes)), network.sizes)
    layers[0][scaling.full : -1] = np.sqrt(census.filled[scaling.slots[scaling.full :], None] / census.weight)
    if len(layers) > 1:
        layers[-1][:-1], layers[-1][-1] = 8.0, 100.0
    return stiffness


def _prior(network: Network, census: Census) -> Penalty:
    """Spark has none, but its slower descent stops before it has learnt a small table's noise."""
    layers = split_layers(l2 := np.zeros(weight_count(network.sizes)), network.sizes)
    for layer in layers if len(layers) > 1 else ():
        layer[:-1] = _PRIOR / (census.rows + _PRIOR_ROWS)
    return ridge(l2)


def _offsets(scaling: Scaling, mean: Array) -> Array:
    """What the solver takes off each feature. One that it leaves out is constant."""
    offsets = mean.copy()
    offsets[scaling.slots] = scaling.centre
    return offsets


def _to_solver(network: Network, scaling: Scaling, sizes: list[int], mean: Array, weights: Array) -> Array:
    first, *later = split_layers(weights.copy(), sizes)
    biases = first[-1] + _offsets(scaling, mean) @ first[:-1]
    for layer in later:
        layer[-1] += network.shift * layer[:-1].sum(axis=0)
    return np.concatenate([first[scaling.slots] / scaling.scale[:, None], biases, *later], axis=None)


def _to_spark(
    network: Network, scaling: Scaling, sizes: list[int], mean: Array, base: Array, point: Array
) -> Array:
    found, *later = split_layers(point.copy(), network.sizes)
    first = split_layers(base, sizes)[0][:-1].copy()
    first[scaling.slots] = found[:-1] * scaling.scale[:, None]
    for layer in later:
        layer[-1] -= network.shift * layer[:-1].sum(axis=0)
    return np.concatenate([first, found[-1] - _offsets(scaling, mean) @ first, *later], axis=None)
