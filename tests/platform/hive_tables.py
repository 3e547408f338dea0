"""Run as a script on real Spark: makes tables in a metastore, and keeps what Spark reads from them."""

import gzip
import json
import pickle
import sys
from pathlib import Path

VALUES = """SELECT id, cast(id AS tinyint) Tiny, id % 2 = 0 flag, cast(id / 3 AS float) f, id / 7D d,
    cast(id * 1.25 AS decimal(9, 2)) small, cast(id AS decimal(30, 4)) big,
    if(id = 2, NULL, concat('é,', id)) Text,
    repeat('é', id) code, 'ab' word, date_add('2024-02-27', int(id)) day,
    timestamp_micros(1700000000123456 + id * 9000000000000) moment, binary('hi') bytes,
    if(id = 1, NULL, array_repeat(id, int(id))) list, map('k', id, 'n', NULL) pairs,
    named_struct('Inner', id, 'order', array('x', NULL)) nested FROM range(0, 4, 1, 1)"""
COLUMNS = """id bigint COMMENT 'the key', Tiny tinyint, flag boolean, f float, d double, small decimal(9, 2),
    big decimal(30, 4), Text string, code char(3), word varchar(5), day date, moment timestamp, bytes binary,
    list array<bigint>, pairs map<string, bigint>, nested struct<Inner: bigint, order: array<string>>"""
PARTS = """VALUES (1, 'a/b:c=d%e f', date'2024-01-01'), (2, '007', date'2024-01-02'), (3, NULL, NULL),
    (4, 'é', date'2024-01-02')"""
DIRTY = [
    "1|1.5|true|2024-01-02|2024-01-02 03:04:05.5|1.005|abcdef|1;2|a:1;a:2;b",
    r"\N|NA|TRUE|2024-1-2|2024-01-02|x|a\|b\\|;x|",
    " 2| 1e3 |1|2024|2024-01-02T03:04:05|1000|NA|NA|NA|more",
    "2.9|NaN|yes",
    "99999999999|-Infinity||||||",
    "",
]


def statements(folder):
    for kind in ("parquet", "orc", "textfile"):
        yield f"CREATE TABLE {kind} ({COLUMNS}) STORED AS {kind}"
        yield f"INSERT INTO {kind} {VALUES}"
        yield f"ALTER TABLE {kind} ADD COLUMNS (later int)"
    for kind in ("Parquet", "Orc"):  # Hive's own writers store several types otherwise.
        yield f"SET spark.sql.hive.convertMetastore{kind} = false"
        yield f"INSERT INTO {kind} SELECT *, 1 FROM ({VALUES})"
        yield f"RESET spark.sql.hive.convertMetastore{kind}"
    yield "CREATE TABLE parts (id int) PARTITIONED BY (Place string, day date) STORED AS parquet"
    yield f"INSERT INTO parts {PARTS}"
    yield f"INSERT OVERWRITE DIRECTORY '{folder}/else [where]' USING parquet SELECT 5 id"
    yield f"""ALTER TABLE parts ADD PARTITION (Place = 'far', day = '2024-01-03')
        LOCATION '{folder}/else [where]'"""
    yield f"""CREATE TABLE own USING csv OPTIONS (sep ';', header true) PARTITIONED BY (Place, day)
        AS FROM {PARTS} t(Id, Place, day) SELECT *"""
    yield "CREATE TABLE empty (id int) PARTITIONED BY (day date) STORED AS orc"
    yield rf"""CREATE EXTERNAL TABLE dirty (i int, d double, b boolean, day date, t timestamp,
        n decimal(4, 2), s varchar(4), l array<int>, m map<string, int>)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY ';'
        MAP KEYS TERMINATED BY ':' NULL DEFINED AS 'NA' LOCATION '{folder}/dirty'"""
    yield f"INSERT OVERWRITE DIRECTORY '{folder}/old' USING orc SELECT 1 _col0, 'x' _col1"
    yield f"CREATE EXTERNAL TABLE old (id bigint, s string, later int) STORED AS orc LOCATION '{folder}/old'"
    yield """CREATE VIEW recent (key, hour, place)
        AS WITH parts AS (SELECT * FROM parts WHERE day > '2024-01-01')
        SELECT id, hour(moment) h, Place FROM parts JOIN parquet USING (id)"""
    yield "CREATE TABLE frozen USING iceberg AS SELECT 1 id"


TABLES = "parquet orc textfile parts own empty dirty old recent frozen vectors".split()  # noqa: SIM905
QUERIES = [
    *(f"SELECT * FROM shop.{table}" for table in TABLES),
    "SELECT * FROM default.from_embedded",
    "SELECT count(*) FROM shop.orc UNION ALL SELECT count(later) FROM shop.old",
    "SELECT id FROM SHOP.Parquet WHERE code = 'é' OR code IN ('éé', 'aaaa ')",
    "SELECT place, sum(id) FROM shop.parts WHERE day >= '2024-01-02' OR place IS NULL GROUP BY 1",
]


def result(frame):
    """In a form that the two engines share."""

    def plain(value):
        if isinstance(value, dict):
            return sorted((key, plain(item)) for key, item in value.items())
        return list(map(plain, value)) if isinstance(value, tuple | list) else str(value)

    return frame.dtypes, sorted(map(plain, frame.collect()), key=str)


def main(folder, settings):
    from pyspark.ml.linalg import Vectors
    from pyspark.sql import SparkSession

    from firesteel.engine.past.sources import sources_of

    spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
    (folder / "dirty").mkdir()
    (folder / "dirty" / "rows.gz").write_bytes(gzip.compress("\n".join([*DIRTY, ""]).encode()))
    for statement in (
        "DROP DATABASE IF EXISTS shop CASCADE",
        "CREATE DATABASE shop",
        "USE shop",
        *statements(folder),
    ):
        spark.sql(statement)
    rows = [(3.0 * x + 1, Vectors.dense(x)) for x in range(5)]
    spark.createDataFrame(rows, ["label", "features"]).write.saveAsTable("vectors")
    found = {query: result(spark.sql(query)) for query in QUERIES}
    found["implied"] = sources_of(spark.read.format("iceberg").load("default_iceberg.shop.frozen"))
    (folder / "found").write_bytes(pickle.dumps(found | {"fit": fit_and_score(spark)}))


def fit_and_score(spark):
    import firesteel

    firesteel.install()
    from pyspark.ml.regression import LinearRegression

    from firesteel.ml.provenance import provenanceOf

    model = LinearRegression().fit(rows := spark.table("shop.vectors"))
    model.transform(rows).writeTo("shop.scores").using("iceberg").create()
    return type(model).__module__, model.coefficients[0], model.intercept, provenanceOf(model).sources


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
