"""Matrices that convert to and from those of `pyspark.ml`."""

from typing import Any

from firesteel.core import matrices as ml
from firesteel.core.errors import IllegalArgumentException, shown


class Matrix(ml.Matrix):
    def asML(self) -> Any:
        """The same numbers as a matrix of `pyspark.ml`."""
        recipe: Any = super().__reduce__()
        return recipe[0](*recipe[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), super().__reduce__()[1]


class DenseMatrix(Matrix, ml.DenseMatrix):
    def toSparse(self) -> Any:
        return Matrices.fromML(super().toSparse())


class SparseMatrix(Matrix, ml.SparseMatrix):
    def toDense(self) -> Any:
        return Matrices.fromML(super().toDense())


class Matrices(ml.Matrices):
    dense: Any = DenseMatrix
    sparse: Any = SparseMatrix

    @staticmethod
    def fromML(mat: Any) -> Matrix:
        if not ml.is_matrix_object(mat):
            raise IllegalArgumentException(f"{shown(mat)} is not a matrix. Make one with Matrices.dense.")
        shape = mat.numRows, mat.numCols
        if hasattr(mat, "colPtrs"):
            return SparseMatrix(*shape, mat.colPtrs, mat.rowIndices, mat.values, mat.isTransposed)
        return DenseMatrix(*shape, mat.values, mat.isTransposed)
