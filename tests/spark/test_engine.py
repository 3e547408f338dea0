import datetime as dt
import math
import operator

import numpy as np
import pytest

import firesteel
from firesteel.core.errors import FiresteelError, IllegalArgumentException
from firesteel.engine import open_frame
from tests.compare import MLLIB, assert_same_value, column
from tests.compare import OURS as ml
from tests.pipeline.stages import preparation, table
from tests.pipeline.test_tuning import logistic_search


def persisted(session):
    return session.sparkContext._jsc.getPersistentRDDs().size()


def jobs_of(session, group, work):
    """The jobs that the work starts, as Spark's UI knows them."""
    context = session.sparkContext
    context.setLocalProperty("spark.jobGroup.id", group)
    try:
        work()
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    return [context._jsc.sc().statusStore().job(n) for n in context.statusTracker().getJobIdsForGroup(group)]


@pytest.fixture(scope="module")
def model():
    stages = preparation()
    stages[0].setHandleInvalid("skip")
    return ml.Pipeline(stages=[*stages, ml.LogisticRegression()]).fit(table())


def test_transform_is_lazy_and_keeps_the_frames_columns(cluster, rows, model):
    assert not jobs_of(cluster, "lazy", lambda: model.transform(rows))
    assert column(model.transform(rows).select(rows["x"], "prediction"), "x") == table(2000)["x"].to_pylist()


def test_mllib_and_a_users_udf_read_our_vectors(cluster, rows, model):
    from pyspark.ml.linalg import Vectors, VectorUDT
    from pyspark.sql.functions import udf

    scored, expected = model.transform(rows), model.transform(table(2000))
    doubled = udf(lambda vector: Vectors.dense(vector.toArray() * 2), VectorUDT())
    scored = MLLIB.VectorSlicer(inputCol="all", outputCol="picked", names=["filled"]).transform(scored)
    scored = scored.withColumn("twice", doubled("probability"))
    found = ml.VectorAssembler(inputCols=["picked", "twice"], outputCol="v").transform(scored)
    for ours, filled, chances in zip(
        column(found, "v"), *(column(expected, n) for n in ("filled", "probability"))
    ):
        np.testing.assert_allclose(ours.toArray(), [filled, *(2 * chances.toArray())], atol=1e-12)


def test_dropped_rows_stay_dropped_under_a_filter(cluster, model):
    frame = cluster.createDataFrame(
        [(9.0, 0.0, "shop 1"), (9.0, 0.0, "new"), (-9.0, 0.0, "shop 2")],
        "x double, gappy double, shop string",
    )
    assert column(model.transform(frame).where("prediction = 1"), "shop") == ["shop 1"]
    assert model.transform(frame.where("shop = 'new'")).collect() == []


def test_values_cross_to_python_unchanged(cluster):
    moment = dt.datetime(2024, 3, 1, 12, tzinfo=dt.UTC)
    data = [
        (2**60 + 1, math.nan, moment),
        (2**60 + 2, None, None),
        (None, 0.0, moment),
        (2**60 + 1, 4.0, None),
    ]
    frame = cluster.createDataFrame(data, "`big.id` long, gap double, at timestamp").coalesce(1)
    stages = [
        ml.StringIndexer(inputCols=["big.id", "at"], outputCols=["a", "b"], handleInvalid="keep"),
        ml.Imputer(inputCol="gap", outputCol="gap", missingValue=0.0),
    ]
    result = ml.Pipeline(stages=stages).fit(frame).transform(frame)
    assert (column(result, "a"), column(result, "b")) == ([0, 1, 2, 0], [0, 1, 0, 1])
    for ours, expected in zip(column(result, "gap"), [math.nan, 4.0, 4.0, 4.0], strict=True):
        assert_same_value(ours, expected)


@pytest.mark.parametrize("kind", ["byte", "int"])
def test_a_null_among_small_integers_stays_null(cluster, kind):
    frame = cluster.createDataFrame([(7,), (None,), (0,), (7,)], f"n {kind}").coalesce(1)
    indexer = ml.StringIndexer(inputCol="n", outputCol="id", handleInvalid="keep")
    assert column(indexer.fit(frame).transform(frame), "id") == [0, 2, 1, 0]


def test_a_fit_sends_only_the_columns_that_it_needs(cluster, rows):
    from pyspark.sql.functions import raise_error

    trapped = rows.withColumn("unused", raise_error("this column was computed").cast("double"))
    assert len(ml.Pipeline(stages=preparation()).fit(trapped).stages[0].labels) == 6


def test_summaries_merge_in_order_on_the_executors(cluster):
    data = open_frame(cluster.range(0, 40, 1, 20)).dataset(["id"])
    with data.persist() as kept:
        for each in (data, kept):
            assert each.aggregate(lambda block: block.numbers("id").tolist(), operator.add) == list(range(40))
        (*_, last) = sorted(
            jobs_of(cluster, "tree", lambda: kept.aggregate(len, operator.add)), key=lambda j: j.jobId()
        )
    assert last.numCompletedTasks() <= 2


def test_a_pass_over_few_partitions_is_one_stage(cluster):
    data = open_frame(cluster.range(0, 40, 1, 3)).dataset(["id"])
    (job,) = jobs_of(cluster, "few", lambda: data.aggregate(len, operator.add))
    assert job.stageIds().size() == 1


