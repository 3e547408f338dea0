import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, StorageError
from firesteel.ml.classification import FMClassifier
from firesteel.ml.linalg import Matrices, Vectors
from firesteel.ml.regression import FMRegressionModel, FMRegressor
from tests.compare import column
from tests.logistic.support import table
from tests.networks.support import classes, machine_loss, machine_scores, mixed, slope

either = pytest.mark.parametrize("kind", [FMClassifier, FMRegressor])


def labels_for(kind, score):
    return classes(score) if kind is FMClassifier else 5e5 + 1e4 * score


def flat(model):
    return np.r_[model.factors.toArray().ravel(), model.linear.toArray(), model.intercept]


@given(
    kind=st.sampled_from([FMClassifier, FMRegressor]),
    size=st.sampled_from([1, 8, 14, 15, 20]),
    switches=st.tuples(st.booleans(), st.booleans()),
    solver=st.sampled_from(["gd", "adamW"]),
    penalty=st.sampled_from([0.0, 0.01]),
    layout=st.sampled_from(["dense", "sparse"]),
)
def test_the_history_ends_at_the_models_objective(kind, size, switches, solver, penalty, layout):
    features, score = mixed(120)
    labels, weights = labels_for(kind, score), np.random.default_rng(0).integers(3, size=120) / 7
    learner = kind(
        factorSize=size, solver=solver, regParam=penalty, weightCol="weight", maxIter=8, initStd=0.2
    )
    learner.setFitLinear(switches[0]).setFitIntercept(switches[1])
    model = learner.fit(data := table(features, labels, weights, layout))
    assert model.linear.toArray().any() == switches[0] and bool(model.intercept) == switches[1]
    if kind is FMClassifier:
        objective = machine_loss(model, features, labels, weights) + penalty * flat(model) @ flat(model) / 2
        assert model.summary.objectiveHistory[-1] == pytest.approx(objective, rel=1e-5)
        found = [raw[1] for raw in column(model.transform(data), "rawPrediction")]
    else:
        found = column(model.transform(data), "prediction")
    np.testing.assert_allclose(found, machine_scores(model, features), rtol=1e-7, atol=1e-7)


@either
@pytest.mark.parametrize("size", [2, 15])
def test_a_step_of_descent_follows_the_slope_of_sparks_objective(kind, size):
    """Features of 0 and 1, and labels with a spread of 1, need no scaling."""
    random = np.random.default_rng(size)
    features = (random.random((60, 5)) < [0.9, 0.5, 0.15, 0.15, 0.15]).astype(float)
    labels = np.arange(60) % 2 * (1.0 if kind is FMClassifier else 2.0)
    learner = kind(factorSize=size, solver="gd", stepSize=1e-3, regParam=0.1, initStd=0.5)
    start, moved = (learner.setMaxIter(count).fit(table(features, labels)) for count in (0, 1))

    def objective(point):
        factors = Matrices.dense(5, size, point[:-6].reshape(5, size).ravel("F"))
        model = type(start)(point[-1], Vectors.dense(point[-6:-1]), factors)
        return machine_loss(model, features, labels) + 0.1 * point @ point / 2

    expected = slope(objective, flat(start))
    np.testing.assert_allclose((flat(start) - flat(moved)) / 1e-3, expected, rtol=1e-3, atol=1e-5)


@either
@pytest.mark.parametrize(
    "settings", [{}, {"stepSize": 1e9}, {"miniBatchFraction": 0.2}, {"solver": "gd", "maxIter": 300}]
)
def test_unscaled_features_and_labels_give_a_model_near_the_truth(kind, settings):
    (features, score), (unseen, truth) = mixed(2000), mixed(2000, seed=1)
    model = kind(**settings).fit(table(features, labels_for(kind, score)))
    found = machine_scores(model, unseen)
    assert np.corrcoef(found, truth)[0, 1] > 0.95
    if kind is FMRegressor:
        assert np.sqrt(np.mean((found - labels_for(kind, truth)) ** 2)) < 0.3 * 1e4 * truth.std()


