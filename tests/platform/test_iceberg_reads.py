"""Tables that Spark's Iceberg runtime wrote read the same embedded."""

import datetime as dt
import time
import uuid

import pytest

from firesteel.core.errors import AnalysisException
from tests.catalogs.iceberg_reads.conftest import configured
from tests.platform.services.iceberg import TOKEN, catalog_settings

EVERY_TYPE = """SELECT id, id % 2 = 0 AS flag, int(id) AS n, float(id / 4) AS f, nullif(id, 2) / 3 AS x,
    cast(id / 8 AS decimal(7, 3)) AS small, cast(id * 1e15 AS decimal(30, 2)) AS large,
    date_add(DATE '1500-02-27', int(id)) AS day, timestamp_micros(id * 40000000001 - 9) AS at,
    cast(timestamp_seconds(id) AS timestamp_ntz) AS wall, concat('é', nullif(id, 1)) AS `a b.c`,
    binary(string(id)) AS bytes, if(id = 3, NULL, array(id, NULL)) AS list,
    if(id = 4, NULL, map('k', named_struct('v', id))) AS pairs,
    if(id = 0, NULL, named_struct('p', id, 'q', array(named_struct('r', string(id))))) AS nested
    FROM range(0, 6, 1, 1)"""
FORMAT = "write.format.default"


def created(name, query, properties, clause=""):
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    return f"CREATE TABLE {name} USING iceberg {clause} TBLPROPERTIES ({listed}) AS {query}"


@pytest.fixture
def run(iceberg_spark):
    def statements(*texts):
        for text in texts:
            iceberg_spark.spark.sql(text)

    return statements


@pytest.fixture
def same(iceberg_spark, iceberg_session):
    """Checks the schema and the rows of a query, and gives the rows."""

    def check(query, with_schema=True):
        theirs, ours = iceberg_spark.spark.sql(query), iceberg_session.sql(query)
        assert not with_schema or ours.schema.jsonValue() == theirs.schema.jsonValue()
        rows = [row.asDict(True) for row in ours.collect()]
        assert rows == [row.asDict(True) for row in theirs.collect()]
        return rows

    return check


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    """PySpark gives timestamps in the machine's zone, and Firesteel in the session's."""
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(("name", "format"), [("rest.reads.types", "parquet"), ("lake.reads.types", "orc")])
def test_every_type(run, same, name, format):
    run(f"CREATE NAMESPACE IF NOT EXISTS {name.rpartition('.')[0]}")
    run(created(name, EVERY_TYPE, {FORMAT: format}))
    assert len(same(f"SELECT * FROM {name}")) == 6
    assert len(same(f"SELECT small, day, at, wall, `a b.c` FROM {name} WHERE large > 0 AND x > 0.5")) == 3


