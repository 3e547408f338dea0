"""Classifiers with given numbers, so that these tests depend on no learner."""

import numpy as np
import pyarrow as pa
from scipy.special import expit

from firesteel.core.schema import VECTOR
from firesteel.core.vectors import vector_to_struct
from firesteel.ml.param.shared import HasWeightCol
from firesteel.ml.predictor import ClassificationModel


def vector_column(rows):
    return pa.array([None if row is None else vector_to_struct(row) for row in rows], VECTOR)


class Votes(ClassificationModel):
    """Takes its features as a leaf's class counts."""

    _raw_ranks_rows = False
    numFeatures = numClasses = 2

    def _scorer(self):
        return lambda features: features.to_dense()

    def _normaliser(self):
        return lambda raw: raw / raw.sum(axis=1, keepdims=True)


class Logistic(ClassificationModel, HasWeightCol):
    numClasses = 2

    def __init__(self, coefficients, intercept, **values):
        super().__init__(**values)
        self.coefficients, self.intercept = np.array(coefficients), intercept
        self.numFeatures, self.rows_scored = len(coefficients), []

    def _scorer(self):
        def score(features):
            self.rows_scored.append(len(features))
            return np.outer(features.to_dense() @ self.coefficients + self.intercept, [-1, 1])

        return score

    def _normaliser(self):
        return expit