@either
def test_a_weight_counts_as_that_many_rows(kind):
    features, score = mixed(150)
    labels, counts = labels_for(kind, score), np.arange(150) % 4
    features[counts == 0] = 1e100
    weighted = kind(weightCol="weight", maxIter=10).fit(table(features, labels, counts * 1e30))
    repeated = kind(maxIter=10).fit(table(features.repeat(counts, axis=0), labels.repeat(counts)))
    found, expected = (machine_scores(each, features[counts > 0]) for each in (weighted, repeated))
    np.testing.assert_allclose(found, expected, atol=1e-3 * expected.std())


def test_decay_shrinks_the_weights_but_not_the_intercept():
    features, score = mixed(scales=1.0, offsets=0.0)
    data = table(features, 1000 + score)
    spreads = []
    for penalty in (0.0, 1.0, 1e4):
        found = machine_scores(FMRegressor(regParam=penalty).fit(data), features)
        assert found.mean() == pytest.approx(1000 + score.mean(), abs=0.1)
        spreads.append(found.std())
    assert spreads[0] > spreads[1] > 10 * spreads[2]


def test_a_batch_too_small_for_any_row_still_learns():
    model = FMRegressor(miniBatchFraction=1e-12, maxIter=300).fit(table([[0], [1], [2]], [1, 3, 5]))
    assert model.predict([3.0]) == pytest.approx(7, abs=0.1)


@either
def test_constant_features_and_a_single_label(kind):
    model = kind().fit(table([[1, 0]] * 5, [1] * 5))
    assert model.predict([1.0, 0.0]) == 1 and not model.factors.toArray().any()


def test_it_warns_only_if_it_stops_short(recwarn):
    data = table([[0], [1], [2], [3]], [1, 3, 4, 7])
    FMRegressor().fit(data)
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="FMRegressor did not converge in 3 iterations"):
        FMRegressor(maxIter=3).fit(data)


@pytest.mark.parametrize(
    ("learner", "features", "labels", "weights", "message"),
    [
        (FMClassifier(), [1, 2], [0, 2], None, "'label' holds 2.0. Labels must be 0 or 1"),
        (FMRegressor(), [1, np.inf], [0, 1], None, "'features' holds inf in slot 0"),
        (FMRegressor(), [1, 2], [0, np.nan], None, "'label' holds NaN"),
        (FMRegressor(), [1, 2], [-1e200, 1e200], None, "'label'.*overflows"),
        (FMRegressor(), [-1e200, 1e200], [0, 1], None, "'features'.*overflows"),
        (FMRegressor(weightCol="weight"), [1, 2], [0, 1], [1.0, -1.0], "'weight' holds -1.0"),
        (FMRegressor(weightCol="weight"), [1, 2], [0, 1], [0.0, 0.0], "'weight' holds only zeros"),
        (FMRegressor(initStd=1e30), [1, 2], [0, 1], None, "overflow.*initStd"),
        (FMRegressor(regParam=np.inf), [1, 2], [0, 1], None, "regParam is inf"),
        (FMRegressor(factorSize=2**31 - 1), [1, 2], [0, 1], None, "GB.*Lower factorSize"),
        (FMClassifier(thresholds=[1.0] * 3), [1, 2], [0, 1], None, "3 values for 2 classes"),
    ],
)
def test_bad_input_is_explained(learner, features, labels, weights, message):
    with pytest.raises(IllegalArgumentException, match=f"^{type(learner).__name__}: .*{message}"):
        learner.fit(table(np.c_[features], labels, weights))


def test_a_file_whose_parts_differ_in_size_is_refused(tmp_path):
    model = FMRegressor(maxIter=1).fit(table([[0, 1], [1, 1]], [1, 3]))
    model._linear = Vectors.dense(1.0)
    model.save(tmp_path)
    with pytest.raises(StorageError, match="1 linear weights, and factors for 2"):
        FMRegressionModel.load(tmp_path)
