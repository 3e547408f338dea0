"""The clusterers beside real MLlib, and on its engine."""

import numpy as np
import pytest

from tests.clusters.samples import blobs, predictions, table
from tests.compare import MLLIB, OURS, column


def on_spark(spark, cells, weights):
    rows = [(MLLIB.Vectors.dense(row), weight) for row, weight in zip(cells, weights.tolist())]
    return spark.createDataFrame(rows, ["features", "w"]).coalesce(2).localCheckpoint()


@pytest.fixture(scope="module")
def sample(spark):
    cells, weights = blobs(400, 4, 5, apart=2.0)[0], 0.5 + np.random.default_rng(0).random(400)
    return table(cells, w=weights), on_spark(spark, cells, weights)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("KMeans", {"distanceMeasure": "cosine", "initSteps": 1}),
        ("KMeans", {"initMode": "random", "solver": "block"}),
        ("BisectingKMeans", {"minDivisibleClusterSize": 0.1}),
        ("GaussianMixture", {"tol": 0.5}),
    ],
)
def test_the_objective_is_no_worse_and_models_move(name, settings, sample, tmp_path):
    (local, frame), settings = sample, settings | {"k": 5, "maxIter": 4, "weightCol": "w", "seed": 1}
    ours, theirs = getattr(OURS, name)(**settings).fit(local), getattr(MLLIB, name)(**settings).fit(frame)
    if name == "GaussianMixture":
        assert ours.summary.logLikelihood >= theirs.summary.logLikelihood
    else:
        assert ours.summary.trainingCost <= 1.1 * theirs.summary.trainingCost
    ours.save(tmp_path)
    loaded = type(theirs).load(str(tmp_path))
    assert column(loaded.transform(frame), "prediction") == predictions(ours, local).tolist()
    assert repr(loaded) == repr(ours)
    if name == "BisectingKMeans":
        assert ours.computeCost(local) == pytest.approx(loaded.computeCost(frame), rel=1e-9)


@pytest.mark.parametrize("width", [2, 30])
def test_sparks_mixture_keeps_its_flat_directions_and_its_floor(width, spark, tmp_path):
    cells = np.c_[blobs(150, width, 2, apart=2.0)[0], np.zeros(150)]
    theirs = MLLIB.GaussianMixture(maxIter=3, seed=1).fit(on_spark(spark, cells, np.ones(150)))
    theirs.save(str(tmp_path / "theirs"))
    OURS.GaussianMixtureModel.load(tmp_path / "theirs").save(tmp_path / "again")
    ours = OURS.GaussianMixtureModel.load(tmp_path / "again")
    for row in (cells[:12] + 1) * np.linspace(1, 5, 12)[:, None]:
        expected = theirs.predictProbability(MLLIB.Vectors.dense(row)).toArray()
        np.testing.assert_allclose(ours.predictProbability(row).toArray(), expected, atol=1e-9)
    assert ours.weights == theirs.weights and type(ours.gaussiansDF) is type(theirs.gaussiansDF)


def test_a_distributed_grid_shares_its_passes(spark):
    cells, stage = blobs(9000, 3, 3)[0], OURS.KMeans()
    frame, context = on_spark(spark, cells, np.ones(9000)), spark.sparkContext

    def fitted(counts):
        context.setJobGroup(group := f"clusters {counts}", "")
        models = stage.fit(frame, [{stage.k: k} for k in counts])
        return models, len(context.statusTracker().getJobIdsForGroup(group))

    spark.conf.set("spark.firesteel.collectLimit", "0")
    try:
        ((alone,), jobs), (models, shared_jobs) = fitted([3]), fitted([1, 2, 3])
    finally:
        spark.conf.unset("spark.firesteel.collectLimit")
        context.setLocalProperty("spark.jobGroup.id", None)
    assert shared_jobs == jobs and np.array_equal(models[2].clusterCenters(), alone.clusterCenters())
    np.testing.assert_allclose(models[0].clusterCenters()[0], cells.mean(axis=0))
    expected = OURS.KMeans(k=3).fit(table(cells)).summary
    assert alone.summary.trainingCost == pytest.approx(expected.trainingCost)
    assert sorted(alone.summary.clusterSizes) == sorted(expected.clusterSizes)
    assert alone.summary.cluster.columns == ["prediction"]
