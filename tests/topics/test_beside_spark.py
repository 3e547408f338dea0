"""LDA and power iteration clustering beside MLlib, and on Spark's executors."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.errors import IllegalArgumentException
from tests.compare import MLLIB, OURS, assert_same_frame
from tests.topics.corpora import communities, groups, on_spark, planted, shares_of, table

COUNTS = planted(3, rows=90, topics=9, terms=27)[0] * (np.arange(90) != 5)[:, None]
HELD_OUT = planted(4, rows=60, topics=9, terms=27)[0] * np.linspace(0, 2, 60)[:, None]
ONLINE = {"k": 9, "maxIter": 6, "subsamplingRate": 0.7, "learningOffset": 1.5, "topicConcentration": 0.3}
EM = {"k": 9, "maxIter": 2, "optimizer": "em", "docConcentration": [1.4], "topicConcentration": 1.2}


@pytest.fixture(scope="module")
def theirs(spark):
    frame = on_spark(spark, COUNTS)
    return [MLLIB.LDA(seed=1, **settings).fit(frame) for settings in (ONLINE, EM)]


@pytest.fixture
def distributed(spark):
    spark.conf.set("spark.firesteel.collectLimit", "0")
    yield spark
    spark.conf.unset("spark.firesteel.collectLimit")


def moved(model, library, path):
    model.save(str(path))
    return getattr(library, type(model).__name__).load(str(path))


def posterior(model):
    return [model.trainingLogLikelihood(), model.logPrior()]


@pytest.mark.parametrize("which", [0, 1], ids=["online", "em"])
def test_sparks_model_gives_sparks_numbers(which, theirs, spark, tmp_path):
    model, frame = theirs[which], on_spark(spark, HELD_OUT, partitions=2)
    ours = moved(model, OURS, tmp_path / "model")
    if model.isDistributed():
        assert posterior(ours) == pytest.approx(posterior(model), rel=1e-9)
        model.toLocal()  # It fixes Spark's random start.
    assert repr(ours) == repr(model)
    np.testing.assert_array_equal(ours.topicsMatrix().toArray(), model.topicsMatrix().toArray())
    assert list(ours.estimatedDocConcentration()) == list(model.estimatedDocConcentration())
    assert_same_frame(ours.describeTopics(4), model.describeTopics(4))
    np.testing.assert_allclose(shares_of(ours, table(HELD_OUT)), shares_of(model, frame), rtol=0, atol=1e-9)
    assert ours.logLikelihood(frame) == pytest.approx(model.logLikelihood(frame), rel=1e-9)
    assert ours.logPerplexity(frame) == pytest.approx(model.logPerplexity(frame), rel=1e-9)


def test_fits_are_as_good_as_sparks(theirs, spark):
    expected = theirs[0].logPerplexity(on_spark(spark, HELD_OUT))
    fits = [OURS.LDA(seed=seed, **ONLINE).fit(table(COUNTS)) for seed in range(5)]
    assert np.median([each.logPerplexity(table(HELD_OUT)) for each in fits]) < 1.01 * expected
    assert sum(posterior(OURS.LDA(**EM).fit(table(COUNTS)))) > sum(posterior(theirs[1]))


def test_spark_scores_the_graph_of_a_distributed_fit_as_we_do(distributed, tmp_path):
    model = OURS.LDA(**EM).fit(on_spark(distributed, np.pad(COUNTS, [(0, 0), (1, 2)]), partitions=2))
    assert posterior(moved(model, MLLIB, tmp_path / "theirs")) == pytest.approx(posterior(model), rel=1e-9)
    thawed = pickle.loads(pickle.dumps(model))
    assert posterior(moved(thawed, OURS, tmp_path / "ours")) == pytest.approx(posterior(model), rel=1e-9)


def test_power_iteration_gives_sparks_clusters(distributed):
    edges, _ = communities(5, lambda ids: (ids - 9) << 40)
    frame = distributed.createDataFrame(pa.table(edges).to_pandas()).coalesce(2).localCheckpoint()
    settings = {"k": 3, "maxIter": 3, "initMode": "degree", "weightCol": "weight"}
    found, expected = (ml.PowerIterationClustering(**settings).assignClusters(frame) for ml in (OURS, MLLIB))
    assert type(found) is type(frame) and found.schema == expected.schema
    assert groups(found.collect()) == groups(expected.collect())


def test_a_null_id_on_an_executor_gets_the_short_error(distributed):
    frame = distributed.createDataFrame([(0, 1), (None, 2)], "src long, dst int")
    with pytest.raises(IllegalArgumentException, match=r"^PowerIterationClustering: column 'src' holds null"):
        OURS.PowerIterationClustering().assignClusters(frame)
