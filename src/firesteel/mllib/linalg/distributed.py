"""A matrix whose rows lie in an RDD or a frame, and its decompositions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from operator import add
from typing import Any

import numpy as np

from firesteel.algorithms.statistics.components import Components, gram
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, blame, no_rows, shown
from firesteel.core.schema import VECTOR, Field
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame
from firesteel.ml.feature.selection.projection import components_plan, projecting, scatter_plan
from firesteel.ml.stat import surveys
from firesteel.mllib.linalg import DenseMatrix, DenseVector, Matrices
from firesteel.mllib.rows import as_vectors, frame_of, is_rdd, rdd_of
from firesteel.mllib.summary import MultivariateStatisticalSummary
from firesteel.sql.refusals import Lacking, refuser

BlockMatrix, CoordinateMatrix, IndexedRow, IndexedRowMatrix, MatrixEntry = (
    refuser(name, Lacking)
    for name in ("BlockMatrix", "CoordinateMatrix", "IndexedRow", "IndexedRowMatrix", "MatrixEntry")
)

__all__ = ["DistributedMatrix", "RowMatrix", "SingularValueDecomposition"]


@dataclass(frozen=True)
class SingularValueDecomposition:
    """The matrix is nearest to U·diag(s)·Vᵀ. `U` is None unless it was asked for."""

    U: "RowMatrix | None"
    s: DenseVector
    V: DenseMatrix


class DistributedMatrix:
    """The base of RowMatrix."""


class RowMatrix(DistributedMatrix):
    """From an RDD of vectors or lists, or a frame of one vector column. A size of 0 means unknown."""

    def __init__(self, rows: Any, numRows: int = 0, numCols: int = 0) -> None:
        self._given, self._rows, self._columns = rows, max(int(numRows), 0), max(int(numCols), 0)
        if not is_rdd(rows):
            with blame("RowMatrix"):
                self._frame = rows if isinstance(rows, Frame) else frame_of(rows)

    @cached_property
    def _frame(self) -> Frame:
        return frame_of(self._given)

    @contextmanager
    def _reading(self) -> Iterator[tuple[Frame, Field]]:
        with blame("RowMatrix"), one_blas_thread():
            yield self._frame, self._frame.schema.fields[-1]

    @property
    def rows(self) -> Any:
        """An RDD of vectors, in their order."""
        return as_vectors(self._given) if is_rdd(self._given) else rdd_of(self._frame)

    def numRows(self) -> int:
        if not self._rows:
            with self._reading() as (frame, _):
                self._rows = frame.dataset([]).aggregate(len, add)
        return self._rows

    def numCols(self) -> int:
        if not self._columns:
            with self._reading() as (frame, source):
                if (width := frame.width(source)) is None:
                    raise no_rows()
                self._columns = width
        return self._columns

    def computeSVD(self, k: int, computeU: bool = False, rCond: float = 1e-9) -> SingularValueDecomposition:
        """At most `k` singular values: those below `rCond` times the largest are left out, and so is zero."""
        found = self._components(k, centred=False)
        values = found.singular_values
        values = values[(values >= rCond * values[0]) & (values > 0)]
        right = found.directions[:, : len(values)]
        left = self._times(right / values) if computeU else None
        return SingularValueDecomposition(left, DenseVector(values), DenseMatrix._of(right))

    def computePrincipalComponents(self, k: int) -> DenseMatrix:
        """A column for each, with the most variance first."""
        return DenseMatrix._of(self._components(k, centred=True).directions)

    def computeCovariance(self) -> DenseMatrix:
        with self._reading() as (_, source):
            surveys.check_two_rows((scatter := self._scatter()).rows, source)
        return DenseMatrix._of(scatter.products / (scatter.rows - 1))

    def computeGramianMatrix(self) -> DenseMatrix:
        """The transpose times the matrix."""
        return DenseMatrix._of(gram(self._scatter()))

    def computeColumnSummaryStatistics(self) -> MultivariateStatisticalSummary:
        with self._reading() as (frame, source):
            return MultivariateStatisticalSummary.of(frame, source, self.numCols())

    def multiply(self, matrix: Any) -> "RowMatrix":
        """This times a local matrix, lazily."""
        with blame("RowMatrix"):
            right = Matrices.fromML(matrix).toArray()
            if len(right) != self.numCols():
                raise IllegalArgumentException(
                    f"it has {self.numCols()} columns, so it cannot multiply a matrix of {len(right)} rows."
                )
        return self._times(right)

    def _times(self, right: Array) -> "RowMatrix":
        source = self._frame.schema.fields[-1]
        output = Field(f"{source.name}_times", VECTOR, form="dense")
        product = projecting(source, np.array(right, order="C"), output)
        return RowMatrix(self._frame.apply([product]), self._rows, right.shape[1])

    def _components(self, k: Any, centred: bool) -> Components:
        with self._reading() as (frame, source):
            if not isinstance(k, Real) or not float(k).is_integer() or k < 1:
                raise IllegalArgumentException(f"k is {shown(k)}. It must be a whole number above 0.")
            return surveys.run(frame, components_plan(frame, source, self.numCols(), int(float(k)), centred))

    def _scatter(self) -> Scatter:
        with self._reading() as (frame, source):
            return surveys.run(frame, scatter_plan(source, self.numCols()))

    columnSimilarities = refuser("RowMatrix.columnSimilarities", Lacking)
    tallSkinnyQR = refuser("RowMatrix.tallSkinnyQR", Lacking)
