"""Accelerated failure time regression and its model."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.survival import Times, fit_survival, with_time_as_feature
from firesteel.core.arrays import Array
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Schema
from firesteel.core.vectors import DenseVector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.linear import LinearLearner
from firesteel.ml.linear_model import LinearModel
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import (
    HasAggregationDepth,
    HasFitIntercept,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasTol,
)
from firesteel.ml.predictor import SupervisedParams
from firesteel.ml.stage import Stage
from firesteel.store.folder import Folder

_COLLAPSED = 1e-4  # a scale, as a share of the spread of the log times
_EXACT = (
    "the features fit every event's time exactly, so the scale falls to 0. Use more rows or fewer features."
)


class AFTSurvivalRegressionParams(
    Stage, SupervisedParams, HasMaxIter, HasTol, HasFitIntercept, HasAggregationDepth, HasMaxBlockSizeInMB
):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    censorCol: Param[str] = param(
        TypeConverters.toString,
        "The column that is 1 if the event happened at the label's time, and 0 if it had not yet.",
        default="censor",
    )
    quantileProbabilities: Param[list[float]] = param(
        TypeConverters.toListFloat,
        "The probabilities whose quantiles are predicted.",
        default=lambda uid: [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99],
        valid=Rule(
            "one or more numbers above 0 and below 1", lambda p: bool(p) and all(0 < x < 1 for x in p)
        ),
        after_fit=True,
    )
    quantilesCol: Param[str] = param(
        TypeConverters.toString, "The column of each row's quantiles, if any.", after_fit=True
    )

    def _writes(self) -> list[str]:
        return self._named_by("predictionCol", "quantilesCol")


class AFTSurvivalRegressionModel(AFTSurvivalRegressionParams, LinearModel):
    """Predicts `exp(x·coefficients + intercept)`, the time by which 63% of such rows have had their event."""

    def __init__(self, coefficients: Array, intercept: float, scale: float) -> None:
        LinearModel.__init__(self, coefficients, intercept)
        self._scale = scale

    @property
    def scale(self) -> float:
        """The spread of the log of the time: one over the Weibull distribution's shape."""
        return self._scale

    def __repr__(self) -> str:
        return f"AFTSurvivalRegressionModel: uid={self.uid}, numFeatures={self.numFeatures}"

    def predictQuantiles(self, features: Any) -> DenseVector:
        """The time by which the event has happened with each of `quantileProbabilities`."""
        return DenseVector(self.predict(features) * self._quantile_factors())

    def _quantile_factors(self) -> Array:
        return (-np.log1p(-np.array(self.getQuantileProbabilities()))) ** self._scale

    def _predictor(self) -> Callable[[Matrix], Array]:
        margin = self._margin()

        def predict(features: Matrix) -> Array:
            with np.errstate(over="ignore"):
                return np.exp(margin(features))

        return predict

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        operations, predict, factors = (
            super()._operations(schema),
            self._predictor(),
            self._quantile_factors(),
        )
        output = self._output(
            schema, self.quantilesCol, VECTOR, slots=Slots.unnamed(len(factors)), form="dense"
        )
        if not output:
            return operations
        quantiles = self._from_features(
            schema, output, lambda x: Matrix.from_dense(np.outer(predict(x), factors))
        )
        return [*operations, quantiles]

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([*self._saved_cells(), ("scale", pa.float64(), self._scale)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        return cls(*cls._loaded_cells(row), float(row["scale"]))


class AFTSurvivalRegression(AFTSurvivalRegressionParams, LinearLearner[AFTSurvivalRegressionModel]):
    """Fits Weibull times to an event, of which some are known only to exceed their label."""

    def _reads(self) -> list[str]:
        return self._named_by("featuresCol", "labelCol", "censorCol")

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        columns.number_field(schema, self.getCensorCol())

    def _label_reader(self, schema: Schema) -> tuple[list[str], Callable[[Block], Array]]:
        label, censor = schema[self.getLabelCol()].name, schema[self.getCensorCol()].name

        def read(block: Block) -> Array:
            times, events = columns.read_labels(block, label), block.numbers(censor)
            if (bad := times <= 0).any():
                columns.refuse_value(block, label, bad, "Times must be above 0: drop or shift those rows.")
            if (bad := (events != 0) & (events != 1)).any():
                columns.refuse_value(block, censor, bad, "Use 1 for an event, and 0 for a censored row.")
            return np.stack([np.log(times), events])

        return [label, censor], read

    def _examples(self, frame: Frame) -> Dataset[Examples]:
        return super()._examples(frame).map(with_time_as_feature)

    def _label_survey(self) -> Callable[[Packed], Times]:
        return Times.of

    def _shape_key(self) -> Hashable:
        return self.getFitIntercept()

    def _fit_alike(
        self, frame: Frame, data: Dataset[Packed], overview: Overview[Times], alike: Sequence[Self]
    ) -> list[AFTSurvivalRegressionModel]:
        if not overview.labels.events:
            raise IllegalArgumentException(
                f"column {shown(self.getCensorCol())} holds only 0, so no event was seen. "
                "Use 1 for an event, and 0 for a censored row."
            )
        if not overview.moments.squares[-1] and (self.getFitIntercept() or not overview.moments.mean[-1]):
            raise IllegalArgumentException(
                f"column {shown(self.getLabelCol())} holds a single time, which has no spread to fit. "
                "Check that it is the column of times."
            )
        fits = fit_survival(data, overview, self.getFitIntercept(), [each._tuning() for each in alike])
        for each, fit in zip(alike, fits):
            if fit.converged or fit.scale > _COLLAPSED * overview.moments.std[-1]:
                each._warn_unless_converged(fit)
            else:
                warnings.warn(
                    f"{type(self).__name__} did not converge: {_EXACT}", ConvergenceWarning, stacklevel=2
                )
        return [AFTSurvivalRegressionModel(f.coefficients[0], float(f.intercepts[0]), f.scale) for f in fits]
