"""A clustering of its training rows. What needs a pass over them is computed when it is first asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from firesteel.core.errors import blame
from firesteel.core.text import backticked
from firesteel.engine import Frame
from firesteel.ml.clustering.base import ClusteringModel
from firesteel.ml.summary import Summary


class ClusteringSummary(Summary[ClusteringModel]):
    """How a model divides the rows that it was fitted on."""

    def __init__(self, model: ClusteringModel, frame: Frame, iterations: int) -> None:
        super().__init__(model, frame, "probabilityCol")
        self._iterations = iterations

    @cached_property
    def _objective(self) -> float:
        with blame(type(self).__name__):
            return self._model._measure(self._input, weighted=True)

    def _only(self, name: str) -> Any:
        return self._scored.query(f"SELECT {backticked(name)} FROM __THIS__").native()

    @property
    def featuresCol(self) -> str:
        return self._model.getFeaturesCol()

    @property
    def k(self) -> int:
        """The number of clusters that was asked for."""
        return self._model.getK()

    @property
    def numIter(self) -> int:
        return self._iterations

    @cached_property
    def cluster(self) -> Any:
        """The column of predictions alone."""
        return self._only(self.predictionCol)

    @cached_property
    def _sizes(self) -> list[int]:
        name, clusters = self.predictionCol, self._model._clusters

        def count(block: Any) -> Any:
            return np.bincount(block.numbers(name).astype(np.intp), minlength=clusters)

        return self._scored.dataset([name]).aggregate(count, np.add).tolist()

    @property
    def clusterSizes(self) -> list[int]:
        """How many rows each of the k clusters has, whatever their weights."""
        return self._sizes + [0] * (self.k - len(self._sizes))


class _CostSummary(ClusteringSummary):
    @property
    def trainingCost(self) -> float:
        """The weighted sum of squared distances, or of cosine distances, from the rows to their centres."""
        return self._objective


class KMeansSummary(_CostSummary):
    """A k-means model on its training rows."""


class BisectingKMeansSummary(_CostSummary):
    """A bisecting k-means model on its training rows."""


class GaussianMixtureSummary(ClusteringSummary):
    """A Gaussian mixture on its training rows."""

    @property
    def probabilityCol(self) -> str:
        return self._model.getOrDefault("probabilityCol")

    @cached_property
    def probability(self) -> Any:
        """The column of probabilities alone."""
        return self._only(self.probabilityCol)

    @property
    def logLikelihood(self) -> float:
        """The weighted sum of the rows' log densities."""
        return self._objective
