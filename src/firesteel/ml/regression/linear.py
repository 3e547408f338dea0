"""Linear regression, by least squares or with Huber's loss."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, Self

import pyarrow as pa

from firesteel.algorithms.linear.huber import fit_huber
from firesteel.algorithms.linear.least_squares import Form, Gram
from firesteel.algorithms.linear.normal import variances
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Overview
from firesteel.algorithms.linear.space import Fit
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, NotAvailable
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Schema
from firesteel.core.vectors import DenseVector, Vector, vector_from_struct
from firesteel.engine import Frame
from firesteel.ml.feature.scaling.base import compressed
from firesteel.ml.linear_model import LinearModel
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import (
    HasAggregationDepth,
    HasElasticNetParam,
    HasFitIntercept,
    HasLoss,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasRegParam,
    HasSolver,
    HasStandardization,
    HasTol,
)
from firesteel.ml.predictor import PredictorParams
from firesteel.ml.regression.linear_base import NARROW, NORMAL_WIDTH, LinearRegressor
from firesteel.ml.regression.linear_summary import LinearRegressionSummary, LinearRegressionTrainingSummary
from firesteel.ml.regression.pmml import LinearRegressionWriter
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder


class LinearRegressionParams(
    PredictorParams,
    HasRegParam,
    HasElasticNetParam,
    HasMaxIter,
    HasTol,
    HasFitIntercept,
    HasStandardization,
    HasSolver,
    HasLoss,
    HasAggregationDepth,
    HasMaxBlockSizeInMB,
):
    regParam: Param[float] = HasRegParam.regParam.but(default=0.0)
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    solver: Param[str] = HasSolver.solver.but(default="auto", valid=one_of("auto", "normal", "l-bfgs"))
    loss: Param[str] = HasLoss.loss.but(default="squaredError", valid=one_of("squaredError", "huber"))
    epsilon: Param[float] = param(
        TypeConverters.toFloat,
        "For the Huber loss, the residual beyond which a row is an outlier, as a multiple of the scale.",
        default=1.35,
        valid=Rule("finite and above 1", lambda value: 1 < value < float("inf")),
    )


class LinearRegressionModel(LinearRegressionParams, LinearModel, HasSummary[LinearRegressionTrainingSummary]):
    """Predicts a linear function of the features."""

    def __init__(self, coefficients: Vector, intercept: float, scale: float = 1.0) -> None:
        LinearModel.__init__(self, coefficients.toArray(), float(intercept))
        self._coefficients, self._scale = coefficients, float(scale)

    @property
    def coefficients(self) -> Vector:
        """Sparse where Spark's would be."""
        return deepcopy(self._coefficients)

    @property
    def scale(self) -> float:
        """What the Huber loss divides residuals by. It is 1 for the squared error."""
        return self._scale

    def evaluate(self, dataset: Any) -> LinearRegressionSummary:
        """The model on these rows."""
        return LinearRegressionSummary(self, dataset)

    def write(self) -> LinearRegressionWriter:
        return LinearRegressionWriter(self)

    def __repr__(self) -> str:
        return f"LinearRegressionModel: uid={self.uid}, numFeatures={self.numFeatures}"

    def _predictor(self) -> Callable[[Matrix], Array]:
        return self._margin()

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([*reversed(self._saved_cells()), ("scale", pa.float64(), self._scale)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        return cls(vector_from_struct(row["coefficients"]), row["intercept"], row.get("scale", 1.0))


class LinearRegression(LinearRegressionParams, LinearRegressor[LinearRegressionModel]):
    """Least squares or Huber regression, with an elastic-net penalty."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        if (self.getLoss(), self.getSolver()) == ("huber", "normal"):
            raise IllegalArgumentException("loss='huber' has no normal equations. Use solver='auto'.")

    def _form(self, width: int) -> Form | None:
        exact = self.getSolver() == "normal" or (self.getSolver() == "auto" and width <= NORMAL_WIDTH)
        return None if self.getLoss() == "huber" else Form(self.getFitIntercept(), exact)

    def _takes_one_pass(self, width: int, remote: bool, sparse: bool) -> bool:
        if self.getSolver() == "auto" or self.getLoss() == "huber":
            return super()._takes_one_pass(width, remote, sparse)
        return self.getSolver() == "normal" or width <= NARROW

    def _shape_key(self) -> Hashable:
        own = self.getEpsilon() if self.getLoss() == "huber" else self.getSolver()
        return own, self.getFitIntercept()

    def _fit_loss(self, data: Dataset[Packed], overview: Overview[Any], alike: Sequence[Self]) -> list[Fit]:
        self._check_labels(overview.labels)
        tunings = [each._tuning() for each in alike]
        return fit_huber(data, overview, self.getFitIntercept(), self.getEpsilon(), tunings)

    def _model(self, frame: Frame, fit: Fit) -> LinearRegressionModel:
        values = fit.coefficients[0]
        form = self._form(len(values))
        vector = DenseVector(values.copy()) if form and form.exact else compressed(values)
        model = self._adopt(LinearRegressionModel(vector, fit.intercepts[0], fit.scale))
        measure = partial(self.copy()._variances, frame, form)
        return model._keep_summary(LinearRegressionTrainingSummary(model, frame, measure, fit.history))

    def _variances(self, frame: Frame, form: Form | None) -> Array:
        """Of the coefficients, for residuals of variance 1."""
        if form is None or (tuning := self._tuning()).l1:
            raise NotAvailable(
                "Standard errors need the squared error and no L1 penalty. "
                "Fit with loss='squaredError' and elasticNetParam=0."
            )
        gram = self._examples(frame).aggregate(Gram.of, Gram.merge)
        return variances(gram.scatter, gram.ridge(form, tuning), form.intercept)
