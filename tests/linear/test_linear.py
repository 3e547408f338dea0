"""LinearRegression beside NumPy, SciPy, scikit-learn and the conditions for an optimum."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNet, HuberRegressor, Ridge

from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, NotAvailable, StorageError
from firesteel.engine.local import LocalDataset
from firesteel.ml import Pipeline, feature
from firesteel.ml.regression import LinearRegression, linear, linear_base
from tests.linear.support import frame, labels_of, numbers, sample, with_ones

pytestmark = pytest.mark.filterwarnings("error")


def data(rows=200, seed=0):
    features, signal, weights = sample(rows, seed)
    return features, labels_of("gaussian", signal, seed), weights


def huber_objective(features, labels, weights, found, scale, epsilon=1.35):
    sizes = abs(labels - with_ones(features) @ found) / scale
    losses = scale * (1 + np.where(sizes <= epsilon, sizes**2, 2 * epsilon * sizes - epsilon**2)) / 2
    return np.average(losses, weights=weights)


@given(
    rows=st.sampled_from([3, 40, 20_000]),
    layout=st.sampled_from(["dense", "sparse"]),
    intercept=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_least_squares_predicts_as_numpy(rows, layout, intercept, seed):
    features, labels, weights = data(rows, seed)
    weights[3::7] = 0
    model = LinearRegression(weightCol="weight", fitIntercept=intercept).fit(
        frame(features, labels, weights, layout=layout)
    )
    cells, roots = with_ones(features) * np.append(np.ptp(features, axis=0) > 0, intercept), np.sqrt(weights)
    expected = cells @ np.linalg.lstsq(cells * roots[:, None], labels * roots, rcond=None)[0]
    assert_allclose(with_ones(features) @ numbers(model), expected, atol=1e-8)


@pytest.mark.parametrize("loss", ["squaredError", "huber"])
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_huge_means_and_units_change_nothing(loss, layout):
    features, labels, _ = data()
    features, labels = (features * 64).round() / 64, (labels * 64).round() / 64
    plain = LinearRegression(loss=loss).fit(frame(features, labels))
    moved = frame(features + [1e12, 0, -1e10, 0, 0], (labels + 2.0**35) * 2.0**40, layout=layout)
    found = LinearRegression(loss=loss).fit(moved).coefficients.toArray()
    assert_allclose(found / 2.0**40, plain.coefficients.toArray(), rtol=1e-6)


@pytest.mark.parametrize("rows", [4, 200])
def test_collinear_features_take_the_shortest_standardised_solution(rows):
    features, labels, _ = data(rows)
    features = np.column_stack([features[:, :3], features[:, :3] @ np.arange(12.0).reshape(3, 4) + 1])
    model = LinearRegression().fit(frame(features, labels))
    expected = np.linalg.pinv((features - features.mean(axis=0)) / features.std(axis=0), 1e-10) @ labels
    assert_allclose(model.coefficients.toArray() * features.std(axis=0), expected, atol=1e-8)


def test_only_settled_coefficients_have_standard_errors():
    features, labels, _ = data()
    padded = np.column_stack([features, 2 * features[:, 0], np.full(200, 3.0)])
    plain, found = (LinearRegression().fit(frame(x, labels)).summary for x in (features, padded))
    expected = np.array(plain.coefficientStandardErrors) * np.sqrt(194 / 192)
    assert_allclose(found.coefficientStandardErrors, [np.nan, *expected[1:5], np.nan, np.nan, expected[5]])


@pytest.mark.parametrize("settings", [{}, {"loss": "huber"}, {"solver": "l-bfgs", "regParam": 0.1}], ids=str)
def test_a_constant_label_is_the_intercept(settings):
    model = LinearRegression(**settings).fit(frame(data()[0], np.full(200, 0.1)))
    assert_array_equal(numbers(model), [0, 0, 0, 0, 0, 0.1])


@given(
    strength=st.sampled_from([1e-3, 0.05, 5.0]), share=st.sampled_from([0.3, 1.0]), seed=st.integers(0, 99)
)
def test_elastic_net_equals_scikit_learn(strength, share, seed):
    features, labels, _ = data(seed=seed)
    model = LinearRegression(regParam=strength, elasticNetParam=share).fit(frame(features, labels))
    std, size = features.std(axis=0), labels.std()
    peer = ElasticNet(alpha=strength / size, l1_ratio=share, tol=1e-12).fit(features / std, labels / size)
    assert_allclose(model.coefficients.toArray(), peer.coef_ * size / std, atol=1e-7)
    assert_array_equal(model.coefficients.toArray() == 0, peer.coef_ == 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"regParam": 0.1},
        {"regParam": 0.05, "elasticNetParam": 0.5, "standardization": False},
        {"regParam": 0.1, "solver": "l-bfgs", "fitIntercept": False},
    ],
    ids=str,
)
def test_too_many_features_to_square_reach_the_same_fit(monkeypatch, any_solver, settings):
    rows, stage = frame(*data()), LinearRegression(weightCol="weight", **settings)
    expected = stage.fit(rows)
    for kind in (linear.LinearRegression, linear_base.LinearRegressor):
        monkeypatch.setattr(kind, "_takes_one_pass", lambda *_: False)
    found = stage.fit(rows)
    assert_allclose(numbers(found), numbers(expected), atol=1e-5)
    if len(settings) > 1:
        assert_allclose(found.summary.objectiveHistory[-1], expected.summary.objectiveHistory[-1], rtol=1e-9)


@pytest.mark.parametrize("outlier", [0.0, 1e4])
@pytest.mark.parametrize("seed", range(3))
def test_huber_is_as_good_as_scikit_learn(any_solver, outlier, seed):
    features, labels, weights = data(seed=seed)
    labels[::11] += outlier
    model = LinearRegression(loss="huber", weightCol="weight").fit(frame(features, labels, weights))
    peer = HuberRegressor(alpha=0, tol=1e-9, max_iter=1000).fit(features, labels, weights)
    ours = huber_objective(features, labels, weights, numbers(model), model.scale)
    theirs = huber_objective(features, labels, weights, np.append(peer.coef_, peer.intercept_), peer.scale_)
    assert ours <= theirs * (1 + 1e-10)
    assert_allclose(model.summary.objectiveHistory[-1], ours, rtol=1e-9)


@pytest.mark.parametrize(("rows", "seed"), [(4, 0), (8, 1), (9, 2), (10, 3), (200, 4)])
def test_huber_of_rows_that_mostly_fit_exactly_is_least_absolute_deviation(rows, seed):
    features, labels, _ = data(rows, seed)
    if rows > 10:
        labels = np.where(np.arange(rows) % 5, features @ np.arange(5.0), labels)
    model = LinearRegression(loss="huber").fit(frame(features, labels))
    cells = with_ones(features)
    least = -linprog(-labels, A_eq=cells.T, b_eq=np.zeros(6), bounds=(-1, 1)).fun * 1.35 / rows
    assert huber_objective(features, labels, None, numbers(model), model.scale) <= least + 1e-6


def test_huber_settles_rare_categories(any_solver):
    random = np.random.default_rng(0)
    codes, x = (60 * random.random(600) ** 4).astype(int), random.normal(size=600)
    labels = x + random.normal(size=60)[codes] * 5 + random.standard_t(1.5, 600)
    stages = [
        feature.OneHotEncoder(inputCol="code", outputCol="hot"),
        feature.VectorAssembler(inputCols=["hot", "x"], outputCol="features"),
        LinearRegression(loss="huber", regParam=1e-3, standardization=False),
    ]
    model = Pipeline(stages=stages).fit(pa.table({"code": codes, "x": x, "label": labels})).stages[-1]
    cells, found = with_ones(np.column_stack([np.eye(codes.max() + 1)[codes, :-1], x])), numbers(model)
    pulls = np.clip((cells @ found - labels) / model.scale, -1.35, 1.35)
    assert abs(pulls @ cells / 600 + 1e-3 * np.append(found[:-1], 0)).max() < 1e-5
    assert abs((pulls**2).mean() - 1) < 1e-5


def test_ridge_on_many_categories_has_the_digits_of_a_closed_form():
    random = np.random.default_rng(0)
    features = np.hstack([np.eye(size)[(size * random.random(3000) ** 2).astype(int)] for size in (600, 20)])
    labels = features @ random.normal(size=620) + random.normal(size=3000)
    model = LinearRegression(regParam=0.01, standardization=False).fit(
        frame(features, labels, layout="sparse")
    )
    peer = Ridge(alpha=3000 * 0.01 / labels.std()).fit(features, labels)
    assert_allclose(numbers(model), np.append(peer.coef_, peer.intercept_), rtol=0, atol=1e-9)


def test_a_grid_of_least_squares_takes_one_pass_and_equals_separate_fits(monkeypatch):
    rows, stage, passes = frame(*data()), LinearRegression(), []
    grid = [
        {stage.regParam: strength, stage.elasticNetParam: share, stage.fitIntercept: intercept}
        for strength, share, intercept in [
            (0.0, 0.0, True),
            (0.1, 0.0, False),
            (0.1, 0.5, True),
            (0.3, 1.0, True),
        ]
    ]
    aggregate = LocalDataset.aggregate
    monkeypatch.setattr(LocalDataset, "aggregate", lambda *given: passes.append(1) or aggregate(*given))
    stage.fit(rows, grid)
    assert len(passes) == 1
    grid += [
        {stage.loss: "huber", stage.regParam: 0.1},
        {stage.loss: "huber"},
        {stage.loss: "huber", stage.epsilon: 2},
    ]
    for settings, model in zip(grid, stage.fit(rows, grid)):
        assert_array_equal(numbers(model), numbers(stage.fit(rows, settings)))


def test_a_summary_keeps_the_settings_of_its_fit_and_the_kind_of_its_frame():
    features, labels, weights = data()
    stage = LinearRegression(weightCol="weight", predictionCol="")
    model = stage.fit(frame(features, labels, weights))
    stage.setRegParam(9.0).setWeightCol("")
    cells, residuals = with_ones(features), labels - with_ones(features) @ numbers(model)
    variances = np.linalg.inv(cells.T * weights @ cells).diagonal() * (weights @ residuals**2) / 194
    assert_allclose(model.summary.coefficientStandardErrors, np.sqrt(variances))
    centred = labels - np.average(labels, weights=weights)
    assert_allclose(model.summary.r2, 1 - weights @ residuals**2 / (weights @ centred**2))
    other = model.evaluate(frame(features, labels).append_column("residuals", pa.array(labels)))
    assert_allclose(other.residuals["residuals"].to_numpy(), residuals, atol=1e-12)
    assert_allclose(other.meanAbsoluteError, abs(residuals).mean())


def test_refusals_and_warnings():
    features, labels, weights = data()
    rows = frame(features, labels, 0 * weights)
    with pytest.raises(IllegalArgumentException, match="LinearRegression: loss='huber' has no normal"):
        LinearRegression(loss="huber", solver="normal").fit(rows)
    with pytest.raises(
        IllegalArgumentException, match="LinearRegression: .*weight above 0 in column 'weight'"
    ):
        LinearRegression(weightCol="weight").fit(rows)
    with pytest.raises(IllegalArgumentException, match="'label' holds values whose squares overflow"):
        LinearRegression().fit(frame(features, labels * 1e200))
    with pytest.raises(IllegalArgumentException, match="slot 0 whose variance overflows"):
        LinearRegression().fit(frame(features * 1e200, labels))
    with pytest.warns(ConvergenceWarning, match="LinearRegression did not converge in 1 iterations"):
        LinearRegression(loss="huber", maxIter=1).fit(rows)
    lasso = LinearRegression(regParam=0.1, elasticNetParam=1.0).fit(rows)
    with pytest.raises(NotAvailable, match="no L1 penalty"):
        _ = lasso.summary.pValues
    with pytest.raises(NotAvailable, match="model.summary"):
        _ = lasso.evaluate(rows).tValues
    with pytest.raises(StorageError, match="'onnx'"):
        lasso.write().format("onnx")
