"""GaussianMixture and its model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.clustering.gaussians import EPSILON, Mixture, flat_spread
from firesteel.algorithms.clustering.mixture import Goal, check_mixture_fits, fit_mixture
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import MATRIX, VECTOR, Field, Schema
from firesteel.core.vectors import DenseVector, vector_from_struct
from firesteel.ml import columns
from firesteel.ml.clustering import storage
from firesteel.ml.clustering.base import Clusterer, ClusteringModel, ClusteringParams
from firesteel.ml.clustering.summary import GaussianMixtureSummary
from firesteel.ml.model_frames import frame_property
from firesteel.ml.param import Param
from firesteel.ml.param.shared import HasAggregationDepth, HasMaxIter, HasProbabilityCol, HasTol
from firesteel.ml.stat.gaussian import MultivariateGaussian
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder

_OWN_ARITHMETIC = "firesteelDensities"  # in the metadata of a model that Firesteel fitted


class GaussianMixtureParams(ClusteringParams, HasProbabilityCol, HasTol, HasAggregationDepth):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(
        default=0.01, doc="The fit ends once the log-likelihood of all rows changes by no more than this."
    )


class GaussianMixtureModel(GaussianMixtureParams, ClusteringModel, HasSummary[GaussianMixtureSummary]):
    """Gives each row the probability that each normal distribution drew it."""

    def __init__(self, mixture: Mixture) -> None:
        super().__init__()
        self._mixture = mixture

    @property
    def numFeatures(self) -> int:
        return self._mixture.means.shape[1]

    @property
    def _clusters(self) -> int:
        return len(self._mixture.weights)

    @property
    def weights(self) -> list[float]:
        """Each component's share of the rows."""
        return self._mixture.weights.tolist()

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        return [
            MultivariateGaussian(DenseVector(mean.copy()), DenseMatrix._of(cov))
            for mean, cov in zip(self._mixture.means, self._mixture.covariances)
        ]

    @frame_property
    def gaussiansDF(self) -> Any:
        """Columns mean and cov, with a row for each component. It is a Spark frame if Spark is running."""
        from firesteel.engine.derived import session_frame

        return session_frame(
            pa.table({"mean": storage.vectors(self._mixture.means), "cov": self._covariances()})
        )

    def _covariances(self) -> pa.Array:
        return pa.array([matrix_to_struct(each.cov) for each in self.gaussians], MATRIX)

    def predictProbability(self, value: Any) -> DenseVector:
        return DenseVector(self._mixture.probabilities(self._one_row(value))[0])

    def __repr__(self) -> str:
        return f"GaussianMixtureModel: uid={self.uid}, k={self._clusters}, numFeatures={self.numFeatures}"

    def _assigner(self) -> Callable[[Points], Array]:
        mixture = self._mixture
        return lambda points: _likeliest(mixture.probabilities(points))

    def _costs(self) -> Callable[[Points], float]:
        return self._mixture.log_likelihood

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        if not (name := self._optional(self.probabilityCol)):
            return super()._operations(schema)
        slots, mixture = Slots.unnamed(self._clusters), self._mixture
        shares = Field(columns.new_name(schema, name, "probabilityCol"), VECTOR, slots=slots, form="dense")
        first = self._from_features(
            schema, shares, lambda points: Matrix.from_dense(mixture.probabilities(points))
        )
        if not (cluster := self._prediction(schema.with_fields([shares]))):
            return [first]

        def choose(block: Block) -> Block:
            return block.with_columns({cluster.name: _likeliest(block.matrix(name).to_dense())})

        return [first, Operation((name,), (cluster,), choose)]

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        yield from super()._spark_faults(beside)
        if (mixture := self._mixture).by_spark:
            return
        usual = mixture.whitening[1][mixture.weights > 0] - self.numFeatures / 2  # the log density of a row
        if usual.min() < np.log(1e6 * EPSILON):
            yield (
                "Spark adds 2e-16 to each density, which drowns this model's, so it will give other "
                "probabilities. For Spark, fit on fewer features or on smaller values."
            )
        spreads = np.linalg.eigvalsh(mixture.covariances)
        if (spreads <= flat_spread(spreads)).any():
            yield (
                "Spark ignores the directions in which this model varies least, so it will give other "
                "probabilities. For Spark, fit on standardised features."
            )

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        parts = {
            "weights": pa.array(self.weights),
            "mus": storage.vectors(self._mixture.means),
            "sigmas": self._covariances(),
        }
        offsets = [0, self._clusters]
        table = pa.table({name: pa.ListArray.from_arrays(offsets, values) for name, values in parts.items()})
        folder.write_table(table, mllib=True)
        return {} if self._mixture.by_spark else {_OWN_ARITHMETIC: True}

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        weights = np.array(row["weights"], np.float64)
        means = np.array([vector_from_struct(each).toArray() for each in row["mus"]])
        covariances = np.array([matrix_from_struct(each).toArray() for each in row["sigmas"]], order="C")
        if (
            not means.size
            or len(means) != len(weights)
            or covariances.shape != (*means.shape, means.shape[1])
        ):
            raise ValueError("its weights, means and covariances differ in size")
        if not (
            all(np.isfinite(each).all() for each in (weights, means, covariances)) and weights.min() >= 0
        ):
            raise ValueError("a number is not finite, or a weight is negative")
        mixture = Mixture(weights, means, covariances, not metadata.get(_OWN_ARITHMETIC))
        if not mixture.is_sound():
            raise ValueError("one of its matrices is no covariance")
        return cls(mixture)


def _likeliest(probabilities: Array) -> Array:
    return probabilities.argmax(axis=1).astype(np.int32)


class GaussianMixture(GaussianMixtureParams, Clusterer[GaussianMixtureModel]):
    """Fits a mixture of k normal distributions, each with a full covariance matrix, by EM."""

    _summary_class = GaussianMixtureSummary

    def _check_width(self, width: int) -> None:
        check_mixture_fits(1, width)

    def _cluster(self, data: Dataset[Points], width: int) -> tuple[GaussianMixtureModel, int, bool]:
        fit = fit_mixture(data, Goal(self.getK(), self.getMaxIter(), self.getTol(), self.getSeed()), width)
        return GaussianMixtureModel(fit.mixture), fit.iterations, fit.settled
