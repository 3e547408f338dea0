"""What KMeans, BisectingKMeans and GaussianMixture share, and what their models do."""

import operator
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.lockstep import in_lockstep
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.block import Block, Values
from firesteel.core.dataset import Dataset
from firesteel.core.errors import ConvergenceWarning, blame
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.threads import one_blas_thread
from firesteel.core.vectors import as_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.clustering.reading import Reader, features_field
from firesteel.ml.evaluation.outcomes import explain_no_rows
from firesteel.ml.feature_notes import NotedModel, NotingLearner
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.param.shared import HasFeaturesCol, HasMaxIter, HasPredictionCol, HasSeed, HasWeightCol
from firesteel.ml.stage import Stage
from firesteel.ml.stage.grouping import by_group

M = TypeVar("M", bound="ClusteringModel")


class ClusteringParams(Stage, HasFeaturesCol, HasPredictionCol, HasWeightCol, HasMaxIter, HasSeed):
    k: Param[int] = param(
        TypeConverters.toInt,
        "The number of clusters. There are fewer if there are fewer distinct rows.",
        default=2,
        valid=at_least(1),
    )

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        if self.getK() == 1:
            yield "Spark refuses k=1."

    def _is_cosine(self) -> bool:
        return self.hasParam("distanceMeasure") and self.getOrDefault("distanceMeasure") == "cosine"

    def _reader(self, schema: Schema, width: int | None, *, weighted: bool) -> Reader:
        weight = self._optional(self.weightCol) if weighted else None
        name = columns.number_field(schema, weight).name if weight else None
        return Reader(features_field(schema, self.getFeaturesCol()), width, self._is_cosine(), name)


class Clusterer(NotingLearner[M], ClusteringParams):
    """A subclass has `_summary_class`, and defines `_cluster`."""

    _summary_class: ClassVar[Any]

    def _cluster(self, data: Dataset[Points], width: int) -> tuple[M, int, bool]:
        """The model, the number of its iterations, and whether it has settled."""
        raise NotImplementedError

    def _check(self, schema: Schema) -> None:
        self._reader(schema, None, weighted=True)

    def _check_width(self, width: int) -> None:
        """Refuse vectors that are too wide, before any pass."""

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        return by_group(variants, type(self)._input_key, lambda alike: alike[0]._fit_alike(frame, alike))

    def _input_key(self) -> Hashable:
        return self._is_cosine(), *self._reads()

    def _fit_alike(self, frame: Frame, alike: Sequence[Self]) -> list[M]:
        width = frame.width(frame.schema[self.getFeaturesCol()])
        for variant in alike:
            variant._check_width(width or 0)
        reader = self._reader(frame.schema, width, weighted=True)
        with explain_no_rows(reader.weight), reader.dataset(frame).persist() as data:
            fits = [partial(variant._cluster, width=width or 0) for variant in alike]
            found = in_lockstep(data, fits) if data.remote and len(fits) > 1 else [fit(data) for fit in fits]
        return [variant._finish(frame, *each) for variant, each in zip(alike, found)]

    def _finish(self, frame: Frame, model: Any, iterations: int, settled: bool) -> M:
        if not settled:
            message = f"{type(self).__name__} did not converge in {iterations} iterations. Raise maxIter."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return model._keep_summary(self._summary_class(self._adopt(model), frame, iterations))


class ClusteringModel(NotedModel, ClusteringParams):
    """A subclass has `numFeatures` and `_clusters`, their number, and defines `_assigner` and `_costs`.

    The functions that those return travel to executors, so they hold arrays and not the model.
    """

    def _assigner(self) -> Callable[[Points], Array]:
        """From points to their clusters, as int32."""
        raise NotImplementedError

    def _costs(self) -> Callable[[Points], float]:
        """From points to what they add to the objective."""
        raise NotImplementedError

    def predict(self, value: Any) -> int:
        """The cluster of one vector."""
        return int(self._assigner()(self._one_row(value))[0])

    def _one_row(self, value: Any) -> Points:
        with blame(type(self).__name__):
            cells = {"value": Matrix.from_dense(as_vector(value).toArray()[None, :])}
            reader = Reader(Field("value", VECTOR), self.numFeatures, self._is_cosine())
            return reader.points(Block(cells, np.zeros(1, np.uint64)))

    def _prediction(self, schema: Schema) -> Field | None:
        if not (name := self._optional(self.predictionCol)):
            return None
        name, clusters = (
            columns.new_name(schema, name, "predictionCol"),
            Attribute("nominal", count=self._clusters),
        )
        return Field(name, pa.int32(), False, attribute=clusters)

    def _from_features(self, schema: Schema, output: Field, compute: Callable[[Points], Values]) -> Operation:
        reader = self._reader(schema, self.numFeatures, weighted=False)

        def run(block: Block) -> Block:
            with one_blas_thread() if len(block) > 64 else nullcontext():
                return block.with_columns({output.name: compute(reader.points(block))})

        return Operation((reader.features.name,), (output,), run)

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        output = self._prediction(schema)
        return [self._from_features(schema, output, self._assigner())] if output else []

    def _measure(self, frame: Frame, *, weighted: bool) -> float:
        """The objective on these rows, in one pass."""
        costs, reader = self._costs(), self._reader(frame.schema, self.numFeatures, weighted=weighted)
        with one_blas_thread():
            return float(reader.dataset(frame).aggregate(costs, operator.add))
