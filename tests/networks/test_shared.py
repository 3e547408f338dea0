"""What both kinds of model share: packing, samples and passes."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.networks import perceptron
from firesteel.algorithms.networks.schedule import Sample, stages
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow
from firesteel.ml import Pipeline
from firesteel.ml.classification import FMClassifier, MultilayerPerceptronClassifier
from firesteel.ml.feature import OneHotEncoder, StandardScaler, VectorAssembler
from tests.compare import column
from tests.logistic.support import table
from tests.networks.support import classes, machine_loss, mixed, network_loss

either = pytest.mark.parametrize(
    "make",
    [FMClassifier, lambda **settings: MultilayerPerceptronClassifier(layers=[11, 8, 2], **settings)],
    ids=["machine", "perceptron"],
)


def raw(model, data):
    return np.array([each.toArray() for each in column(model.transform(data), "rawPrediction")])


@pytest.fixture(scope="module")
def plenty():
    features, score = mixed(80_000)
    return features, classes(score)


@given(st.integers(0, 500), st.integers(1, 10**6), st.floats(0, 1e10), st.floats(1e-6, 1))
def test_a_schedule_grows_within_the_pool_and_ends_on_every_row(iterations, weights, rows, pool):
    *early, last = plan = stages(iterations, weights, rows, pool)
    assert last == (Sample(), iterations)
    assert all(a.stop < b.stop and a.sample.share <= b.sample.share for a, b in pairwise(plan))
    assert all(stage.sample.high <= pool and stage.sample.share * rows > weights for stage in early)


def test_samples_reach_what_every_row_does_in_far_fewer_passes(plenty, monkeypatch):
    learner, sizes = MultilayerPerceptronClassifier(layers=[11, 8, 2], maxIter=60), []
    sums = perceptron.Network.sums
    monkeypatch.setattr(perceptron.Network, "sums", lambda *all: sizes.append(len(all[2])) or sums(*all))
    sampled = learner.fit(table(*plenty))
    assert sum(sizes) < 25 * 80_000 and sampled.summary.totalIterations == 60
    loss = network_loss(sampled.weights.toArray(), [11, 8, 2], *plenty)
    assert sampled.summary.objectiveHistory[-1] == pytest.approx(loss, rel=1e-6)
    whole = learner.setInitialWeights(learner.copy({learner.maxIter: 0}).fit(table(*plenty)).weights)
    assert loss < 1.05 * whole.fit(table(*plenty)).summary.objectiveHistory[-1]


def test_a_rare_class_beside_two_common_ones_keeps_every_row(plenty, monkeypatch):
    (features, labels), sizes, sums = plenty, [], perceptron.Network.sums
    monkeypatch.setattr(perceptron.Network, "sums", lambda *all: sizes.append(len(all[2])) or sums(*all))
    labels = np.where(np.arange(len(labels)) < 80, 2, labels)
    MultilayerPerceptronClassifier(layers=[11, 4, 3], maxIter=20).fit(table(features, labels))
    assert sum(sizes) >= 21 * len(labels)


def test_samples_do_not_hold_a_small_machine_back_on_skewed_features():
    """A tenth of the rows is too few for samples."""
    random = np.random.default_rng(0)
    logs = random.normal(size=(100_000, 3))
    features, labels = np.exp(1.5 * logs), logs[:, 0] + logs[:, 1] > 0
    few, all_rows = (FMClassifier().fit(table(features[:n], labels[:n])) for n in (10_000, 100_000))
    assert machine_loss(all_rows, features, labels) < 1.1 * machine_loss(few, features, labels)


@pytest.mark.parametrize("fraction", [1.0, 0.2])
def test_a_change_of_rows_is_not_taken_for_a_fit_that_stopped_short(fraction, recwarn):
    random = np.random.default_rng(0)
    features = random.normal(size=(280_000, 3))
    labels = features[:, 0] + features[:, 1] * features[:, 2] + random.logistic(size=len(features)) > 0
    FMClassifier(miniBatchFraction=fraction, factorSize=2).fit(table(features, labels))
    assert not recwarn


@either
def test_the_seed_decides_the_model_and_the_thread_count_does_not(make, plenty, monkeypatch):
    data, found = table(*plenty), []
    for threads, seed in (("1", 1), ("3", 1), ("3", 2)):
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found.append(raw(make(maxIter=20, seed=seed).fit(data), data[:20]))
    assert (found[0] == found[1]).all() and (found[0] != found[2]).all()


@either
def test_a_feature_that_varies_only_by_rounding_does_no_harm(make):
    features, score = mixed()
    features[:, 3] = np.where(np.arange(400) % 2, 0.1 + 0.2, 0.3)
    assert make().fit(table(features, classes(score))).summary.accuracy > 0.85


@either
def test_a_grid_gives_the_models_of_separate_fits(make):
    features, score = mixed()
    learner, data = make(maxIter=6), table(features, classes(score))
    grid = [{learner.seed: 5}, {learner.solver: "gd"}, {learner.maxIter: 2}]
    for settings, model in zip(grid, learner.fit(data, grid), strict=True):
        assert (raw(model, data) == raw(learner.fit(data, settings), data)).all()


@either
@pytest.mark.parametrize("centred", [False, True])
def test_codes_and_a_pending_scale_give_the_model_of_plain_vectors(make, centred):
    features, score = mixed()
    names, labels = list("abcde"), classes(score)
    data = pa.table(dict(zip(names, features.T)) | {"code": features[:, 5:].argmax(axis=1), "label": labels})
    prepare = [
        OneHotEncoder(inputCol="code", outputCol="hot", dropLast=False),
        VectorAssembler(inputCols=[*names, "hot"], outputCol="all"),
        StandardScaler(inputCol="all", outputCol="features", withMean=centred),
    ]
    piped = Pipeline(stages=[*prepare, make(maxIter=5)]).fit(data)
    plain = table([each.toArray() for each in column(piped.transform(data), "features")], labels)
    np.testing.assert_allclose(raw(piped, data), raw(make(maxIter=5).fit(plain), plain), atol=1e-4)


@pytest.mark.parametrize(
    "learner", [FMClassifier(factorSize=2), MultilayerPerceptronClassifier(layers=[10**6, 3, 2])]
)
def test_wide_sparse_vectors_are_never_expanded(learner):
    """As dense rows, these would take 160 GB. The label is the exclusive or of two slots' parities."""
    picks = np.random.default_rng(0).integers(8, size=(20_000, 2))
    slots = (picks * 1001 + [0, 500_000]).astype(np.int32).ravel()
    entries = Sparse(np.arange(0, 40_001, 2), slots, np.ones(40_000), 10**6)
    vectors = matrix_to_arrow(Matrix(20_000, (entries,), layout="sparse"))
    assert learner.fit(pa.table({"features": vectors, "label": picks.sum(axis=1) % 2})).summary.accuracy == 1
