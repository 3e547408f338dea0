"""F-tests of each slot: against classes (one-way ANOVA), and against a number (linear regression)."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.classes import ClassMeans
from firesteel.algorithms.statistics.ordering import distinct
from firesteel.algorithms.statistics.products import weighted_sum
from firesteel.algorithms.statistics.significance import Significance
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix


@dataclass(frozen=True)
class Anova:
    slots: Moments
    classes: ClassMeans

    @staticmethod
    def of(matrix: Matrix, labels: Array) -> "Anova":
        slots = Moments.of(matrix)
        return Anova(slots, ClassMeans.of(matrix, *distinct(labels), np.ones(matrix.rows), slots.mean))

    def merge(self, other: "Anova") -> "Anova":
        return Anova(self.slots.merge(other.slots), self.classes.merge(other.classes))

    @property
    def parameters(self) -> int:
        """How many the model of a slot has, beside its mean."""
        return len(self.classes.labels) - 1

    def explained(self) -> Array:
        return self.classes.weights @ np.square(self.classes.means - self.slots.mean)


@dataclass(frozen=True)
class Regression:
    slots: Moments
    label: Moments
    products: Array  # Σ (slot - its mean)·(label - its mean)

    @staticmethod
    def of(matrix: Matrix, labels: Array) -> "Regression":
        slots, label = Moments.of(matrix), Moments.of(Matrix.from_dense(labels[:, None]))
        return Regression(slots, label, weighted_sum(matrix.rescaled(slots.mean, None), labels - label.mean))

    def merge(self, other: "Regression") -> "Regression":
        slots, label = self.slots.merge(other.slots), self.label.merge(other.label)
        gaps = (other.slots.mean - self.slots.mean) * (other.label.mean - self.label.mean)
        between = gaps * (self.slots.weight * other.slots.weight / slots.weight)
        return Regression(slots, label, self.products + other.products + between)

    @property
    def parameters(self) -> int:
        return int(self.label.squares[0] > 0)

    def explained(self) -> Array:
        return np.square(self.products / np.sqrt(self.label.squares))


def f_test(fit: Anova | Regression) -> Significance:
    """The fit needs a parameter, and more rows than that and a mean use up. A constant slot gets NaN."""
    from scipy import special

    total, freedom = fit.slots.squares, fit.slots.weight - fit.parameters - 1
    explained = np.minimum(fit.explained(), total)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = explained / (total - explained) * (freedom / fit.parameters)
    return Significance(special.fdtrc(fit.parameters, freedom, statistics), statistics)
