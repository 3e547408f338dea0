"""The small matrices that users see, such as a model's coefficients. For vector columns, see `matrix`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.vectors import Exchangeable, flat_array, short_number, zeros_for

_SHOWN_ENTRIES = 16


def is_matrix_object(value: object) -> bool:
    """Whether this is one of our matrices or one of PySpark's."""
    return hasattr(type(value), "toArray") and hasattr(value, "isTransposed")


class Matrix(metaclass=Exchangeable):
    """A table of float64 numbers, stored column by column or, if `isTransposed`, row by row."""

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows, self.numCols, self.isTransposed = int(numRows), int(numCols), bool(isTransposed)

    def toArray(self) -> Array:
        """Every cell, as a 2-D NumPy array."""
        raise NotImplementedError

    def _place(self, cell: tuple[int, int]) -> tuple[int, int]:
        """Which stored column (or row, if transposed) holds the cell, and where in it."""
        row, column = cell
        if not (0 <= row < self.numRows and 0 <= column < self.numCols):
            raise IndexError(f"a {self.numRows} x {self.numCols} matrix has no cell ({row}, {column}).")
        return (row, column) if self.isTransposed else (column, row)

    @property
    def _stored_shape(self) -> tuple[int, int]:
        return (self.numRows, self.numCols) if self.isTransposed else (self.numCols, self.numRows)

    def __eq__(self, other: Any) -> bool:
        return is_matrix_object(other) and np.array_equal(self.toArray(), other.toArray())


