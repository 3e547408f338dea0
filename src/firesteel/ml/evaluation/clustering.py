"""How well clusters are separated."""

from typing import NoReturn

import numpy as np

from firesteel.algorithms.metrics.silhouette import Clusters, Points, silhouette
from firesteel.algorithms.statistics.products import divided_rows, squared_lengths
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, UndefinedMetric, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.evaluation import outcomes
from firesteel.ml.evaluation.list_columns import holds_lists, read_as_vectors
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.shared import HasFeaturesCol, HasPredictionCol, HasWeightCol
from firesteel.ml.stage import Metric


class ClusteringEvaluator(Metric, HasFeaturesCol, HasPredictionCol, HasWeightCol):
    """The silhouette: from -1 to 1, and higher if points are closer to their own cluster than to the next."""

    metricName: Param[str] = param(
        TypeConverters.toString, "The metric to measure.", default="silhouette", valid=one_of("silhouette")
    )
    distanceMeasure: Param[str] = param(
        TypeConverters.toString,
        "How distance is measured.",
        default="squaredEuclidean",
        valid=one_of("squaredEuclidean", "cosine"),
    )

    def _reads(self) -> list[str]:
        return [*super()._reads(), *self._named_by("featuresCol")]

    def _measure(self, frame: Frame) -> float:
        source, weight_col = frame.schema[self.getFeaturesCol()], self._optional(self.weightCol)
        if not (listed := holds_lists(source)):
            columns.vector_field(frame.schema, source.name)
        cluster = columns.number_field(frame.schema, self.getPredictionCol()).name
        weight = columns.number_field(frame.schema, weight_col).name if weight_col else None
        width, cosine = frame.width(source), self.getDistanceMeasure() == "cosine"

        def read(block: Block) -> Points | None:
            block, weights = outcomes.counted_rows(block, weight)
            if not len(block):
                return None
            if listed:
                block = block.with_columns({source.name: read_as_vectors(block, source.name)})
            vectors = columns.read_vectors(block, source, width)
            # Between unit vectors, the squared distance is twice the cosine distance.
            vectors = _unit_vectors(vectors, source) if cosine else vectors
            weights = np.ones(len(block)) if weights is None else weights
            return Points(vectors, outcomes.read_classes(block, cluster), weights)

        def summarise(block: Points) -> Clusters:
            if not np.isfinite((found := Clusters.of(block)).spreads).all():
                _refuse_not_finite(block.vectors, source)
            return found

        data = frame.dataset(filter(None, dict.fromkeys((source.name, cluster, weight)))).map(read)
        with outcomes.explain_no_rows(weight), one_blas_thread():
            clusters = data.aggregate(summarise, Clusters.merge)
            if len(labels := clusters.classes.labels) < 2:
                raise UndefinedMetric(
                    f"column {shown(cluster)} holds only the cluster {shown(labels[0])}, so the silhouette "
                    "is undefined. Evaluate on rows of two clusters or more."
                )
            return silhouette(data, clusters)


def _unit_vectors(vectors: Matrix, source: Field) -> Matrix:
    lengths = np.sqrt(squared_lengths(vectors))
    if not np.isfinite(lengths).all():
        _refuse_not_finite(vectors, source)
    if not lengths.all():
        raise IllegalArgumentException(
            f"column {shown(source.name)} holds a vector of zeros, which has no cosine distance. "
            "Drop those rows, or use distanceMeasure='squaredEuclidean'."
        )
    return divided_rows(vectors, lengths)


def _refuse_not_finite(vectors: Matrix, source: Field) -> NoReturn:
    columns.read_finite_vectors(Block({source.name: vectors}, np.empty(0)), source)
    raise IllegalArgumentException(
        f"column {shown(source.name)} holds values whose squares overflow. Divide them by a large constant."
    )
