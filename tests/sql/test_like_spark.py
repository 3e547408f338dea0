"""The same calls on our frames and on Spark's must print the same."""

import datetime as dt
import math

import pytest

from firesteel.core.vectors import Vectors
from firesteel.sql import functions

ROWS = [
    (1, "oak", 1.5e7, True, dt.date(2024, 1, 2), [1.0, None]),
    (2, "a very long name\nin two lines", math.nan, None, None, []),
    (None, "oak", None, False, None, None),
    (4, "日本", -0.00025, True, None, [2.0]),
]
CALLS = {
    "show": lambda df, F: (df.show(), df.show(1, False), df.show(2, 3), df.show(2, vertical=True)),
    "empty": lambda df, F: df.filter("id > 9").show(),
    "schema": lambda df, F: (df.printSchema(), print(df, df.schema, df.schema.json())),
    "rows": lambda df, F: print(df.collect(), df.first().asDict(), df.head(2), df.count()),
    "pandas": lambda df, F: print(df.drop("v").toPandas(), df.toPandas().dtypes),
    "names": lambda df, F: df.withColumn("ID", df.id + 1).withColumnRenamed("X", "y").drop("no", "v").show(),
    "dropped": lambda df, F: df.select("Tree").filter(df.id > 1).orderBy(F.desc("id")).show(),
    "order": lambda df, F: df.orderBy(["tree", "x"], ascending=[False, True]).limit(3).show(),
    "group": lambda df, F: df.groupBy("tree").agg(F.mean("id"), F.countDistinct("ok")).sort("tree").show(),
    "count": lambda df, F: df.groupBy(df.id % 2).count().orderBy("count", "(id % 2)").show(),
    "union": lambda df, F: df.select("id", "v").union(df.select("x", "v")).show(),
    "dropna": lambda df, F: (df.dropna(subset="x").show(), df.dropna(thresh=6).show()),
    "fillna": lambda df, F: (df.fillna(0.5).show(), df.fillna({"ok": True}).printSchema()),
    "having": lambda df, F: df.sparkSession.sql(
        "WITH u AS (SELECT t.id, upper(tree) AS k FROM trees t) "
        "SELECT k, count(*) n FROM u GROUP BY 1 HAVING max(id) < 4 ORDER BY n DESC LIMIT 5"
    ).show(),
    "shadowed": lambda df, F: df.sparkSession.sql(
        "SELECT id + 1 AS id FROM trees GROUP BY id HAVING id > 2"
    ).show(),
    "zeros": lambda df, F: df.dropna(subset="id").select(df.id * -0.0).distinct().show(),
    "drop": lambda df, F: df.select(df.id, df.x.alias("id"), "ok").drop(df.id, F.col("OK")).show(),
    "describe": lambda df, F: (df.describe().show(truncate=12), df.limit(0).describe("id", "ok").show()),
    "summary": lambda df, F: (
        df.drop("x").summary().show(truncate=12),
        df.dropna(subset="x").summary("33%", "count_distinct").show(),
    ),
    "duplicates": lambda df, F: (
        df.coalesce(1).dropDuplicates(["tree"]).orderBy("id").show(),
        df.union(df).select("tree", "list").dropDuplicates().orderBy("tree", "list").show(),
    ),
    "nested": lambda df, F: (
        (pairs := df.select(F.struct("id", "v").alias("a"), F.array("v", "v").alias("b"))).show(
            truncate=False
        ),
        pairs.filter("a.id > 1").select("a.*", F.col("a.id"), pairs.b[0]).show(),
        pairs.selectExpr("a.*", "struct(*) as c").printSchema(),
    ),
    "parallelize": lambda df, F: (
        (rdd := df.sparkSession.sparkContext.parallelize(range(5), 2).filter(lambda x: x % 2)).count(),
        print(rdd.count(), rdd.first(), rdd.take(1), rdd.flatMap(lambda x: [x, x]).collect()),
        rdd.map(lambda x: (x, str(x))).toDF(["n", "text"]).show(),
        df.sparkSession.createDataFrame(rdd.map(lambda x: [x]), "n int").printSchema(),
    ),
    "distinct": lambda df, F: df.sparkSession.sql("SELECT DISTINCT ok FROM trees ORDER BY ok").show(),
}


def trees(session, vectors):
    cells = [vectors.dense(1, 1e-5), vectors.sparse(9, [1, 4], [2, 3]), None, vectors.dense(0, 0)]
    rows = [(*row, cell) for row, cell in zip(ROWS, cells)]
    frame = session.createDataFrame(rows, ["id", "tree", "x", "ok", "day", "list", "v"])
    frame.createOrReplaceTempView("trees")
    return frame


@pytest.mark.parametrize("name", CALLS)
def test_prints_what_spark_prints(spark, session, capsys, name):
    from pyspark.ml.linalg import Vectors as RealVectors
    from pyspark.sql import functions as real

    CALLS[name](trees(spark, RealVectors), real)
    expected = capsys.readouterr().out
    CALLS[name](trees(session, Vectors), functions)
    assert capsys.readouterr().out == expected


def test_csv_types_are_sparks(spark, session, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(
        "int,long,real,yes,blank,flag,day,time,,twice,Twice,none,spaced,gap\n"
        "007,1,1,Yes,1.5,true,2024-01-02,2024-01-02,#a,'x',1,, 1,NA\n"
        '-2,3000000000,1e3,No, ,FALSE,,2024-01-02 03:04:05,"b,c",y,NaN,"",2 ,3\n'
    )
    for options in ({}, {"header": True}, {"header": True, "inferSchema": True, "nullValue": "NA"}):
        ours, theirs = (each.read.csv(str(path), **options) for each in (session, spark))
        assert ours.dtypes == theirs.dtypes
        casts = [f"cast(`{name}` as string)" for name in ours.columns]
        assert ours.selectExpr(*casts).collect() == theirs.selectExpr(*casts).collect()


def test_reads_the_parquet_that_spark_writes(spark, session, tmp_path):
    from pyspark.ml.linalg import Vectors as RealVectors

    trees(spark, RealVectors).withMetadata("id", {"unit": "kg"}).write.parquet(str(tmp_path / "out"))
    ours, theirs = (each.read.parquet(str(tmp_path / "out")).orderBy("id") for each in (session, spark))
    assert ours.schema.jsonValue() == theirs.schema.jsonValue()
    assert repr(ours.collect()) == repr(theirs.collect())
