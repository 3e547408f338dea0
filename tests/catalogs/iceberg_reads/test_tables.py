"""Names, time travel, evolved schemas, and files that are not as the table says."""

import datetime as dt
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import types
from pyiceberg.schema import Schema

from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.sql import functions as F
from firesteel.sql.catalogs.lookup import catalog_of
from firesteel.sql.catalogs.travel import epoch_millis


def numbers(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


def listed(frame):
    return [row[0] for row in frame.collect()]


@pytest.fixture(scope="module")
def past(lake):
    table = lake.create_table("db.past", numbers().schema)
    table.append(numbers(1, 2))
    first = table.current_snapshot()
    table.manage_snapshots().create_tag(first.snapshot_id, "v1").create_branch(
        first.snapshot_id, "b"
    ).commit()
    time.sleep(0.002)
    with table.update_schema() as update:
        update.rename_column("id", "key")
    table.append(numbers(3).rename_columns(["key"]))
    return SimpleNamespace(table=table, id=first.snapshot_id, millis=first.timestamp_ms)


def test_every_way_to_name_the_past(session, past):
    moment = dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(milliseconds=past.millis)
    in_tokyo = (moment + dt.timedelta(hours=9)).replace(tzinfo=None)
    times = [("as-of-timestamp", each) for each in (past.millis, moment.isoformat(), in_tokyo)]
    options = [("snapshot-id", past.id), ("tag", "v1"), ("versionAsOf", "v1"), *times]
    frames = [session.read.option(*option).table("lake.db.past") for option in options]
    for name in ("lake.db.past", past.table.location(), past.table.metadata_location):
        frames.append(session.read.format("iceberg").option("snapshot-id", past.id).load(name))
    for clause in (f"VERSION AS OF {past.id}", "VERSION AS OF 'v1'", f"TIMESTAMP AS OF '{in_tokyo}'"):
        frames.append(session.sql(f"SELECT * FROM lake.db.past {clause}"))
    frames += [session.table(f"lake.db.past.{last}") for last in ("tag_v1", f"snapshot_id_{past.id}")]
    for frame in frames:
        assert (frame.columns, listed(frame)) == (["id"], [1, 2])
        assert frame._relation.sources()[0].snapshotId == past.id
    branch = session.read.option("branch", "b").table("lake.db.past")
    assert (branch.columns, listed(branch)) == (["key"], [1, 2])
    assert listed(session.table("lake.db.past").select("past.key")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snapshot-id": 7}, r"no snapshot 7\. It may have expired.* It has {id} \(20"),
        ({"as-of-timestamp": "2001-01-01T00:00Z"}, r"as old as 2001-01-01T00:00:00.000Z.* It has {id}"),
        ({"as-of-timestamp": 1_700_000_000}, "milliseconds, not seconds"),
        ({"as-of-timestamp": "yesterday"}, "'yesterday'. Pass epoch milliseconds"),
        ({"snapshot-id": "1.5e18"}, "Pass a whole number"),
        ({"tag": "v2"}, "no branch or tag 'v2'.*'v1'"),
        ({"tag": "v1", "snapshot-id": 1}, "Pass only one"),
        ({"start-snapshot-id": 1}, "does not support the Iceberg option start-snapshot-id"),
    ],
)
def test_a_past_that_is_not_there(session, past, options, message):
    with pytest.raises((AnalysisException, IllegalArgumentException), match=message.format(id=past.id)):
        session.read.options(**options).table("lake.db.past")


def test_a_time_with_an_offset_ignores_the_zone():
    for text in (
        "2024-03-01T01:00:00.123+01:00",
        "2024-03-01 00:00:00.123456Z",
        "2024-03-01 00:00:00.123 UTC",
    ):
        assert epoch_millis(text, dt.timezone(dt.timedelta(hours=5))) == 19783 * 86_400_000 + 123


def test_a_frame_keeps_its_snapshot_and_a_view_follows_the_table(session, lake):
    table = lake.create_table("db.growing", numbers().schema)
    empty = session.table("lake.db.growing")
    table.append(numbers(1))
    frame = session.table("lake.db.growing")
    session.sql("CREATE OR REPLACE TEMP VIEW growing AS SELECT * FROM lake.db.growing")
    table.append(numbers(2))
    assert (listed(empty), listed(frame), listed(session.table("growing"))) == ([], [1], [1, 2])
    assert empty.where("id > 0").groupBy().count().first()[0] == 0
    with pytest.raises(AnalysisException, match="is a view, so it has no past"):
        session.read.option("snapshot-id", 1).table("growing")
    session.catalog.dropTempView("growing")


def test_names(session, past, setting, tmp_path):
    with pytest.raises(AnalysisException, match=r"no table 'lake.db.pasts' in the hadoop .* mean 'past'"):
        session.table("lake.db.pasts")
    with pytest.raises(AnalysisException, match="namespace 'dbb' is missing.* mean 'db'"):
        session.table("lake.dbb.past")
    with pytest.raises(AnalysisException, match="'..' cannot name a folder"):
        session.table("lake.`..`.past")
    with pytest.raises(AnalysisException, match="no Iceberg table at"):
        session.read.format("iceberg").load(str(tmp_path))
    setting({"spark.sql.defaultCatalog": "lake", "spark.sql.catalog.lake.default-namespace": "db"})
    assert [session.table(name).count() for name in ("past", "db.past", "`db`.`past`.history")] == [3, 3, 2]


def test_a_catalog_with_no_settings_is_local(session, setting, tmp_path):
    setting({"spark.sql.warehouse.dir": tmp_path})
    with pytest.raises(AnalysisException, match=r"no settings.*Set spark.sql.catalog.mine"):
        session.table("mine.db.t")
    assert not list(tmp_path.iterdir())
    with catalog_of("mine").calling() as client:
        client.create_table("db.t", numbers().schema).append(numbers(4))
    assert listed(session.table("Mine.DB.T")) == [4]
    assert listed(session.read.format("iceberg").load(f"{tmp_path}/iceberg/mine/db/t")) == [4]


def test_the_session_s_catalog_as_the_quick_start_sets_it(session, setting, tmp_path):
    own = "spark.sql.catalog.spark_catalog"
    setting({own: "org.apache.iceberg.spark.SparkSessionCatalog", f"{own}.type": "hive"})
    setting({"spark.sql.warehouse.dir": tmp_path})
    with catalog_of("spark_catalog").calling() as client:
        client.create_table("default.t", numbers().schema).append(numbers(4, 5))
    assert [session.table(name).count() for name in ("t", "default.t", "default.t.snapshots")] == [2, 2, 1]


def test_settings_from_spark_defaults_and_the_command_line(past, script, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.master yarn\nspark.sql.catalog.far  org.apache.iceberg.spark.SparkCatalog\n"
        "spark.sql.catalog.far.type=hadoop\nspark.sql.catalog.far.warehouse /nowhere\n"
    )
    job = script(
        "from pyspark.sql import SparkSession\n"
        "print(SparkSession.builder.getOrCreate().table('far.db.past').count())"
    )
    given = f"spark.sql.catalog.far.warehouse={Path(past.table.location()).parents[1]}"
    command = [sys.executable, "-m", "firesteel", "run", "--conf", given, job]
    done = subprocess.run(
        command, env=os.environ | {"SPARK_CONF_DIR": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.stdout == "3\n", done.stderr


def test_columns_follow_their_ids(session, lake):
    table = lake.create_table("db.swapped", pa.schema({"a": pa.int32(), "b": pa.int32(), "c": pa.string()}))
    table.append(pa.Table.from_pylist([{"a": 1, "b": 2, "c": "old"}], table.schema().as_arrow()))
    for old, new in (("a", "t"), ("b", "a"), ("t", "b")):
        table.update_schema().rename_column(old, new).commit()
    table.update_schema().delete_column("c").commit()
    table.update_schema().add_column("c", types.StringType()).commit()
    table.append(pa.Table.from_pylist([{"b": 10, "a": 20, "c": "new"}], table.schema().as_arrow()))
    frame = session.table("lake.db.swapped")
    assert list(map(tuple, frame.collect())) == [(1, 2, None), (10, 20, "new")]
    assert tuple(frame.agg(F.sum("a"), F.sum("b")).first()) == (22, 11)
    assert listed(frame.where("a = 2 AND c IS NULL")) == [1]


def test_types_that_spark_lacks(session, lake):
    kinds = [types.UUIDType(), types.TimeType(), types.FixedType(2)]
    table = lake.create_table(
        "db.odd", Schema(*(types.NestedField(n, f"c{n}", k) for n, k in enumerate(kinds, 1)))
    )
    key = uuid.UUID(int=255)
    columns = [
        pa.array([key.bytes, None], pa.binary(16)).cast(pa.uuid()),
        [dt.time(1, 2, 3, 4), None],
        [b"ab", None],
    ]
    table.append(pa.table(columns, table.schema().as_arrow()))
    frame = session.table("lake.db.odd")
    assert list(map(tuple, frame.collect())) == [(str(key), "01:02:03.000004", b"ab"), (None, None, None)]
    assert frame.where(F.col("c1") == str(key)).count() == 1


def test_files_without_ids_follow_the_name_mapping(session, lake, tmp_path):
    rows = pa.table({"s": [{"x": 1, "y": "a"}], "id": [5]})
    pq.write_table(rows, tmp_path / "plain.parquet")
    table = lake.create_table("db.added", rows.select(["id", "s"]).schema)
    table.add_files([str(tmp_path / "plain.parquet")])
    table.update_schema().rename_column("id", "key").rename_column(("s", "x"), "z").commit()
    assert session.table("lake.db.added").first().asDict(True) == {"key": 5, "s": {"z": 1, "y": "a"}}
    table.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
    with pytest.raises(AnalysisException, match="have no field ids"):
        session.table("lake.db.added").collect()


@pytest.mark.parametrize(
    "pattern", ["data/*.parquet", "metadata/*-m0.avro", "metadata/snap-*", "metadata/v2.*"]
)
def test_a_file_that_is_cut_short_is_an_error(session, lake, pattern):
    table = lake.create_table(name := f"db.cut_{uuid.uuid4().hex}", numbers().schema)
    table.append(numbers(1))
    [file] = Path(table.location()).glob(pattern)
    content = file.read_bytes()
    for size in (0, 10, len(content) // 2, len(content) - 20):
        file.write_bytes(content[:size])
        with pytest.raises(AnalysisException, match="cannot (be )?read|damaged"):
            session.table(f"lake.{name}").collect()


def test_a_table_cannot_name_a_class_to_import(session, lake):
    lake.create_table("db.named", numbers().schema, properties={"py-io-impl": "no_such.Class"}).append(
        numbers(1)
    )
    assert session.table("lake.db.named").count() == 1


def test_large_and_small_files_on_any_number_of_threads(session, lake, monkeypatch):
    kinds = {"id": pa.int64(), "pairs": pa.map_(pa.string(), pa.int64()), "list": pa.list_(pa.int64())}
    rows = [{"id": n, "pairs": [("k", n)] if n % 3 else None, "list": [n] * (n % 2)} for n in range(20_030)]
    rows = pa.Table.from_pylist(rows, pa.schema(kinds))
    table = lake.create_table("db.sizes", rows.schema, properties={"format-version": "1"})
    for start, length in ((0, 10), (10, 20_000), (20_010, 10), (20_020, 10)):
        table.append(rows.slice(start, length))
    draws = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found = session.table("lake.db.sizes").withColumn("draw", F.rand(1)).toArrow()
        assert found.drop_columns("draw").cast(rows.schema).equals(rows)
        draws.append(found["draw"])
    assert draws[0] == draws[1]


def test_a_column_s_initial_default(session, lake):
    table = lake.create_table("db.defaults", numbers().schema)
    table.append(numbers(1))
    table.update_schema().add_column("day", types.DateType(), default_value=dt.date(2020, 2, 3)).commit()
    assert listed(session.table("lake.db.defaults").where("day > '2020-01-01'").select("day")) == [
        dt.date(2020, 2, 3)
    ]


def test_a_table_s_sources_are_those_of_the_rows_that_it_holds(session, lake):
    def made_from():
        return {each.name for each in session.table("lake.db.fed")._relation.sources()[0].sources}

    for name in ("db.early", "db.late"):
        lake.create_table(name, numbers().schema).append(numbers(1, 2))
    session.table("lake.db.early").writeTo("lake.db.fed").create()
    session.table("lake.db.late").where("id = 2").writeTo("lake.db.fed").overwrite(F.col("id") == 2)
    assert made_from() == {"db.early", "db.late"}  # The only file was written again, with row 1 in it.
    lake.load_table("db.fed").overwrite(numbers(7))  # by a writer that records nothing
    assert made_from() == set()
