"""BisectingKMeans and its model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from firesteel.algorithms.clustering.bisecting import Goal, fit_bisecting
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.tree import Tree
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData
from firesteel.ml.clustering import storage
from firesteel.ml.clustering.base import Clusterer, ClusteringParams
from firesteel.ml.clustering.kmeans import CentresModel
from firesteel.ml.clustering.summary import BisectingKMeansSummary
from firesteel.ml.columns import reading
from firesteel.ml.param import Param, TypeConverters, above, at_least, param
from firesteel.ml.param.shared import HasDistanceMeasure, HasMaxIter
from firesteel.ml.summary import HasSummary
from firesteel.store.folder import Folder


class BisectingKMeansParams(ClusteringParams, HasDistanceMeasure):
    k: Param[int] = ClusteringParams.k.but(
        default=4, doc="The number of clusters. There are fewer if no more can be divided."
    )
    maxIter: Param[int] = HasMaxIter.maxIter.but(
        default=20, valid=at_least(1), doc="The most iterations for each division."
    )
    minDivisibleClusterSize: Param[float] = param(
        TypeConverters.toFloat,
        "The fewest rows in a cluster that is divided. Below 1, it is a share of all rows.",
        default=1.0,
        valid=above(0),
    )


class BisectingKMeansModel(BisectingKMeansParams, CentresModel, HasSummary[BisectingKMeansSummary]):
    """A tree of centres. From the root, a row goes to the nearer child until it is at a leaf."""

    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self._tree, self._centres = tree, tree.centres.cells[tree.leaves]

    def _assigner(self) -> Callable[[Points], Array]:
        return self._tree.clusters

    def computeCost(self, dataset: Any) -> float:
        """The sum of squared distances, or of cosine distances, from these rows to their centres."""
        with reading(dataset, type(self)) as frame, suppress(EmptyData):
            return self._measure(frame, weighted=False)
        return 0.0

    def _save_data(self, folder: Folder) -> None:
        storage.save_tree(folder / "data", self._tree, self._is_cosine())

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(storage.load_tree(folder / "data"))


class BisectingKMeans(BisectingKMeansParams, Clusterer[BisectingKMeansModel]):
    """Starts with one cluster, and divides one in two by k-means until there are k."""

    _summary_class = BisectingKMeansSummary

    def _cluster(self, data: Dataset[Points], width: int) -> tuple[BisectingKMeansModel, int, bool]:
        least = min(self.getMinDivisibleClusterSize(), 2.0**62)
        tree, settled = fit_bisecting(
            data, Goal(self.getK(), self.getMaxIter(), least, self.getSeed(), self._is_cosine())
        )
        return BisectingKMeansModel(tree), self.getMaxIter(), settled
