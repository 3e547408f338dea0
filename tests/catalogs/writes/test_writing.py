"""Writing tables, checked by PyIceberg's reader and transforms. tests/platform compares with Spark."""

import datetime as dt
import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo

from firesteel.core.errors import FiresteelError
from firesteel.ml.linalg import Vectors
from firesteel.sql import Row
from firesteel.sql import functions as F
from tests.catalogs.writes.conftest import folder_of, opened, rows_of


def test_a_plain_table_needs_no_settings(lake, tmp_path, capsys):
    frame = lake.range(70_000).withColumn("odd name", F.col("id").cast("string"))
    frame.write.option("target-file-size-bytes", 1).saveAsTable("T")
    assert str(tmp_path) in capsys.readouterr().err
    assert lake.table("t").toArrow().to_pydict() == frame.toArrow().to_pydict()  # in order
    assert len(list(opened(tmp_path).scan().plan_files())) > 1
    lake.range(1).selectExpr("'x' AS `ODD NAME`", "-1 AS id").write.mode("append").saveAsTable("t")
    lake.range(5).write.mode("ignore").saveAsTable("t")
    assert opened(tmp_path).scan(row_filter="id < 0").to_arrow().to_pylist() == [{"id": -1, "odd name": "x"}]
    assert len(opened(tmp_path).snapshots()) == 2


def test_a_plain_table_gives_its_vectors_back(lake):
    frame = lake.createDataFrame([(Vectors.dense(1.0), 1.0), (None, 0.0)], ["v", "label"])
    frame = frame.withMetadata("label", {"ml_attr": {"type": "nominal", "vals": ["no", "yes"]}})
    for mode in ("overwrite", "append"):
        frame.write.saveAsTable("t", mode=mode)
    assert lake.table("t").schema == frame.schema and lake.table("t").collect() == 2 * frame.collect()
    frame.write.saveAsTable("t", "iceberg", "overwrite")
    assert lake.table("t").dtypes[0] == ("v", "array<double>")


def test_vectors_become_arrays_wherever_they_are(lake, tmp_path):
    dense, sparse = Vectors.dense(1.0, 2.0), Vectors.sparse(3, {1: 4.0})
    rows = [(dense, Row(v=sparse), [dense, None], {"k": sparse}), (None, None, None, None)]
    rows += [(sparse, Row(v=None), [], {"k": None})]
    lake.createDataFrame(rows, ["p", "s", "a", "m"]).writeTo("t").using("iceberg").create()
    full = [0.0, 4.0, 0.0]
    assert opened(tmp_path).scan().to_arrow().to_pydict() == {
        "p": [[1.0, 2.0], None, full],
        "s": [{"v": full}, None, {"v": None}],
        "a": [[[1.0, 2.0], None], None, []],
        "m": [[("k", full)], None, [("k", None)]],
    }
    huge = lake.createDataFrame([(Row(v=Vectors.sparse(1 << 30, {5: 1.0})),)], ["words"])
    with pytest.raises(FiresteelError, match="'words' holds sparse vectors of 1,073,741,824 slots"):
        huge.writeTo("t").createOrReplace()
    assert lake.table("t").count() == 3


