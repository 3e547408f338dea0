"""A factorization machine for two classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from firesteel.algorithms.linear.scoring import binomial_probability
from firesteel.algorithms.networks.scoring import Machine
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.classification.summary import BinaryClassificationSummary, TrainingSummary
from firesteel.ml.factorization import MachineLearner, MachineModel
from firesteel.ml.predictor import ClassificationModel, Classifier, ClassifierParams
from firesteel.ml.summary import HasSummary


class FMClassificationSummary(BinaryClassificationSummary):
    """A factorization machine on some rows."""


class FMClassificationTrainingSummary(FMClassificationSummary, TrainingSummary):
    """A factorization machine on its training rows."""


class FMClassificationModel(MachineModel, ClassificationModel, HasSummary[FMClassificationTrainingSummary]):
    """The machine's score is the log odds of class 1."""

    @property
    def numClasses(self) -> int:
        return 2

    def evaluate(self, dataset: Any) -> FMClassificationSummary:
        """The model on these rows."""
        return FMClassificationSummary(self, dataset)

    def __repr__(self) -> str:
        return f"FMClassificationModel: uid={self.uid}, numClasses=2, {self._shape_text()}"

    def _scorer(self) -> Callable[[Matrix], Array]:
        return partial(_both_classes, self._margin())

    def _normaliser(self) -> Callable[[Array], Array]:
        return binomial_probability


class FMClassifier(
    MachineLearner[FMClassificationModel], Classifier[FMClassificationModel], ClassifierParams
):
    """Logistic regression with a low-rank weight for every pair of features."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        self._check_threshold_count(2)

    def _label_limit(self, schema: Schema) -> int:
        return 2

    def _model(self, frame: Frame, fitted: Machine, history: list[float]) -> FMClassificationModel:
        model = self._adopt(FMClassificationModel._of(fitted, self.getFitLinear()))
        return model._keep_summary(FMClassificationTrainingSummary(model, frame, history))


def _both_classes(margin: Callable[[Matrix], Array], features: Matrix) -> Array:
    return np.multiply.outer(margin(features), [-1.0, 1.0])
