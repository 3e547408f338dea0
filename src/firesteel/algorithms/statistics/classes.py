"""The mean vector of each class."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.statistics.products import class_sums
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits


@dataclass(frozen=True)
class ClassMeans:
    labels: Array  # rising
    weights: Array
    means: Array  # a row for each label

    @staticmethod
    def of(matrix: Matrix, labels: Array, codes: Array, weights: Array, near: Array) -> "ClassMeans":
        """Rows are measured from the vector `near`, which keeps the digits of a column far from zero."""
        _check_size(len(labels), matrix.width)
        totals = np.bincount(codes, weights, len(labels))
        means = class_sums(matrix.rescaled(near, None), codes, len(labels), weights)
        means /= totals[:, None]
        means += near
        return ClassMeans(labels, totals, means)

    def spread_over(self, labels: Array, values: Array) -> Array:
        """Values for our labels as values for those, with zeros for the classes that we lack."""
        if len(labels) == len(self.labels):
            return values
        out = np.zeros((len(labels), *values.shape[1:]))
        out[np.searchsorted(labels, self.labels)] = values
        return out

    def merge(self, other: "ClassMeans") -> "ClassMeans":
        labels = np.union1d(self.labels, other.labels)
        _check_size(len(labels), self.means.shape[1])
        ours, theirs = (part.spread_over(labels, part.weights) for part in (self, other))
        start, end = (part.spread_over(labels, part.means) for part in (self, other))
        return ClassMeans(labels, ours + theirs, start + (end - start) * (theirs / (ours + theirs))[:, None])


def _check_size(classes: int, width: int) -> None:
    check_fits(
        6 * 8 * classes * width,
        f"the means of {classes:,} classes in {width:,} slots",
        "Check that the column of classes holds categories, or use fewer slots.",
    )