def test_a_replacement_keeps_history_and_tags(lake, tmp_path):
    lake.sql("CREATE TABLE t USING iceberg PARTITIONED BY (k) AS SELECT id, id % 2 AS k FROM range(4)")
    lake.sql("ALTER TABLE t CREATE TAG `trained on` RETAIN 30 DAYS")
    first, before = opened(tmp_path).current_snapshot(), rows_of(lake.table("t"))
    lake.sql(
        "CREATE OR REPLACE TABLE t USING iceberg PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('a.b' = 'C') "
        "AS SELECT string(id) AS id, 1.5D AS x FROM t WHERE k = 1"
    )
    assert rows_of(lake.table("t")) == [("1", 1.5), ("3", 1.5)]
    moment = dt.datetime.fromtimestamp((first.timestamp_ms + 0.5) / 1000, dt.UTC)
    for past in (
        f"VERSION AS OF {first.snapshot_id}",
        "VERSION AS OF 'trained on'",
        f"TIMESTAMP AS OF '{moment}'",
    ):
        assert rows_of(lake.sql(f"SELECT o.* FROM spark_catalog.default.t {past} o WHERE id < 9")) == before
    table = opened(tmp_path)
    assert table.refs()["trained on"].max_ref_age_ms == 30 * 86_400_000 and table.properties["a.b"] == "C"
    [source] = json.loads(table.current_snapshot().summary["firesteel.sources"])["sources"]
    assert (source["name"], source["snapshotId"]) == ("default.t", first.snapshot_id)
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT * FROM t VERSION AS OF 'trained on'")
    assert rows_of(lake.table("t")) == before


@pytest.mark.parametrize(
    "by",
    [
        "years(ts), months(day), bucket(3, text)",
        "days(ts), truncate(1, text), truncate(50, n)",
        "hours(ts), bucket(2, money), bucket(2, day)",
        "day, text, money, s.flag",
        "ts, truncate(300, money), bucket(2, ts), bucket(3, n)",
    ],
)
def test_every_row_lies_in_its_partition(lake, tmp_path, by):
    draw = random.Random(by).choice
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
    times = [epoch + dt.timedelta(microseconds=n) for n in (0, -1, -86_400_000_000, -86_400_500_000, 1 << 50)]
    times += [epoch - dt.timedelta(days=1, microseconds=-500)]
    columns = [
        times,
        [t.date() for t in times],
        ["", "a/b", "é😀" * 40],
        [-51, 0, 7],
        [Decimal("-1.28"), Decimal(5)],
    ]
    rows = [(*(draw([*values, None]) for values in columns), (draw([True, False]),)) for _ in range(16)]
    rows += [(time, None, None, None, None, None) for time in times]
    kinds = "ts timestamp, day date, text string, n int, money decimal(6,2), s struct<flag: boolean>"
    lake.sql(
        f"CREATE TABLE t PARTITIONED BY ({by}) AS SELECT * FROM {{f}}", f=lake.createDataFrame(rows, kinds)
    )
    table, seen = opened(tmp_path), 0
    for task in table.scan().plan_files():
        stored = pa.parquet.read_table(task.file.file_path, partitioning=None).flatten()
        seen += len(stored)
        for place, field in enumerate(table.spec().fields):
            column = stored[table.schema().find_column_name(field.source_id)]
            column = (
                column.cast(f"int{column.type.bit_width}") if pa.types.is_temporal(column.type) else column
            )
            transform = field.transform.transform(table.schema().find_type(field.source_id))
            assert set(map(transform, column.to_pylist())) == {task.file.partition[place]}, field
    assert seen == len(rows)


def test_random_writes_leave_what_a_list_would(lake, tmp_path, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "0")  # so that partitions wait on disk
    draws, expected = random.Random(8), []
    lake.sql("CREATE TABLE t (n int, k string) PARTITIONED BY (k)")
    for step in range(12):
        new = [
            (draws.choice([None, *range(9)]), draws.choice(["a", "b", None]))
            for _ in range(draws.randrange(5))
        ]
        writer = lake.createDataFrame(new, "n int, k string").select("k", "n").writeTo("t")
        if step % 3 == 0:
            writer.append()
        elif step % 3 == 1:
            writer.overwrite(F.col("n") > 4)
            expected = [(n, k) for n, k in expected if n is None or n <= 4]
        else:
            writer.overwritePartitions()
            expected = [(n, k) for n, k in expected if k not in {k for _, k in new}]
        expected += new
        assert rows_of(lake.table("t")) == sorted(expected, key=repr)
        assert not expected or opened(tmp_path).current_snapshot().summary["total-records"] == str(
            len(expected)
        )


