"""KMeans and its model."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.clustering.centres import Centres, squares
from firesteel.algorithms.clustering.kmeans import Goal, kmeans
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.ml.clustering import storage
from firesteel.ml.clustering.base import Clusterer, ClusteringModel, ClusteringParams
from firesteel.ml.clustering.summary import KMeansSummary
from firesteel.ml.param import Param, TypeConverters, above, one_of, param
from firesteel.ml.param.shared import (
    NO_EFFECT,
    HasDistanceMeasure,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasSolver,
    HasTol,
)
from firesteel.ml.summary import HasSummary
from firesteel.ml.util.formats import GeneralMLWriter
from firesteel.store.folder import Folder


class KMeansParams(ClusteringParams, HasDistanceMeasure, HasTol, HasSolver, HasMaxBlockSizeInMB):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=20)
    tol: Param[float] = HasTol.tol.but(
        default=1e-4, doc="The fit ends once no centre moves farther than this."
    )
    solver: Param[str] = HasSolver.solver.but(
        default="auto", valid=one_of("auto", "row", "block"), doc=NO_EFFECT
    )
    initMode: Param[str] = param(
        TypeConverters.toString,
        "How the first centres are drawn.",
        default="k-means||",
        valid=one_of("k-means||", "random"),
    )
    initSteps: Param[int] = param(
        TypeConverters.toInt, "The rounds in which k-means|| draws candidates.", default=2, valid=above(0)
    )
    intermediateStorageLevel: Param[str] = param(
        TypeConverters.toString, NO_EFFECT, default="MEMORY_AND_DISK", since="4.3"
    )


class CentresModel(ClusteringModel, HasDistanceMeasure):
    """A subclass has `_centres`, a (clusters, width) array."""

    _centres: Array

    @property
    def numFeatures(self) -> int:
        return self._centres.shape[1]

    @property
    def _clusters(self) -> int:
        return len(self._centres)

    def clusterCenters(self) -> list[Array]:
        return list(self._centres.copy())

    def _costs(self) -> Callable[[Points], float]:
        return partial(_cost, self._assigner(), Centres(self._centres), 0.5 if self._is_cosine() else 1.0)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}: uid={self.uid}, k={self._clusters}, "
            f"distanceMeasure={self.getDistanceMeasure()}, numFeatures={self.numFeatures}"
        )


def _cost(assign: Callable[[Points], Array], centres: Centres, factor: float, points: Points) -> float:
    return factor * float(centres.distances(points, assign(points)) @ points.masses)


class KMeansModel(KMeansParams, CentresModel, HasSummary[KMeansSummary]):
    """Assigns each row to its nearest centre."""

    def __init__(self, centres: Array) -> None:
        super().__init__()
        self._centres = np.ascontiguousarray(centres, np.float64)

    @cached_property
    def _prepared(self) -> Centres:
        """Spark saves a centre that never moved at its row's length, which a cosine does not see."""
        if not self._is_cosine():
            return Centres(self._centres)
        return Centres(self._centres / np.maximum(np.sqrt(squares(self._centres)), 1e-300)[:, None])

    def _assigner(self) -> Callable[[Points], Array]:
        return self._prepared.nearest

    def write(self) -> GeneralMLWriter:
        return GeneralMLWriter(self)

    def _save_data(self, folder: Folder) -> None:
        numbers = np.arange(self._clusters, dtype=np.int32)
        folder.write_table(pa.table({"clusterIdx": numbers, "clusterCenter": storage.vectors(self._centres)}))

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        table = folder.read_table()
        numbers = table["clusterIdx"].to_pylist()
        if sorted(numbers) != list(range(len(numbers))):
            raise ValueError("a centre is missing, or is there twice")
        return cls(storage.cells_of(table["clusterCenter"])[np.argsort(numbers)])


class KMeans(KMeansParams, Clusterer[KMeansModel]):
    """Finds k centres, so that rows lie near their nearest one."""

    _summary_class = KMeansSummary

    def _cluster(self, data: Dataset[Points], width: int) -> tuple[KMeansModel, int, bool]:
        steps = None if self.getInitMode() == "random" else self.getInitSteps()
        fit = kmeans(
            data,
            Goal(self.getK(), self.getMaxIter(), self.getTol(), self.getSeed(), self._is_cosine(), steps),
        )
        return KMeansModel(fit.centres), fit.iterations, fit.settled
