"""Reading a column of vectors, or of arrays of numbers, as points to cluster."""

from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.statistics.products import squared_lengths
from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, blame_calls, current_stage, shown
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.evaluation.list_columns import holds_lists, read_as_vectors
from firesteel.ml.evaluation.outcomes import counted_rows

_LARGEST_SQUARES = 1e290  # in a block, which leaves room for the sums over all blocks


def features_field(schema: Schema, name: str) -> Field:
    return field if holds_lists(field := schema[name]) else columns.vector_field(schema, name)


@dataclass(frozen=True)
class Reader:
    """With `cosine`, each row is scaled to length 1. Squared distances are then twice the cosine ones."""

    features: Field
    width: int | None
    cosine: bool
    weight: str | None = None

    def dataset(self, frame: Frame) -> Dataset[Points]:
        """Without the rows whose weight is 0."""

        def read(block: Block) -> Points | None:
            block, weights = counted_rows(block, self.weight)
            return self.points(block, weights) if len(block) else None

        names = dict.fromkeys(filter(None, (self.features.name, self.weight)))
        return frame.dataset(names).map(blame_calls(current_stage(), read))

    def points(self, block: Block, weights: np.ndarray | None = None) -> Points:
        name = self.features.name
        if holds_lists(self.features):
            block = block.with_columns({name: read_as_vectors(block, name)})
        block = block.with_columns({name: (matrix := columns.read_vectors(block, self.features, self.width))})
        if not matrix.width:
            raise IllegalArgumentException(
                f"column {shown(name)} holds vectors of size 0. Give them a feature."
            )
        points = Points.of(matrix, weights, block.keys)
        with np.errstate(over="ignore", invalid="ignore"):
            squares = points.values @ points.values * (1.0 if weights is None else max(weights.max(), 1.0))
        if not squares < _LARGEST_SQUARES:
            columns.read_finite_vectors(block, self.features)
            raise IllegalArgumentException(
                f"column {shown(name)} holds values whose squares overflow. Divide them by a large constant."
            )
        if not self.cosine:
            return points
        if not (lengths := np.sqrt(squared_lengths(points.matrix))).all():
            raise IllegalArgumentException(
                f"column {shown(name)} holds a vector of zeros, which has no cosine distance. "
                "Drop those rows, or use distanceMeasure='euclidean'."
            )
        return points.divided(lengths)
