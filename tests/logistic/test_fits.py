"""Fits beside mathematics: the conditions for an optimum, closed forms, and hard data."""

import math
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import logit

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.logistic import Shape, fit_logistic
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import ClassWeights, survey
from firesteel.algorithms.linear.space import Tuning
from firesteel.core.errors import ConvergenceWarning
from firesteel.core.groups import Dense, OneHot
from firesteel.core.matrix import Matrix
from firesteel.engine.local import LocalDataset
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.linalg import Matrices
from tests.logistic.support import numbers, objective, sample, table

pytestmark = pytest.mark.filterwarnings("error")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    classes=st.integers(2, 4),
    seed=st.integers(0, 1000),
    layout=st.sampled_from(["dense", "sparse"]),
    penalty=st.fixed_dictionaries(
        {
            "regParam": st.sampled_from([0.0, 1e-4, 0.02, 1.0]),
            "elasticNetParam": st.sampled_from([0.0, 0.5, 1.0]),
            "standardization": st.booleans(),
        }
    ),
)
def test_every_fit_is_an_optimum(any_solver, classes, seed, layout, penalty):
    data = sample(classes, seed=seed)
    model = LogisticRegression(weightCol="weight", maxIter=400, **penalty).fit(table(*data, layout))
    value, breach = objective(numbers(model), *data, **penalty)
    history = model.summary.objectiveHistory
    assert breach < 2e-5
    assert_allclose(history[-1], value, rtol=1e-10)
    assert history == sorted(history, reverse=True)


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_a_feature_far_from_zero(any_solver, layout):
    features = [[1e9, 0.0]] * 4 + [[1e9 + 0.5, 0.0]] * 4
    model = LogisticRegression().fit(table(features, [0, 0, 0, 1, 0, 1, 1, 1], layout=layout))
    assert_allclose(model.coefficients.toArray(), [2 * math.log(3) / 0.5, 0], rtol=1e-5)
    assert_allclose(model.predictProbability(features[0])[1], 0.25, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_separable_classes(any_solver, classes):
    features = np.random.default_rng(0).normal(size=(300, 3))
    labels = features[:, :classes].argmax(axis=1)
    model = LogisticRegression().fit(table(features, labels))
    assert np.isfinite(numbers(model)).all()
    assert model.summary.accuracy == 1
    assert objective(numbers(model), features, labels)[0] < 1e-6


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_rare_categories_get_their_own_rates(any_solver, layout):
    """With every category in the model, each one's probability is its share of ones."""
    sizes, ones = np.array([20000, 5000, 2, 3, 1, 4, 40]), np.array([100, 60, 1, 2, 1, 0, 39])
    codes = np.repeat(np.arange(7), sizes)
    labels = np.concatenate([np.arange(size) < count for size, count in zip(sizes, ones)])
    model = LogisticRegression().fit(table(np.eye(7)[codes], labels, layout=layout))
    scores, mixed = model.coefficients.toArray() + model.intercept, (ones > 0) & (ones < sizes)
    assert_allclose(scores[mixed], logit(ones / sizes)[mixed], atol=1e-4 if any_solver == 0 else 1e-3)
    assert scores[4] > 9 and scores[5] < -9


def test_weights_count_as_copies_and_zero_as_absent():
    features, labels, _ = sample()
    copies = np.arange(len(labels)) % 3
    features[copies == 0, 4] = 1e6
    weighted = LogisticRegression(weightCol="weight").fit(table(features, labels, copies * 1.0))
    repeated = LogisticRegression().fit(table(features.repeat(copies, axis=0), labels.repeat(copies)))
    assert_allclose(numbers(weighted), numbers(repeated), atol=1e-7)


def test_a_class_without_rows_is_never_predicted():
    features, labels, _ = sample()
    gapped, plain = (LogisticRegression().fit(table(features, y)) for y in (2 * labels, labels))
    share = plain.predictProbability(features[0])[1]
    assert_allclose(gapped.predictProbability(features[0]).toArray(), [1 - share, 0, share], atol=1e-6)


def test_bounds_with_an_l1_penalty(any_solver):
    """Above zero the L1 penalty is smooth, so SciPy's bounded solver is a fair judge."""
    features, labels, _ = sample(seed=3)
    features, penalty = np.delete(features, 4, axis=1), {"regParam": 0.01, "elasticNetParam": 0.7}
    bounds = {"lowerBoundsOnCoefficients": Matrices.dense(1, 7, [0] * 7)}
    model = LogisticRegression(**bounds, **penalty).fit(table(features, labels))
    best = minimize(
        lambda x: objective(x[None], features, labels, **penalty)[0],
        np.zeros(8),
        bounds=[(0, None)] * 7 + [(None, None)],
        options={"ftol": 1e-15, "gtol": 1e-9},
    )
    assert 0 < np.count_nonzero(best.x[:-1]) < 7
    assert_allclose(numbers(model)[0], best.x, atol=1e-4)


def test_a_constant_feature_obeys_its_bounds():
    features, labels, _ = sample()
    lower = Matrices.dense(1, 8, np.where(np.arange(8) == 4, 1.5, -np.inf))
    bound = LogisticRegression(lowerBoundsOnCoefficients=lower).fit(table(features, labels))
    free = LogisticRegression().fit(table(features, labels))
    assert (bound.coefficients[4], free.coefficients[4]) == (1.5, 0)
    assert_allclose(
        bound.predictRaw(features[0]).toArray(), free.predictRaw(features[0]).toArray(), atol=1e-6
    )


def test_stopping_short_warns():
    with pytest.warns(ConvergenceWarning, match="did not converge in 1 iterations. Raise maxIter"):
        LogisticRegression(maxIter=1).fit(table(*sample()))


def test_a_grid_equals_its_refits(any_solver):
    data, stage = table(*sample()), LogisticRegression()
    grid = [
        {stage.regParam: strength, stage.elasticNetParam: share, stage.maxIter: limit}
        for strength in (0.0, 0.01, 0.1)
        for share in (0.0, 0.5)
        for limit in (0, 2, 100)
    ]
    grid += [{stage.fitIntercept: False}, {stage.family: "multinomial"}, {stage.weightCol: "weight"}]
    grid += [{stage.upperBoundsOnCoefficients: Matrices.dense(1, 8, [top] * 8)} for top in (0.0, 0.1)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for together, point in zip(stage.fit(data, grid), grid, strict=True):
            alone = stage.fit(data, point)
            assert_array_equal(numbers(together), numbers(alone))
            assert together.summary.objectiveHistory == alone.summary.objectiveHistory
            assert together.extractParamMap() == alone.extractParamMap()


@pytest.mark.parametrize("classes", [2, 3])
def test_threads_and_spilling_change_no_bit(any_solver, monkeypatch, classes):
    data, found = table(*sample(classes, rows=20000)), []
    for threads, memory in (("1", "1GB"), ("2", "1GB"), ("2", "1KB")):
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        monkeypatch.setenv("FIRESTEEL_MEMORY", memory)
        found.append(numbers(LogisticRegression(regParam=0.001, elasticNetParam=0.5).fit(data)).tobytes())
    assert len(set(found)) == 1


class Remote(LocalDataset):
    """Pickles its functions, as Spark does, and counts its passes."""

    remote = True

    def __init__(self, blocks, passes):
        super().__init__(lambda: blocks)
        self.passes = passes

    def map(self, function):
        return Remote([pickle.loads(pickle.dumps(function))(block) for block in self], self.passes)

    def aggregate(self, summarise, merge):
        self.passes.append(summarise)
        return LocalDataset(self._read).aggregate(*pickle.loads(pickle.dumps((summarise, merge))))


def test_a_remote_grid_takes_few_passes():
    features, labels, _ = sample(rows=3000)
    codes = (features[:, 5:] @ [3, 2, 1]).astype(np.int32)
    blocks = [
        Examples(
            Matrix(1000, (Dense(features[rows, :5].T), OneHot(3 - codes[rows], 3))), labels[rows], None, rows
        )
        for rows in np.split(np.arange(3000), 3)
    ]
    data = Remote(blocks, []).map(Packed.of)
    grid = [(strength, share) for strength in (0.0, 0.01, 0.1) for share in (0.0, 0.5)]
    tunings = [Tuning(strength * share, strength * (1 - share), True, 100, 1e-6) for strength, share in grid]
    fits = fit_logistic(data, survey(data, ClassWeights.of), Shape(1, False, True, None), tunings)
    assert len(data.passes) <= 8
    for fit, (strength, share) in zip(fits, grid):
        found = np.column_stack([fit.coefficients, fit.intercepts])
        assert objective(found, features, labels, None, strength, share)[1] < 1e-6


@pytest.mark.parametrize("intercept", [True, False])
def test_nearly_collinear_features_reach_the_fit_of_their_difference(intercept):
    """(x, x + z / 1e6) spans the same models as (x, z), which is easy."""
    features, labels, _ = sample()
    easy = features[:, [0, 2]]
    hard = easy @ [[1, 1], [0, 1e-6]]
    expected, found = (LogisticRegression(fitIntercept=intercept).fit(table(x, labels)) for x in (easy, hard))
    assert_allclose(found.coefficients[1] * 1e-6, expected.coefficients[1], rtol=1e-4)


def test_nearly_collinear_features_fit_when_too_wide_for_a_hessian():
    features, labels, _ = sample()
    easy = features[:, [0, 2]]
    hard = np.hstack([easy @ [[1, 1], [0, 1e-4]], np.zeros((len(easy), 3100))])
    expected, found = (LogisticRegression().fit(table(x, labels)) for x in (easy, hard))
    assert_allclose(found.coefficients[1] * 1e-4, expected.coefficients[1], rtol=1e-2)


def test_without_features_the_intercept_is_the_log_odds():
    model = LogisticRegression().fit(table(np.empty((4, 0)), [0, 1, 1, 1]))
    assert_allclose(model.predictProbability([]).toArray(), [0.25, 0.75])
