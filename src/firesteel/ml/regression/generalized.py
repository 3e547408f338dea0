"""Generalised linear regression."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.families import LINKS, PowerLink, Response
from firesteel.algorithms.linear.generalized import Targets, fit_generalized
from firesteel.algorithms.linear.least_squares import Form, Gram
from firesteel.algorithms.linear.normal import variances
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Mergeable, Overview
from firesteel.algorithms.linear.space import Fit
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.linear_model import LinearModel
from firesteel.ml.regression.generalized_params import GeneralizedLinearRegressionParams, read_offsets
from firesteel.ml.regression.generalized_summary import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
)
from firesteel.ml.regression.linear_base import LinearRegressor
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder


class GeneralizedLinearRegressionModel(
    GeneralizedLinearRegressionParams,
    LinearModel,
    HasSummary[GeneralizedLinearRegressionTrainingSummary],
):
    """Predicts the mean label from a linear score. `predict` takes the offset to be zero."""

    def __init__(self, coefficients: Array, intercept: float) -> None:
        LinearModel.__init__(self, coefficients, intercept)

    def evaluate(self, dataset: Any) -> GeneralizedLinearRegressionSummary:
        """The model on these rows."""
        return GeneralizedLinearRegressionSummary(self, dataset)

    def __repr__(self) -> str:
        used = self._response().link
        names = (name for name, link in LINKS.items() if link == used)
        link = next(names, None) or f"power({used.power if isinstance(used, PowerLink) else ''})"
        settings = f"family={self.getFamily()}, link={link}, numFeatures={self.numFeatures}"
        return f"GeneralizedLinearRegressionModel: uid={self.uid}, {settings}"

    def _predictor(self) -> Callable[[Matrix], Array]:
        score, response = self._margin(), self._response()
        return lambda features: response.means(score(features))

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        features, width = columns.vector_field(schema, self.getFeaturesCol()), self.numFeatures
        offset = [columns.number_field(schema, name).name for name in self._named_by("offsetCol")]
        linear, mean = (
            self._output(schema, param, pa.float64(), attribute=Attribute())
            for param in (self.linkPredictionCol, self.predictionCol)
        )
        score, response = self._margin(), self._response()

        def run(block: Block) -> Block:
            scores = score(columns.read_finite_vectors(block, features, width))
            scores = scores + read_offsets(block, offset[0]) if offset else scores
            made = {linear.name: scores} if linear else {}
            return block.with_columns(made | ({mean.name: response.means(scores)} if mean else {}))

        outputs = tuple(field for field in (linear, mean) if field)
        return [Operation((features.name, *offset), outputs, run)] if outputs else []

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(self._saved_cells()[::-1])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(*cls._loaded_cells(folder.read_row()))


class GeneralizedLinearRegression(
    GeneralizedLinearRegressionParams, LinearRegressor[GeneralizedLinearRegressionModel]
):
    """Regression for counts, shares and skewed amounts, with an L2 penalty, offsets and standard errors."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        self._targets(schema)
        tweedie = self.getFamily().lower() == "tweedie"
        for name in ["link"] if tweedie else ["variancePower", "linkPower"]:
            if self._optional(self.getParam(name)) not in (
                None,
                self._defaultParamMap.get(self.getParam(name)),
            ):
                fix = "Use linkPower" if tweedie else "Use family='tweedie'"
                message = f"{type(self).__name__}: the {self.getFamily()} family does not read {name}. {fix}."
                warnings.warn(message, stacklevel=2)

    def _outline(self, schema: Schema) -> Schema:
        self._check(schema)
        return schema.with_fields(Field(name, pa.float64()) for name in self._writes())

    def _label_reader(self, schema: Schema) -> tuple[list[str], Callable[[Block], Array]]:
        names, read = self._targets(schema)
        if names[1:] and self._response().is_least_squares:
            return names, lambda block: np.subtract(*read(block))
        return names, read

    def _label_survey(self) -> Callable[[Packed], Mergeable]:
        return super()._label_survey() if self._response().is_least_squares else Targets.of

    def _input_key(self) -> Hashable:
        return super()._input_key(), self._optional(self.offsetCol), self._response()

    def _shape_key(self) -> Hashable:
        return self.getFitIntercept()

    def _form(self, width: int) -> Form | None:
        return Form(self.getFitIntercept(), exact=True) if self._response().is_least_squares else None

    def _fit_loss(self, data: Dataset[Packed], overview: Overview[Any], alike: Sequence[Self]) -> list[Fit]:
        self._check_labels(overview.labels.labels)
        tunings = [each._tuning() for each in alike]
        return fit_generalized(data, overview, self._response(), self.getFitIntercept(), tunings)

    def _model(self, frame: Frame, fit: Fit) -> GeneralizedLinearRegressionModel:
        model = self._adopt(GeneralizedLinearRegressionModel(fit.coefficients[0], float(fit.intercepts[0])))
        measure = partial(self.copy()._variances, frame, model._margin(), model.numFeatures)
        steps = 1 if self._response().is_least_squares else min(len(fit.history) - 1, self.getMaxIter())
        return model._keep_summary(GeneralizedLinearRegressionTrainingSummary(model, frame, measure, steps))

    def _variances(self, frame: Frame, score: Callable[[Matrix], Array], width: int) -> Array:
        """Of the coefficients, at a dispersion of 1."""
        data, tuning = self._examples(frame), self._tuning()
        if form := self._form(width):
            gram = data.aggregate(Gram.of, Gram.merge)
            return variances(gram.scatter, gram.ridge(form, tuning), form.intercept)
        scatter = data.aggregate(partial(_information, self._response(), score), Scatter.merge)
        return variances(scatter, np.full(width, tuning.l2), self.getFitIntercept())


def _information(response: Response, score: Callable[[Matrix], Array], block: Examples) -> Scatter:
    scores = score(block.features) + (block.labels[1] if block.labels.ndim == 2 else 0.0)
    weights = response.working_weights(response.means(scores))
    return Scatter.of(block.features, weights if block.weights is None else weights * block.weights)
