"""What `firesteel.install()` adds to real Spark for Iceberg. Plain Spark reads the results."""

import datetime as dt
import json
from zoneinfo import ZoneInfo

import pytest

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.provenance import SOURCES_KEY

ARRAYS = [(1, [0.25, 0.75]), (2, [0.0, 1.0]), (3, None)]


@pytest.fixture(scope="module")
def spark(iceberg_spark, tmp_path_factory):
    """A session whose own catalog holds Iceberg's tables beside Spark's."""
    from pyspark.sql import DataFrame, SparkSession

    from firesteel.alias import iceberg

    spark = iceberg_spark.spark.newSession()
    spark.conf.set("spark.sql.catalog.spark_catalog", "org.apache.iceberg.spark.SparkSessionCatalog")
    spark.conf.set("spark.sql.catalog.spark_catalog.type", "hadoop")
    spark.conf.set("spark.sql.catalog.spark_catalog.warehouse", str(tmp_path_factory.mktemp("own")))
    spark.range(1, 4).writeTo("lake.alias.raw").create()
    before = spark._jvm.SparkSession.getActiveSession().get()
    spark._jvm.SparkSession.setActiveSession(spark._jsparkSession)
    with pytest.MonkeyPatch.context() as patch:
        for owner, names in ((SparkSession, ("read", "sql")), (DataFrame, ("write", "writeTo"))):
            for name in names:
                patch.setattr(owner, name, vars(owner)[name])
        iceberg.adapt(spark)
        iceberg.adapt(spark)
        yield spark
    iceberg._adapt.cache_clear()
    spark._jvm.SparkSession.setActiveSession(before)


@pytest.fixture(scope="module")
def scores(spark):
    """A dense vector, a sparse one and a null, beside the ids of a table."""
    from pyspark.ml.linalg import Vectors

    rows = [(1, Vectors.dense(0.25, 0.75)), (2, Vectors.sparse(2, {1: 1.0})), (3, None)]
    vectors = spark.createDataFrame(rows, ["id", "probability"]).coalesce(1).localCheckpoint()
    frame = spark.table("lake.alias.raw").join(vectors.hint("broadcast"), "id")
    frame.createOrReplaceTempView("scores")
    return frame


def check(spark, table, rows=ARRAYS):
    assert sorted(map(tuple, spark.table(table).collect()), key=lambda row: row[0]) == rows
    summary = spark.table(f"{table}.snapshots").orderBy("committed_at").tail(1)[0].summary
    raw = spark.table("lake.alias.raw.snapshots").first().snapshot_id
    recorded = [(s.get("name"), s.get("snapshotId")) for s in json.loads(summary[SOURCES_KEY])["sources"]]
    assert ("alias.raw", raw) in recorded


def test_every_way_to_write_a_frame_stores_arrays_and_sources(spark, scores):
    from pyspark.sql.functions import col

    table, twice = "lake.alias.scores", sorted(ARRAYS * 2, key=lambda row: row[0])
    for write, rows in [
        (lambda: scores.writeTo(table).partitionedBy("id").tableProperty("team", "a").create(), ARRAYS),
        (lambda: scores.writeTo(table).append(), twice),
        (lambda: scores.writeTo(table).overwritePartitions(), ARRAYS),
        (lambda: scores.write.insertInto(table), twice),
        (lambda: scores.writeTo(table).overwrite(col("id") > 0), ARRAYS),
        (lambda: scores.write.format("iceberg").mode("append").save(table), twice),
    ]:
        write()
        check(spark, table, rows)
    assert spark.sql(f"SHOW TBLPROPERTIES {table} (team)").first().value == "a"
    assert spark.table(f"{table}.partitions").count() == 3
    for write in (
        scores.writeTo(table).createOrReplace,
        lambda: scores.write.saveAsTable(table, mode="overwrite"),
    ):
        write()
        check(spark, table)


def test_sql_stores_arrays_and_sources(spark, scores):
    views = len(spark.catalog.listTables())
    spark.sql(
        "/* as select */ create or replace table lake.alias.`made` using iceberg comment 'AS SELECT' "
        "as with kept as (select * from scores where id < :most) select * from kept -- end",
        {"most": 3},
    )
    spark.sql("INSERT INTO lake.alias.made SELECT * FROM {rows} WHERE id = 3;", rows=scores)
    check(spark, "lake.alias.made")
    spark.sql("CREATE TABLE lake.alias.plain AS (SELECT id FROM lake.alias.raw) UNION SELECT 4")
    check(spark, "lake.alias.plain", [(1,), (2,), (3,), (4,)])
    assert len(spark.catalog.listTables()) == views
    spark.sql("DELETE FROM lake.alias.plain WHERE id = 4")
    assert SOURCES_KEY not in spark.table("lake.alias.plain.snapshots").tail(1)[0].summary
    with pytest.raises(Exception, match="`nothing` cannot be resolved.* pos 36"):
        spark.sql("CREATE TABLE lake.alias.x AS SELECT nothing FROM scores")


