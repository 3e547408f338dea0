"""Hive tables read embedded, against what real Spark reads through the same metastore."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hive_metastore import ttypes

from firesteel.core.errors import AnalysisException
from firesteel.ml.feature import Imputer
from firesteel.ml.provenance import trainingSnapshot
from firesteel.sql import DataFrame
from firesteel.sql.catalogs.hive.metastore import Metastore
from tests.platform import hive_tables
from tests.platform.hive_tables import QUERIES, result
from tests.platform.services.iceberg import catalog_settings, runtime_jar
from tests.platform.services.metastore import write_hive_site
from tests.platform.services.process import LIGHT_JVM

ZONE = {"spark.sql.session.timeZone": "America/New_York"}
IO = "org.apache.hadoop.hive.ql.io"
PARQUET = f"{IO}.parquet.serde.ParquetHiveSerDe", f"{IO}.parquet.MapredParquetInputFormat"
TEXT = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", "org.apache.hadoop.mapred.TextInputFormat"


@pytest.fixture
def hive(session, metastore):
    for key, value in (settings := metastore.spark_settings | ZONE).items():
        session.conf.set(key, value)
    yield session
    for key in settings:
        session.conf.unset(key)
    session.catalog.dropTempView("parquet")


@pytest.fixture(scope="module")
def found(session, metastore, tmp_path_factory):
    """Hive's own formats keep times by the JVM's zone, so it is the session's."""
    folder = tmp_path_factory.mktemp("hive")
    for key, value in (named := catalog_settings("hms", type="hive", uri=metastore.uri)).items():
        session.conf.set(key, value)
    for action in ("createOrReplace", "append"):
        getattr(session.range(2).writeTo("hms.default.from_embedded"), action)()
    for key in named:
        session.conf.unset(key)
    settings = {
        **metastore.spark_settings,
        **ZONE,
        "spark.driver.extraClassPath": str(runtime_jar()),
        "spark.driver.extraJavaOptions": " ".join([*LIGHT_JVM, "-Duser.timezone=America/New_York"]),
        "spark.sql.catalog.spark_catalog": "org.apache.iceberg.spark.SparkSessionCatalog",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        **{f"spark.hadoop.hive.exec.{key}": str(folder / key) for key in ("scratchdir", "local.scratchdir")},
    }
    command = [sys.executable, hive_tables.__file__, folder, json.dumps(settings)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    return pickle.loads((folder / "found").read_bytes())


def register(client, location, columns, format=PARQUET, keys=(), **properties):
    """An external table as Hive would record it, with nothing of Spark's."""
    fields, keys = (
        [ttypes.FieldSchema(*column.split(" ", 1)) for column in each] for each in (columns, keys)
    )
    serde = ttypes.SerDeInfo(serializationLib=format[0], parameters={})
    sd = ttypes.StorageDescriptor(
        fields, str(location), format[1], f"{IO}.orc.OrcOutputFormat", serdeInfo=serde
    )
    parameters = {"EXTERNAL": "TRUE", **properties}
    name = f"t{uuid.uuid4().hex}"
    client.create_table(
        ttypes.Table(
            name, "default", sd=sd, partitionKeys=keys, parameters=parameters, tableType="EXTERNAL_TABLE"
        )
    )
    return name


@pytest.fixture
def client(hive):
    with Metastore() as connected:
        yield connected


@pytest.mark.parametrize("query", QUERIES)
def test_reads_what_spark_reads(hive, found, query):
    assert result(hive.sql(query)) == found[query]


def test_spark_reads_an_iceberg_table_that_was_written_embedded(found):
    assert found["SELECT * FROM default.from_embedded"] == ([("id", "bigint")], [["0"], ["0"], ["1"], ["1"]])


def test_a_view_keeps_its_tables_and_its_time_zone(hive, found):
    hive.range(1).createOrReplaceTempView("parquet")
    hive.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    hive.sql("USE shop")
    try:
        assert result(hive.table("recent")) == found["SELECT * FROM shop.recent"]
    finally:
        hive.sql("USE default")


def test_a_fit_on_spark_names_its_hive_table_and_writes_vectors_to_iceberg(hive, found):
    module, slope, intercept, (source,) = found["fit"]
    assert module.startswith("firesteel.")
    assert (slope, intercept) == pytest.approx((3, 1))
    assert (source.name, source.catalog) == ("shop.vectors", "spark_catalog")
    assert sorted(row.features for row in hive.table("shop.scores").collect()) == [[x] for x in range(5)]


def test_a_training_snapshot_is_found_in_the_catalog_that_iceberg_s_reader_implies(hive, found):
    (source,) = found["implied"]
    assert source.table == "default_iceberg.shop.frozen"
    rows = DataFrame(hive.range(2).selectExpr("double(id) x")._relation.read_from(source))
    try:
        assert trainingSnapshot(Imputer(inputCol="x", outputCol="y").fit(rows), spark=hive).collect() == [
            (1,)
        ]
    finally:
        for key in [key for key, _ in hive.conf.getAll() if "default_iceberg" in key]:
            hive.conf.unset(key)


def test_the_catalog_lists_tables_and_spares_them_from_writes(hive, found):
    assert {*hive_tables.TABLES} <= {table.name for table in hive.catalog.listTables("shop")}
    assert [c.name for c in hive.catalog.listColumns("shop.parts") if c.isPartition] == ["Place", "day"]
    with pytest.raises(AnalysisException, match="no table 'spark_catalog.shop.part'.*Did you mean 'parts'"):
        hive.table("shop.part")
    with pytest.raises(AnalysisException, match="shop.orc has no snapshots"):
        hive.read.option("snapshot-id", 1).table("shop.orc")
    rows = hive.table("shop.old")
    for write in (
        lambda: rows.write.insertInto("shop.old"),
        lambda: rows.write.saveAsTable("shop.old", mode="overwrite"),
        lambda: rows.writeTo("shop.old").using("iceberg").createOrReplace(),
        lambda: hive.sql("DROP TABLE shop.old"),
    ):
        with pytest.raises(AnalysisException, match="Hive"):
            write()
    assert result(hive.table("shop.old")) == found["SELECT * FROM shop.old"]
    rows.writeTo("shop.copy").using("iceberg").create()
    assert result(hive.table("shop.copy")) == found["SELECT * FROM shop.old"]


def test_a_filter_spares_the_other_partitions_any_look(hive, client, tmp_path):
    name = register(client, tmp_path, ["id bigint"], keys=["day int"])
    for day in range(3):
        client.append_partition("default", name, [str(day)])
        pq.write_table(pa.table({"ID": [day * 10]}), tmp_path / f"day={day}" / "0")
    (tmp_path / "day=1" / "0").write_text("damaged")
    (tmp_path / "day=9").mkdir()  # which the metastore does not list
    shutil.copy(tmp_path / "day=2" / "0", tmp_path / "day=9")
    assert hive.sql(f"SELECT sum(id) FROM {name} WHERE day > 1 AND id > 0").first()[0] == 20
    with pytest.raises(AnalysisException, match="day=1/0 cannot be read as Parquet"):
        hive.table(name).count()
    shutil.rmtree(tmp_path / "day=1")
    with pytest.warns(UserWarning, match="day=1, a folder of the Hive table .* is missing"):
        assert sorted(map(tuple, hive.table(name).collect())) == [(0, 0), (20, 2)]


def test_files_from_before_a_change_of_type_and_from_a_union(hive, client, tmp_path):
    (tmp_path / "HIVE_UNION_SUBDIR_1").mkdir()
    pq.write_table(pa.table({"n": pa.array([1], pa.int32()), "s": [b"a"]}), tmp_path / "0")
    pq.write_table(pa.table({"s": ["b"], "n": [2**40]}), tmp_path / "HIVE_UNION_SUBDIR_1" / "0")
    (tmp_path / "1").touch()
    rows = hive.table(register(client, tmp_path, ["n bigint", "s char(2)"])).collect()
    assert list(map(tuple, rows)) == [(1, "a "), (2**40, "b ")]
    with pytest.raises(AnalysisException, match="column 'n' .* is int, but .*/0 stores it as bigint"):
        hive.table(register(client, tmp_path, ["n int"])).collect()
    (tmp_path / "HIVE_UNION_SUBDIR_1").rename(tmp_path / "delta_1_1")
    with pytest.raises(AnalysisException, match="has files in the subfolder .*delta_1_1"):
        hive.table(register(client, tmp_path, ["n bigint"])).collect()


def test_what_the_metastore_refuses(hive):
    with pytest.raises(AnalysisException, match="CREATE NAMESPACE"):
        hive.range(1).writeTo("refusing.t").using("iceberg").create()
    for _ in range(2):
        hive.sql("CREATE DATABASE IF NOT EXISTS refusing")
    hive.range(1).writeTo("refusing.t").using("iceberg").create()
    with pytest.raises(AnalysisException, match="refusing"):
        hive.sql("DROP DATABASE refusing")
    with (
        pytest.raises(AnalysisException, match="failed: partition keys can not be changed"),
        Metastore() as client,
    ):
        record = client.get_table("refusing", "t")
        record.partitionKeys = [ttypes.FieldSchema("day", "int")]
        client.alter_table("refusing", "t", record)
    for statement in ("DROP TABLE refusing.t", "DROP DATABASE refusing", "DROP DATABASE IF EXISTS refusing"):
        hive.sql(statement)


def test_headers_and_footers_are_no_rows(hive, client, tmp_path):
    for number in range(2):
        (tmp_path / str(number)).write_text(f"name\n{number}\ntotal\n")
    skips = {"skip.header.line.count": "1", "skip.footer.line.count": "1"}
    assert [
        row.s for row in hive.table(register(client, tmp_path, ["s string"], TEXT, **skips)).collect()
    ] == ["0", "1"]


def test_what_could_be_misread_is_refused(hive, client, tmp_path):
    (tmp_path / "0.snappy").write_text("1")
    acid = register(client, tmp_path, ["n int"], (f"{IO}.orc.OrcSerde", f"{IO}.orc.OrcInputFormat"))
    record = client.get_table("default", acid)
    record.tableType, record.sd.bucketCols, record.sd.numBuckets = "MANAGED_TABLE", ["n"], 1
    record.parameters = {"transactional": "true"}
    client.alter_table("default", acid, record)
    for name, words in [
        (acid, "transactional"),
        (register(client, tmp_path, ["n int"], storage_handler="HBaseStorageHandler"), "HBaseStorageHandler"),
        (register(client, tmp_path, ["n int"], (PARQUET[0], "HoodieParquetInputFormat")), "HoodieParquet"),
        (register(client, tmp_path, ["n int"], **{"spark.sql.sources.provider": "delta"}), "'delta'"),
        (register(client, tmp_path, ["n uniontype<int,string>"]), "column 'n' .* uniontype"),
        (register(client, tmp_path, ["n int"], TEXT), "compression of .*0.snappy"),
    ]:
        with pytest.raises(AnalysisException, match=f"does not support .*{words}"):
            hive.table(name).collect()


def test_kerberos(secure_metastore, cluster, tmp_path):
    """Settings come from hive-site.xml, and the table is in a folder of HDFS that is the analyst's alone."""
    write_hive_site(tmp_path, secure_metastore.client_settings)
    folder = f"{cluster.uri}/user/analyst/{uuid.uuid4().hex}"
    start = """
from firesteel.sql import SparkSession
spark = SparkSession.builder.enableHiveSupport().getOrCreate()
"""

    def run(code, env):
        env = os.environ | env | {"HIVE_CONF_DIR": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", start + code], env=env, capture_output=True, text=True)
        return done.stdout + "".join(done.stderr.splitlines()[-1:])

    made = f"""
from tests.platform.test_hive import Metastore, register
spark.range(5).write.parquet({folder!r})
with Metastore() as client:
    print(name := register(client, {folder!r}, ["id bigint"]))
own = spark.table(name).writeTo(name + "_copy").tableProperty("location", {folder + "_copy"!r})
own.using("iceberg").create()
print(spark.sql(f"SELECT sum(id) FROM {{name}} JOIN {{name}}_copy USING (id)").first()[0])
"""
    name, total = run(made, cluster.env("analyst")).split(maxsplit=1)
    assert total.strip() == "10"
    both = f"""
spark.conf.set("spark.sql.catalog.hms.type", "hive")
for name in {name!r}, "hms.default.{name}_copy":
    try:
        spark.table(name)
    except Exception as error:
        print(error)
"""
    for env, words in [
        (cluster.env("guest"), ("denied access", "guest", "Ask its administrator")),
        (cluster.expired_env(), ("Kerberos cannot log in", "expired", "Run kinit")),
    ]:
        said = run(both, env).splitlines()
        assert len(said) == 2 and all(word in line for word in words for line in said), said
