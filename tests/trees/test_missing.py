"""NaN as a missing value, whose side each split learns."""

import itertools
import warnings

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree as scikit

from firesteel.algorithms.trees.fit import fit_forest
from firesteel.algorithms.trees.survey import Settings
from firesteel.core.errors import IllegalArgumentException, InterchangeWarning
from firesteel.core.groups import Dense, Sparse
from firesteel.core.matrix import Matrix
from firesteel.ml import Pipeline
from firesteel.ml.classification import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from firesteel.ml.feature import VectorAssembler
from firesteel.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from tests.trees.samples import assert_same, awkward, blocks, cluster, column, table
from tests.trees.test_growing import impurity_of

KINDS = [DecisionTreeClassifier, RandomForestClassifier, GBTClassifier]
KINDS += [DecisionTreeRegressor, RandomForestRegressor, GBTRegressor]


@given(
    rows=st.lists(
        st.tuples(st.sampled_from([-1, 0, 2, 3, np.nan]), st.sampled_from([0, 1, np.nan]), st.integers(0, 2)),
        min_size=8,
        max_size=40,
    ),
    kind=st.sampled_from(["gini", "entropy", "variance"]),
    sparse=st.booleans(),
)
def test_the_root_takes_the_best_side_for_missing_values(rows, kind, sparse):
    number, category, labels = np.array([*rows, (0, 0, 2)], float).T
    x, ones = np.column_stack([number, category]), np.ones(len(labels))
    matrix = Matrix(len(x), (Sparse.from_dense(x) if sparse else Dense(x.T),))
    tree = fit_forest(blocks(matrix, labels), Settings(kind, categories={1: 2}, max_depth=1, missing=True))

    def gain(left):
        after = sum(s.sum() * impurity_of(kind, labels[s], ones[s]) for s in (left, ~left) if s.any())
        return impurity_of(kind, labels, ones) - after / len(labels)

    cuts = ((number <= cut) | np.isnan(number) & side for cut in range(-1, 4) for side in (False, True))
    best = max(map(gain, itertools.chain(cuts, (category == 0, category == 1, np.isnan(category)))))
    assert_allclose(
        [tree.nodes.splits["gain"][0], gain(tree.leaf_numbers(matrix)[:, 0] == 0)], best, atol=1e-12
    )


def test_a_tree_equals_scikit_learns_where_the_bins_are_exact():
    random = np.random.default_rng(2)
    x = random.integers(0, 30, (4000, 8)).astype(float)
    labels = np.sin(x / 5).sum(axis=1) + random.normal(size=4000)
    x[(random.random(x.shape) < 0.4) & (x // 10 == np.arange(8) % 3)] = np.nan
    data, theirs = table(x, label=labels), scikit.DecisionTreeRegressor(max_depth=6, min_samples_leaf=20)
    for ours in (DecisionTreeRegressor(), GBTRegressor(maxIter=1)):
        model = ours.setParams(maxDepth=6, minInstancesPerNode=20, handleInvalid="keep").fit(data)
        assert_allclose(
            column(model.transform(data), "prediction"), theirs.fit(x, labels).predict(x), rtol=1e-9
        )


@pytest.mark.parametrize("task_bytes", [1 << 30, 40_000])
def test_every_route_and_layout_sends_a_row_to_the_leaf_that_counted_it(task_bytes):
    matrix, categories, labels = awkward(3000)
    cells = matrix.to_dense().copy()
    for slot, low in ((0, 0.0), (1, 1.0), (305, -3.0), (310, -4.0)):
        cells[(labels < low) & (np.random.default_rng(slot).random(3000) < 0.3), slot] = np.nan
    sparse, dense = Matrix(3000, (Sparse.from_dense(cells),)), Matrix.from_dense(cells)
    settings = Settings("variance", categories=categories, max_depth=9, min_count=3, missing=True)
    tree = fit_forest(blocks(sparse, labels, kind=cluster(task_bytes, [])), settings)
    assert_same(tree, fit_forest(blocks(dense, labels), settings), rtol=1e-9)
    assert tree.missing_left.any()
    counts = tree.nodes.stats[tree.listing.nodes[tree.listing.leaves], 2]
    assert_array_equal(np.bincount(tree.leaf_numbers(sparse)[:, 0].astype(int)), counts)


@pytest.mark.parametrize("kind", KINDS)
def test_the_assemblers_gaps_are_learnt_and_survive_saving(kind, tmp_path):
    age = np.arange(600.0) % 20
    young, gaps = 1.0 * (age < 8), (age < 8) & (np.arange(600) % 3 == 0)
    data = pa.table({"age": pa.array(age, mask=gaps), "label": young})
    assembler = VectorAssembler(inputCols=["age"], outputCol="features", handleInvalid="keep")
    with pytest.raises(
        IllegalArgumentException, match=r"NaN in slot 0, which comes from 'age'.*handleInvalid"
    ):
        Pipeline(stages=[assembler, kind()]).fit(data)
    model = Pipeline(stages=[assembler, kind(maxDepth=1, handleInvalid="keep")]).fit(data)
    assert "If (feature 0 <= 7.5 or missing)" in model.stages[1].toDebugString
    with pytest.warns(InterchangeWarning, match="NaN left"):
        model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    assert_allclose(column(loaded.transform(data), "prediction"), young, atol=1e-12)
    assert loaded.stages[1].predict([np.nan]) == pytest.approx(1)


def test_a_model_that_spark_runs_alike_saves_quietly(tmp_path):
    data = table([[0.0], [1.0], [np.nan]], label=[1.0, 1.0, 5.0])
    model = DecisionTreeRegressor(handleInvalid="keep").fit(data)
    with warnings.catch_warnings(action="error"):
        model.save(tmp_path / "model")
    assert [type(model).load(tmp_path / "model").predict([x]) for x in (1e300, np.nan)] == [1, 5]


def test_a_gap_only_in_validation_rows_or_outside_the_sample_is_accepted():
    x = np.random.default_rng(0).integers(0, 4, (40_000, 2)).astype(float)
    labels, x[7] = x.sum(axis=1), np.nan
    stage = GBTRegressor(handleInvalid="keep", validationIndicatorCol="held", maxIter=2)
    for held in (7, 8):
        model = stage.fit(table(x, {1: 4}, label=labels, held=pa.array(np.arange(40_000) % 10 == held)))
        assert model.predict([2.0, 1.0]) == pytest.approx(3, abs=0.01)


def test_infinity_is_not_missing():
    with pytest.raises(IllegalArgumentException, match="-inf in slot 1"):
        GBTRegressor(handleInvalid="keep").fit(table([[np.nan, 0], [0, -np.inf]], label=[0.0, 1.0]))
