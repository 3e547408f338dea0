"""LinearSVC on wide sparse rows, which it solves by the dual."""

import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.svm import LinearSVC as Liblinear

from firesteel.algorithms.linear import hinge
from firesteel.core.errors import ConvergenceWarning
from firesteel.ml import Pipeline
from firesteel.ml.classification import LinearSVC
from firesteel.ml.feature import StandardScaler
from tests.compare import MLLIB
from tests.logistic.support import table

pytestmark = pytest.mark.filterwarnings("error::firesteel.core.errors.ConvergenceWarning")


def documents(rows=240, words=3100):
    """Counts, sorted by label, with an empty row, a weight of 0, and a first feature that every row has."""
    random = np.random.default_rng(0)
    labels, counts = (np.arange(rows) > 0.7 * rows) * 1.0, np.zeros((rows, words))
    for row, label in zip(counts[1:], labels[1:]):
        np.add.at(row, (400 * random.random(20) ** 2 + 5 * label).astype(int), 1)
    counts[:, 0] = random.normal(5 + labels)
    return counts, labels, random.uniform(0.2, 3, rows) * (np.arange(rows) != 7)


def spread(features, weights):
    squares = weights @ (features - np.average(features, 0, weights)) ** 2
    return np.sqrt(squares / (weights.sum() - weights @ weights / weights.sum()))


def exact(features, labels, weights, strength, scale):
    cost, kept = 1 / (strength * weights.sum()), weights > 0
    found = SVC(kernel="linear", C=cost, tol=1e-9).fit((features / scale)[kept], labels[kept], weights[kept])
    return np.append(found.coef_[0] / scale, found.intercept_)


def numbers(model):
    return np.append(model.coefficients.toArray(), model.intercept)


@pytest.fixture
def dual_only(monkeypatch):
    monkeypatch.delattr(hinge, "_Path")


@pytest.mark.parametrize(("standardise", "strength"), [(True, 3.0), (True, 0.01), (False, 0.05)])
def test_it_equals_an_exact_solver(standardise, strength, many_blocks, dual_only):
    features, labels, weights = data = documents()
    learner = LinearSVC(regParam=strength, standardization=standardise, weightCol="weight", tol=1e-9)
    model = learner.fit(table(*data, layout="sparse"))
    scale = np.where((std := spread(features, weights)) * standardise > 0, std, 1.0)
    np.testing.assert_allclose(numbers(model), exact(*data, strength, scale), atol=1e-4)
    found, history = model.coefficients.toArray(), model.summary.objectiveHistory
    losses = np.maximum(1 - (2 * labels - 1) * (features @ found + model.intercept), 0)
    penalty = strength * ((found * scale) ** 2).sum() / 2
    assert history[-1] == pytest.approx(np.average(losses, weights=weights) + penalty, rel=1e-9)
    assert history[0] == 1 and (np.diff(history) <= 0).all()


@pytest.mark.parametrize("centred", [False, True])
def test_without_an_intercept_after_a_scaler(centred, dual_only):
    features, labels, _ = documents()
    data = table(features, labels, layout="sparse")
    scaled = StandardScaler(inputCol="features", outputCol="z", withMean=centred).fit(data)
    learner = LinearSVC(featuresCol="z", regParam=1.0, fitIntercept=False, tol=1e-9)
    model = Pipeline(stages=[scaled, learner]).fit(data).stages[-1]
    std = features.std(axis=0, ddof=1)
    cells = (features - centred * features.mean(axis=0)) / np.where(std > 0, std, 1)
    peer = Liblinear(loss="hinge", C=1 / len(labels), fit_intercept=False, tol=1e-9, max_iter=10**5)
    np.testing.assert_allclose(numbers(model), [*peer.fit(cells, labels).coef_[0], 0], atol=1e-4)


def test_a_feature_far_from_zero_keeps_its_digits():
    features, _, _ = data = documents()
    expected = exact(*data, 0.05, np.ones(features.shape[1]))
    features[:, 0] += 1e9
    learner = LinearSVC(regParam=0.05, standardization=False, weightCol="weight")
    np.testing.assert_allclose(numbers(learner.fit(table(*data, "sparse")))[:-1], expected[:-1], atol=1e-2)


def test_where_the_dual_crawls_the_other_route_takes_over():
    """Each document comes with both labels, two to one, so the least mean hinge is 2/3."""
    features, labels, _ = documents(rows=60)
    data = table(np.tile(features, (3, 1)), np.r_[labels, labels, 1 - labels], layout="sparse")
    assert LinearSVC(regParam=1e-7, tol=1e-4).fit(data).summary.objectiveHistory[-1] == pytest.approx(
        2 / 3, 1e-3
    )


def test_a_grid_equals_separate_fits_and_a_short_one_says_so(many_blocks, monkeypatch):
    data, learner = table(*documents(), layout="sparse"), LinearSVC()
    grid = [
        {learner.regParam: r, learner.standardization: s} for r, s in [(0.0, True), (1.0, True), (0.1, False)]
    ]
    together = [numbers(model).tolist() for model in learner.fit(data, grid)]
    monkeypatch.setenv("FIRESTEEL_THREADS", "1")
    assert [numbers(learner.fit(data, each)).tolist() for each in grid] == together
    with pytest.warns(ConvergenceWarning, match="in 1 iterations"):
        LinearSVC(regParam=0.1, maxIter=1).fit(data)


def test_a_cluster_sends_rows_that_fit_to_the_driver(distributed, dual_only, monkeypatch):
    from firesteel.engine.spark.dataset import SparkDataset

    monkeypatch.setattr(SparkDataset, "driver_bytes", 1 << 24)
    features, labels, _ = documents()
    vectors = [MLLIB.Vectors.sparse(len(row), row.nonzero()[0], row[row != 0]) for row in features]
    frame = distributed.createDataFrame(list(zip(vectors, labels.tolist())), ["features", "label"])
    model = LinearSVC(regParam=0.05, standardization=False, tol=1e-9).fit(frame.coalesce(2))
    expected = exact(features, labels, np.ones(len(labels)), 0.05, 1.0)
    np.testing.assert_allclose(numbers(model), expected, atol=1e-4)
