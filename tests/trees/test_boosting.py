"""Boosting: against its definition, the same by every route, and with awkward input."""

import pickle
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, mean_absolute_error, mean_squared_error
from sklearn.tree import DecisionTreeRegressor

from firesteel.algorithms.trees.boosting import fit as boosting
from firesteel.algorithms.trees.fit import fit_forest
from firesteel.algorithms.trees.survey import Settings
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.matrix import Matrix
from firesteel.core.threads import brief_map
from firesteel.ml.classification import GBTClassifier, RandomForestClassifier
from firesteel.ml.regression import GBTRegressionModel, GBTRegressor
from tests.trees.samples import CATEGORIES, assert_same, awkward, blocks, cluster, column, mixed, table
from tests.trees.test_storage import edited

X, COLUMNS = mixed(800)
HELD = pa.array(np.arange(800) % 4 == 0)
TRAIN = table(X, CATEGORIES, held=HELD, **COLUMNS)

RESIDUALS = {
    "squared": lambda labels, scores: 2 * (labels - scores),
    "absolute": lambda labels, scores: np.where(labels < scores, -1.0, 1.0),
    "logistic": lambda labels, scores: 4 * labels / (1 + np.exp(2 * labels * scores)),
}


def boost(data, settings):
    return boosting.fit_boosted(data, [settings])[0].after(settings.trees)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "width"), [(12_000, 24), (6000, 3)], ids=["distinct", "repeated"])
@pytest.mark.parametrize("loss", RESIDUALS)
def test_each_tree_is_scikit_learns_for_the_residuals(loss, rows, width, weighted):
    random = np.random.default_rng(0)
    x = random.integers(0, np.resize([30, 2, 2, 4, 17, 32, 3, 200], width), (rows, width)).astype(float)
    labels = np.sin(x + np.arange(width)).sum(axis=1) + random.normal(size=rows)
    labels = 1.0 * (labels > np.median(labels)) if loss == "logistic" else labels
    weights, matrix = random.uniform(0.5, 2, rows) if weighted else None, Matrix.from_dense(x)
    settings = Settings("variance", loss=loss, trees=4, step=0.3, max_depth=3, max_bins=200, min_count=30)
    ours = boost(blocks(matrix, labels, weights), settings)
    labels, scores = 2 * labels - 1 if loss == "logistic" else labels, np.zeros(rows)
    for tree in range(4):
        wanted = RESIDUALS[loss](labels, scores) if tree else labels
        theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=30).fit(x, wanted, weights)
        scores += theirs.predict(x) * (0.3 if tree else 1)
        impurities = ours.forest.impurities("variance", ours.forest.part(slice(tree, tree + 1)).listing.nodes)
        assert_allclose(impurities, theirs.tree_.impurity, atol=1e-9)
    assert_allclose(ours.scores(matrix), scores, atol=1e-9)


