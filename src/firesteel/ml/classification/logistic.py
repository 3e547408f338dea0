"""From LogisticRegression's parameters to its fits."""

from collections.abc import Callable, Hashable, Sequence
from typing import Self

import numpy as np

from firesteel.algorithms.linear.logistic import Shape, fit_logistic
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import ClassWeights, Overview
from firesteel.algorithms.linear.space import Fit
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.classification.logistic_model import LogisticRegressionModel
from firesteel.ml.classification.logistic_params import LogisticRegressionParams
from firesteel.ml.classification.summary import (
    BinaryLogisticRegressionTrainingSummary,
    LogisticRegressionTrainingSummary,
)
from firesteel.ml.linear import LinearLearner
from firesteel.ml.predictor import Classifier

_BOUNDS = (
    "lowerBoundsOnCoefficients",
    "upperBoundsOnCoefficients",
    "lowerBoundsOnIntercepts",
    "upperBoundsOnIntercepts",
)


class LogisticRegression(
    LogisticRegressionParams, LinearLearner[LogisticRegressionModel], Classifier[LogisticRegressionModel]
):
    """Binomial or multinomial logistic regression, with an elastic-net penalty and optional bounds."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        self._check_thresholds()
        for name in _BOUNDS[2:]:
            if self.isSet(name) and not self.getFitIntercept():
                raise IllegalArgumentException(f"{name} is set, but fitIntercept is False. Change either.")

    def _label_survey(self) -> Callable[[Packed], ClassWeights]:
        return ClassWeights.of

    def _fit_alike(
        self, frame: Frame, data: Dataset[Packed], overview: Overview[ClassWeights], alike: Sequence[Self]
    ) -> list[LogisticRegressionModel]:
        classes = self._declared_classes(frame.schema) or len(overview.labels.weights)
        shape = self._shape(classes, len(overview.moments.mean))
        for each in alike:
            each._check_threshold_count(classes)
        fits = fit_logistic(data, overview, shape, [each._tuning() for each in alike])
        return [each._model(frame, fit, classes, shape) for each, fit in zip(alike, fits)]

    def _shape_key(self) -> Hashable:
        bounds = [(name, self._bound(name)) for name in _BOUNDS if self.isSet(name)]
        return self.getFamily(), self.getFitIntercept(), *((n, b.shape, b.tobytes()) for n, b in bounds)

    def _bound(self, name: str) -> Array:
        return self.getOrDefault(self.getParam(name)).toArray()

    def _shape(self, classes: int, width: int) -> Shape:
        family = self.getFamily().lower()
        if family == "binomial" and classes > 2:
            raise IllegalArgumentException(
                f"column {shown(self.getLabelCol())} has {classes} classes, and family='binomial' takes two. "
                "Use family='multinomial'."
            )
        multinomial = family == "multinomial" or classes > 2
        outputs = classes if multinomial else 1
        bounds = self._bounds(outputs, width) if any(map(self.isSet, _BOUNDS)) else None
        return Shape(outputs, multinomial, self.getFitIntercept(), bounds)

    def _bounds(self, outputs: int, width: int) -> tuple[Array, Array]:
        lower, upper = np.full((outputs, width + 1), -np.inf), np.full((outputs, width + 1), np.inf)
        for name, part in zip(_BOUNDS, (lower[:, :-1], upper[:, :-1], lower[:, -1], upper[:, -1])):
            if self.isSet(name):
                if (given := self._bound(name)).shape != part.shape:
                    sizes = [" x ".join(map(str, each.shape)) for each in (given, part)]
                    raise IllegalArgumentException(
                        f"{name} has size {sizes[0]}. Make it {sizes[1]}: the model has {width} features, "
                        "and one row of coefficients if binomial or one per class if multinomial."
                    )
                part[...] = given
        for row, slot in np.argwhere(~((lower <= upper) & (lower < np.inf) & (upper > -np.inf)))[:1]:
            names, place = (_BOUNDS[:2], f"({row}, {slot})") if slot < width else (_BOUNDS[2:], str(row))
            raise IllegalArgumentException(
                f"{names[0]} is {shown(lower[row, slot])} at {place}, and {names[1]} is "
                f"{shown(upper[row, slot])}. Leave a finite value between them."
            )
        return lower, upper

    def _model(self, frame: Frame, fit: Fit, classes: int, shape: Shape) -> LogisticRegressionModel:
        self._warn_unless_converged(fit)
        model = self._adopt(
            LogisticRegressionModel._of(fit.coefficients, fit.intercepts, classes, shape.multinomial)
        )
        kind = BinaryLogisticRegressionTrainingSummary if classes <= 2 else LogisticRegressionTrainingSummary
        return model._keep_summary(kind(model, frame, fit.history))
