"""Scaling for the bulk of a feature's values, which a few huge ones would squeeze into a point."""

from functools import partial

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.networks.census import Scaling
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import uniform

_SAMPLE_ROWS = 256
_TAIL = 0.02  # Outliers saturate the sigmoids, so only this share of the rows may be given up as such.
_WIDEST = 2  # A feature's unit is at most so many times the distance between its tails.


def for_the_bulk(scaling: Scaling, examples: Dataset[Examples], rows: int) -> Scaling:
    """It leaves outliers huge, so it suits only a model whose sigmoids bound them."""
    if not (full := scaling.full):
        return scaling
    cells = np.concatenate(
        examples.map(partial(_sample, scaling.slots[:full], _SAMPLE_ROWS / rows)).collect()
    )
    if not len(cells):
        return scaling
    tail = int(_TAIL * len(cells))
    low, middle, high = np.sort(cells, axis=0)[[tail, len(cells) // 2, -1 - tail]]
    centre, scale, widest = scaling.centre.copy(), scaling.scale.copy(), _WIDEST * (high - low)
    # Values that differ only by rounding count as equal.
    slots = np.flatnonzero((widest * scale[:full] < 1) & (widest > 1e-6 * abs(middle) + 1e-12 / scale[:full]))
    centre[slots], scale[slots] = middle[slots], 1 / widest[slots]
    return scaling._replace(centre=centre, scale=scale)


def _sample(slots: Array, share: float, block: Examples) -> Array:
    rows = np.flatnonzero(uniform(block.keys, 0, "bulk") < share)
    return block.features.take(rows).select(slots).to_dense() if len(rows) else np.empty((0, len(slots)))
