"""The correlation of every pair of slots."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.statistics.covariance import Scatter, check_width
from firesteel.algorithms.statistics.ranks import Rows, rank_scatter
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import MATRIX, Field
from firesteel.ml import columns
from firesteel.ml.columns import reading
from firesteel.ml.stat import surveys
from firesteel.ml.stat.results import result


class Correlation:
    """Pearson's correlation of values, or Spearman's of their ranks."""

    @staticmethod
    def corr(dataset: Any, column: str, method: str = "pearson") -> Any:
        """One row, with the matrix in a column named as in `pearson(features)`."""
        with reading(dataset, Correlation) as frame:
            if method not in ("pearson", "spearman"):
                raise IllegalArgumentException(
                    f"method is {shown(method)}. It must be 'pearson' or 'spearman'."
                )
            source = columns.vector_field(frame.schema, column)
            width, data = frame.width(source), frame.dataset([source.name])
            check_width(width or 0)
            if method == "pearson":
                vectors = data.map(lambda block: columns.read_vectors(block, source, width))
                scatter = vectors.aggregate(Scatter.of, Scatter.merge)
            else:
                scatter = rank_scatter(
                    data.map(lambda block: Rows(_rankable(block, source, width), block.keys))
                )
            surveys.check_two_rows(scatter.rows, source)
            return result(frame, {f"{method}({column})": _one_matrix(scatter.correlation())})


def _rankable(block: Block, source: Field, width: int | None) -> Matrix:
    """An infinity has a rank, and NaN has none."""
    matrix = columns.read_vectors(block, source, width)
    if matrix.first_not_finite() and (bad := np.isnan((sparse := matrix.to_sparse()).values)).any():
        raise IllegalArgumentException(
            f"column {shown(source.name)} holds NaN in slot {sparse.indices[bad.argmax()]}, which has no "
            "rank. Fill such values with Imputer, or drop those rows."
        )
    return matrix


def _one_matrix(square: Array) -> pa.Array:
    fields = {"type": 1, "numRows": len(square), "numCols": len(square), "isTransposed": False}
    return pa.array([fields | {"values": square.ravel("F")}], MATRIX)
