"""How well predicted classes match the labels."""

from functools import cached_property
from typing import Any

from firesteel.algorithms.metrics.multiclass import Confusion, confusion_matrix
from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.ml.evaluation import MulticlassClassificationEvaluator, outcomes
from firesteel.ml.evaluation.rates import OverallRates
from firesteel.mllib.evaluation.base import Metrics
from firesteel.mllib.linalg import DenseMatrix


class MulticlassMetrics(Metrics, OverallRates):
    """Of (prediction, label), which a weight may follow, and then each class's probability."""

    _names = ("prediction", "label", "weight", "probability")

    def __init__(self, predictionAndLabels: Any) -> None:
        super().__init__(predictionAndLabels)

    def _classes(self) -> Dataset[Outcomes]:
        return outcomes.classes(self._frame, "prediction", "label", self._weight)

    @cached_property
    def _confusion(self) -> Confusion:
        with blame("MulticlassMetrics"), outcomes.explain_no_rows(self._weight):
            return Confusion.of(self._classes())

    def _of(self, label: float, by_label: Array) -> float:
        if (wanted := float(label)) not in (labels := self._confusion.labels.tolist()):
            raise IllegalArgumentException(f"no item has the label {wanted}. Choose from {shown(labels)}.")
        return float(by_label[labels.index(wanted)])

    def confusionMatrix(self) -> DenseMatrix:
        """A row for each label, rising, and a column for each of them as a prediction."""
        cells = confusion_matrix(self._classes(), self._confusion.labels)
        return DenseMatrix._of(cells)

    def precision(self, label: float) -> float:
        return self._of(label, self._confusion.precision)

    def recall(self, label: float) -> float:
        return self._of(label, self._confusion.recall)

    truePositiveRate = recall

    def falsePositiveRate(self, label: float) -> float:
        return self._of(label, self._confusion.false_positive_rate)

    def fMeasure(self, label: float, beta: float | None = None) -> float:
        return self._of(label, self._confusion.f_measure(1.0 if beta is None else beta))

    def weightedFMeasure(self, beta: float | None = None) -> float:
        return self._confusion.weighted(self._confusion.f_measure(1.0 if beta is None else beta))

    def logLoss(self, eps: float = 1e-15) -> float:
        if "probability" not in self._frame.schema:
            raise IllegalArgumentException("logLoss needs items of (prediction, label, weight, probability).")
        return self._by(MulticlassClassificationEvaluator, "logLoss", eps=eps)
