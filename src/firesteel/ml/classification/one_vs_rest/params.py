"""The parameters that OneVsRest and its model share."""

from typing import Any

from firesteel.core.errors import shown
from firesteel.ml.classification.holding import HoldsClassifier
from firesteel.ml.param import Param, param
from firesteel.ml.param.shared import HasRawPredictionCol
from firesteel.ml.predictor import PredictorParams


def _to_classifier(value: Any) -> Any:
    if isinstance(value, type) or not hasattr(value, "fitMultiple") or not value.hasParam("labelCol"):
        raise TypeError(f"{shown(value)} is not an estimator with a labelCol, such as LogisticRegression()")
    return value


class OneVsRestParams(HoldsClassifier, PredictorParams, HasRawPredictionCol):
    classifier: Param[Any] = param(_to_classifier, "The classifier that tells one class from the rest.")
