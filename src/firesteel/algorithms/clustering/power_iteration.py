"""Power iteration clustering (Lin and Cohen, 2010).

Each step gives a vertex the mean of its neighbours' values. Values within a cluster agree long before the
clusters agree with each other, and k-means then tells the clusters apart.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from firesteel.algorithms.clustering.graph import Graph
from firesteel.algorithms.clustering.kmeans import Goal, kmeans
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress
from firesteel.core.random import uniform

_ROUNDING = 1e-12


class Embedding(NamedTuple):
    ids: Array
    values: Array
    linked: Array  # which vertices have an edge that weighs something


def embed(graph: Graph, degrees: Array, iterations: int, *, from_degrees: bool) -> Embedding:
    """`degrees` are the vertices' total weights, of which some are above 0."""
    present = (linked := degrees > 0).copy()
    present[graph.weightless] = True
    values = (
        degrees if from_degrees else ndtri(uniform(graph.ids.view(np.uint64), 0, "first values") + 2.0**-54)
    )
    values = _normalised(values * linked)
    divisors, tolerance, last = np.where(linked, degrees, 1.0), max(1e-5 / present.sum(), 1e-8), np.inf
    with progress("PowerIterationClustering", iterations) as advance:
        for _ in range(iterations):
            before, values = values, _normalised(graph.neighbour_sums(values) / divisors)
            change = np.abs(values - before).sum()
            if abs(change - last) <= tolerance:
                break
            last = change
            advance()
    return Embedding(graph.ids[present], values[present], linked[present])


def _normalised(values: Array) -> Array:
    return values / (np.abs(values).sum() or 1.0)


def clusters_of(embedding: Embedding, k: int, on_driver: Callable[[Points], Dataset[Points]]) -> Array:
    """Numbered in the order of their first vertices. A vertex without a link takes no cluster for itself."""
    ids, values, linked = embedding
    known = values[linked]
    if np.ptp(known) <= _ROUNDING * np.abs(known).max():
        return np.zeros(len(ids), np.int32)
    centre, spread = known.mean(), known.std()
    points = Points(((known - centre) / spread)[:, None], None, ids[linked].view(np.uint64))
    centres = np.sort(kmeans(on_driver(points), Goal(k)).centres[:, 0])
    labels = np.searchsorted((centres[1:] + centres[:-1]) / 2 * spread + centre, values)
    firsts = np.full(len(centres), len(ids))
    np.minimum.at(firsts, labels, np.arange(len(ids)))
    return firsts.argsort().argsort().astype(np.int32)[labels]
