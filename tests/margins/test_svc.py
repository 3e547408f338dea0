import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from firesteel.algorithms.linear.costs import Work
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException
from firesteel.ml.classification import LinearSVC
from tests.compare import MLLIB
from tests.logistic.support import sample, table
from tests.margins.support import numbers, on_spark

pytestmark = pytest.mark.filterwarnings("error::firesteel.core.errors.ConvergenceWarning")


def spread(features, weights):
    return np.sqrt(np.atleast_2d(np.cov(features.T, aweights=weights)).diagonal()).round(12)


def objective(model, features, labels, weights):
    found = model.coefficients.toArray()
    hinge = np.maximum(1 - (2 * labels - 1) * (features @ found + model.intercept), 0)
    size = found * spread(features, weights) if model.getStandardization() else found
    return np.average(hinge, weights=weights) + model.getRegParam() * (size @ size) / 2


@pytest.mark.parametrize(
    "chosen",
    [
        {"maxIter": 1},
        {"maxIter": 3, "regParam": 0.1},
        {"maxIter": 10, "regParam": 0.01, "standardization": False},
        {"maxIter": 25, "regParam": 0.1, "fitIntercept": False},
    ],
)
def test_its_objective_is_sparks_and_no_worse(chosen, spark):
    features, labels, weights = data = sample()
    theirs = MLLIB.LinearSVC(weightCol="weight", **chosen).fit(
        on_spark(spark, features, 1, label=labels, weight=weights)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        ours = LinearSVC(weightCol="weight", **chosen).fit(table(*data))
    for model in (ours, theirs):
        summary = model.summary() if callable(model.summary) else model.summary
        assert summary.objectiveHistory[-1] == pytest.approx(objective(model, *data), rel=1e-9)
        assert (
            summary.objectiveHistory[0] == pytest.approx(1) and summary.totalIterations <= chosen["maxIter"]
        )
    assert objective(ours, *data) <= objective(theirs, *data) * (1 + 1e-7)


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_coefficients_equal_an_exact_solvers(seed, standardise):
    features, labels, weights = data = sample(seed=seed, rows=200)
    model = LinearSVC(regParam=0.05, weightCol="weight", standardization=standardise).fit(table(*data))
    scale = np.where((std := spread(features, weights)) * standardise > 0, std, 1.0)
    exact = SVC(kernel="linear", C=1 / (0.05 * weights.sum()), tol=1e-9).fit(
        features / scale, labels, weights
    )
    np.testing.assert_allclose(model.coefficients.toArray(), exact.coef_[0] / scale, atol=1e-4)
    assert model.intercept == pytest.approx(exact.intercept_[0], abs=1e-4)


@settings(max_examples=15)
@given(seed=st.integers(0, 999), rows=st.integers(30, 300), layout=st.sampled_from(["dense", "sparse"]))
def test_without_a_penalty_it_solves_the_linear_programme(seed, rows, layout):
    features, labels, weights = data = sample(seed=seed, rows=rows)
    signed = np.column_stack([features, np.ones(rows)]) * (2 * labels - 1)[:, None]
    dual = linprog(-np.ones(rows), A_eq=signed.T, b_eq=np.zeros(9), bounds=np.outer(weights, [0, 1]))
    model = LinearSVC(weightCol="weight").fit(table(*data, layout=layout))
    assert objective(model, *data) == pytest.approx(-dual.fun / weights.sum(), rel=2e-6, abs=1e-9)


@pytest.mark.parametrize("price", [6.0, math.inf])
def test_the_routes_of_wide_data_reach_the_same_objective(price, monkeypatch):
    data, learner = sample(rows=2000), LinearSVC(regParam=0.01, weightCol="weight")
    expected = objective(learner.fit(table(*data)), *data)
    monkeypatch.setattr(Work, "hessian_price", lambda *_: price)
    assert objective(learner.fit(table(*data)), *data) == pytest.approx(expected, rel=1e-5)


def test_separable_classes_one_class_and_useless_features():
    x = np.linspace(-1, 1, 40)[:, None]
    labels = (x[:, 0] > 0.3) * 1.0
    assert objective(LinearSVC().fit(table(x, labels)), x, labels, None) == 0
    for label in (0, 1):
        model = LinearSVC().fit(table(x, [label] * 40))
        assert (list(model.coefficients), model.intercept) == ([0], 2 * label - 1)
    useless = LinearSVC(regParam=0.1).fit(table(x, np.arange(40) % 5 == 2))
    assert useless.summary.objectiveHistory[-1] == pytest.approx(0.4)


def test_few_iterations_find_the_widest_margin_between_two_rows():
    model = LinearSVC(maxIter=5, regParam=0.01).fit(table([[1.0, 0.0], [3.0, 4.0]], [1, 0]))
    np.testing.assert_allclose(model.coefficients.toArray(), [-0.5, -0.25], atol=1e-3)


def test_a_grid_equals_separate_fits_at_any_thread_count(many_blocks, monkeypatch):
    data, learner = table(*sample()), LinearSVC()
    grid = [
        {learner.regParam: r, learner.fitIntercept: i} for r, i in [(0.0, True), (0.1, True), (0.1, False)]
    ]
    together = [(model.coefficients, model.intercept) for model in learner.fit(data, grid)]
    monkeypatch.setenv("FIRESTEEL_THREADS", "1")
    assert [((model := learner.fit(data, each)).coefficients, model.intercept) for each in grid] == together


def test_thresholds_single_rows_and_summaries():
    features, labels, _ = sample()
    model = LinearSVC(regParam=0.1, threshold=0.5, rawPredictionCol="").fit(data := table(features, labels))
    margins = features @ model.coefficients.toArray() + model.intercept
    np.testing.assert_array_equal(numbers(model.transform(data), "prediction"), margins > 0.5)
    np.testing.assert_allclose(model.predictRaw(features[0]).toArray(), [-margins[0], margins[0]])
    for summary in (model.summary, model.summary(), model.evaluate(data)):
        assert summary.areaUnderROC == pytest.approx(roc_auc_score(labels, margins))
        assert summary.accuracy == pytest.approx(np.mean((margins > 0.5) == labels))
    assert (np.diff(model.summary.objectiveHistory) <= 0).all()
    assert [model.setThreshold(cut).predict(features[0]) for cut in (-np.inf, np.inf)] == [1, 0]


def test_it_says_when_it_stops_short_and_refuses_a_third_class():
    with pytest.warns(ConvergenceWarning, match="LinearSVC did not converge in 1 iterations. Raise maxIter"):
        LinearSVC(maxIter=1).fit(table(*sample()))
    with pytest.warns(ConvergenceWarning, match="in 0 iterations"):
        assert not LinearSVC(maxIter=0).fit(table(*sample())).coefficients.toArray().any()
    with pytest.raises(IllegalArgumentException, match="LinearSVC: column 'label' holds 2.0"):
        LinearSVC().fit(table(*sample(classes=3)))
