"""Metrics of predicted sets of labels. A ratio of 0 to 0 counts as 0."""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from firesteel.algorithms.metrics.matches import HIT, REPEAT, Lists, Matches
from firesteel.algorithms.metrics.outcomes import ratio
from firesteel.algorithms.statistics.ordering import distinct
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Overlap:
    """How many labels were predicted rightly, predicted, and true."""

    hits: float
    predicted: float
    wanted: float

    @staticmethod
    def of(data: Dataset[tuple[Lists, Lists]], label: float | None = None) -> "Overlap":
        """Of all labels, or of one."""
        return Overlap(*data.aggregate(partial(_overlap, label), add))

    @property
    def precision(self) -> float:
        return float(ratio(self.hits, self.predicted, 0.0))

    @property
    def recall(self) -> float:
        return float(ratio(self.hits, self.wanted, 0.0))

    @property
    def f1(self) -> float:
        return float(ratio(2 * self.hits, self.predicted + self.wanted, 0.0))


@dataclass(frozen=True)
class RowMeans:
    exact: float
    jaccard: float
    precision: float
    recall: float
    f1: float

    @staticmethod
    def of(data: Dataset[tuple[Lists, Lists]]) -> "RowMeans":
        def summarise(block: tuple[Lists, Lists]) -> Array:
            matches = Matches.of(*block)
            return np.array([len(matches.hits), *_row_sums(matches.hits, matches.predicted, matches.wanted)])

        rows, *sums = data.aggregate(summarise, add)
        return RowMeans(*(each / rows for each in sums))


def hamming_loss(data: Dataset[tuple[Lists, Lists]]) -> float:
    """The wrong and missing labels of a row, over the number of labels that are true of any row."""

    def summarise(block: tuple[Lists, Lists]) -> tuple[Array, Array]:
        hits, predicted, wanted = _overlap(None, block)
        return np.array([predicted + wanted - 2 * hits, len(block[1].starts) - 1]), distinct(block[1].items)[
            0
        ]

    (errors, rows), labels = data.aggregate(summarise, lambda a, b: (a[0] + b[0], np.union1d(a[1], b[1])))
    return float(ratio(errors, rows * len(labels), np.inf if errors else 0.0))


def _overlap(label: float | None, block: tuple[Lists, Lists]) -> Array:
    matches = Matches.of(*block)
    if label is None:
        return np.array([matches.hits.sum(), matches.predicted.sum(), matches.wanted.sum()])
    marks, wanted = matches.marks[block[0].items == label], matches.first_wanted[block[1].items == label]
    return np.array([np.sum(marks == HIT), np.sum(marks != REPEAT), wanted.sum()])


@kernel
def _row_sums(hits: Array, predicted: Array, wanted: Array) -> tuple[float, ...]:
    exact = jaccard = precision = recall = f1 = 0.0
    for row in range(len(hits)):
        hit, both = hits[row], predicted[row] + wanted[row]
        exact += 2 * hit == both
        jaccard += hit / max(both - hit, 1)
        precision += hit / max(predicted[row], 1)
        recall += hit / max(wanted[row], 1)
        f1 += 2 * hit / max(both, 1)
    return exact, jaccard, precision, recall, f1