def test_schemas_and_partitions_that_changed(run, same, iceberg_spark, iceberg_session):
    t = "lake.reads.evolved"
    run(
        f"""CREATE TABLE {t} (id int NOT NULL COMMENT 'the key', f float, d decimal(5, 2), gone string,
            zone string, at timestamp, s struct<a: int, b: string>, l array<struct<a: int, b: int>>,
            m map<string, struct<a: float>>)
            USING iceberg PARTITIONED BY (days(at), zone)""",
        f"""INSERT INTO {t} SELECT id, id / 2, id, 'old', 'z', timestamp_seconds(id * 50000 - 60000),
            (id, 'b'), array((id, -id)), map('k', struct(id)) FROM range(0, 4, 1, 1)""",
        f"ALTER TABLE {t} CREATE TAG first",
        f"ALTER TABLE {t} DROP PARTITION FIELD zone",
        f"ALTER TABLE {t} ADD PARTITION FIELD bucket(3, id)",
        f"ALTER TABLE {t} RENAME COLUMN gone TO kept",
        f"ALTER TABLE {t} ADD COLUMNS (gone string FIRST, s.c bigint, l.element.c string)",
        f"ALTER TABLE {t} DROP COLUMNS (s.b, l.element.a)",
        f"ALTER TABLE {t} ADD COLUMN s.b string",
        f"ALTER TABLE {t} RENAME COLUMN s.a TO z",
        *(
            f"ALTER TABLE {t} ALTER COLUMN {change}"
            for change in (
                "id TYPE bigint",
                "f TYPE double",
                "d TYPE decimal(20, 2)",
                "m.value.a TYPE double",
            )
        ),
        f"""INSERT INTO {t} SELECT 'new', id * 3000000000, id / 3, id * 1e9, 'kept', 'y',
            timestamp_seconds(id * 50000), (id, id, 'b'), array((id, 'c')), map('k', struct(id / 3))
            FROM range(4, 7, 1, 1)""",
    )
    assert len(same(f"SELECT * FROM {t} ORDER BY id")) == 7
    for where in ("id IN (2, 15000000000)", "at < '1970-01-01'", "f <= 1 AND d > 1.5 AND gone IS NULL"):
        assert same(f"SELECT id, kept, s.z FROM {t} WHERE {where} ORDER BY id", with_schema=False)
    history = same(f"SELECT * FROM {t}.history ORDER BY made_current_at", with_schema=False)
    moment = history[0]["made_current_at"] + dt.timedelta(milliseconds=1)
    for clause in (
        "VERSION AS OF 'first'",
        f"VERSION AS OF {history[0]['snapshot_id']}",
        f"TIMESTAMP AS OF '{moment}'",
    ):
        assert len(same(f"SELECT * FROM {t} {clause} WHERE gone = 'old' ORDER BY id")) == 4
    same(f"SELECT * FROM {t}.snapshots ORDER BY committed_at", with_schema=False)
    same(f"SELECT * FROM {t}.refs ORDER BY name", with_schema=False)
    files = (
        "content, file_path, file_format, spec_id, partition, record_count, null_value_counts, "
        "split_offsets, file_size_in_bytes"
    )
    same(f"SELECT {files} FROM {t}.files ORDER BY file_path", with_schema=False)
    by_path = iceberg_session.read.format("iceberg").load(f"{iceberg_spark.warehouse}/reads/evolved#history")
    assert by_path.count() == 2
    run(f"ALTER TABLE {t} DROP TAG first")
    spark = iceberg_spark.spark
    table = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, t)
    table.expireSnapshots().expireSnapshotId(history[0]["snapshot_id"]).commit()
    with pytest.raises(AnalysisException, match=f"may have expired.* It has {history[1]['snapshot_id']}"):
        iceberg_session.read.option("snapshot-id", history[0]["snapshot_id"]).table(t)


@pytest.mark.parametrize(
    ("version", "format", "granularity"),
    [(2, "parquet", "partition"), (2, "orc", "file"), (3, "parquet", "file")],
)
def test_rows_that_were_deleted_by_position(run, same, iceberg_session, version, format, granularity):
    t = f"lake.reads.deleted_{version}_{format}"
    properties = {
        "format-version": version,
        FORMAT: format,
        "write.delete.granularity": granularity,
    }
    properties |= {"write.delete.mode": "merge-on-read", "write.update.mode": "merge-on-read"}
    rows = "SELECT id, id % 2 AS part, id AS x FROM range({}, 1, 1)"
    run(
        created(t, rows.format("0, 70000"), properties, "PARTITIONED BY (part)"),
        f"INSERT INTO {t} {rows.format('70000, 70100')}",
        f"DELETE FROM {t} WHERE id % 7 = 0",
        f"UPDATE {t} SET x = -x WHERE id % 1000 = 1",
    )
    kinds = {row[0] for row in iceberg_session.table(f"{t}.delete_files").select("file_format").collect()}
    assert kinds == {"PUFFIN" if version == 3 else format.upper()}
    assert iceberg_session.table(t).count() == sum(n % 7 > 0 for n in range(70100))
    same(
        f"SELECT part, sum(x), sum(id * id) FROM {t} WHERE id > 50 GROUP BY part ORDER BY part",
        with_schema=False,
    )


def delete_equal(spark, name, rows):
    """As Flink does. Spark reads such deletes but does not write them, so this uses Iceberg's Java API."""
    gateway, iceberg = spark.sparkContext._gateway, spark._jvm.org.apache.iceberg
    table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
    columns, numbers = table.schema().select(list(rows[0])), gateway.new_array(gateway.jvm.int, len(rows[0]))
    for place, column in enumerate(rows[0]):
        numbers[place] = columns.findField(column).fieldId()
    factory = iceberg.data.GenericAppenderFactory(table.schema(), table.spec(), numbers, columns, None)
    file = iceberg.io.OutputFileFactory.builderFor(table, 1, 1).build().newOutputFile()
    writer = factory.newEqDeleteWriter(file, iceberg.FileFormat.PARQUET, None)
    for row in rows:
        record = iceberg.data.GenericRecord.create(columns)
        for column, value in row.items():
            record.setField(column, value)
        writer.write(record)
    writer.close()
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()


