"""What the summaries of linear regressors share. Nothing is computed until it is asked for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import blame
from firesteel.core.operations import Operation
from firesteel.core.schema import Field
from firesteel.core.threads import one_blas_thread
from firesteel.ml import columns
from firesteel.ml.evaluation import outcomes
from firesteel.ml.linear_model import LinearModel
from firesteel.ml.summary import Summary

M = TypeVar("M", bound=LinearModel)


class RegressorSummary(Summary[M]):
    def __init__(self, model: M, dataset: Any) -> None:
        super().__init__(model, dataset)
        self._intercept: bool = model.getOrDefault("fitIntercept")

    @contextmanager
    def _measuring(self) -> Iterator[Dataset[Outcomes]]:
        with blame(type(self).__name__), outcomes.explain_no_rows(self._weight_col), one_blas_thread():
            label = self._model.getLabelCol()
            yield outcomes.numbers(self._scored, self.predictionCol, label, self._weight_col)

    def _column(self, name: str, compute: Callable[[Array, Array, Any], Array]) -> Any:
        """A frame of one column, computed from labels, predictions and weights."""
        with blame(stage := type(self).__name__):
            named = filter(None, (self._model.getLabelCol(), self.predictionCol, self._weight_col))
            inputs = tuple(columns.number_field(self._scored.schema, each).name for each in named)
        output, (label, prediction, *weight) = Field(f"{name}_{self._model.uid}", pa.float64()), inputs

        def run(block: Block) -> Block:
            weights = columns.read_weights(block, weight[0]) if weight else 1.0
            with np.errstate(all="ignore"):
                values = compute(columns.read_labels(block, label), block.numbers(prediction), weights)
            return block.with_columns({output.name: values})

        frame = self._scored.apply([Operation(inputs, (output,), run, stage=stage)])
        return frame.query(f"SELECT `{output.name}` AS {name} FROM __THIS__").native()

    @property
    def numInstances(self) -> int:
        """The rows whose weight is above 0."""
        raise NotImplementedError

    @property
    def degreesOfFreedom(self) -> int:
        return self.numInstances - self._model.numFeatures - self._intercept


class Inference(RegressorSummary[M]):
    """Each list has a value for every coefficient, and then one for the intercept if it was fitted.

    The value is NaN for a coefficient that the rows do not settle, as with constant or collinear features.
    """

    _variances: Callable[[], Array]  # of the coefficients, at a dispersion of 1

    def _dispersion(self) -> float:
        raise NotImplementedError

    def _tail(self, distances: Array) -> Array:
        from scipy.special import stdtr

        return stdtr(self.degreesOfFreedom, -distances)

    @cached_property
    def _errors(self) -> Array:
        with self._measuring():
            return np.sqrt(self._variances() * self._dispersion())

    @property
    def _estimates(self) -> Array:
        return np.append(self._model._weights, [self._model.intercept] * self._intercept)

    @property
    def coefficientStandardErrors(self) -> list[float]:
        return self._errors.tolist()

    @property
    def tValues(self) -> list[float]:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self._errors**-1 * self._estimates).tolist()

    @property
    def pValues(self) -> list[float]:
        """Two-sided."""
        return (2 * self._tail(np.abs(self.tValues))).tolist()


def per_degree(total: float, degrees: int) -> float:
    return total / degrees if degrees > 0 else float("nan")
