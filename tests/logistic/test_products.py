"""A block's value, gradient and Hessian, beside the same sums over the expanded matrix."""

import pickle

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp, softmax

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear import design
from firesteel.algorithms.linear.losses import Binomial, Multinomial
from firesteel.algorithms.linear.objective import Packed, Request, evaluate
from firesteel.algorithms.moments import Moments
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix


def group_and_cells(kind, rows, random):
    width = {"wide": 18, "long rows": 35}.get(kind) or int(random.integers(1, 6))
    cells = random.normal(3, 2, (rows, width))
    if kind == "codes":
        codes = random.integers(width + 1, size=rows, dtype=np.int32)
        return OneHot(codes, width), np.eye(width + 1)[codes, :-1]
    if kind == "ones":
        cells = 1.0 * (random.random(cells.shape) < 0.5)
        return Sparse.from_dense(cells), cells
    if kind == "sparse":
        cells *= random.random(cells.shape) < random.choice([0.0, 0.3, 0.9], width)
        return Sparse.from_dense(cells), cells
    return Dense(cells.T if "rows" in kind else [column.copy() for column in cells.T]), cells


@given(
    kinds=st.lists(
        st.sampled_from(["columns", "rows", "wide", "codes", "sparse", "ones"]), min_size=1, max_size=5
    )
    | st.just(["long rows"]),
    rows=st.sampled_from([1, 7, 1500]),
    outputs=st.sampled_from([1, 3]),
    weighted=st.booleans(),
    pending=st.booleans(),
    seed=st.integers(0, 1000),
)
@example(kinds=["long rows"], rows=1501, outputs=3, weighted=True, pending=True, seed=0)
@example(kinds=["ones", "columns", "codes", "ones"], rows=7, outputs=1, weighted=True, pending=True, seed=0)
def test_any_mix_of_groups(kinds, rows, outputs, weighted, pending, seed):
    random = np.random.default_rng(seed)
    groups, cells = zip(*(group_and_cells(kind, rows, random) for kind in kinds))
    cells = np.hstack(cells)
    matrix = Matrix(rows, groups)
    if pending:
        centre, scale = random.normal(size=matrix.width), random.choice([0.0, -0.5, 2.0], matrix.width)
        matrix, cells = Matrix(rows, groups, centre, scale), (cells - centre) * scale
    labels = random.integers(max(outputs, 2), size=rows)
    weights = random.choice([0.0, 0.5, 2.0], rows) if weighted else np.ones(rows)
    point = random.normal(size=(outputs, matrix.width + 1)) / 5
    block = Packed.of(
        Examples(matrix, labels * 1.0, weights if weighted else None, np.zeros(rows, np.uint64))
    )
    block = pickle.loads(pickle.dumps(block))  # as Spark and the spill file will

    whole, design._TILE_CELLS = design._TILE_CELLS, 5000
    try:
        found = evaluate(Binomial() if outputs == 1 else Multinomial(), Request(point.ravel(), True), block)
    finally:
        design._TILE_CELLS = whole

    cells = np.column_stack([cells, np.ones(rows)])
    scores = np.column_stack([np.zeros((rows, int(outputs == 1))), cells @ point.T])
    shares, truth = softmax(scores, axis=1)[:, -outputs:], np.eye(scores.shape[1])[labels]
    second = shares[:, :, None] * (np.eye(outputs) - shares[:, None, :]) * weights[:, None, None]
    hessian = np.block([[cells.T * second[:, a, b] @ cells for b in range(outputs)] for a in range(outputs)])
    assert_allclose(
        found.value, weights @ (logsumexp(scores, axis=1) - (scores * truth).sum(axis=1)), atol=1e-9
    )
    assert_allclose(found.gradient, ((shares - truth[:, -outputs:]).T * weights @ cells).ravel(), atol=1e-8)
    assert_allclose(found.hessian, hessian, atol=1e-8)
    assert_allclose(found.diagonal, hessian.diagonal(), atol=1e-8)


@given(score=st.floats(-290, 290) | st.floats(-3, 3), label=st.sampled_from([0.0, 1.0]))
def test_the_binomial_series_keep_their_digits(score, label):
    found = Binomial()(np.full((1, 64), score), np.full(64, label), None)
    sign = 1 - 2 * label
    assert_allclose(found.value / 64, np.logaddexp(0, sign * score), rtol=1e-13)
    assert_allclose(found.slopes, sign * expit(sign * score), rtol=1e-13)
    assert_allclose(found.curvatures, expit(score) * expit(-score), rtol=1e-13)


def test_the_binomial_loss_stays_finite_at_extreme_scores():
    found = Binomial()(np.array([[-1e9, 1e9, 800.0, -800.0]]), np.array([1.0, 1.0, 0.0, 0.0]), None)
    assert_allclose(found.value, 1e9 + 800)
    assert_allclose(found.slopes, [[-1, 0, 1, 0]], atol=1e-100)


@given(bad=st.sampled_from([np.nan, np.inf, -np.inf]), row=st.sampled_from([0, 777]), slot=st.integers(0, 5))
def test_separate_columns_in_bulk(bad, row, slot):
    """From 512 rows on, kernels read the columns where they lie."""
    random = np.random.default_rng(slot)
    cells, weights = random.normal(size=(1000, 6)), random.normal(size=(6, 2))
    columns = [column + 1e9 for column in cells.T]
    matrix, cells = Matrix(1000, (Dense(columns),), np.full(6, 1e9)), np.array(columns).T - 1e9
    assert matrix.first_not_finite() is None
    assert_allclose(matrix.dot(weights), cells @ weights, atol=1e-12)
    assert_allclose(Moments.of(matrix).std, cells.std(axis=0, ddof=1), rtol=1e-12)
    columns[slot][row] = bad
    for group in (Dense(columns), Dense(np.column_stack(columns).T)):
        assert_allclose(Matrix(1000, (group,)).first_not_finite(), (slot, bad))