class DenseMatrix(Matrix):
    """A matrix that stores every cell."""

    def __init__(
        self, numRows: int, numCols: int, values: bytes | Iterable[float], isTransposed: bool = False
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values = flat_array(values, np.float64)
        if len(self.values) != numRows * numCols:
            raise IllegalArgumentException(
                f"a {numRows} x {numCols} matrix needs {numRows * numCols} values, not {len(self.values)}."
            )

    @classmethod
    def _of(cls, cells: Array, *, by_row: bool = False) -> Self:
        """A copy of a two-dimensional array."""
        return cls(len(cells), cells.shape[1], cells.flatten("C" if by_row else "F"), by_row)

    def toArray(self) -> Array:
        stored = self.values.reshape(self._stored_shape)
        return np.asfortranarray(stored) if self.isTransposed else stored.T

    def toSparse(self) -> "SparseMatrix":
        """The cells that are not zero, column by column."""
        by_column = self.toArray().T
        columns, rows = np.nonzero(by_column)
        starts = np.searchsorted(columns, np.arange(self.numCols + 1))
        return SparseMatrix(self.numRows, self.numCols, starts, rows, by_column[columns, rows])

    def __getitem__(self, cell: tuple[int, int]) -> np.float64:
        return self.values.reshape(self._stored_shape)[self._place(cell)]

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseMatrix, (self.numRows, self.numCols, self.values.tobytes(), self.isTransposed)

    def __str__(self) -> str:
        first, *rest = repr(self.toArray()).splitlines()
        indent = " " * (len("DenseMatrix") - len("array"))
        return f"DenseMatrix{first.removeprefix('array')}\n" + "\n".join(indent + line for line in rest)

    def __repr__(self) -> str:
        values = _abridged(self.values, short_number)
        return f"DenseMatrix({self.numRows}, {self.numCols}, {values}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """Compressed columns or, if `isTransposed`, compressed rows."""

    def __init__(
        self,
        numRows: int,
        numCols: int,
        colPtrs: bytes | Iterable[int],
        rowIndices: bytes | Iterable[int],
        values: bytes | Iterable[float],
        isTransposed: bool = False,
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs, self.rowIndices = flat_array(colPtrs, np.int32), flat_array(rowIndices, np.int32)
        self.values = flat_array(values, np.float64)
        lengths = {"colPtrs": self._stored_shape[0] + 1, "rowIndices": len(self.values)}
        for name, needed in lengths.items():
            if (given := len(getattr(self, name))) != needed:
                raise IllegalArgumentException(f"this sparse matrix needs {needed} {name}, not {given}.")
        places, starts = self.rowIndices, self.colPtrs
        if len(outside := places[(places < 0) | (places >= self._stored_shape[1])]):
            raise IllegalArgumentException(
                f"a {numRows} x {numCols} sparse matrix has no index {outside[0]}."
            )
        if starts[:1].tolist() != [0] or starts[-1] != len(places) or (starts[1:] < starts[:-1]).any():
            raise IllegalArgumentException(
                f"this sparse matrix needs colPtrs that rise from 0 to {len(places)}."
            )

    def _cells(self) -> tuple[Array, Array]:
        """The row and the column of each stored value."""
        lines = np.searchsorted(self.colPtrs, np.arange(len(self.values)), side="right") - 1
        return (lines, self.rowIndices) if self.isTransposed else (self.rowIndices, lines)

    def toArray(self) -> Array:
        array = zeros_for(self.numRows, self.numCols)
        array[self._cells()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        """Every cell, column by column."""
        return DenseMatrix(self.numRows, self.numCols, self.toArray().ravel("F"))

    def __getitem__(self, cell: tuple[int, int]) -> np.float64:
        line, place = self._place(cell)
        entries = slice(self.colPtrs[line], self.colPtrs[line + 1])
        return self.values[entries][self.rowIndices[entries] == place].sum()

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (self.colPtrs.tobytes(), self.rowIndices.tobytes(), self.values.tobytes())
        return SparseMatrix, (self.numRows, self.numCols, *arrays, self.isTransposed)

    def __str__(self) -> str:
        entries = zip(*self._cells(), self.values[:_SHOWN_ENTRIES])
        lines = [f"({row},{column}) {short_number(value)}" for row, column, value in entries]
        lines += ["..", ".."] if len(self.values) > _SHOWN_ENTRIES else []
        kind = "CSRMatrix" if self.isTransposed else "CSCMatrix"
        return f"{self.numRows} X {self.numCols} {kind}\n" + "\n".join(lines)

    def __repr__(self) -> str:
        arrays = (_abridged(self.colPtrs), _abridged(self.rowIndices), _abridged(self.values, short_number))
        return f"SparseMatrix({self.numRows}, {self.numCols}, {', '.join(arrays)}, {self.isTransposed})"


def _abridged(numbers: Array, show: Callable[[Any], str] = str) -> str:
    if len(numbers) <= _SHOWN_ENTRIES:
        return f"[{', '.join(map(show, numbers))}]"
    half = _SHOWN_ENTRIES // 2
    return f"[{', '.join([*map(show, numbers[:half]), '...', *map(show, numbers[-half:])])}]"


class Matrices:
    """Ways to make matrices."""

    @staticmethod
    def dense(numRows: int, numCols: int, values: bytes | Iterable[float]) -> DenseMatrix:
        """From every cell, column by column."""
        return DenseMatrix(numRows, numCols, values)

    @staticmethod
    def sparse(
        numRows: int,
        numCols: int,
        colPtrs: bytes | Iterable[int],
        rowIndices: bytes | Iterable[int],
        values: bytes | Iterable[float],
    ) -> SparseMatrix:
        """From compressed columns: column j holds the entries from `colPtrs[j]` up to `colPtrs[j + 1]`."""
        return SparseMatrix(numRows, numCols, colPtrs, rowIndices, values)


def matrix_to_struct(matrix: Any) -> dict[str, Any]:
    """The fields of `core.schema.MATRIX`, as plain Python values."""
    if not is_matrix_object(matrix):
        raise IllegalArgumentException(f"{shown(matrix)} is not a matrix. Make one with Matrices.dense.")
    sparse = hasattr(matrix, "colPtrs")
    return {
        "type": 0 if sparse else 1,
        "numRows": int(matrix.numRows),
        "numCols": int(matrix.numCols),
        "colPtrs": matrix.colPtrs.tolist() if sparse else None,
        "rowIndices": matrix.rowIndices.tolist() if sparse else None,
        "values": matrix.values.tolist(),
        "isTransposed": bool(matrix.isTransposed),
    }


def matrix_from_struct(struct: Mapping[str, Any]) -> DenseMatrix | SparseMatrix:
    rows, columns, values = struct["numRows"], struct["numCols"], struct["values"]
    if struct["type"] == 1:
        return DenseMatrix(rows, columns, values, struct["isTransposed"])
    return SparseMatrix(
        rows, columns, struct["colPtrs"], struct["rowIndices"], values, struct["isTransposed"]
    )
