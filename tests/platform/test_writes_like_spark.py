"""The same writes by the embedded session and by Spark's Iceberg runtime. Spark reads both results."""

import pytest
from pyspark.errors import AnalysisException as SparkRefusal
from pyspark.sql import functions as spark_functions

from firesteel.core.errors import AnalysisException
from firesteel.sql import functions
from tests.platform.services.iceberg import catalog_settings

EVERY_TYPE = """
SELECT id, id % 2 = 0 AS flag, tinyint(id) AS tiny, smallint(id) AS small, int(id - 2) AS n,
  float(id / 3) AS f, if(id = 1, double('nan'), id * 0.5D) AS d, concat('é/ ', id % 2) AS `odd name`,
  binary(string(id)) AS bytes, cast(id - 1.25 AS decimal(5, 2)) AS cents,
  cast(id * 1.5 AS decimal(15, 3)) AS mid, cast(id - 2 AS decimal(30, 9)) AS wide,
  date_add(date '1969-12-30', int(id * id)) AS day,
  if(id = 4, NULL, timestamp_micros(id * id * 86400000000 - 172799500000)) AS ts,
  cast(timestamp_seconds(id * 4000) AS timestamp_ntz) AS ntz, if(id = 2, NULL, array(id, NULL)) AS list,
  map(string(id), array(0.5D)) AS pairs,
  if(id = 3, NULL, named_struct('x', int(id), 'deep', array(named_struct('y z', 'a')))) AS s
FROM range(5)"""
PAIRS = "SELECT int(id) AS n, string(id % 3) AS k FROM range({})"


def every_type(spark, F, t):
    parts = F.years("day"), F.bucket(2, "id"), F.hours("ntz"), "cents", "flag"
    spark.sql(EVERY_TYPE).writeTo(t).using("iceberg").partitionedBy(*parts).tableProperty("a", "B").create()


def transforms(spark, F, t):
    parts = "days(ts), months(day), truncate(2, n), truncate(1, `odd name`), bucket(3, wide), s.x, d, ntz"
    spark.sql(f"CREATE TABLE {t} USING iceberg PARTITIONED BY ({parts}) AS {EVERY_TYPE}")
    spark.sql(EVERY_TYPE).filter("id IN (1, 4)").withColumn("tiny", F.lit(9)).writeTo(t).overwritePartitions()


def overwrites(spark, F, t):
    def pairs(bounds):
        return spark.sql(PAIRS.format(bounds))

    pairs(6).write.format("iceberg").partitionBy("k").option("snapshot-property.run", 7).saveAsTable(t)
    pairs("6, 8").select("k", F.col("n").cast("double")).writeTo(t).append()
    pairs("9, 10").writeTo(t).overwritePartitions()
    pairs("10, 11").writeTo(t).overwrite(F.col("k") == "1")
    pairs("11, 12").toDF("k", "n").write.insertInto(t)
    spark.sql(f"INSERT OVERWRITE {t} PARTITION (k = 2) VALUES (20), (21.9)")
    spark.sql(f"INSERT INTO {t} (k, n) VALUES (date '2020-02-03', NULL)")


def replacements(spark, F, t):
    spark.sql(
        f"CREATE TABLE {t} USING iceberg PARTITIONED BY (k) TBLPROPERTIES ('a'='B') AS {PAIRS.format(4)}"
    )
    spark.sql(f"ALTER TABLE {t} CREATE TAG first")
    changed = spark.table(t).selectExpr("k", "n + 1 AS m", "double(n) AS n")
    changed.writeTo(t).using("iceberg").partitionedBy(F.bucket(2, "m")).createOrReplace()
    spark.table(t).filter("m > 1").write.format("iceberg").mode("overwrite").save(t)


def features(spark, F, t):
    days = "SELECT id % 3 AS user, date_sub(current_date(), int(id * 50)) AS day, id AS spent FROM range(9)"
    spark.sql(
        f"CREATE TABLE {t} (user bigint NOT NULL COMMENT 'who', day date, spent decimal(6, 1)) USING iceberg"
    )
    spark.sql(f"INSERT INTO {t} {days}")
    spark.sql(
        f"""CREATE OR REPLACE TABLE {t} USING iceberg AS
        SELECT /*+ COALESCE(1) */ u.id, count(o.day) AS orders, avg(o.spent) AS mean,
          max(o.day) AS last
        FROM range(4) u LEFT JOIN {t} o ON u.id = o.user AND o.day >= date_sub(current_date(), 180)
        GROUP BY u.id"""
    )


def shown(frame):
    return sorted(map(repr, frame.collect()))


