"""A model's record of its Iceberg snapshots. Expected ids come from Iceberg's Java library."""

import logging

import pytest

from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.provenance import MEMORY, SOURCES_KEY, sources_to_json
from firesteel.engine.past.sources import sources_of
from firesteel.ml import Pipeline
from firesteel.ml.feature import Imputer, ImputerModel
from firesteel.ml.provenance import provenanceOf, tagTrainingSnapshot, trainingSnapshot
from tests.platform.services.iceberg import TOKEN, catalog_settings
from tests.provenance.connect import as_on_connect


def fit(frame):
    return Imputer(inputCol="x", outputCol="y").fit(frame)


def rows(spark, start, stop):
    return spark.range(start, stop, 1, 1).selectExpr("id", "double(id) AS x")


def in_java(spark, table):
    return spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table)


def refs(spark, table):
    return {name: ref.snapshotId() for name, ref in in_java(spark, table).refs().items()}


def append(spark, table, start, stop, sources=()):
    writer = rows(spark, start, stop).writeTo(table)
    if sources:
        writer = writer.option(f"snapshot-property.{SOURCES_KEY}", sources_to_json(sources))
    writer.append() if start else writer.create()
    return refs(spark, table)["main"]


def snapshots(frame):
    return [(each.table, each.snapshotId) for each in sources_of(frame)]


@pytest.fixture(scope="module")
def spark(iceberg_spark):
    spark = iceberg_spark.spark
    settings = catalog_settings("kept", type="hadoop", warehouse=iceberg_spark.warehouse)
    for key, value in (settings | {"spark.sql.catalog.kept.cache-enabled": "true"}).items():
        spark.conf.set(key, value)
    spark.sql("CREATE NAMESPACE IF NOT EXISTS rest.trained")
    return spark


@pytest.mark.parametrize("catalog", ["lake", "kept"])
def test_spark_records_the_snapshot_that_it_read_while_the_table_moves_on(spark, catalog, tmp_path):
    """`lake` commits. The catalog `kept` goes on reading the table as it first saw it."""
    table, name = f"lake.trained.moving_{catalog}", f"{catalog}.trained.moving_{catalog}"
    sizes = {append(spark, table, 0, 10): 10}
    frame = spark.table(name)
    sizes[append(spark, table, 10, 30)] = 30
    model = fit(frame)
    append(spark, table, 30, 40)
    model.save(tmp_path / "model")
    record = provenanceOf(tmp_path / "model")
    size = sizes[record.sources[0].snapshotId]
    assert size == record.rowCount == {"lake": 30, "kept": 10}[catalog]
    assert model.surrogateDF.first()[0] == (size - 1) / 2
    assert trainingSnapshot(tmp_path / "model").count() == size


def test_time_travel_views_joins_and_caches_on_spark(spark):
    from pyspark.sql.connect.plan import Read

    table = "lake.trained.travelled"
    first, second = append(spark, table, 0, 10), append(spark, table, 10, 30)
    spark.sql(f"ALTER TABLE {table} CREATE BRANCH old AS OF VERSION {first}")
    for frame in (
        spark.read.option("snapshot-id", first).table(table),
        spark.read.format("iceberg").option("snapshot-id", first).load(table),
        spark.read.option("branch", "old").table(table),
        spark.sql(f"WITH t AS (SELECT * FROM {table} VERSION AS OF {first}) SELECT * FROM t"),
    ):
        assert snapshots(frame) == [(table, first)]
    frame.createOrReplaceTempView("earlier")
    both = spark.sql(f"SELECT * FROM {table} WHERE id NOT IN (SELECT id FROM earlier)")
    assert set(snapshots(both)) == {(table, first), (table, second)}
    added = spark.read.format("iceberg").option("start-snapshot-id", first).load(table)
    assert snapshots(added) == [(table, None)]
    pinned = Read(table, {"snapshot-id": str(first)})
    for read, known in (frame, first), (both, None):  # In `both`, the pinned read is one of two.
        told = as_on_connect(read, pinned).sources()
        assert [(each.kind, each.table, each.snapshotId) for each in told] == [("iceberg", table, known)]

    cached = spark.table(table).repartition(2).cache()
    assert cached.count() == 30
    rows(spark, 30, 40).writeTo("kept.trained.travelled").append()  # Spark does not drop the cache for this.
    try:
        model = fit(cached.where("id >= 0"))
        record = provenanceOf(model)
        assert (record.sources[0].snapshotId, record.rowCount) == (second, 30)
        assert snapshots(spark.table(table)) == [(table, refs(spark, table)["main"])] != [(table, second)]
    finally:
        cached.unpersist()


def test_a_commit_during_the_fit_makes_the_snapshot_unknown(spark):
    from firesteel.ml import Transformer

    table = "kept.trained.racing"
    first = append(spark, table, 0, 10)

    class Committing(Transformer):
        def _transform(self, dataset):
            append(spark, table, 10, 20)
            return dataset

    model = Pipeline(stages=[Committing(), Imputer(inputCol="x", outputCol="y")]).fit(spark.table(table))
    source = provenanceOf(model).sources[0]
    assert source.snapshotId is None and str(first) in source.note
    with pytest.raises(IllegalArgumentException, match="changed while it was read.*snapshot-id"):
        trainingSnapshot(model)


@pytest.mark.parametrize("engine", ["spark", "embedded"])
def test_tags_keep_the_training_snapshots_from_expiry(spark, iceberg_session, engine, tmp_path, caplog):
    session = spark if engine == "spark" else iceberg_session
    raw, table = f"rest.trained.raw_{engine}", f"rest.trained.features_{engine}"
    raw_id = append(spark, raw, 0, 5)
    append(spark, table, 0, 10, sources_of(spark.table(raw)))
    read = append(spark, table, 10, 20)
    model = fit(session.table(table).where("id < 15"))
    lost = append(spark, table, 20, 30)
    untagged = fit(session.table(table))
    append(spark, table, 30, 40)

    with caplog.at_level(logging.WARNING):
        model.save(path := tmp_path / "model")
    assert f"{table} at snapshot {read}, which is untagged" in caplog.text
    assert TOKEN not in (path / "provenance/record.json").read_text()
    expected = [(table, read, f"firesteel-{read}"), (raw, raw_id, f"firesteel-{raw_id}")]
    assert tagTrainingSnapshot(path) == expected[:1]
    assert tagTrainingSnapshot(path, upstream=True) == tagTrainingSnapshot(model, upstream=True) == expected
    assert refs(spark, raw) == {"main": raw_id, f"firesteel-{raw_id}": raw_id}
    with pytest.raises(StorageError, match="Choose another name"):
        tagTrainingSnapshot(untagged, f"firesteel-{read}")
    with pytest.raises(StorageError, match="'main' is a branch"):
        tagTrainingSnapshot(untagged, "main")
    caplog.clear()
    ImputerModel.load(path).save(tmp_path / "again")
    assert "snapshot" not in caplog.text

    replacing = (
        rows(spark, 0, 3).writeTo(table).option(f"snapshot-property.{SOURCES_KEY}", sources_to_json([MEMORY]))
    )
    replacing.overwritePartitions()
    assert sources_of(session.table(table))[0].sources == (MEMORY,)
    in_java(spark, table).expireSnapshots().expireOlderThan(2**62).commit()
    assert sorted(row.id for row in trainingSnapshot(tmp_path / "again").collect()) == list(range(20))
    assert trainingSnapshot(model, f"raw_{engine}", spark=session).count() == 5
    with pytest.raises(StorageError, match=f"no longer has snapshot {lost}"):
        trainingSnapshot(untagged)
