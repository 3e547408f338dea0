"""The grower: against mathematics and scikit-learn, and the same by every route."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom, poisson
from sklearn.tree import DecisionTreeRegressor

from firesteel.algorithms.trees.fit import fit_forest
from firesteel.algorithms.trees.survey import Settings
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.engine.local import LocalDataset
from tests.trees.samples import CATEGORIES, assert_same, awkward, blocks, cluster, mixed


def root(width):
    return math.ceil(math.sqrt(width))


def problem(shape, impurity, weighted):
    if shape == "mixed":
        x, columns = mixed(3000)
        matrix, categories, signal = Matrix.from_dense(x), CATEGORIES, columns["amount"]
    else:
        matrix, categories, signal = awkward(3000)
    cuts = {"gini": [0.8], "entropy": [0, 1.5]}
    labels = np.digitize(signal, cuts[impurity]).astype(float) if impurity in cuts else signal
    weights = np.random.default_rng(5).uniform(0.2, 2, 3000) if weighted else None
    settings = Settings(impurity, categories=categories, trees=4, max_depth=7, replace=True, seed=7)
    return matrix, labels, weights, replace(settings, picks=lambda width: -(-width // 2))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("impurity", ["gini", "entropy", "variance"])
@pytest.mark.parametrize("shape", ["mixed", "awkward"])
def test_level_passes_and_whole_trees_agree(shape, impurity, weighted):
    *data, settings = problem(shape, impurity, weighted)
    whole = fit_forest(blocks(*data), settings)
    assert whole.listing.depths.max() == 7
    for task_bytes, steps in ((1 << 30, {"tasks"}), (40_000, {"regroup"}), (1, set())):
        calls = []
        if task_bytes == 1:  # Every node takes a pass of its own.
            settings, whole = replace(settings, trees=2, max_depth=3), whole.part(slice(2), 3)
        found = fit_forest(blocks(*data, kind=cluster(task_bytes, calls)), settings)
        assert set(calls) == {"aggregate", *steps}
        assert_same(found, whole, rtol=1e-9 if weighted or impurity == "variance" else 0)


@pytest.mark.parametrize(("impurity", "weighted"), [("gini", False), ("gini", True), ("variance", True)])
def test_repeated_rows_meet_in_one_shuffle_and_give_the_same_trees(impurity, weighted):
    random = np.random.default_rng(4)
    x = random.integers(6, size=(20_000, 3)) * (random.random((20_000, 1)) < 0.7)  # Zeros are very common.
    labels = (x.sum(axis=1) + random.normal(size=len(x)) > 5) * 1.0
    data = Matrix.from_dense(x), labels, random.random(len(x)) if weighted else None
    settings, calls = Settings(impurity, trees=9, max_depth=4, picks=root, replace=True), []
    found = fit_forest(blocks(*data, kind=cluster(200_000, calls)), settings)
    assert calls[2:] == ["aggregate", "regroup", "aggregate", "regroup"]  # and no pass for a level
    assert_same(found, fit_forest(blocks(*data), settings), rtol=1e-9)


def test_a_levels_trees_share_one_pass_unless_memory_forbids():
    *data, settings = problem("mixed", "gini", weighted=False)
    settings, passes = replace(settings, trees=12, max_depth=1), []
    for histogram_bytes in (1 << 20, 0):
        calls = []
        budget = replace(settings, histogram_bytes=histogram_bytes)
        fit_forest(blocks(*data, kind=cluster(50_000, calls)), budget)
        passes.append(len(calls) - 3)  # after the census, the bins and the count of distinct rows
    assert passes == [2, 12 + 24]


@pytest.mark.parametrize("impurity", ["gini", "variance"])
def test_threads_do_not_change_the_model(impurity, monkeypatch):
    *data, settings = problem("awkward", impurity, weighted=True)
    forests = []
    for threads in "13":
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        forests.append(fit_forest(blocks(*data), replace(settings, trees=25)))
    assert_same(*forests)


def test_block_boundaries_do_not_change_the_model():
    x, columns = mixed(25_000)  # enough rows for the bins to come from a sample
    settings = Settings("gini", categories=CATEGORIES, trees=3, picks=root, replace=True)
    assert_same(
        *(fit_forest(blocks(Matrix.from_dense(x), columns["flag"], count=n), settings) for n in (1, 7))
    )


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("impurity", ["gini", "entropy", "variance"])
def test_sparse_and_one_hot_groups_grow_the_trees_of_their_dense_form(impurity, scaled):
    matrix, labels, weights, settings = problem("awkward", impurity, weighted=scaled)
    if scaled:
        random = np.random.default_rng(1)
        matrix = matrix.rescaled(random.normal(size=matrix.width), random.normal(size=matrix.width))
        settings = replace(settings, categories={})
    dense = Matrix.from_dense(matrix.to_dense())
    settings = replace(settings, max_depth=14)
    found, expected = (fit_forest(blocks(form, labels, weights), settings) for form in (matrix, dense))
    assert_same(found, expected, rtol=1e-9)
    assert_array_equal(found.votes(matrix), found.votes(dense))
    assert found.importances()[2:302].any() and found.importances()[302:].any()


def test_one_block_may_be_dense_where_the_others_are_sparse():
    matrix, labels, _, settings = problem("awkward", "gini", weighted=False)
    *parts, last = blocks(matrix, labels).collect()
    parts.append(replace(last, features=Matrix.from_dense(last.features.to_dense())))
    assert_same(
        fit_forest(LocalDataset(lambda: parts), settings), fit_forest(blocks(matrix, labels), settings)
    )


def test_very_wide_sparse_rows_are_never_expanded():
    rows, width = 50_000, 2_000_000  # 800 GB if dense
    codes = np.random.default_rng(0).integers(0, width, rows).astype(np.int32)
    codes[::200] = 1_234_567
    matrix, labels = Matrix(rows, (OneHot(codes, width),)), 1.0 * (codes == 1_234_567)
    tree = fit_forest(blocks(matrix, labels, count=2), Settings("gini"))
    assert tree.importances()[1_234_567] == 1
    assert_array_equal(tree.votes(matrix)[:, 1], labels)


def test_a_regression_tree_equals_scikit_learns_where_the_bins_are_exact():
    random = np.random.default_rng(2)
    x, weights = random.integers(0, 300, (4000, 20)).astype(float), random.uniform(0.5, 2, 4000)
    y = np.sin(x / 40).sum(axis=1) + random.normal(size=4000)
    settings = Settings("variance", max_depth=8, max_bins=300, min_count=10)
    ours = fit_forest(blocks(Matrix.from_dense(x), y, weights), settings)
    theirs = DecisionTreeRegressor(max_depth=8, min_samples_leaf=10).fit(x, y, weights)
    assert_allclose(ours.means(Matrix.from_dense(x)), theirs.predict(x), rtol=1e-9)


def impurity_of(kind, labels, weights):
    if kind == "variance":
        return np.average((labels - np.average(labels, weights=weights)) ** 2, weights=weights)
    shares = np.bincount(labels.astype(int), weights) / weights.sum()
    return 1 - shares @ shares if kind == "gini" else -sum(p * math.log2(p) for p in shares if p)


@given(
    rows=st.lists(
        st.tuples(
            st.integers(-2, 3), st.integers(0, 2), st.integers(0, 2), st.sampled_from([1.0, 1.0, 0.3, 0.0])
        ),
        min_size=8,
        max_size=40,
    ),
    kind=st.sampled_from(["gini", "entropy", "variance"]),
    sparse=st.booleans(),
)
def test_the_root_takes_the_best_of_all_splits(rows, kind, sparse):
    number, category, labels, weights = np.array([*rows, (0, 0, 2, 1.0)], float).T
    x = np.column_stack([number, category])
    matrix = Matrix(len(x), (Sparse.from_dense(x) if sparse else Dense(x.T),))
    tree = fit_forest(blocks(matrix, labels, weights), Settings(kind, categories={1: 3}, max_depth=1))
    gains = [0.0]
    for left in itertools.chain((number <= cut for cut in range(-2, 3)), (category == c for c in range(3))):
        if weights[left].sum() and weights[~left].sum():
            after = sum(weights[s].sum() * impurity_of(kind, labels[s], weights[s]) for s in (left, ~left))
            gains.append(impurity_of(kind, labels, weights) - after / weights.sum())
    assert_allclose(tree.nodes.splits["gain"][0], max(gains), atol=1e-12)


@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=25, unique=True),
    seed=st.integers(0, 99),
)
def test_a_deep_tree_separates_any_distinct_numbers(values, seed):
    matrix = Matrix.from_dense(np.array(values)[:, None])
    labels = np.random.default_rng(seed).integers(0, 3, len(values)).astype(float)
    tree = fit_forest(blocks(matrix, labels), Settings("gini", max_depth=30))
    assert_array_equal(tree.votes(matrix).argmax(axis=1), labels)


def test_labels_far_from_zero_keep_their_signal_and_constant_ones_do_not_split():
    x = Matrix.from_dense(np.arange(3000.0)[:, None] % 30)
    step = 1.7e9 + (np.arange(3000) % 30 > 11)
    tree = fit_forest(blocks(x, step), Settings("variance"))
    assert_array_equal(tree.means(x), step)
    assert len(tree.listing.nodes) == 3
    assert len(fit_forest(blocks(x, np.full(3000, 0.1)), Settings("variance")).listing.nodes) == 1


@pytest.mark.parametrize(
    ("rate", "replacing", "law"),
    [(1.0, True, poisson(1)), (0.3, True, poisson(0.3)), (0.7, False, binom(1, 0.7))],
)
def test_rows_are_drawn_by_the_stated_law_and_independently(rate, replacing, law):
    rows = 100  # Each has a class of its own, so a root's stats are its tree's draws.
    data = blocks(Matrix.from_dense(np.zeros((rows, 1))), np.arange(rows, dtype=float))
    forest = fit_forest(data, Settings("gini", trees=1000, rate=rate, replace=replacing))
    draws = forest.nodes.stats[forest.roots, :rows].astype(int)
    assert_allclose(np.bincount(draws.ravel(), minlength=5)[:5] / draws.size, law.pmf(range(5)), atol=0.006)
    assert_allclose(draws.sum(axis=1).var(), rows * law.var(), rtol=0.15)
    assert np.abs(np.corrcoef(draws.T) - np.eye(rows)).max() < 0.16


def test_each_feature_is_offered_equally_often():
    labels = np.arange(40.0) % 2
    copies = Matrix.from_dense(np.tile(labels[:, None], 10))
    forest = fit_forest(blocks(copies, labels), Settings("gini", trees=3000, picks=lambda width: 1))
    assert_allclose(forest.importances(), 0.1, atol=0.02)
    alone = Matrix.from_dense(labels[:, None] * (np.arange(10) == 4))
    forest = fit_forest(blocks(alone, labels), Settings("gini", trees=3000, picks=lambda width: 3))
    assert_allclose((forest.leaf_counts == 2).mean(), 0.3, atol=0.03)


def test_a_forest_ranks_categories_by_rate_however_common_they_are():
    random = np.random.default_rng(0)
    codes = random.permutation(np.repeat(np.arange(200), random.integers(10, 400, 200)))
    matrix, labels = (
        Matrix.from_dense(codes[:, None]),
        1.0 * (random.random(len(codes)) < 0.1 + 0.8 * (codes % 2)),
    )
    forest = fit_forest(
        blocks(matrix, labels), Settings("gini", categories={0: 200}, trees=9, max_depth=1, replace=True)
    )
    assert (forest.votes(matrix).argmax(axis=1) == codes % 2).mean() > 0.995


def test_a_forest_finds_the_divide_among_a_thousand_categories_by_either_route():
    from firesteel.algorithms.examples import Examples

    random = np.random.default_rng(0)
    codes, high = random.integers(0, 1000, 40_000), random.random(1000) < 0.4
    matrix = Matrix.from_dense(codes[:, None])
    rows = [Examples(matrix, high[codes].astype(float), None, np.arange(40_000, dtype=np.uint64))]
    settings = Settings("gini", categories={0: 1000}, trees=2, max_depth=1, replace=True)
    for kind in (LocalDataset, cluster(1000, [])):
        votes = fit_forest(kind(lambda: rows), settings).votes(matrix)
        assert_array_equal(votes[:, 1], 2 * high[codes])
