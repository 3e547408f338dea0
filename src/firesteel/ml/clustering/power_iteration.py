"""Clustering the vertices of a graph."""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, shown
from firesteel.core.schema import Schema, is_number
from firesteel.engine import Frame
from firesteel.engine.derived import frame_beside
from firesteel.engine.local import LocalDataset
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.converters import Rule, above, one_of
from firesteel.ml.param.shared import HasMaxIter, HasWeightCol
from firesteel.ml.stage import Stage

_NAMED = Rule("a column's name", bool)
_RESULT = pa.schema([pa.field("id", pa.int64(), False), pa.field("cluster", pa.int32(), False)])


class PowerIterationClustering(Stage, HasMaxIter, HasWeightCol):
    """Splits a graph into `k` clusters. Each row is an edge, in both directions, and weighs a similarity."""

    maxIter: Param[int] = HasMaxIter.maxIter.but(default=20)
    k: Param[int] = param(TypeConverters.toInt, "The number of clusters.", default=2, valid=above(1))
    initMode: Param[str] = param(
        TypeConverters.toString,
        "Whether a vertex starts at a random value, or at the total weight of its edges.",
        default="random",
        valid=one_of("random", "degree"),
    )
    srcCol: Param[str] = param(
        TypeConverters.toString, "The column of the id at one end of each edge.", default="src", valid=_NAMED
    )
    dstCol: Param[str] = param(
        TypeConverters.toString, "The column of the id at its other end.", default="dst", valid=_NAMED
    )

    def assignClusters(self, dataset: Any) -> Any:
        """A frame of the given kind, with the `id` and the `cluster` of each vertex."""
        from firesteel.algorithms.clustering.power_iteration import clusters_of

        with columns.reading(dataset, type(self)) as frame:
            embedding, k = self._embed(frame), self.getK()
            labels = clusters_of(embedding, k, lambda points: LocalDataset(lambda: [points]))
        if (found := labels.max() + 1) < k:
            fix = "Lower k" + (", or use initMode='random'" if self.getInitMode() == "degree" else "")
            message = f"{type(self).__name__} told only {found} of k={k} clusters apart. {fix}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return frame_beside(frame, pa.table([embedding.ids, labels], _RESULT))

    def _embed(self, frame: Frame) -> Any:
        from firesteel.algorithms.clustering.edges import Edges
        from firesteel.algorithms.clustering.graph import graph_of
        from firesteel.algorithms.clustering.power_iteration import embed

        source, target = (_id_column(frame.schema, name) for name in (self.getSrcCol(), self.getDstCol()))
        weight = next((columns.number_field(frame.schema, n).name for n in self._named_by("weightCol")), None)

        def read(block: Block) -> Edges:
            return Edges.of(_ids(block, source), _ids(block, target), columns.read_weights(block, weight))

        with graph_of(frame.dataset(filter(None, (source, target, weight))).map(read)) as graph:
            degrees = graph.neighbour_sums(np.ones(len(graph.ids)))
            if not degrees.any():
                raise IllegalArgumentException(
                    f"no row joins two different ids in {shown(source)} and {shown(target)} with a weight "
                    "above 0. Give the similarities between vertices."
                )
            if not degrees.max() < 1e290:
                raise IllegalArgumentException(
                    f"column {shown(weight)} holds weights whose sums overflow. Divide them by a constant."
                )
            return embed(graph, degrees, self.getMaxIter(), from_degrees=self.getInitMode() == "degree")


def _id_column(schema: Schema, name: str) -> str:
    field = schema[name]
    if not (is_number(field.type) or field.type == pa.null()):
        raise columns.WrongType(field, "a whole number", "Number the vertices, for example with xxhash64.")
    return field.name


def _ids(block: Block, name: str) -> Array:
    """Doubles serve while they are whole and exact, since StringIndexer and pandas make them."""
    values: Any = pa.array(stored) if isinstance(stored := block.columns[name], np.ndarray) else stored
    if pa.types.is_signed_integer(values.type) and not values.null_count:
        return values.cast(pa.int64()).to_numpy()
    numbers, floating = block.numbers(name), pa.types.is_floating(values.type)
    if not (
        good := (numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0 ** (53 if floating else 63))
    ).all():
        columns.refuse_value(
            block, name, ~good, "Ids must be whole numbers of type long: drop or fix those rows."
        )
    return values.cast(pa.int64()).to_numpy()