def test_work_beyond_one_task_equals_the_embedded_result(cluster, rows):
    cluster.conf.set("spark.firesteel.taskMemory", "20KB")
    pipeline = ml.Pipeline(stages=[*preparation(), ml.RandomForestClassifier(numTrees=3, maxDepth=6)])
    ours, embedded = pipeline.fit(rows.coalesce(1)), pipeline.fit(table(2000))
    np.testing.assert_allclose(*(each.stages[-1].featureImportances.toArray() for each in (ours, embedded)))
    assert ours.stages[-1].totalNumNodes == embedded.stages[-1].totalNumNodes
    auc = ml.BinaryClassificationEvaluator(rawPredictionCol="x")
    assert auc.evaluate(rows) == pytest.approx(auc.evaluate(table(2000)), abs=1e-12)


def test_a_large_array_is_broadcast_once_until_it_changes(cluster, rows, monkeypatch):
    sent, broadcast = [], cluster.sparkContext.broadcast
    monkeypatch.setattr(cluster.sparkContext, "broadcast", lambda value: sent.append(1) or broadcast(value))
    data, large = open_frame(rows).dataset(["x"]), np.ones(1 << 18)
    assert [data.aggregate(lambda block: large.sum(), max) for _ in range(2)] == [1 << 18] * 2
    assert len(sent) == 1
    large[0] = 0
    assert data.aggregate(lambda block: large.sum(), max) == (1 << 18) - 1


def test_keys_do_not_depend_on_the_order_that_a_shuffle_delivers(cluster, rows):
    def keys(frame):
        blocks = open_frame(frame).dataset(["x"]).collect()
        return {x: key for block in blocks for x, key in zip(block.numbers("x"), block.keys)}

    shuffled = rows.repartition(2, "shop")
    assert keys(shuffled) == keys(shuffled.sortWithinPartitions("x"))


def test_folds_are_the_same_rows_in_blocks_and_in_a_users_stage(cluster, rows):
    from firesteel.core.operations import random_share

    fold = open_frame(rows.repartition(3)).with_fixed_keys().apply([random_share(1, "folds", 0, 0.5)])
    in_blocks = sorted(x for block in fold.dataset(["x"]).collect() for x in block.numbers("x"))
    assert in_blocks == sorted(column(fold.native(), "x")) and 900 < len(in_blocks) < 1100
    assert fold.native().columns == rows.columns


def test_a_search_names_its_jobs_caps_them_and_releases_its_blocks(cluster, rows):
    search, before, results = logistic_search(foldCol="fold", parallelism=2), persisted(cluster), []
    search.setEstimatorParamMaps(search.getEstimatorParamMaps()[:2])
    jobs = jobs_of(cluster, "search", lambda: results.append(search.fit(rows)))
    np.testing.assert_allclose(results[0].avgMetrics, search.fit(table(2000)).avgMetrics, atol=1e-9)
    assert "Firesteel LogisticRegression: summarise" in {job.description().get() for job in jobs}
    spans = [(job.submissionTime().get().getTime(), job.completionTime().get().getTime()) for job in jobs]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2
    assert persisted(cluster) == before


def test_sql_leaves_the_users_cache(cluster):
    frame = cluster.range(5).cache()
    doubled = ml.SQLTransformer(statement="SELECT id * 2 AS d FROM __THIS__").transform(frame)
    assert column(doubled, "d") == [0, 2, 4, 6, 8] and frame.storageLevel.useMemory
    frame.unpersist()


def test_bad_data_gives_our_short_error_and_releases_the_blocks(cluster, rows):
    before = persisted(cluster)
    with pytest.raises(
        IllegalArgumentException, match=r"^LogisticRegression: column 'x' holds .*Labels must"
    ):
        ml.Pipeline(stages=[*preparation(), ml.LogisticRegression(labelCol="x")]).fit(rows)
    assert persisted(cluster) == before


def test_any_other_python_error_is_short_and_keeps_its_trace(cluster, rows):
    with pytest.raises(FiresteelError, match="^ZeroDivisionError.*FIRESTEEL_TRACEBACK") as caught:
        open_frame(rows).dataset(["x"]).aggregate(lambda block: 1 / 0, operator.add)
    assert len(str(caught.value)) < 200 and "Traceback" in str(caught.value.__cause__)


def test_another_version_on_the_executors_is_refused(cluster, rows, monkeypatch):
    monkeypatch.setattr(firesteel, "__version__", "0.0.0")
    with pytest.raises(
        FiresteelError, match="driver has Firesteel 0.0.0, but an executor has .*firesteel submit"
    ):
        ml.StringIndexer(inputCol="shop").fit(rows)


def test_a_plain_path_means_the_clusters_file_system(spark):
    from firesteel.store.paths import qualified

    settings = spark.sparkContext._jsc.hadoopConfiguration()
    assert qualified("/models/a") == "/models/a"
    settings.set("fs.defaultFS", "hdfs://127.0.0.1:8020")  # Naming a path opens no connection.
    try:
        assert qualified("/models/a") == "hdfs://127.0.0.1:8020/models/a"
        assert qualified("file:///models/a") == "file:///models/a"
    finally:
        settings.set("fs.defaultFS", "file:///")


def test_vectors_are_added_to_columnar_sources(cluster, tmp_path):
    import pyarrow.parquet as pq

    pq.write_table(table(50), tmp_path / "rows.parquet")
    for frame in (stored := cluster.read.parquet(str(tmp_path)), cached := stored.select("x").cache()):
        vectors = column(ml.VectorAssembler(inputCols=["x"], outputCol="v").transform(frame), "v")
        assert [vector[0] for vector in vectors] == table(50)["x"].to_pylist()
    cached.unpersist()