def state(spark, t):
    files = spark.table(f"{t}.files")
    counts = [name for name in ("partition", "record_count", "nan_value_counts") if name in files.columns]
    summary = "operation, parent_id IS NULL, summary['total-records'], summary['run']"
    return {
        "schema": spark.table(t).schema,
        "rows": shown(spark.table(t)),
        "description": spark.sql(f"DESCRIBE {t}").collect(),
        "files": sorted(
            repr(row[:-1] + (sorted((row[-1] or {}).items()),)) for row in files.select(counts).collect()
        ),
        "snapshots": spark.sql(f"SELECT {summary} FROM {t}.snapshots ORDER BY committed_at").collect(),
    }


@pytest.fixture(scope="module")
def spark(iceberg_spark):
    iceberg_spark.spark.sql("CREATE NAMESPACE IF NOT EXISTS rest.written")
    return iceberg_spark.spark


@pytest.mark.parametrize(
    ("steps", "catalog"),
    [
        (every_type, "lake"),
        (transforms, "lake"),
        (overwrites, "lake"),
        (replacements, "rest"),
        (features, "rest"),
    ],
)
def test_the_same_calls_leave_the_same_table(spark, iceberg_session, steps, catalog):
    ours, theirs = (f"{catalog}.written.{steps.__name__}_{who}" for who in ("ours", "theirs"))
    steps(iceberg_session, functions, ours)
    steps(spark, spark_functions, theirs)
    expected = state(spark, theirs)
    for aspect, found in state(spark, ours).items():
        assert found == expected[aspect], aspect
    assert list(map(tuple, iceberg_session.sql(f"DESCRIBE {ours}").collect())) == expected["description"]
    if steps is every_type:  # Spark skips files by our bounds.
        tests = "cents = -0.25 AND mid = 1.5 AND wide = -1 AND `odd name` > 'é/ 0' AND f > 0.3 AND isnan(d)"
        assert spark.table(ours).filter(f"{tests} AND ts < '1970' AND day < '1970' AND s.x = 1").count() == 1
    if steps is replacements:
        past = "SELECT * FROM {} VERSION AS OF 'first' WHERE k > '0'"
        assert shown(spark.sql(past.format(ours))) == shown(spark.sql(past.format(theirs))) != []


def test_the_two_take_turns(spark, iceberg_session):
    t, embedded = "lake.written.turns", iceberg_session
    properties = "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')"
    embedded.sql(f"CREATE TABLE {t} USING iceberg PARTITIONED BY (k) {properties} AS {PAIRS.format(9)}")
    spark.sql(f"DELETE FROM {t} WHERE n IN (3, 4)")
    embedded.sql("SELECT 10 n, '0' k").writeTo(t).overwrite("n = 0")
    embedded.sql("SELECT 11 n, '1' k").writeTo(t).overwritePartitions()
    spark.sql(f"INSERT OVERWRITE {t} PARTITION (k = 2) VALUES (12)")
    spark.sql(f"ALTER TABLE {t} DROP PARTITION FIELD k")
    embedded.sql(f"INSERT INTO {t} VALUES (13, '0')")
    spark.sql(f"CALL lake.system.expire_snapshots('{t}', timestamp '2999-01-01')")
    assert sorted(row.n for row in spark.table(t).collect()) == [6, 10, 11, 12, 13]


def test_both_refuse(spark, iceberg_session):
    t = "rest.written.refusing"
    iceberg_session.sql(f"CREATE TABLE {t} (n int, day date, s struct<x: int>) USING iceberg")
    for columns in (
        "'1' n, NULL day, NULL s",
        "true n, NULL day, NULL s",
        "1 n, '2020-01-01' day, NULL s",
        "1 n, NULL day, named_struct('y', 1) s",
        "1 n, NULL day",
        "1 n, NULL day, NULL s, 2 more",
    ):
        for engine, refusal in ((spark, SparkRefusal), (iceberg_session, AnalysisException)):
            with pytest.raises(refusal):
                engine.sql(f"SELECT {columns}").writeTo(t).append()


def test_through_a_metastore(spark, iceberg_session, metastore):
    settings, t = catalog_settings("written", type="hive", uri=metastore.uri), "written.made_here.t"
    for key, value in settings.items():
        spark.conf.set(key, value), iceberg_session.conf.set(key, value)
    try:
        with pytest.raises(AnalysisException, match="CREATE NAMESPACE"):
            iceberg_session.range(1).writeTo(t).create()
        iceberg_session.sql("CREATE DATABASE written.made_here")
        replacements(iceberg_session, functions, t)
        spark.sql(f"INSERT INTO {t} VALUES ('9', 9, 9)")
        iceberg_session.sql(f"INSERT INTO {t} SELECT * FROM {t} WHERE m = 9")
        assert sorted(row.m for row in spark.table(t).collect()) == [2, 3, 4, 9, 9]
        iceberg_session.sql(f"DROP TABLE {t}")
        assert not spark.catalog.tableExists(t)
    finally:
        for key in settings:
            iceberg_session.conf.unset(key)
