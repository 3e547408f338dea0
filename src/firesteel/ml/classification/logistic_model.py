"""A fitted logistic regression."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.linear.scoring import binomial_probability, binomial_raw, margins, softmax
from firesteel.core import matrices
from firesteel.core.arrays import Array
from firesteel.core.errors import NotAvailable
from firesteel.core.matrix import Matrix
from firesteel.core.schema import MATRIX, VECTOR
from firesteel.core.vectors import DenseVector, SparseVector, Vector, vector_from_struct, vector_to_struct
from firesteel.ml.classification.logistic_params import LogisticRegressionParams
from firesteel.ml.classification.summary import (
    BinaryLogisticRegressionSummary,
    LogisticRegressionSummary,
    LogisticRegressionTrainingSummary,
)
from firesteel.ml.predictor import ClassificationModel
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder


class LogisticRegressionModel(
    LogisticRegressionParams, ClassificationModel, HasSummary[LogisticRegressionTrainingSummary]
):
    """Scores each class as a linear function of the features."""

    def __init__(
        self,
        coefficientMatrix: matrices.Matrix,
        interceptVector: Vector,
        numClasses: int,
        isMultinomial: bool,
    ) -> None:
        super().__init__()
        self._matrix, self._intercepts = coefficientMatrix, interceptVector
        self._classes, self._multinomial = numClasses, isMultinomial
        self._weights = np.ascontiguousarray(coefficientMatrix.toArray().T)

    @classmethod
    def _of(cls, coefficients: Array, intercepts: Array, classes: int, multinomial: bool) -> Self:
        sparse = 1.5 * (np.count_nonzero(intercepts) + 1) < len(intercepts)
        return cls(
            _smallest_matrix(coefficients), _vector(intercepts.copy(), sparse=sparse), classes, multinomial
        )

    @property
    def numClasses(self) -> int:
        return self._classes

    @property
    def numFeatures(self) -> int:
        return self._matrix.numCols

    @property
    def coefficientMatrix(self) -> matrices.Matrix:
        """A row for each class or, in a binomial model, one row."""
        return deepcopy(self._matrix)

    @property
    def interceptVector(self) -> Vector:
        """An entry for each row of `coefficientMatrix`."""
        return deepcopy(self._intercepts)

    @property
    def coefficients(self) -> Vector:
        """Of a binomial model."""
        self._need_binomial("coefficientMatrix")
        return _vector(self._weights[:, 0].copy(), sparse=isinstance(self._matrix, matrices.SparseMatrix))

    @property
    def intercept(self) -> float:
        """Of a binomial model."""
        self._need_binomial("interceptVector")
        return float(self._intercepts.toArray()[0])

    def _need_binomial(self, instead: str) -> None:
        if self._multinomial:
            raise NotAvailable(f"This model is multinomial, with values for each class. Use {instead}.")

    def evaluate(self, dataset: Any) -> LogisticRegressionSummary:
        """The model on these rows."""
        kind = BinaryLogisticRegressionSummary if self._classes <= 2 else LogisticRegressionSummary
        return kind(self, dataset)

    def __repr__(self) -> str:
        sizes = f"numClasses={self._classes}, numFeatures={self.numFeatures}"
        return f"LogisticRegressionModel: uid={self.uid}, {sizes}"

    def _scorer(self) -> Callable[[Matrix], Array]:
        return partial(
            margins if self._multinomial else binomial_raw, self._weights, self._intercepts.toArray()
        )

    def _normaliser(self) -> Callable[[Array], Array]:
        return softmax if self._multinomial else binomial_probability

    def _chooser(self) -> Callable[[Array], Array]:
        self._check_thresholds()
        if self._multinomial:
            return super()._chooser()
        threshold = self.getThreshold()
        cut = math.log(threshold / (1 - threshold)) if 0 < threshold < 1 else math.inf * (threshold - 0.5)
        return lambda raw: (raw[:, 1] > cut).astype(np.float64)

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(
            [
                ("numClasses", pa.int32(), self._classes),
                ("numFeatures", pa.int32(), self.numFeatures),
                ("interceptVector", VECTOR, vector_to_struct(self._intercepts)),
                ("coefficientMatrix", MATRIX, matrices.matrix_to_struct(self._matrix)),
                ("isMultinomial", pa.bool_(), self._multinomial),
            ]
        )

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        matrix = matrices.matrix_from_struct(row["coefficientMatrix"])
        intercepts = vector_from_struct(row["interceptVector"])
        classes, multinomial = row["numClasses"], row["isMultinomial"]
        if type(classes) is not int or classes < 1 or (classes > 2 and not multinomial):
            raise ValueError("its numClasses does not suit its family")
        outputs = classes if multinomial else 1
        if (matrix.numRows, matrix.numCols, len(intercepts)) != (outputs, row["numFeatures"], outputs):
            raise ValueError("its coefficients, intercepts and classes differ in size")
        return cls(matrix, intercepts, classes, multinomial)


def _vector(values: Array, *, sparse: bool) -> Vector:
    filled = np.flatnonzero(values)
    return SparseVector(len(values), filled, values[filled]) if sparse else DenseVector(values)


def _smallest_matrix(values: Array) -> matrices.Matrix:
    """In the form that Spark would choose: the one that takes the fewest bytes in a JVM."""
    rows, columns = values.shape
    if 8 * values.size <= 12 * np.count_nonzero(values) + 4 * min(rows, columns) + 28:
        return matrices.DenseMatrix(rows, columns, values.flatten(), isTransposed=True)
    by_row = rows < columns
    lines = values if by_row else values.T
    line, place = np.nonzero(lines)
    starts = np.searchsorted(line, np.arange(len(lines) + 1))
    return matrices.SparseMatrix(rows, columns, starts, place, lines[line, place], isTransposed=by_row)
