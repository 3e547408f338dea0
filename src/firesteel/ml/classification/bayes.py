"""Naive Bayes and its model."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from firesteel.algorithms.bayes.fitting import Counts, Distributions, Spreads
from firesteel.algorithms.bayes.scoring import first_invalid, probabilities, scorer
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.matrix import Matrix
from firesteel.core.schema import MATRIX, VECTOR, Field
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.predictor import IN_LOGS, ClassificationModel, Classifier, ClassifierParams
from firesteel.ml.stage.grouping import by_group
from firesteel.store.folder import Folder


class NaiveBayesParams(ClassifierParams):
    smoothing: Param[float] = param(
        TypeConverters.toFloat,
        "What is added to every count. The gaussian model has no counts.",
        default=1.0,
        valid=Rule("finite, and at least 0", lambda value: 0 <= value < np.inf),
    )
    modelType: Param[str] = param(
        TypeConverters.toString,
        "How the features of a class are distributed.",
        default="multinomial",
        valid=one_of("multinomial", "complement", "bernoulli", "gaussian"),
    )

    def _vector_reader(self) -> Callable[[Block, Field, int | None], Matrix]:
        kind = self.getModelType()
        return columns.read_finite_vectors if kind == "gaussian" else partial(_read_counts, kind)


def _read_counts(kind: str, block: Block, field: Field, width: int | None) -> Matrix:
    matrix = columns.read_finite_vectors(block, field, width).applied()
    if found := first_invalid(matrix, kind == "bernoulli"):
        needs, fix = ("0 or 1", "Binarizer") if kind == "bernoulli" else ("0 or more", "MinMaxScaler")
        columns.refuse_slot(
            field, *found, f"A {kind} model needs {needs}: use {fix}, or modelType='gaussian'."
        )
    return matrix


class NaiveBayesModel(NaiveBayesParams, ClassificationModel):
    """Its raw prediction is the logarithm of each class's prior times the row's likelihood."""

    _raw_ranks_rows = False

    def __init__(self, distributions: Distributions) -> None:
        super().__init__()
        self._distributions = distributions

    @property
    def numClasses(self) -> int:
        return len(self._distributions.pi)

    @property
    def numFeatures(self) -> int:
        return self._distributions.theta.shape[1]

    @property
    def pi(self) -> DenseVector:
        """The logarithm of each class's prior."""
        return DenseVector(self._distributions.pi.copy())

    @property
    def theta(self) -> DenseMatrix:
        """By class and feature: a log probability or, in a gaussian model, the mean."""
        return DenseMatrix._of(self._distributions.theta, by_row=True)

    @property
    def sigma(self) -> DenseMatrix:
        """By class and feature, a gaussian model's variance. It is empty for the other kinds."""
        sigma = self._distributions.sigma
        return DenseMatrix(0, 0, []) if sigma is None else DenseMatrix._of(sigma, by_row=True)

    def __repr__(self) -> str:
        sizes = f"numClasses={self.numClasses}, numFeatures={self.numFeatures}"
        return f"NaiveBayesModel: uid={self.uid}, modelType={self.getModelType()}, {sizes}"

    @cached_property
    def _scorers(self) -> dict[str, Callable[[Matrix], Array]]:
        """Making one reads every weight, which a single row should not pay for."""
        return {}

    def _scorer(self) -> Callable[[Matrix], Array]:
        if (kind := self.getModelType()) not in self._scorers:
            if (kind == "gaussian") == (self._distributions.sigma is None):
                raise IllegalArgumentException(
                    f"modelType is {shown(kind)}, but it was fitted as another kind."
                )
            self._scorers[kind] = scorer(kind, self._distributions)
        return self._scorers[kind]

    def _normaliser(self) -> Callable[[Array], Array]:
        return probabilities

    def _raw_notes(self) -> dict[str, Any]:
        return super()._raw_notes() | {IN_LOGS: True}

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(
            [
                ("pi", VECTOR, vector_to_struct(self.pi)),
                ("theta", MATRIX, matrix_to_struct(self.theta)),
                ("sigma", MATRIX, matrix_to_struct(self.sigma)),
            ]
        )

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        pi = vector_from_struct(row["pi"]).toArray()
        theta, sigma = (
            np.ascontiguousarray(matrix_from_struct(row[n]).toArray()) for n in ("theta", "sigma")
        )
        if not 0 < len(pi) == len(theta) or sigma.shape not in ((0, 0), theta.shape):
            raise ValueError("its pi, theta and sigma differ in size")
        return cls(Distributions(pi, theta, sigma if len(sigma) else None))


class NaiveBayes(NaiveBayesParams, Classifier[NaiveBayesModel]):
    """Takes the features to be independent within each class. It needs one pass."""

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[NaiveBayesModel]:
        return by_group(variants, NaiveBayes._pass_key, lambda alike: alike[0]._fit_alike(frame, alike))

    def _pass_key(self) -> Hashable:
        return *self._reads(), self.getModelType().replace("complement", "multinomial")

    def _fit_alike(self, frame: Frame, alike: Sequence[Self]) -> list[NaiveBayesModel]:
        data = self._examples(frame)
        if self.getModelType() == "gaussian":
            spreads = data.aggregate(Spreads.of, Spreads.merge)
            columns.check_total_weight(spreads.overall.weight, self._optional(self.weightCol))
            columns.check_spread(spreads.overall.squares, self.getFeaturesCol())
            found = [spreads.distributions()] * len(alike)
        else:
            counts = data.aggregate(Counts.of, Counts.merge)
            columns.check_total_weight(counts.weights.sum(), self._optional(self.weightCol))
            if not np.isfinite(counts.sums.sum()):
                raise IllegalArgumentException(
                    f"column {shown(self.getFeaturesCol())} holds values whose sum overflows. "
                    "Divide them by a large constant."
                )
            found = [counts.distributions(each.getModelType(), each.getSmoothing()) for each in alike]
        for each in alike:
            each._check_threshold_count(len(found[0].pi))
        return list(map(NaiveBayesModel, found))
