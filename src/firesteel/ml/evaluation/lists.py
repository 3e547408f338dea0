"""Evaluators of a predicted list against a true one."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from firesteel.algorithms.metrics.matches import Lists
from firesteel.algorithms.metrics.multilabel import Overlap, RowMeans, hamming_loss
from firesteel.algorithms.metrics.ranking import Ranking
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Field, Schema, is_number
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, above, at_least, one_of, param
from firesteel.ml.param.shared import HasLabelCol, HasPredictionCol
from firesteel.ml.stage import Metric

_Pairs: TypeAlias = Dataset[tuple[Lists, Lists]]

_WHOLE_LIST = 1 << 31
_LARGEST_ID = 1 << 53  # Beyond it, two integers may be the same double.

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
        predicted, wanted = (_list_field(frame.schema, name).name for name in names)
        data = frame.dataset(dict.fromkeys((predicted, wanted)))
        return data.map(lambda block: (_read_lists(block, predicted), _read_lists(block, wanted)))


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


def _list_field(schema: Schema, name: str) -> Field:
    kind = (field := schema[name]).type
    item = kind.value_type if pa.types.is_list(kind) else kind if kind == pa.null() else None
    if item is None or not (is_number(item) or item == pa.null()):  # Empty lists may have no type.
        raise columns.WrongType(field, "an array of numbers", "Give each item a numeric id.")
    return field


def _read_lists(block: Block, name: str) -> Lists:
    def refusal(value: object, fix: str) -> IllegalArgumentException:
        return IllegalArgumentException(f"column {shown(name)} holds {shown(value)} {fix}")

    lists: pa.Array = block.columns[name]
    if lists.null_count:
        raise refusal(None, "where an array is needed. Drop those rows, or give them an empty array.")
    flat, starts = lists.flatten(), np.zeros(len(lists) + 1, np.int64)
    np.cumsum(lists.value_lengths().to_numpy(), out=starts[1:])
    items = Block({name: flat}, block.keys).numbers(name)
    if np.isnan(lowest := items.min(initial=1.0)):
        raise refusal(None if flat.null_count else lowest, "in an array. Remove such items.")
    if not pa.types.is_floating(flat.type) and max(-lowest, items.max(initial=0.0)) >= _LARGEST_ID:
        largest = flat[int(np.abs(items).argmax())].as_py()
        raise refusal(largest, "in an array, which a double cannot tell from its neighbours. Index the ids.")
    return Lists(starts, items + 0.0 if items.view(np.int64).min(initial=0) < 0 else items)
