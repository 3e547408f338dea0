"""A fitted model with one coefficient for each feature, and an intercept."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.linear.scoring import margins
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.schema import VECTOR
from firesteel.core.vectors import DenseVector, Vector, vector_from_struct, vector_to_struct
from firesteel.ml.predictor import PredictionModel


class LinearModel(PredictionModel):
    def __init__(self, coefficients: Array, intercept: float) -> None:
        super().__init__()
        self._weights, self._intercept = np.array(coefficients, np.float64).reshape(-1, 1), intercept

    @property
    def numFeatures(self) -> int:
        return len(self._weights)

    @property
    def coefficients(self) -> Vector:
        return DenseVector(self._weights.flatten())

    @property
    def intercept(self) -> float:
        return self._intercept

    def _margin(self) -> Callable[[Matrix], Array]:
        weights, intercepts = self._weights, np.array([self._intercept])
        return lambda features: margins(weights, intercepts, features)[:, 0]

    def _saved_cells(self) -> list[tuple[str, pa.DataType, Any]]:
        return [
            ("coefficients", VECTOR, vector_to_struct(self.coefficients)),
            ("intercept", pa.float64(), self._intercept),
        ]

    @staticmethod
    def _loaded_cells(row: Mapping[str, Any]) -> tuple[Array, float]:
        return vector_from_struct(row["coefficients"]).toArray(), float(row["intercept"])
