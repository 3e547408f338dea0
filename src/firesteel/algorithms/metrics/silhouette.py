"""The silhouette under squared Euclidean distance, in two passes.

A point's mean distance from a cluster's points is its distance from their mean, plus their own mean distance
from it. So no pair of points is ever compared.
"""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from firesteel.algorithms.statistics.classes import ClassMeans
from firesteel.algorithms.statistics.ordering import distinct
from firesteel.algorithms.statistics.products import squared_lengths
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

_MOST_PRODUCTS = 1 << 22  # of rows with clusters, held at once
_ROUNDING = 4 * np.finfo(float).eps  # of a sum, for each of its terms


@dataclass(frozen=True)
class Points:
    vectors: Matrix
    clusters: Array
    weights: Array  # above zero


@dataclass(frozen=True)
class Clusters:
    classes: ClassMeans
    spreads: Array  # each cluster's mean squared distance from its mean

    @staticmethod
    def of(block: Points) -> "Clusters":
        labels, codes = distinct(block.clusters)
        near = block.vectors.take(np.arange(1)).to_dense()[0]
        with np.errstate(invalid="ignore", over="ignore"):
            classes = ClassMeans.of(block.vectors, labels, codes, block.weights, near)
            lengths = squared_lengths(block.vectors.rescaled(near, None))
            about_near = np.bincount(codes, block.weights * lengths) / classes.weights
            classes.means[about_near <= _squares(_ROUNDING * near[None])] = near  # Sparse sums round more.
            spreads = np.maximum(about_near - _squares(classes.means - near), 0)
            spreads *= (sizes := np.bincount(codes)) > 1
        # Rounding hides the spread of a tight cluster far from `near`, so that is measured from within.
        hidden = (spreads < _ROUNDING * (sizes + len(near)) * about_near) & (sizes > 1) & (len(labels) > 1)
        for code in np.flatnonzero(hidden):
            rows = np.flatnonzero(codes == code)
            alone = Clusters.of(Points(block.vectors.take(rows), block.clusters[rows], block.weights[rows]))
            classes.means[code], spreads[code] = alone.classes.means[0], alone.spreads[0]
        return Clusters(classes, spreads)

    def merge(self, other: "Clusters") -> "Clusters":
        whole = self.classes.merge(other.classes)
        spreads = np.zeros(len(whole.labels))
        for part in (self, other):
            places = np.searchsorted(whole.labels, part.classes.labels)
            about_whole = part.spreads + _squares(part.classes.means - whole.means[places])
            spreads[places] += about_whole * (part.classes.weights / whole.weights[places])
        return Clusters(whole, spreads)


def silhouette(data: Dataset[Points], clusters: Clusters) -> float:
    """The weighted mean over points. There must be two clusters or more."""
    classes = clusters.classes
    shares = classes.weights / classes.weights.sum()
    centre = shares @ classes.means  # Measuring from here keeps the digits of data far from zero.
    means = classes.means - centre
    offsets = clusters.spreads + _squares(means) + 2 * (means @ centre)
    # A distance below this is rounding. Where clusters coincide, a score would be the ratio of two such.
    terms = _squares(means) + 2 * (np.abs(means) @ np.abs(centre)) + _ROUNDING * _squares(classes.means)
    noise = _ROUNDING * (np.sqrt(len(centre)) + 2) * terms
    summarise = partial(_summarise, classes.labels, classes.weights, centre, -2 * means.T, offsets, noise)
    return float(data.aggregate(summarise, add) / classes.weights.sum())


def _summarise(
    labels: Array, totals: Array, centre: Array, slopes: Array, offsets: Array, noise: Array, block: Points
) -> float:
    found, codes = distinct(block.clusters)
    codes = np.searchsorted(labels, found).clip(max=len(labels) - 1).take(codes)
    lengths, rows = squared_lengths(block.vectors.rescaled(centre, None)), len(codes)
    total, step = 0.0, max(_MOST_PRODUCTS // len(labels), 1)
    for low in range(0, rows, step):
        span = slice(low, low + step)
        vectors = block.vectors if rows <= step else block.vectors.take(np.arange(rows)[span])
        total += _score(
            vectors.dot(slopes), offsets, noise, lengths[span], codes[span], block.weights[span], totals
        )
    return total


def _squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


@kernel
def _score(
    products: Array, offsets: Array, noise: Array, lengths: Array, codes: Array, weights: Array, totals: Array
) -> float:
    total = 0.0
    for row in range(len(codes)):
        own, weight, nearest = codes[row], weights[row], np.inf
        for cluster in range(len(offsets)):
            nearest = min(nearest, np.inf if cluster == own else products[row, cluster] + offsets[cluster])
        if totals[own] > weight:  # A point alone in its cluster scores 0.
            outside = max(lengths[row] + nearest, 0.0)
            inside = max(lengths[row] + products[row, own] + offsets[own], 0.0)
            inside *= totals[own] / (totals[own] - weight)  # Its distance from itself does not count.
            if max(inside, outside) > noise[own]:
                total += weight * ((outside - inside) / max(inside, outside))
    return total
