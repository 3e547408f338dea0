"""Metrics of predicted numbers."""

from dataclasses import dataclass
from operator import add

import numpy as np

from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.core.arrays import Array
from firesteel.core.columns import VECTORISED
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Spread:
    """A weighted mean, and the weighted sum of squared distances from it."""

    weight: float
    mean: float
    squares: float

    def merge(self, other: "Spread") -> "Spread":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        squares = self.squares + other.squares + gap * gap * (self.weight * (other.weight / weight))
        return Spread(weight, self.mean + gap * (other.weight / weight), squares)

    def squares_about(self, centre: float) -> float:
        return self.squares + self.weight * (self.mean - centre) * (self.mean - centre)


@dataclass(frozen=True)
class Residuals:
    """Weighted sums for the metrics that compare variances. A NaN prediction makes them NaN."""

    labels: Spread
    predictions: Spread
    squared: float

    @staticmethod
    def of(data: Dataset[Outcomes]) -> "Residuals":
        return data.aggregate(_residuals, _merge)

    @property
    def explained_variance(self) -> float:
        """The mean squared distance of the predictions from the mean label."""
        return self.predictions.squares_about(self.labels.mean) / self.labels.weight

    def r2(self, through_origin: bool) -> float:
        """For constant labels, this is NaN if the predictions are perfect and -inf if not."""
        total = self.labels.squares_about(0.0) if through_origin else self.labels.squares
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(1 - np.divide(self.squared, total))


def mean_errors(data: Dataset[Outcomes]) -> tuple[float, float]:
    """The mean absolute error and the mean squared error. A NaN prediction makes them NaN."""
    parts = data.map(lambda block: (block.weight, *_errors(block.labels, block.predictions, block.weights)))
    weight, absolute, squared = parts.aggregate(tuple, lambda left, right: tuple(map(add, left, right)))
    return absolute / weight, squared / weight


@kernel(fastmath=VECTORISED)
def _errors(labels: Array, predictions: Array, weights: Array | None) -> tuple[float, float]:
    absolute = squared = 0.0
    for row in range(len(labels)):
        each, error = 1.0 if weights is None else weights[row], abs(labels[row] - predictions[row])
        absolute += each * error
        squared += each * error * error
    return absolute, squared


def _residuals(block: Outcomes) -> Residuals:
    weight, *found = _sums(block.labels, block.predictions, block.weights)
    return Residuals(Spread(weight, *found[:2]), Spread(weight, *found[2:4]), *found[4:])


@kernel(fastmath=VECTORISED)
def _sums(labels: Array, predictions: Array, weights: Array | None) -> tuple[float, ...]:
    """The weight, the mean and squares of labels and of predictions, and the sum of squared errors."""
    weight = label_sum = prediction_sum = 0.0
    for row in range(len(labels)):  # Measuring from the first value makes a constant its own mean.
        each = 1.0 if weights is None else weights[row]
        weight += each
        label_sum += each * (labels[row] - labels[0])
        prediction_sum += each * (predictions[row] - predictions[0])
    label_mean, prediction_mean = labels[0] + label_sum / weight, predictions[0] + prediction_sum / weight
    label_squares = prediction_squares = squared = 0.0
    for row in range(len(labels)):
        each, error = 1.0 if weights is None else weights[row], abs(labels[row] - predictions[row])
        label_squares += each * (labels[row] - label_mean) ** 2
        prediction_squares += each * (predictions[row] - prediction_mean) ** 2
        squared += each * error * error
    return weight, label_mean, label_squares, prediction_mean, prediction_squares, squared


def _merge(left: Residuals, right: Residuals) -> Residuals:
    return Residuals(
        left.labels.merge(right.labels),
        left.predictions.merge(right.predictions),
        left.squared + right.squared,
    )