@given(
    sizes=st.lists(st.sampled_from([1, 2, 3, 4, 7, 16, 32, 100, 1500]), min_size=1, max_size=16),
    rows=st.sampled_from([5, 300, 3000]),
    rate=st.sampled_from([1.0, 0.6]),
    share=st.sampled_from([1, 2]),
    weighted=st.booleans(),
)
def test_the_first_tree_is_a_decision_tree(sizes, rows, rate, share, weighted):
    random = np.random.default_rng(rows)
    x = Matrix.from_dense(random.integers(0, sizes, (rows, len(sizes))))
    data = blocks(x, random.normal(size=rows), random.uniform(0.5, 2, rows) if weighted else None)
    settings = Settings("variance", loss="squared", max_bins=1500, rate=rate, picks=lambda n: -(-n // share))
    assert_same(boost(data, settings).forest, fit_forest(data, settings), rtol=1e-9)


@pytest.mark.parametrize(
    "changes",
    [
        {"loss": "logistic", "trees": 8},
        {"loss": "absolute", "histogram_bytes": 40_000},
        {"loss": "squared", "rate": 0.7, "picks": lambda width: width // 2},
        {"loss": "squared", "max_depth": 1, "trees": 20, "tolerance": 0.0},
    ],
)
def test_passes_and_threads_grow_the_same_trees(changes):
    matrix, categories, labels = awkward(3000)
    labels = 1.0 * (labels > 1) if changes["loss"] == "logistic" else labels
    weights = np.random.default_rng(1).uniform(0.5, 2, 3000)
    settings = replace(
        Settings("variance", categories=categories, trees=4, max_depth=4, min_count=20), **changes
    )

    def fit(form, **where):
        data = blocks(form, labels, weights, **where)
        if "tolerance" in changes:
            data = data.map(lambda rows: replace(rows, labels=np.stack([rows.labels, rows.keys % 5 == 0])))
        return boost(data, settings).forest

    in_passes = fit(matrix, kind=cluster(60_000, calls := []))
    assert len(calls) > 4 + len(in_passes) * settings.max_depth
    assert_same(in_passes, fit(matrix), rtol=1e-9)
    assert_same(in_passes, fit(Matrix.from_dense(matrix.to_dense())), rtol=1e-9)


def test_a_tree_takes_a_pass_a_level_unless_the_rows_fit_the_driver_or_repeat():
    random, settings = np.random.default_rng(0), Settings("variance", loss="squared", trees=3, max_depth=4)
    passes = []
    for values, driver_bytes in ((30, 0), (30, 1 << 20), (5, 0)):
        x, calls = random.integers(values, size=(6000, 3)), []
        kind = cluster(20_000, calls, driver_bytes)
        boost(blocks(Matrix.from_dense(x), x.sum(axis=1) * 1.0, count=30, kind=kind), settings)
        passes.append(len(calls) - 3)  # after the census, the bins and the size
    assert passes == [1 + 3 * 4 + 1, 0, 1]


def test_threads_and_shards_do_not_change_the_model(monkeypatch):
    from firesteel.algorithms.trees.boosting import crews

    matrix, categories, labels = awkward(3000)
    settings = Settings("variance", categories=categories, loss="squared", trees=5, rate=0.8, min_count=10)
    forests = [boost(blocks(matrix, labels), settings).forest]
    monkeypatch.setattr(crews, "_SHARD_ROWS", 500)
    for threads in "13":
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        forests.append(boost(blocks(matrix, labels), settings).forest)
    assert_same(*forests[:2], rtol=1e-9)
    assert_same(*forests[1:])


def test_each_tree_draws_its_own_rows():
    model = GBTRegressor(labelCol="amount", subsamplingRate=0.25, maxIter=100, maxDepth=0).fit(TRAIN)
    drawn = model._forest.nodes.stats[model._forest.roots, 2]
    assert_allclose([drawn.mean(), drawn.var()], [200, 800 * 0.25 * 0.75], rtol=0.3)


@pytest.mark.parametrize("validated", ["", "held"])
def test_a_grid_shares_its_bins_and_prefixes_and_equals_the_refits(validated, monkeypatch):
    stage = GBTRegressor(labelCol="amount", leafCol="leaf", validationIndicatorCol=validated)
    grid = [
        {stage.maxIter: trees, stage.maxDepth: depth, stage.subsamplingRate: rate, stage.maxBins: bins}
        for trees in (1, 30, 4)
        for depth, rate in ((1, 1.0), (3, 1.0), (3, 0.5))
        for bins in (8, 32)
    ]
    refits, fits, fit = [stage.fit(TRAIN, each) for each in grid], [], boosting.fit_boosted
    monkeypatch.setattr(boosting, "fit_boosted", lambda data, each: fits.append(len(each)) or fit(data, each))
    for shared, refit in zip(stage.fit(TRAIN, grid), refits):
        assert shared.toDebugString == refit.toDebugString
        assert shared.featureImportances == refit.featureImportances
        assert pickle.loads(pickle.dumps(shared)).transform(TRAIN).equals(refit.transform(TRAIN))
    assert fits == [3, 3]


def test_the_losses_after_each_tree_are_scikit_learns():
    weights, sizes = COLUMNS["w"], (1, 2, 40)
    stage = GBTClassifier(labelCol="flag", weightCol="w", maxIter=40)
    losses = stage.fit(TRAIN).evaluateEachIteration(TRAIN)
    for size in sizes:
        shares = column(stage.fit(TRAIN, {stage.maxIter: size}).transform(TRAIN), "probability")
        assert_allclose(losses[size - 1], 2 * log_loss(COLUMNS["flag"], shares, sample_weight=weights))
    model = GBTRegressor(labelCol="amount").fit(TRAIN)
    for loss, error in (("squared", mean_squared_error), ("Absolute", mean_absolute_error)):
        expected = error(COLUMNS["amount"], column(model.transform(TRAIN), "prediction"))
        assert_allclose(model.evaluateEachIteration(TRAIN, loss)[-1], expected)
    with pytest.raises(IllegalArgumentException, match=r"GBTRegressionModel: .*'huber'"):
        model.evaluateEachIteration(TRAIN, "huber")


def test_validation_rows_only_say_when_to_stop():
    stage = GBTRegressor(labelCol="amount", maxIter=60, maxDepth=3)
    stopped, held = stage.fit(TRAIN, {stage.validationIndicatorCol: "held"}), HELD.to_numpy(False)
    whole = stage.fit(TRAIN.filter(~held))
    errors = np.array(whole.evaluateEachIteration(TRAIN.filter(held), "squared"))
    assert stopped.getNumTrees == 1 + np.argmax(-np.diff(errors) < 0.01 * errors[1:]) > 3
    assert_allclose(
        stopped.evaluateEachIteration(TRAIN.filter(held), "squared"), errors[: stopped.getNumTrees]
    )


def test_separable_constant_and_lone_rows_give_sound_models():
    x = np.arange(50.0)[:, None]
    model = GBTClassifier(maxIter=500, stepSize=1.0, maxBins=50).fit(
        data := table(x, label=1.0 * (x[:, 0] > 20))
    )
    assert_allclose(column(model.transform(data), "probability")[:, 1], x[:, 0] > 20, atol=1e-3)
    assert model.totalNumNodes == 3 * 500
    assert GBTClassifier().fit(table(x, label=np.ones(50))).predict([3.0]) == 1
    assert GBTRegressor().fit(table(x, label=np.full(50, 0.1))).totalNumNodes == 20
    assert_allclose(GBTRegressor(subsamplingRate=0.01).fit(table([[1.0]], label=[7.0])).predict([0.0]), 7)
    deep = GBTRegressor(maxDepth=30, maxIter=2, maxBins=50).fit(data := table(x, label=np.sin(x[:, 0])))
    assert_allclose(column(deep.transform(data), "prediction"), np.sin(x[:, 0]), atol=1e-12)


def test_the_trees_add_up_to_the_model():
    model = GBTClassifier(labelCol="flag", maxIter=3).fit(TRAIN)
    assert model.treeWeights == [1.0, 0.1, 0.1]
    margin = np.dot(model.treeWeights, [tree.predict(X[0]) for tree in model.trees])
    assert_allclose(model.predictRaw(X[0]).toArray(), [-margin, margin])
    assert_array_equal(model.predictLeaf(X[0]).toArray(), [tree.predictLeaf(X[0]) for tree in model.trees])


@pytest.mark.parametrize(
    ("params", "changes", "message"),
    [
        ({"labelCol": "grade"}, {}, r"'grade' holds 2.0. Labels must be 0 or 1"),
        ({"weightCol": "w"}, {"w": np.zeros(800)}, "'w' holds only zeros"),
        ({"weightCol": "w"}, {"w": -np.ones(800)}, "'w' holds -1.0"),
        ({"thresholds": [0.1, 0.2, 0.3]}, {}, "3 values for 2 classes"),
        ({"validationIndicatorCol": "w"}, {}, "'w' is of type double.*boolean"),
        ({"validationIndicatorCol": "held"}, {"held": pa.array([True] * 800)}, "'held' is false in no row"),
        ({"validationIndicatorCol": "held"}, {"held": pa.array([False] * 800)}, "'held' is true in no row"),
    ],
)
def test_bad_input_is_named(params, changes, message):
    with pytest.raises(IllegalArgumentException, match=f"GBTClassifier: .*{message}"):
        GBTClassifier(**{"labelCol": "flag", **params}).fit(table(X, CATEGORIES, **COLUMNS | changes))


def test_rows_that_weigh_nothing_get_no_leaf_of_their_own():
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(20_000, 4)), random.random(20_000) * random.integers(0, 2, 20_000)
    data = blocks(Matrix.from_dense(x), 1.0 * (x[:, 0] + x[:, 1] * x[:, 2] > 0), weights)
    for seed in range(6):
        forest = boost(data, Settings("variance", loss="squared", max_depth=20, seed=seed)).forest
        assert forest.weights.min() > weights[weights > 0].min() / 2


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
@pytest.mark.parametrize(
    "stage", [GBTRegressor(labelCol="amount", maxIter=3), RandomForestClassifier(labelCol="flag", numTrees=3)]
)
def test_the_unit_of_the_weights_changes_nothing(stage, unit):
    usual, extreme = (
        stage.fit(
            table(X, CATEGORIES, **COLUMNS | {"w": COLUMNS["w"] * each}), {stage.weightCol: "w"}
        )._forest
        for each in (1, unit)
    )
    assert_allclose(extreme.values, usual.values)
    assert_allclose(extreme.weights, usual.weights * unit)
    nodes, kind = usual.listing.nodes, stage.getImpurity()
    assert_allclose(extreme.impurities(kind, nodes), usual.impurities(kind, nodes))


def test_a_damaged_weight_is_refused(tmp_path):
    GBTRegressor(labelCol="amount", maxIter=2).fit(TRAIN).save(tmp_path / "whole")
    edited(tmp_path / "whole", tmp_path / "bad", lambda rows: rows[1].update(weights=np.nan), "treesMetadata")
    with pytest.raises(StorageError, match="weight is not finite"):
        GBTRegressionModel.load(tmp_path / "bad")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_brief_calls_keep_their_order_and_their_errors(threads, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_THREADS", threads)
    assert brief_map(lambda n: n * n, range(50)) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        brief_map(lambda n: 1 / (n - 30), range(50))
