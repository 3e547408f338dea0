import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from firesteel.algorithms.statistics.lanczos import largest
from firesteel.core.errors import FiresteelError
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow
from firesteel.ml import Pipeline
from firesteel.ml.feature import PCA, SVD, StandardScaler, VectorAssembler, slotNames
from tests.compare import column


def table_of(cells):
    matrix = Matrix.from_dense(cells) if isinstance(cells, np.ndarray) else None
    if matrix is None:
        entries = cells.indptr.astype(np.int64), cells.indices, cells.data
        matrix = Matrix(cells.shape[0], (Sparse.of(entries, cells.shape[1]),), layout="sparse")
    return pa.table({"x": matrix_to_arrow(matrix)})


def fit(cells, k):
    return SVD(k=k, inputCol="x", outputCol="y").fit(table_of(cells))


def assert_decomposes(model, cells, tolerance=1e-9):
    """Whichever vectors it chose for equal values, they are orthonormal and belong to those values."""
    values, right, k = model.singularValues.toArray(), model.components.toArray(), model.getK()
    expected = np.append(np.linalg.svd(cells, compute_uv=False), np.zeros(k))[:k]
    assert_allclose(values, expected, rtol=tolerance, atol=tolerance * expected[0])
    assert_allclose(right.T @ right, np.eye(k), atol=tolerance)
    assert_allclose(cells.T @ (cells @ right), right * values**2, atol=tolerance * expected[0] ** 2)


def words(rows, width, seed=0):
    return sparse.random(rows, width, 12 / width, "csr", random_state=np.random.default_rng(seed))


@given(st.integers(1, 30), st.integers(1, 9), st.integers(0, 9), st.integers(0, 99))
def test_small_matrices_of_any_rank(rows, width, rank, seed):
    random = np.random.default_rng(seed)
    cells = random.normal(size=(rows, rank)) @ random.normal(size=(rank, width))
    assert_decomposes(fit(cells, int(random.integers(width)) + 1), cells)


@pytest.mark.parametrize(
    ("cells", "k"),
    [
        (words(150, 3000), 11),
        (words(5, 3000), 11),
        (sparse.vstack([words(4, 3000)] * 8, "csr"), 9),
        (sparse.hstack([words(500, 300), sparse.csr_matrix((500, 2000))], "csr"), 20),
        (sparse.csr_matrix((4, 3000)), 2),
        (np.random.default_rng(0).normal(size=(60, 2100)), 3),
        (np.random.default_rng(0).normal(size=(400, 300)), 3),
    ],
    ids=["few rows", "fewer rows than k", "low rank", "empty slots", "zeros", "wide and dense", "dense"],
)
def test_wide_matrices(cells, k):
    assert_decomposes(fit(cells, k), cells if isinstance(cells, np.ndarray) else cells.toarray())


@pytest.mark.parametrize("scale", [1e-100, 1e100])
@pytest.mark.parametrize("width", [300, 1500])
def test_iteration_at_scales_whose_fourth_powers_are_no_floats(scale, width):
    cells = scale * np.random.default_rng(0).normal(size=(60, width))
    assert_decomposes(fit(cells, 3), cells)


@pytest.mark.parametrize("values", [[5] * 30 + [3] * 30, [5] * 12 + [4, 3], [2] * 3, []], ids=len)
@pytest.mark.parametrize("rest", [0.0, 1.0])
def test_iteration_finds_every_copy_of_an_eigenvalue(values, rest):
    diagonal = np.append(values, np.full(900, rest))
    found = largest(lambda vectors: vectors * diagonal, len(diagonal), 20, 8)
    assert_allclose(found.values, diagonal[:20], atol=1e-12)
    assert_allclose(found.vectors @ found.vectors.T, np.eye(20), atol=1e-12)


def test_small_values_survive_beside_a_slot_of_timestamps():
    cells = np.random.default_rng(0).normal(size=(200, 4)) * [1e6, 1, 1, 0.1] + [1.7e9, 0, 0, 0]
    assert_allclose(fit(cells, 4).singularValues, np.linalg.svd(cells, compute_uv=False), rtol=1e-6)


def test_wide_vectors_that_a_scaler_has_centred_give_the_principal_components():
    cells, moments = words(120, 2500), 1e9 + np.random.default_rng(0).normal(size=120)
    table, names = table_of(cells).append_column("time", [moments]), {"k": 4, "inputCol": "centred"}
    stages = [
        VectorAssembler(inputCols=["x", "time"], outputCol="all"),
        StandardScaler(withMean=True, withStd=False, inputCol="all", outputCol="centred"),
        SVD(outputCol="a", **names),
        PCA(outputCol="b", **names),
    ]
    *_, ours, principal = Pipeline(stages=stages).fit(table).stages
    whole = np.column_stack([cells.toarray(), moments - 1e9])
    assert_decomposes(ours, whole - whole.mean(axis=0), 1e-6)
    assert_allclose(principal.pc.toArray(), ours.components.toArray(), atol=1e-6)


def test_transforming_gives_u_times_s_in_named_slots():
    cells = np.random.default_rng(0).normal(3, size=(20, 5))
    model, (left, values, _) = fit(cells, 2), np.linalg.svd(cells)
    made = model.transform(table_of(cells))
    assert_allclose(np.abs([row.toArray() for row in column(made, "y")]), abs(left[:, :2] * values[:2]))
    assert_allclose(model.explainedShares, values[:2] ** 2 / (cells**2).sum())
    assert slotNames(made, "y") == ["svd1(x)", "svd2(x)"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [([[1.0]], "k is 2.*size 1"), ([[1, np.nan]], "NaN in slot 1"), ([[1, 1e200]], "slot 1.*overflows")],
)
def test_bad_input(cells, message):
    with pytest.raises(FiresteelError, match=f"SVD: .*{message}"):
        fit(np.array(cells), 2)


def test_the_thread_count_changes_nothing(monkeypatch):
    found = []
    for threads in "13":
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found.append(fit(words(17_000, 9000).power(30), 3).components.values.tobytes())
    assert found[0] == found[1]
