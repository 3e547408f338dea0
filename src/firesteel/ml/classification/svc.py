"""The linear support vector classifier, its model and its summaries."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from firesteel.algorithms.linear.hinge import fit_hinge
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import ClassWeights, Overview
from firesteel.algorithms.linear.scoring import binomial_raw
from firesteel.algorithms.linear.space import Fit
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.classification.summary import BinaryClassificationSummary, TrainingSummary
from firesteel.ml.linear import LinearLearner
from firesteel.ml.linear_model import LinearModel
from firesteel.ml.param import Param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import (
    HasAggregationDepth,
    HasFitIntercept,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasRawPredictionCol,
    HasRegParam,
    HasStandardization,
    HasThreshold,
    HasTol,
)
from firesteel.ml.predictor import Classifier, PredictorParams, ScoringModel
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder


class LinearSVCSummary(BinaryClassificationSummary):
    """A support vector classifier on some rows. Its curves are those of the margin."""


class LinearSVCTrainingSummary(LinearSVCSummary, TrainingSummary):
    """A support vector classifier on its training rows."""


class LinearSVCParams(
    PredictorParams,
    HasRawPredictionCol,
    HasThreshold,
    HasRegParam,
    HasMaxIter,
    HasTol,
    HasFitIntercept,
    HasStandardization,
    HasAggregationDepth,
    HasMaxBlockSizeInMB,
):
    regParam: Param[float] = HasRegParam.regParam.but(default=0.0)
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    threshold: Param[float] = HasThreshold.threshold.but(
        default=0.0,
        valid=Rule("a number, which may be infinite", lambda value: not np.isnan(value)),
        doc="The margin above which class 1 is predicted.",
    )


class LinearSVCModel(LinearSVCParams, LinearModel, ScoringModel, HasSummary[LinearSVCTrainingSummary]):
    """Its raw prediction is the margin `x·coefficients + intercept`, after its negative."""

    numClasses = 2

    def __init__(self, coefficients: Array, intercept: float) -> None:
        LinearModel.__init__(self, coefficients, intercept)

    def evaluate(self, dataset: Any) -> LinearSVCSummary:
        """The model on these rows."""
        return LinearSVCSummary(self, dataset)

    def __repr__(self) -> str:
        return f"LinearSVCModel: uid={self.uid}, numClasses=2, numFeatures={self.numFeatures}"

    def _scorer(self) -> Callable[[Matrix], Array]:
        return partial(binomial_raw, self._weights, np.array([self.intercept]))

    def _chooser(self) -> Callable[[Array], Array]:
        threshold = self.getThreshold()
        return lambda raw: (raw[:, 1] > threshold).astype(np.float64)

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(self._saved_cells())

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(*cls._loaded_cells(folder.read_row()))


class LinearSVC(LinearSVCParams, LinearLearner[LinearSVCModel], Classifier[LinearSVCModel]):
    """Two classes, by the least mean hinge loss with an L2 penalty."""

    def _label_limit(self, schema: Schema) -> int:
        return 2

    def _label_survey(self) -> Callable[[Packed], ClassWeights]:
        return ClassWeights.of

    def _shape_key(self) -> Hashable:
        return self.getFitIntercept()

    def _fit_alike(
        self, frame: Frame, data: Dataset[Packed], overview: Overview[ClassWeights], alike: Sequence[Self]
    ) -> list[LinearSVCModel]:
        fits = fit_hinge(data, overview, self.getFitIntercept(), [each._tuning() for each in alike])
        return [each._model(frame, fit) for each, fit in zip(alike, fits)]

    def _model(self, frame: Frame, fit: Fit) -> LinearSVCModel:
        self._warn_unless_converged(fit)
        model = self._adopt(LinearSVCModel(fit.coefficients[0], float(fit.intercepts[0])))
        return model._keep_summary(LinearSVCTrainingSummary(model, frame, fit.history))
