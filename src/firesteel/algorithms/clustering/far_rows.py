"""A sample misses rare rows. If they lie far off, they may be worth a centre, and need another sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Sample
from firesteel.core.arrays import Array

T = TypeVar("T")

_FAR = 2.0  # times the greatest squared distance in the sample
_MISSED = 0.005  # The share of the cost from which far rows are worth another sample.
_MOST_SAMPLES = 4


@dataclass(frozen=True)
class Start(Generic[T]):
    """What was found on a sample, and how it does on all rows."""

    found: T
    locate: Callable[[Points], tuple[Array, Array]]  # each row's centre, and its squared distance from it
    weights: Array  # of each centre's rows
    cost: float
    far_cost: float  # of the rows beyond `reach_of` the sample


def reach_of(distances: Array) -> float:
    """Given those of a sample, the squared distance beyond which a row is like none in it."""
    return _FAR * float(distances.max())


def cost_beyond(reach: float, distances: Array, masses: Array) -> float:
    far = np.flatnonzero(distances > reach)
    return float(distances[far] @ masses[far])


def with_far_rows(best: Start[T], draw: Callable[..., Sample], fit: Callable[[Sample], Start[T]]) -> T:
    """`draw` takes the rows' importance. One more sample may not do, since the farthest hide the rest."""
    for _ in range(_MOST_SAMPLES):
        if best.far_cost <= _MISSED * best.cost:
            break
        shares, usual = best.weights / best.weights.sum(), best.cost / best.weights.sum()
        if (other := fit(draw(partial(_importance, best.locate, shares, usual)))).cost >= best.cost:
            break
        best = other
    return best.found


def _importance(locate: Callable[..., Any], shares: Array, usual: float, points: Points) -> Array:
    """Half of a sample goes by cost. The other is split evenly, so that small clusters are not lost again."""
    labels, distances = locate(points)
    return distances / usual + 1 / (np.count_nonzero(shares) * np.maximum(shares[labels], 1e-100))