def test_bounds_hide_no_long_text(lake, tmp_path):
    long = "z" * 9000  # Parquet keeps no bounds for it.
    lake.range(140_000).select(F.when(F.col("id") == 139_999, long).otherwise("a").alias("s")).writeTo(
        "t"
    ).create()
    assert len(opened(tmp_path).scan(row_filter=EqualTo("s", long)).to_arrow()) == 1


def test_the_catalog_lists_and_finds(lake):
    lake.sql("CREATE DATABASE shop")
    lake.sql("CREATE NAMESPACE IF NOT EXISTS shop")
    lake.sql("USE shop")
    lake.sql("CREATE TABLE items (id int NOT NULL COMMENT 'the key') PARTITIONED BY (k string)")
    lake.range(2).writeTo("other.db.t").create()
    assert rows_of(lake.sql("SHOW DATABASES")) == [("default",), ("shop",)]
    assert rows_of(lake.sql("SHOW TABLES IN other.db LIKE 't'").filter("NOT isTemporary")) == [
        ("db", "t", False)
    ]
    assert [t.name for t in lake.catalog.listTables() if not t.isTemporary] == ["items"]
    assert [c[:5] for c in lake.catalog.listColumns("shop.items")] == [
        ("id", "the key", "int", False, False),
        ("k", None, "string", True, True),
    ]
    lake.sql("USE other")
    assert lake.catalog.currentCatalog() == "other" and lake.table("db.t").count() == 2
    lake.sql("DROP TABLE spark_catalog.shop.items")
    lake.sql("DROP TABLE IF EXISTS spark_catalog.shop.items")
    assert not lake.catalog.tableExists("spark_catalog.shop.items")
    lake.sql("DROP DATABASE spark_catalog.shop")
    assert not lake.catalog.databaseExists("spark_catalog.shop")


REFUSALS = {
    "s.range(1).writeTo('t').create()": "'spark_catalog.default.t' exists",
    "s.range(1).writeTo('tt').append()": "no table .*Did you mean 't'",
    "s.range(1).writeTo('u').replace()": "no table",
    "s.range(1).writeTo('t').append()": "no column 'id'",
    "s.sql('SELECT 1 n').writeTo('t').append()": "lacks the table's column 's'",
    "s.sql('SELECT 1 n, 2 N').writeTo('u').create()": "two columns are named",
    "s.sql('SELECT NULL n').writeTo('u').create()": "'n' is void",
    "s.range(1).writeTo('u').partitionedBy(F.days('id')).create()": r"days\(id\), as the column is long",
    "s.range(1).writeTo('u').partitionedBy(F.bucket(0, 'id'))": "size of bucket is 0",
    "s.range(1).writeTo('u').partitionedBy(F.col('id') + 1)": "cannot be partitioned by",
    "s.range(1).writeTo('u').partitionedBy('di').create()": "no column 'di' to partition by",
    "s.range(1).writeTo('u').using('delta').create()": "format 'delta'",
    "s.range(1).writeTo('u').tableProperty('format-version', 3).create()": "format-version is '3'",
    "s.range(1).writeTo('`../u`').create()": "not a table's name",
    "s.range(1).write.format('iceberg').save('/some/folder')": "not a path",
    "s.table('t').writeTo('t').option('branch', 'b').append()": "option branch",
    "s.table('t').writeTo('t').option('compression-codec', 'zip').append()": "compression is 'zip'",
    "s.table('t').writeTo('t').overwrite(F.col('m') > 1)": "no column 'm'",
    "s.table('t').write.partitionBy('n').mode('append').saveAsTable('t')": "partitionBy names",
    "s.range(1).write.insertInto('t')": "1 columns.*has 2",
    "s.sql('INSERT INTO t VALUES (3000000000, NULL)')": "'n' holds 3000000000",
    "s.sql('INSERT INTO t VALUES (NULL, NULL)')": "'n' holds null",
    "s.sql('INSERT INTO t VALUES (\"1\", NULL)')": "'n' is string, and the table's is int",
    "s.sql('INSERT INTO t VALUES (1, struct(1, 2))')": "2 columns",
    "s.sql('INSERT INTO t VALUES (1, struct(int(NULL)))')": "'s.x' holds null",
    "s.sql('INSERT INTO t (n, n) VALUES (1, 2)')": "twice",
    "s.sql('INSERT OVERWRITE t PARTITION (n = 1) VALUES (NULL)')": "no partition column 'n'",
    "s.sql('REPLACE TABLE u AS SELECT 1 n')": "no table",
    "s.sql('CREATE TABLE u STORED AS orc AS SELECT 1 n')": "STORED AS",
    "s.sql('CREATE TABLE u LIKE t')": "LIKE",
    "s.sql('CREATE TABLE u (n int DEFAULT 1)')": "DEFAULT",
    "s.sql('ALTER TABLE t CREATE TAG a AS OF VERSION 5')": "no snapshot 5",
    "s.sql('ALTER TABLE t CREATE TAG main')": "is a branch",
    "s.sql('ALTER TABLE t ADD COLUMN x int')": "does not support.*ALTER",
    "s.sql('DELETE FROM t')": "does not support.*DELETE",
    "s.sql('DROP DATABASE default')": "not empty",
    "s.sql('USE nowhere')": "no database 'nowhere'",
    "s.sql('SELECT * FROM t TIMESTAMP AS OF \"soon\"')": "is not a time",
}


