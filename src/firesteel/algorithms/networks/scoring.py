"""From features to a fitted network's or machine's scores, in float64."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, Group, OneHot
from firesteel.core.matrix import Matrix

_TILE_CELLS = 1 << 18


class Machine(NamedTuple):
    intercept: float
    linear: Array
    factors: Array  # (features, factors)


def weight_count(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def split_layers(weights: Array, sizes: Sequence[int]) -> list[Array]:
    """Spark's layout, as views. A layer has a row for each of its inputs, and then its biases."""
    edges = accumulate(((inputs + 1) * outputs for inputs, outputs in pairwise(sizes)), initial=0)
    return [weights[low:high].reshape(-1, size) for (low, high), size in zip(pairwise(edges), sizes[1:])]


def perceptron_scores(layers: Sequence[Array], features: Matrix) -> Array:
    """The last layer's outputs, before the softmax."""
    first, rows, tiles = layers[0], features.rows, []
    step = max(256, _TILE_CELLS // max(layer.shape[1] for layer in layers))
    if features.scale is not None:  # once, and not for every tile
        first = np.vstack([first[:-1] * features.scale[:, None], first[-1]])
        features = replace(features, scale=None)
    for low in range(0, rows, step):
        tile = features if step >= rows else features.take(np.arange(low, min(low + step, rows)))
        cells = (tile.to_dense() @ first[:-1] if tile.is_dense else tile.dot(first[:-1])) + first[-1]
        for layer in layers[1:]:
            with np.errstate(over="ignore"):
                np.exp(np.negative(cells, out=cells), out=cells)
            cells += 1
            cells = np.reciprocal(cells, out=cells) @ layer[:-1] + layer[-1]
        tiles.append(cells)
    return np.concatenate([np.empty((0, layers[-1].shape[1])), *tiles])


def machine_scores(machine: Machine, squares: Array, features: Matrix) -> Array:
    """`squares` has the sum of each feature's squared factors."""
    features = features.applied()
    sums = features.dot(machine.factors)
    own = Matrix(features.rows, tuple(map(_squared, features.groups))).dot(squares[:, None])[:, 0]
    pairs = (np.einsum("ij,ij->i", sums, sums) - own) / 2
    return pairs + features.dot(machine.linear[:, None])[:, 0] + machine.intercept


def _squared(group: Group) -> Group:
    if isinstance(group, Dense):
        return Dense(np.square(group.columns))
    return group if isinstance(group, OneHot) else replace(group, values=np.square(group.values))
