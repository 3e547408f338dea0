"""Vectors and matrices, against NumPy and against PySpark's own."""

import copy
import operator
import pickle

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrices import matrix_from_struct, matrix_to_struct
from firesteel.core.schema import MATRIX, VECTOR
from firesteel.core.vectors import as_vector, vector_from_struct, vector_to_struct
from firesteel.ml import linalg
from firesteel.ml.linalg import DenseMatrix, DenseVector, Matrices, SparseMatrix, SparseVector, Vectors

NUMBERS = st.just(0.0) | st.floats(-1e6, 1e6)
ROWS = arrays(float, st.integers(0, 8), elements=NUMBERS)
PAIRS = arrays(float, st.tuples(st.just(2), st.integers(1, 8)), elements=NUMBERS)
TABLES = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=NUMBERS)


@pytest.fixture(scope="module")
def theirs(needs_spark):
    import pyspark.ml.linalg

    return pyspark.ml.linalg


def vectors(row, library=linalg):
    slots = np.flatnonzero(row)
    return library.Vectors.dense(row), library.Vectors.sparse(len(row), slots, row[slots])


def matrices(table, library=linalg):
    by_column, by_row = scipy.sparse.csc_array(table), scipy.sparse.csr_array(table)
    return (
        library.Matrices.dense(*table.shape, table.ravel("F")),
        library.DenseMatrix(*table.shape, table.ravel(), True),
        library.Matrices.sparse(*table.shape, by_column.indptr, by_column.indices, by_column.data),
        library.SparseMatrix(*table.shape, by_row.indptr, by_row.indices, by_row.data, True),
    )


@given(PAIRS)
def test_vector_measures_equal_numpys(pair):
    a, b = pair
    for left in vectors(a):
        for right in (*vectors(b), b, list(b)):
            assert_allclose(left.dot(right), a @ b, atol=1e-3)
            assert_allclose(Vectors.squared_distance(left, right), ((a - b) ** 2).sum())
        for columns in (pair.T, scipy.sparse.csc_matrix(pair.T)):
            assert_allclose(left.dot(columns), a @ pair.T, atol=1e-3)
        assert_allclose([Vectors.norm(left, p) for p in (1, np.inf)], [abs(a).sum(), abs(a).max()])
        assert left.numNonzeros() == (a != 0).sum()
        assert [left[i] for i in range(-len(a), len(a))] == [*a, *a] == [*left, *left[:]]
        assert (left == Vectors.dense(b)) == (a == b).all()


@given(ROWS)
def test_a_vector_survives_every_round_trip(row):
    for vector in vectors(row):
        stored = pa.array([vector_to_struct(vector)], VECTOR).to_pylist()[0]
        for back in (vector_from_struct(stored), pickle.loads(pickle.dumps(vector)), copy.deepcopy(vector)):
            assert type(back) is type(vector)
            assert_array_equal(back.toArray(), row)
    assert len(set(vectors(row))) == 1


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "mod"])
def test_dense_arithmetic_equals_numpys(name):
    function, a, b = getattr(operator, name), np.array([1.5, -2, 7]), np.array([4.0, 3, -5])
    assert function(DenseVector(a), DenseVector(b)) == DenseVector(function(a, b))
    assert function(-DenseVector(a), 2) == DenseVector(function(-a, 2))
    assert function(2, DenseVector(a)) == DenseVector(function(2, a))


def test_every_spelling_gives_the_same_vector():
    spellings = [
        Vectors.dense(0, 2, 0, 1),
        Vectors.dense(x for x in (0, 2, 0, 1)),
        Vectors.zeros(4) + np.array([0, 2, 0, 1]),
        Vectors.sparse(4, {3: 1, 1: 2}),
        Vectors.sparse(4, [(3, 1), (1, 2)]),
        Vectors.sparse(4, [0, 1, 3], [0, 2, 1]),
        as_vector((0, 2, 0, 1)),
        as_vector(scipy.sparse.csr_matrix([[0, 2, 0, 1]])),
        as_vector(scipy.sparse.coo_array(([1, 1, 1], ([3, 1, 1], [0, 0, 0])), shape=(4, 1))),
    ]
    assert [vector.toArray().tolist() for vector in spellings] == [[0, 2, 0, 1]] * len(spellings)
    assert len(set(spellings)) == 1
    assert spellings[0] != [0, 2, 0, 1] and spellings[0].argmax() == 1


def test_huge_sparse_vectors_are_never_expanded():
    size = 2**31 - 1
    a, b = SparseVector(size, {5: 2, size - 1: 3}), SparseVector(size, {5: 4, 9: 1})
    a.toArray = b.toArray = None
    assert (a.dot(b), a.squared_distance(b), a[-1], a == b) == (8, 14, 3, False)


