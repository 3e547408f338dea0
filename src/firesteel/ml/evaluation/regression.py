"""How near predicted numbers are to the labels."""

import math
from collections.abc import Callable

from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.algorithms.metrics.regression import Residuals, mean_errors
from firesteel.core.dataset import Dataset
from firesteel.engine import Frame
from firesteel.ml.evaluation import outcomes
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.shared import HasLabelCol, HasPredictionCol, HasWeightCol
from firesteel.ml.stage import Metric

# Each takes the outcomes and throughOrigin.
_METRICS: dict[str, Callable[[Dataset[Outcomes], bool], float]] = {
    "rmse": lambda data, _: math.sqrt(mean_errors(data)[1]),
    "mse": lambda data, _: mean_errors(data)[1],
    "mae": lambda data, _: mean_errors(data)[0],
    "r2": lambda data, through_origin: Residuals.of(data).r2(through_origin),
    "var": lambda data, _: Residuals.of(data).explained_variance,
}


class RegressionEvaluator(Metric, HasPredictionCol, HasLabelCol, HasWeightCol):
    """The size of the errors, or the variance that predictions explain. A NaN prediction gives NaN."""

    metricName: Param[str] = param(
        TypeConverters.toString, "The metric to measure.", default="rmse", valid=one_of(*_METRICS)
    )
    throughOrigin: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether r2 compares with predicting 0, rather than the mean label.",
        default=False,
    )

    def isLargerBetter(self) -> bool:
        return self.getMetricName() in ("r2", "var")

    def _measure(self, frame: Frame) -> float:
        weight = self._optional(self.weightCol)
        with outcomes.explain_no_rows(weight):
            data = outcomes.numbers(frame, self.getPredictionCol(), self.getLabelCol(), weight)
            return _METRICS[self.getMetricName()](data, self.getThroughOrigin())