def test_vectors_inside_other_types(spark, scores):
    nested = scores.selectExpr("id", "array(struct(id, probability)) `a.b`", "map('k', probability) m")
    nested.writeTo("lake.alias.nested").create()
    rows = spark.table("lake.alias.nested").orderBy("id").collect()
    assert [tuple(row["a.b"][0]) for row in rows] == [(row.id, row.m["k"]) for row in rows] == ARRAYS


def test_wide_sparse_vectors_are_refused(spark):
    from pyspark.ml.feature import HashingTF

    hashed = HashingTF(inputCol="words", outputCol="counts").transform(spark.sql("SELECT array('a') words"))
    with pytest.raises(Exception, match="column 'counts' holds sparse vectors of over 10,000 slots"):
        hashed.writeTo("lake.alias.wide").create()
    assert not spark.catalog.tableExists("lake.alias.wide")


def test_only_iceberg_tables_lose_their_vectors(spark, scores, tmp_path):
    scores.write.saveAsTable("own_parquet")
    scores.write.insertInto("own_parquet")
    spark.sql("CREATE TABLE own_made USING parquet AS SELECT * FROM scores")
    scores.write.save(str(tmp_path / "files"))
    for kept in (
        spark.table("own_parquet"),
        spark.table("own_made"),
        spark.read.load(str(tmp_path / "files")),
    ):
        assert dict(kept.dtypes)["probability"] == "vector"
    scores.where("id = 1").writeTo("own_iceberg").using("iceberg").create()
    scores.where("id > 1").write.insertInto("own_iceberg")
    check(spark, "spark_catalog.default.own_iceberg")


def test_time_travel(spark):
    table = "lake.alias.past"
    spark.range(1).writeTo(table).create()
    spark.range(5).writeTo(table).append()
    first, _ = spark.sql(
        f"SELECT snapshot_id, unix_millis(committed_at) FROM {table}.snapshots ORDER BY 2"
    ).collect()
    then = dt.datetime.fromtimestamp(0, dt.UTC) + dt.timedelta(milliseconds=first[1])
    for name, zone in (
        ("Asia/Tokyo", ZoneInfo("Asia/Tokyo")),
        ("-03:00", dt.timezone(dt.timedelta(hours=-3))),
    ):
        spark.conf.set("spark.sql.session.timeZone", name)
        local = then.astimezone(zone).replace(tzinfo=None).isoformat()
        assert spark.read.option("as-of-timestamp", local).table(table).count() == 1
    for frame in (
        spark.read.format("iceberg").options(**{"AS-OF-TIMESTAMP": then.isoformat()}).load(table),
        spark.read.load(table, "iceberg", **{"as-of-timestamp": first[1]}),
        spark.read.option("snapshot-id", first[0]).table(table),
    ):
        assert frame.count() == 1
    for read, words in [
        (
            lambda: spark.read.option("snapshot-id", 7).table(table),
            "with ID 7 in 'lake.alias.past'. It has exp",
        ),
        (
            lambda: spark.read.option("as-of-timestamp", "2001-01-01").load(table, "iceberg"),
            "older than 2001",
        ),
        (lambda: spark.sql(f"SELECT * FROM {table} VERSION AS OF 7"), "with ID 7. It has expired"),
        (lambda: spark.read.option("as-of-timestamp", "yesterday").table(table), "'yesterday'. Pass epoch"),
    ]:
        with pytest.raises(IllegalArgumentException, match=words):
            read()


@pytest.mark.parametrize(
    ("head", "query", "table", "provider"),
    [
        ("INSERT OVERWRITE TABLE a.table PARTITION (d = 'SELECT') (x, y) ", "VALUES (1, 2)", "a.table", None),
        ("insert into t ", "table u", "t", None),
        ("CREATE TABLE t AS ", "TABLE u", "t", None),
        (
            "REPLACE TABLE `a b`.c PARTITIONED BY (days(t)) USING Iceberg ",
            "FROM u SELECT 1",
            "`a b`.c",
            "Iceberg",
        ),
        ("CREATE TABLE IF NOT EXISTS t COMMENT 'USING iceberg' AS\n", "((SELECT ';'))", "t", None),
    ],
)
def test_a_statement_is_cut_where_its_query_starts(needs_spark, head, query, table, provider):
    from firesteel.alias.iceberg.statements import writing_in

    assert writing_in(f"{head}{query}; -- done")[:4] == (head, query, table, provider)
    for other in ("CREATE TABLE t (x int)", "INSERT OVERWRITE DIRECTORY 'x' SELECT 1", "SELECT 'insert"):
        assert writing_in(other) is None