@given(TABLES)
def test_every_matrix_layout_holds_the_same_cells(table):
    dense, by_row, sparse, sparse_by_row = layouts = matrices(table)
    for matrix in (*layouts, dense.toSparse(), by_row.toSparse(), sparse.toDense(), sparse_by_row.toDense()):
        stored = pa.array([matrix_to_struct(matrix)], MATRIX).to_pylist()[0]
        for back in (matrix_from_struct(stored), pickle.loads(pickle.dumps(matrix))):
            assert type(back) is type(matrix) and back == dense
            assert_array_equal(back.toArray(), table)
        assert [matrix[cell] for cell in np.ndindex(table.shape)] == table.ravel().tolist()
        assert matrix != DenseMatrix(*table.shape, table.ravel("F") + 1) and matrix != "text"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Vectors.dense(["a"]), "'a'.* not a list of numbers"),
        (lambda: Vectors.dense([[1, 2], [3, 4]]), r"shape \(2, 2\)"),
        (lambda: Vectors.sparse(3, [2, 1], [1, 1]), "index 1 after 2"),
        (lambda: Vectors.sparse(3, [(1, 1), (1, 2)]), "index 1 after 1"),
        (lambda: Vectors.sparse(3, {3: 1}), "size 3 has index 3"),
        (lambda: Vectors.sparse(3, {-1: 1}), "index -1"),
        (lambda: Vectors.sparse(3, [1], [1, 2]), "1 indices and 2 values"),
        (lambda: Vectors.sparse(3), "needs its size, then"),
        (lambda: Vectors.dense(1, 2).dot([1]), "sizes are 2 and 1"),
        (lambda: as_vector("12"), "'12' is not a vector"),
        (lambda: as_vector(scipy.sparse.eye(2)), "not one row or column"),
        (lambda: Matrices.dense(2, 2, [1]), "needs 4 values, not 1"),
        (lambda: Matrices.sparse(2, 2, [0, 1], [0], [1]), "needs 3 colPtrs, not 2"),
        (lambda: Matrices.sparse(2, 1, [0, 1], [-1], [1]), "no index -1"),
        (lambda: SparseMatrix(3, 2, [0, 1, 1, 1], [2], [1], True), "no index 2"),
        (lambda: Matrices.sparse(2, 2, [1, 1, 1], [0], [1]), "rise from 0 to 1"),
        (lambda: Matrices.sparse(2, 2, [0, 2, 1], [0], [1]), "rise from 0 to 1"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(IllegalArgumentException, match=message):
        make()


def test_an_index_out_of_range_is_an_index_error():
    for holder, index in (
        (SparseVector(2, {}), 2),
        (SparseVector(2, {}), -3),
        (DenseMatrix(1, 1, [1]), (0, -1)),
    ):
        with pytest.raises(IndexError):
            holder[index]


def test_repr_keeps_an_exponent():
    assert repr(Vectors.dense(1.2345678e20, 1e308)) == "DenseVector([1.2345678e+20, 1e+308])"


def test_a_sparse_matrix_prints_cells_after_empty_columns():
    assert str(SparseMatrix(2, 3, [0, 0, 0, 1], [1], [7])) == "2 X 3 CSCMatrix\n(1,2) 7.0"


@given(ROWS | st.just(np.array([np.nan, np.inf, -0.0, 1e-7, 1e20])) | st.just(np.arange(300.0)))
def test_vectors_print_hash_and_store_as_pysparks_do(theirs, row):
    for mine, real in zip(vectors(row), vectors(row, theirs)):
        assert (repr(mine), str(mine), hash(mine)) == (repr(real), str(real), hash(real))
        assert (mine == real) == (real == real)
        assert type(as_vector(real)) is type(mine)
        expected = repr(theirs.VectorUDT().serialize(real))
        assert [repr(tuple(vector_to_struct(v).values())) for v in (mine, real)] == [expected] * 2


@given(TABLES)
def test_matrices_print_and_store_as_pysparks_do(theirs, table):
    for mine, real in zip(matrices(table), matrices(table, theirs)):
        assert mine == real and repr(mine) == repr(real)
        if isinstance(mine, DenseMatrix) or np.diff(mine.colPtrs).all():  # PySpark miscounts empty columns.
            assert str(mine) == str(real)
        expected = theirs.MatrixUDT().serialize(real)
        assert [tuple(matrix_to_struct(m).values()) for m in (mine, real)] == [expected] * 2