def test_refusals_leave_no_trace(lake, tmp_path):
    lake.sql("CREATE TABLE t (n int NOT NULL, s struct<x: int NOT NULL>)")
    lake.sql("INSERT INTO t (n) VALUES (1.9)")
    files = sorted(filter(lambda path: path.is_file(), tmp_path.rglob("*")))
    for code, message in REFUSALS.items():
        with pytest.raises(FiresteelError, match=message):
            eval(code, {"s": lake, "F": F})
            pytest.fail(code)
    assert sorted(filter(lambda path: path.is_file(), tmp_path.rglob("*"))) == files
    assert rows_of(lake.table("t")) == [(1, None)] and folder_of(tmp_path).is_dir()


def test_a_partition_value_of_another_type_replaces_nothing(lake):
    lake.sql("CREATE TABLE t (n int, k int, day date) PARTITIONED BY (k, day)")
    lake.sql("INSERT INTO t PARTITION (k = NULL, day = '2020-01-31') VALUES (1)")
    for wrong in ("k = 'a', day", "k = 4294967297, day", "k = 1.5, day", "k, day = '2020-13-01'"):
        with pytest.raises(FiresteelError, match="the partition column .* is not"):
            lake.sql(f"INSERT OVERWRITE t PARTITION ({wrong}) VALUES (2, NULL)")
    assert rows_of(lake.table("t")) == [(1, None, dt.date(2020, 1, 31))]


def test_a_drop_spares_a_namespace_of_the_same_name(lake, tmp_path):
    for name in ("far.db.sales.daily", "far.db.sales", "far.db.other"):
        lake.range(2).writeTo(name).create()
    lake.sql("DROP TABLE far.db.sales"), lake.sql("DROP TABLE far.db.other")
    assert lake.table("far.db.sales.daily").count() == 2
    home = tmp_path / "iceberg/far/db"
    assert [*home.glob("*"), *home.glob("*/*")] == [home / "sales", home / "sales/daily"]


def test_set_shows_no_credential(lake):
    key = "spark.hadoop.fs.s3a.secret.key"
    try:
        assert [lake.sql(f"SET {each}").first().value for each in (f"{key} = hunter2", key)] == ["***"] * 2
        assert lake.conf.get(key) == "hunter2"
    finally:
        lake.conf.unset(key)
