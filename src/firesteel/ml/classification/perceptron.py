"""The multilayer perceptron: its parameters, estimator, model and summaries."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.scoring import softmax
from firesteel.algorithms.networks.bulk import for_the_bulk
from firesteel.algorithms.networks.census import Census, Scaling
from firesteel.algorithms.networks.passes import Job
from firesteel.algorithms.networks.scoring import perceptron_scores, split_layers, weight_count
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits
from firesteel.core.schema import VECTOR, Schema
from firesteel.core.vectors import DenseVector, Vector, vector_from_struct, vector_to_struct
from firesteel.engine import Frame
from firesteel.ml.classification.summary import ClassificationSummary, TrainingSummary
from firesteel.ml.networks import NetworkLearner
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import HasBlockSize, HasMaxIter, HasSeed, HasSolver, HasStepSize, HasTol
from firesteel.ml.predictor import ClassificationModel, Classifier, ProbabilityParams
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder

if TYPE_CHECKING:
    from firesteel.algorithms.networks.perceptron import Settings

_BYTES_PER_WEIGHT = 300  # L-BFGS keeps twenty vectors, and a step and a pass need some more


class PerceptronParams(ProbabilityParams, HasSeed, HasMaxIter, HasTol, HasStepSize, HasSolver, HasBlockSize):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    blockSize: Param[int] = HasBlockSize.blockSize.but(default=128)
    stepSize: Param[float] = HasStepSize.stepSize.but(default=0.03, doc="The length of each step of 'gd'.")
    solver: Param[str] = HasSolver.solver.but(default="l-bfgs", valid=one_of("l-bfgs", "gd"))
    layers: Param[list[int]] = param(
        TypeConverters.toListInt,
        "The number of features, then the units of each hidden layer, then the number of classes.",
        valid=Rule("two or more positive sizes", lambda sizes: len(sizes) > 1 and min(sizes) > 0),
    )
    initialWeights: Param[Vector] = param(
        TypeConverters.toVector,
        "Where training starts, laid out as a model's weights. By default, at random.",
    )


class MultilayerPerceptronClassificationSummary(ClassificationSummary):
    """A multilayer perceptron on some rows."""

    @property
    def weightCol(self) -> str:
        """Empty, since a perceptron has none."""
        return ""


class MultilayerPerceptronClassificationTrainingSummary(
    MultilayerPerceptronClassificationSummary, TrainingSummary
):
    """A multilayer perceptron on its training rows."""


class MultilayerPerceptronClassificationModel(
    PerceptronParams, ClassificationModel, HasSummary[MultilayerPerceptronClassificationTrainingSummary]
):
    """Scores each class with sigmoid layers, and turns the scores into probabilities with a softmax."""

    def __init__(self, layers: Sequence[int], weights: Vector) -> None:
        super().__init__()
        self._set(layers=layers)
        self._sizes, self._weights = tuple(self.getLayers()), np.array(weights.toArray())
        _check_weights("weights", self._weights, self._sizes)

    @property
    def weights(self) -> DenseVector:
        """Layer by layer: each input's weights on the layer's units, and then the units' biases."""
        return DenseVector(self._weights.copy())

    @property
    def numFeatures(self) -> int:
        return self._sizes[0]

    @property
    def numClasses(self) -> int:
        return self._sizes[-1]

    def evaluate(self, dataset: Any) -> MultilayerPerceptronClassificationSummary:
        """The model on these rows."""
        return MultilayerPerceptronClassificationSummary(self, dataset)

    def __repr__(self) -> str:
        sizes = f"numLayers={len(self._sizes)}, numClasses={self.numClasses}, numFeatures={self.numFeatures}"
        return f"MultilayerPerceptronClassificationModel: uid={self.uid}, {sizes}"

    def _scorer(self) -> Callable[[Matrix], Array]:
        return partial(perceptron_scores, split_layers(self._weights, self._sizes))

    def _normaliser(self) -> Callable[[Array], Array]:
        return softmax

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("weights", VECTOR, vector_to_struct(self.weights))])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()  # Spark 2 kept the layers here too.
        return cls(row.get("layers") or metadata["paramMap"]["layers"], vector_from_struct(row["weights"]))


class MultilayerPerceptronClassifier(
    PerceptronParams,
    NetworkLearner[MultilayerPerceptronClassificationModel],
    Classifier[MultilayerPerceptronClassificationModel],
):
    """A feed-forward network of sigmoid layers under a softmax."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        if self.isSet(self.layers):  # Otherwise the data can tell what to set them to.
            self._check_threshold_count(self.getLayers()[-1])

    def _check_sizes(self, census: Census) -> None:
        width, classes = len(census.filled), len(census.class_weights)
        sizes = self._optional(self.layers)
        if not sizes or sizes[0] != width or sizes[-1] < classes:
            found = (
                f"column {shown(self.getFeaturesCol())} holds {width} features, "
                f"and column {shown(self.getLabelCol())} has {classes} classes"
            )
            fitting = [width, *sizes[1:-1], max(classes, sizes[-1])] if sizes else [width, 16, classes]
            given = shown(sizes) if sizes else "not set"
            raise IllegalArgumentException(f"layers is {given}, but {found}. Try layers={shown(fitting)}.")
        count, trained = weight_count(sizes), weight_count([int(np.count_nonzero(census.filled)), *sizes[1:]])
        check_fits(
            32 * count + trained * _BYTES_PER_WEIGHT,
            f"the {count:,} weights of these layers",
            "Use fewer units or features.",
        )
        if self.isSet(self.initialWeights):
            _check_weights("initialWeights", self.getInitialWeights().toArray(), sizes)

    def _settings(self) -> "Settings":
        from firesteel.algorithms.networks.perceptron import Settings

        initial = self.getInitialWeights().toArray() if self.isSet(self.initialWeights) else None
        step = self.getStepSize() if self.getSolver() == "gd" else None
        return Settings(self.getLayers(), initial, step, self.getMaxIter(), self.getTol(), self.getSeed())

    def _packing(self) -> tuple[bool, bool]:
        return self._settings().standardises, len(self.getLayers()) > 2

    def _scaling(self, census: Census, examples: Dataset[Examples]) -> Scaling:
        standardises, has_sigmoids = self._packing()
        scaling = census.scaling(standardises, standardises, finest=1e-10)
        return for_the_bulk(scaling, examples, census.rows) if standardises and has_sigmoids else scaling

    def _job(self, census: Census, scaling: Scaling, pool: float) -> Job:
        from firesteel.algorithms.networks.perceptron import perceptron_job

        return perceptron_job(self._settings(), census, scaling, pool)

    def _model(
        self, frame: Frame, fitted: Array, history: list[float]
    ) -> MultilayerPerceptronClassificationModel:
        model = self._adopt(MultilayerPerceptronClassificationModel(self.getLayers(), DenseVector(fitted)))
        return model._keep_summary(MultilayerPerceptronClassificationTrainingSummary(model, frame, history))


def _check_weights(name: str, weights: Array, sizes: Sequence[int]) -> None:
    if len(weights) != (count := weight_count(sizes)):
        raise IllegalArgumentException(
            f"{name} has {len(weights):,} values, and layers {shown(list(sizes))} need {count:,}: "
            "(inputs + 1) x units for each layer."
        )
    if name == "initialWeights" and not (good := np.isfinite(weights)).all():
        raise IllegalArgumentException(f"{name} holds {shown(weights[good.argmin()])}. Give finite numbers.")
