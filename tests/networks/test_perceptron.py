import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.networks.scoring import weight_count
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, StorageError
from firesteel.ml.classification import MultilayerPerceptronClassificationModel as Model
from firesteel.ml.classification import MultilayerPerceptronClassifier as Perceptron
from firesteel.ml.linalg import Vectors
from tests.compare import column
from tests.logistic.support import table
from tests.networks.support import classes, mixed, network_loss, network_scores, slope

XOR = table([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


@given(
    hidden=st.lists(st.sampled_from([1, 3, 17]), max_size=2).filter(lambda sizes: sizes != [17, 17]),
    count=st.integers(2, 4),
    rows=st.sampled_from([1, 7, 300]),
    layout=st.sampled_from(["dense", "sparse"]),
    seed=st.integers(0, 99),
)
def test_a_step_of_descent_follows_the_slope_of_the_loss(hidden, count, rows, layout, seed):
    features, score = mixed(rows, seed, scales=1.0, offsets=0.5)
    sizes, labels = [11, *hidden, count], classes(score, count)
    start = np.random.default_rng(seed).normal(0, 0.5, weight_count(sizes))
    learner = Perceptron(layers=sizes, solver="gd", stepSize=0.01, maxIter=1, initialWeights=start)
    model = learner.fit(table(features, labels, layout=layout))

    def loss(weights):
        return network_loss(weights, sizes, features, labels)

    found = model.weights.toArray()
    np.testing.assert_allclose((start - found) / 0.01, slope(loss, start), atol=1e-5)
    assert model.summary.objectiveHistory == pytest.approx([loss(start), loss(found)], abs=1e-5)


@pytest.mark.parametrize("solver", ["l-bfgs", "gd"])
@pytest.mark.parametrize("sizes", [[11, 3], [11, 8, 2], [11, 20, 5, 3]])
def test_the_history_is_the_loss_of_the_weights_on_unscaled_features(solver, sizes):
    features, score = mixed()
    labels = classes(score, sizes[-1])
    model = Perceptron(layers=sizes, solver=solver, stepSize=0.5, maxIter=30).fit(table(features, labels))
    history = model.summary.objectiveHistory
    assert history[-1] == pytest.approx(
        network_loss(model.weights.toArray(), sizes, features, labels), abs=1e-5
    )
    assert history[-1] < history[0] and model.summary.totalIterations <= 30


def test_without_a_hidden_layer_it_is_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    features, score = mixed(scales=1.0, offsets=0.0)
    labels = classes(score, 3)
    model = Perceptron(layers=[11, 3], tol=1e-9).fit(data := table(features, labels))
    expected = (
        LogisticRegression(C=1e12, tol=1e-10, max_iter=999).fit(features, labels).predict_proba(features)
    )
    found = [each.toArray() for each in column(model.transform(data), "probability")]
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_it_learns_exclusive_or_from_any_seed():
    for seed in range(8):
        assert Perceptron(layers=[2, 5, 2], seed=seed).fit(XOR).summary.accuracy == 1


def test_a_long_fit_on_few_rows_does_not_learn_their_noise():
    (features, score), (unseen, truth) = mixed(300), mixed(2000, seed=1)
    model = Perceptron(layers=[11, 16, 2], maxIter=300).fit(table(features, classes(score)))
    assert network_loss(model.weights.toArray(), [11, 16, 2], unseen, classes(truth, seed=1)) < np.log(2)


@pytest.mark.parametrize("trouble", ["outliers", "an offset", "a tail that matters"])
def test_a_feature_with_huge_values_is_still_learnt(trouble):
    """The first feature alone decides the label."""
    random = np.random.default_rng(0)
    features = random.normal(size=(2000, 3))
    x, labels = features[:, 0], features[:, 0] > 0
    if trouble == "outliers":
        x[:5] *= 1e7
    elif trouble == "an offset":
        x += 1.7e9
    else:
        x[:400] = random.uniform(0, 1e5, 400)
        labels = x > 5e4
    assert Perceptron(layers=[3, 8, 2]).fit(table(features, labels)).summary.accuracy > 0.93


def test_given_weights_are_where_it_starts():
    features, score = mixed()
    data = table(features, classes(score))
    start = np.random.default_rng(0).normal(0, 0.01, weight_count([11, 4, 2]))
    learner = Perceptron(layers=[11, 4, 2], maxIter=0, initialWeights=start)
    np.testing.assert_allclose(learner.fit(data).weights.toArray(), start, atol=1e-12)
    first = learner.setMaxIter(15).fit(data)
    resumed = learner.setInitialWeights(first.weights).fit(data).summary.objectiveHistory
    assert resumed[0] == pytest.approx(first.summary.objectiveHistory[-1], abs=1e-6)
    assert resumed[-1] < resumed[0]


def test_a_step_that_is_far_too_long_is_shortened():
    features, score = mixed()
    learner = Perceptron(layers=[11, 8, 2], solver="gd", stepSize=1e6, maxIter=60)
    history = learner.fit(table(features, classes(score))).summary.objectiveHistory
    assert max(history) == history[0] and history[-1] < 0.6


def test_scores_in_tiles_equal_those_of_single_rows():
    sizes, (features, score) = [11, 2000, 3], mixed(600, scales=1.0, offsets=0.0)
    weights = np.random.default_rng(0).normal(size=weight_count(sizes))
    model, expected = Model(sizes, Vectors.dense(weights)), network_scores(weights, sizes, features)
    for layout in ("dense", "sparse"):
        raw = column(model.transform(table(features, score, layout=layout)), "rawPrediction")
        np.testing.assert_allclose([each.toArray() for each in raw], expected, rtol=1e-9)
    np.testing.assert_allclose(model.predictRaw(features[5]).toArray(), expected[5], rtol=1e-9)
    assert np.isfinite(model.predictProbability(features[5] * 1e9).toArray()).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layers": [3, 4, 2]}, r"'features' holds 2 features.*Try layers=\[2, 4, 2\]"),
        ({"layers": [2, 4, 1]}, r"'label' has 2 classes.*Try layers=\[2, 4, 2\]"),
        ({}, r"layers is not set.*Try layers=\[2, 16, 2\]"),
        ({"layers": [2, 2], "initialWeights": [1.0] * 5}, r"initialWeights has 5 values.*need 6"),
        ({"layers": [2, 2], "initialWeights": [np.nan] * 6}, "initialWeights holds NaN"),
        ({"layers": [2, 2], "initialWeights": [1e200, -1e200] * 3}, "overflow at the initial weights"),
        ({"layers": [2, 2], "thresholds": [1.0] * 3}, "thresholds has 3 values for 2 classes"),
        ({"layers": [2, 10**6, 10**6, 2]}, "GB.*fewer units"),
        ({"layers": [2, 2], "stepSize": np.inf}, "stepSize is inf"),
    ],
)
def test_settings_that_do_not_fit_are_explained(settings, message):
    with pytest.raises(IllegalArgumentException, match=f"^MultilayerPerceptronClassifier: .*{message}"):
        Perceptron(**settings).fit(XOR)


@pytest.mark.parametrize("layers", [[2], [2, 0, 2]])
def test_impossible_layers_are_refused_at_once(layers):
    with pytest.raises(IllegalArgumentException, match="two or more positive sizes"):
        Perceptron(layers=layers)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_constant_features_and_a_single_label(count):
    model = Perceptron(layers=[2, 3, count]).fit(table([[1, 0]] * 5, [0] * 5))
    assert model.predictProbability([1.0, 0.0])[0] > 0.999


def test_it_warns_only_if_it_stops_short(recwarn):
    Perceptron(layers=[2, 5, 2]).fit(XOR)
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        Perceptron(layers=[2, 5, 2], maxIter=2).fit(XOR)


def test_a_file_whose_layers_do_not_fit_its_weights_is_refused(tmp_path):
    Perceptron(layers=[2, 5, 2]).fit(XOR).save(tmp_path)
    (file,) = tmp_path.rglob("metadata/part-*")
    file.write_text(file.read_text().replace("[2,5,2]", "[2,9,2]"))
    with pytest.raises(StorageError, match="27 values.*need 47"):
        Model.load(tmp_path)
