"""Evaluators of a predicted list against a true one."""

from collections.abc import Callable
from typing import TypeAlias

from firesteel.algorithms.metrics.matches import Lists
from firesteel.algorithms.metrics.multilabel import Overlap, RowMeans, hamming_loss
from firesteel.algorithms.metrics.ranking import Ranking
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.engine import Frame
from firesteel.ml.evaluation.list_columns import list_field, read_lists
from firesteel.ml.param import Param, TypeConverters, above, at_least, one_of, param
from firesteel.ml.param.shared import HasLabelCol, HasPredictionCol
from firesteel.ml.stage import Metric

_Pairs: TypeAlias = Dataset[tuple[Lists, Lists]]

_WHOLE_LIST = 1 << 31

# Each takes the data and k.
_OF_RANKINGS: dict[str, Callable[[_Pairs, int], float]] = {
    "meanAveragePrecision": lambda data, _: Ranking.of(data, _WHOLE_LIST).average_precision,
    "meanAveragePrecisionAtK": lambda data, k: Ranking.of(data, k).average_precision,
    "precisionAtK": lambda data, k: Ranking.of(data, k).precision,
    "ndcgAtK": lambda data, k: Ranking.of(data, k).ndcg,
    "recallAtK": lambda data, k: Ranking.of(data, k).recall,
}
_OF_SETS: dict[str, Callable[[_Pairs], float]] = {
    "subsetAccuracy": lambda data: RowMeans.of(data).exact,
    "accuracy": lambda data: RowMeans.of(data).jaccard,
    "hammingLoss": hamming_loss,
    "precision": lambda data: RowMeans.of(data).precision,
    "recall": lambda data: RowMeans.of(data).recall,
    "f1Measure": lambda data: RowMeans.of(data).f1,
    "microPrecision": lambda data: Overlap.of(data).precision,
    "microRecall": lambda data: Overlap.of(data).recall,
    "microF1Measure": lambda data: Overlap.of(data).f1,
}
_BY_LABEL: dict[str, Callable[[Overlap], float]] = {
    "precisionByLabel": lambda overlap: overlap.precision,
    "recallByLabel": lambda overlap: overlap.recall,
    "f1MeasureByLabel": lambda overlap: overlap.f1,
}


class _ListMetric(Metric, HasPredictionCol, HasLabelCol):
    def _pairs(self, frame: Frame) -> _Pairs:
        names = (self.getPredictionCol(), self.getLabelCol())
        predicted, wanted = (list_field(frame.schema, name).name for name in names)
        data = frame.dataset(dict.fromkeys((predicted, wanted)))
        return data.map(lambda block: (read_lists(block, predicted), read_lists(block, wanted)))


class RankingEvaluator(_ListMetric):
    """How early the ids in `labelCol` come in the ranked list of ids in `predictionCol`."""

    metricName: Param[str] = param(
        TypeConverters.toString,
        "The metric to measure.",
        default="meanAveragePrecision",
        valid=one_of(*_OF_RANKINGS),
    )
    k: Param[int] = param(
        TypeConverters.toInt, "How many places an AtK metric looks at.", default=10, valid=above(0)
    )

    def _measure(self, frame: Frame) -> float:
        return _OF_RANKINGS[self.getMetricName()](self._pairs(frame), self.getK())


class MultilabelClassificationEvaluator(_ListMetric):
    """How well each row's predicted set of labels matches its true set."""

    metricName: Param[str] = param(
        TypeConverters.toString,
        "The metric to measure.",
        default="f1Measure",
        valid=one_of(*_OF_SETS, *_BY_LABEL),
    )
    metricLabel: Param[float] = param(
        TypeConverters.toFloat, "The label that a ByLabel metric measures.", default=0.0, valid=at_least(0)
    )

    def isLargerBetter(self) -> bool:
        return self.getMetricName() != "hammingLoss"

    def _measure(self, frame: Frame) -> float:
        if (metric := self.getMetricName()) in _OF_SETS:
            return _OF_SETS[metric](self._pairs(frame))
        overlap = Overlap.of(self._pairs(frame), self.getMetricLabel())
        if not overlap.predicted and not overlap.wanted:
            raise IllegalArgumentException(
                f"metricLabel is {self.getMetricLabel()}, which neither column {shown(self.getLabelCol())} "
                f"nor {shown(self.getPredictionCol())} holds. Choose one of their labels."
            )
        return _BY_LABEL[metric](overlap)
