import numpy as np
import pytest

from tests.compare import MLLIB, OURS
from tests.logistic.support import table
from tests.networks.support import classes, machine_loss, mixed, network_loss


def on_spark(spark, features, labels, partitions=1):
    rows = [(MLLIB.Vectors.dense(cells), float(label)) for cells, label in zip(features, labels)]
    rows = spark.sparkContext.parallelize(rows, partitions)
    return spark.createDataFrame(rows, ["features", "label"]).localCheckpoint()


@pytest.fixture(scope="module")
def tame(spark):
    """Features that suit Spark, which does not scale them. The rows fill its blocks of 128 exactly."""
    features, score = mixed(1024, scales=1.0, offsets=0.0)
    return features, classes(score), on_spark(spark, features, classes(score))


def test_descent_from_given_weights_takes_sparks_steps(tame):
    features, labels, frame = tame
    start = np.random.default_rng(0).normal(0, 0.4, 12 * 4 + 5 * 3 + 4 * 2).tolist()
    settings = {
        "layers": [11, 4, 3, 2],
        "solver": "gd",
        "stepSize": 0.4,
        "maxIter": 6,
        "initialWeights": start,
    }
    ours = OURS.MultilayerPerceptronClassifier(**settings).fit(table(features, labels))
    theirs = MLLIB.MultilayerPerceptronClassifier(**settings).fit(frame)
    np.testing.assert_allclose(ours.weights.toArray(), theirs.weights.toArray(), atol=1e-6)
    mine, other = ours.summary(), theirs.summary()
    assert mine.objectiveHistory == pytest.approx(other.objectiveHistory, rel=1e-6)
    assert (mine.accuracy, mine.totalIterations) == (other.accuracy, other.totalIterations)
    assert mine.weightCol == other.weightCol
    assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")


def test_a_perceptron_predicts_unseen_rows_at_least_as_well(tame):
    (features, labels, frame), (unseen, score) = tame, mixed(4000, seed=1, scales=1.0, offsets=0.0)

    def loss(ml, data, seed):
        model = ml.MultilayerPerceptronClassifier(layers=[11, 6, 2], maxIter=40, seed=seed).fit(data)
        return network_loss(model.weights.toArray(), [11, 6, 2], unseen, classes(score, seed=1))

    assert loss(OURS, table(features, labels), 0) <= max(loss(MLLIB, frame, seed) for seed in (0, 1))


@pytest.mark.parametrize("name", ["FMClassifier", "FMRegressor"])
@pytest.mark.parametrize("settings", [{"stepSize": 0.1, "factorSize": 3}, {"solver": "gd", "stepSize": 0.2}])
def test_a_machine_predicts_unseen_rows_at_least_as_well(name, settings, tame):
    (features, labels, frame), (unseen, score) = tame, mixed(4000, seed=1, scales=1.0, offsets=0.0)
    ours, theirs = (
        getattr(ml, name)(maxIter=25, seed=1, **settings).fit(data)
        for ml, data in ((OURS, table(features, labels)), (MLLIB, frame))
    )
    found, expected = (machine_loss(model, unseen, classes(score, seed=1)) for model in (ours, theirs))
    assert found <= 1.03 * expected
    assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")


def test_with_one_feature_descent_reaches_sparks_penalised_optimum(spark):
    features = np.random.default_rng(0).normal(0.3, 1, (50, 1))
    labels = features[:, 0] + 0.5
    settings = {"solver": "gd", "regParam": 1.0, "stepSize": 0.35, "initStd": 1e-6, "maxIter": 40, "tol": 0.0}
    ours = OURS.FMRegressor(**settings).setMaxIter(500).fit(table(features, labels))
    theirs = MLLIB.FMRegressor(**settings).fit(on_spark(spark, features, labels))
    assert [ours.intercept, ours.linear[0]] == pytest.approx([theirs.intercept, theirs.linear[0]], abs=1e-4)


def test_a_grid_on_spark_shares_a_few_passes(spark, monkeypatch):
    from firesteel.engine.spark.dataset import SparkDataset

    features, score = mixed(20_000)
    frame, passes, aggregate = on_spark(spark, features, classes(score), 2), [], SparkDataset.aggregate
    monkeypatch.setattr(SparkDataset, "aggregate", lambda *all: passes.append(1) or aggregate(*all))
    learner = OURS.FMClassifier(maxIter=21)
    grid = [{learner.factorSize: size} for size in (2, 3, 20)]
    spark.conf.set("spark.firesteel.collectLimit", "0")
    try:
        models = learner.fit(frame, grid)
    finally:
        spark.conf.unset("spark.firesteel.collectLimit")
    assert 8 <= len(passes) < 15
    for model in models:
        loss = machine_loss(model, features, classes(score))
        assert model.summary.objectiveHistory[-1] == pytest.approx(loss, rel=1e-5) and loss < 0.4