def test_rows_that_were_deleted_by_equality(run, same, iceberg_spark, iceberg_session):
    t, spark = "lake.reads.upserted", iceberg_spark.spark
    run(
        created(
            t, "VALUES (1, 'a'), (1, NULL), (2, 'a'), (3, 'c'), (4, 'd') AS v(id, s)", {FORMAT: "parquet"}
        )
    )
    delete_equal(spark, t, [{"id": 1, "s": None}, {"id": 2, "s": "b"}, {"id": 4, "s": "d"}])
    delete_equal(spark, t, [{"s": "c"}])
    run(f"INSERT INTO {t} VALUES (3, 'c')")
    rows = same(f"SELECT * FROM {t} ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [(1, "a"), (2, "a"), (3, "c")]
    run(f"ALTER TABLE {t} DROP COLUMN s")
    assert sorted(row.id for row in iceberg_session.table(t).collect()) == [1, 2, 3]


def test_files_that_were_added_from_a_partitioned_folder(run, same, iceberg_spark, tmp_path):
    t, rows = (
        "lake.reads.added",
        "SELECT id, date_add(DATE '2024-01-01', int(id % 2)) AS day, timestamp_seconds(id) AS at",
    )
    iceberg_spark.spark.sql(f"{rows} FROM range(0, 4, 1, 1)").write.partitionBy("day").parquet(
        f"{tmp_path}/plain"
    )
    run(
        f"CREATE TABLE {t} (id bigint, day date, at timestamp) USING iceberg PARTITIONED BY (day)",
        f"CALL lake.system.add_files('reads.added', '`parquet`.`{tmp_path}/plain`')",
    )
    assert len(same(f"SELECT * FROM {t} WHERE day = '2024-01-02' ORDER BY id")) == 2


@pytest.mark.parametrize(
    ("format", "value", "message"),
    [("avro", "1", "Avro files"), ("orc", "TIMESTAMP '9999-12-31'", "after 2261")],
)
def test_what_cannot_be_read_is_refused(run, iceberg_session, format, value, message):
    t = f"lake.reads.refused_{format}"
    run(created(t, f"SELECT {value} AS x", {FORMAT: format}))
    with pytest.raises(AnalysisException, match=f"does not support.*{message}"):
        iceberg_session.table(t).collect()


def test_the_real_server_s_refusals(iceberg_session, iceberg_rest):
    with pytest.raises(
        AnalysisException, match=f"no table 'rest.none.t' in the rest catalog 'rest' at {iceberg_rest}"
    ):
        iceberg_session.table("rest.none.t")
    settings = catalog_settings("stranger", type="rest", uri=iceberg_rest, token="a wrong one")
    with configured(iceberg_session, settings), pytest.raises(AnalysisException, match="refused the login"):
        iceberg_session.table("stranger.reads.types")


def test_files_on_s3_by_iceberg_s_own_settings(iceberg_session, iceberg_rest, object_store):
    keys = {"s3.endpoint": object_store, "s3.access-key-id": "id", "s3.secret-access-key": "made-up"}
    keys |= {"client.region": "us-east-1", "s3.path-style-access": "true"}
    settings = catalog_settings("cloud", type="rest", uri=iceberg_rest, token=TOKEN, **keys)
    settings |= catalog_settings("bucket", type="hadoop", warehouse="s3://lake/iceberg", **keys)
    with configured(iceberg_session, settings):
        rows, t = iceberg_session.range(5), "cloud.on_s3.t"
        rows.writeTo(t).tableProperty("write.data.path", "s3://lake/iceberg-data").create()
        assert iceberg_session.table(f"{t}.files").first().file_path.startswith("s3://lake/")
        assert iceberg_session.table(t).collect() == rows.collect()
        assert iceberg_session.sql(f"SELECT sum(id) FROM {t} WHERE id > 2").first()[0] == 7
        with pytest.raises(AnalysisException, match="two writers could overwrite"):
            rows.writeTo("bucket.db.t").create()


ON_HDFS = """
from firesteel.sql import SparkSession
spark = SparkSession.builder.config(map={settings}).getOrCreate()
try:
    {work}
except Exception as error:
    print(error)
"""


def test_a_hadoop_catalog_on_hdfs(cluster):
    def seen_by(user, work):
        return cluster.python(ON_HDFS.format(settings=settings, work=work), user)

    settings = catalog_settings("far", type="hadoop", warehouse=f"hdfs:///user/analyst/{uuid.uuid4()}")
    write = "t = 'far.db.t'; spark.range(3).writeTo(t).create(); spark.range(3, 9).writeTo(t).append()"
    read = "print(spark.sql('SELECT sum(id) FROM far.db.t WHERE id > 1').first()[0])"
    assert seen_by("analyst", f"{write}; {read}").split() == ["35"]
    assert "denied" in seen_by("guest", read)
    assert "kinit" in seen_by(None, read)
