"""Metrics of predicted classes, and the log loss of predicted probabilities."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.metrics.outcomes import Outcomes, f_measure, ratio
from firesteel.algorithms.statistics.ordering import distinct
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel

_USUAL_CLASSES = 256  # Indices below this need no sort.


@dataclass(frozen=True)
class Confusion:
    """The diagonal and margins of a confusion matrix. They hold every metric, and grow only linearly."""

    labels: Array  # rising
    hits: Array  # the weight of rows with this label that were predicted rightly
    misses: Array  # and wrongly
    false_alarms: Array  # the weight of other rows that were given this label

    @staticmethod
    def of(data: Dataset[Outcomes]) -> "Confusion":
        """It leaves out classes that were predicted but are no row's label."""
        whole = data.aggregate(_confusion, _merge)
        present = whole.support > 0
        return Confusion(*(column[present] for column in vars(whole).values()))

    @property
    def support(self) -> Array:
        return self.hits + self.misses

    @property
    def accuracy(self) -> float:
        return float(self.hits.sum() / self.support.sum())

    @property
    def precision(self) -> Array:
        return ratio(self.hits, self.hits + self.false_alarms, 0.0)

    @property
    def recall(self) -> Array:
        return self.hits / self.support

    @property
    def false_positive_rate(self) -> Array:
        return ratio(self.false_alarms, self.support.sum() - self.support, np.nan)

    def f_measure(self, beta: float) -> Array:
        return f_measure(self.precision, self.recall, beta)

    def weighted(self, by_label: Array) -> float:
        """The mean of a metric, with each label counted by the weight of its rows."""
        return float(np.average(by_label, weights=self.support))


def _confusion(block: Outcomes) -> Confusion:
    rows = len(block.labels)
    weights = np.ones(rows) if block.weights is None else block.weights
    labels, sums = np.arange(_USUAL_CLASSES, dtype=np.float64), np.zeros((3, _USUAL_CLASSES))
    if not _tally(block.labels, block.predictions, weights, sums):
        labels, codes = distinct(np.append(block.labels, block.predictions))
        sums = np.zeros((3, len(labels)))
        _tally(*codes.astype(np.float64).reshape(2, rows), weights, sums)
    return Confusion(labels, *sums)


@kernel
def _tally(labels: Array, predictions: Array, weights: Array, sums: Array) -> bool:
    """Adds up hits, misses and false alarms. It gives up at a class that is no index of `sums`."""
    size = sums.shape[1]
    for row in range(len(labels)):
        label, prediction = labels[row], predictions[row]
        if not (0 <= label < size and 0 <= prediction < size):
            return False
        actual, predicted = int(label), int(prediction)
        if actual != label or predicted != prediction:
            return False
        wrong = actual != predicted
        sums[np.uint64(wrong), np.uint64(actual)] += weights[row]
        sums[2, np.uint64(predicted)] += weights[row] * wrong
    return True


def _merge(left: Confusion, right: Confusion) -> Confusion:
    labels = np.union1d(left.labels, right.labels)
    sums = np.zeros((3, len(labels)))
    for part in (left, right):
        sums[:, np.searchsorted(labels, part.labels)] += (part.hits, part.misses, part.false_alarms)
    return Confusion(labels, *sums)


def log_loss(data: Dataset[Outcomes], eps: float) -> float:
    """The predictions are the probabilities given to the true labels. They are kept `eps` from 0 and 1."""

    def summarise(block: Outcomes) -> Array:
        logs = np.minimum(np.log(np.maximum(block.predictions, eps)), np.log1p(-eps))
        return np.array([-block.total(logs), block.weight])

    loss, weight = data.aggregate(summarise, lambda left, right: left + right)
    return float(loss / weight)
