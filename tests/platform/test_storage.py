"""Models and files on a Kerberos-secured HDFS and on S3."""

import os
import socket
import subprocess
import sys
import time
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from firesteel.core.errors import StorageError
from firesteel.sql import SparkSession
from firesteel.sql.settings import conf
from firesteel.store.filesystems import remote
from firesteel.store.filesystems.handler import _Reader
from firesteel.store.location import Location
from firesteel.store.settings import TIMEOUT
from tests.compare import OURS as ml
from tests.pipeline.stages import preparation, table
from tests.platform.services.hadoop_settings import as_xml
from tests.platform.services.process import HOST, free_port
from tests.store.writers import check_kills, check_race, save, tag_at

SECRET = "wJalr/XUtnFEMI+K7MDENG"


@pytest.fixture
def spark(monkeypatch):
    """The embedded session, even if an earlier test left a real one running."""
    monkeypatch.setattr(remote, "live_context", lambda: None)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    session = SparkSession.builder.getOrCreate()
    before = dict(conf.getAll())
    yield session
    for key in dict(conf.getAll()).keys() - before:
        conf.unset(key)


@pytest.fixture
def hdfs(as_analyst, spark):
    return f"hdfs:///models/{uuid.uuid4().hex}"


@pytest.fixture
def s3(object_store, spark, tmp_path, monkeypatch):
    keys = {
        "endpoint": object_store,
        "endpoint.region": "us-east-1",
        "access.key": "me",
        "secret.key": SECRET,
    }
    (tmp_path / "core-site.xml").write_text(as_xml({f"fs.s3a.{key}": value for key, value in keys.items()}))
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    return f"s3a://lake/{uuid.uuid4().hex}"


@pytest.fixture(params=["hdfs", "s3"])
def home(request):
    return request.getfixturevalue(request.param)


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def test_a_pipeline_is_saved_replaced_loaded_and_inspected(home):
    model = ml.Pipeline(stages=[*preparation(), ml.LogisticRegression()]).fit(table())
    save("old", path := f"{home}/a model #1")
    with pytest.raises(StorageError, match="already exists"):
        model.save(path)
    model.write().overwrite().save(path)
    assert ml.PipelineModel.load(path).transform(table()).equals(model.transform(table()))
    assert Location(home).names() == ["a model #1"]
    command = [sys.executable, "-m", "firesteel", "inspect", path]
    assert "LogisticRegressionModel" in subprocess.run(command, capture_output=True, text=True).stdout
    with pytest.raises(StorageError, match=f"there is no model at .*{home[-32:]}/none"):
        ml.PipelineModel.load(f"{home}/none")


def test_a_kill_midway_leaves_a_whole_model(home):
    check_kills(f"{home}/model", stride=3)


def test_writers_and_a_reader_at_once(home):
    check_race(f"{home}/model")


@pytest.mark.parametrize("home", ["s3"], indirect=True)
def test_a_save_that_ends_while_a_reader_follows_its_pointer(home, monkeypatch):
    save("old", f"{home}/model")
    (pointer := Location(home) / ".model.pending").write_bytes(b".model.draft")
    opened = Location.open

    def open_and_lose(self):
        file = opened(self)
        if self.name == pointer.name:
            pointer.delete()
        return file

    monkeypatch.setattr(Location, "open", open_and_lose)
    assert tag_at(f"{home}/model") == "old"


def test_a_search_keeps_its_scores(home):
    learner = ml.LinearRegression(featuresCol="v")
    grid = ml.ParamGridBuilder().addGrid(learner.regParam, [0.0, 1.0]).build()
    search = ml.CrossValidator(
        estimator=learner, estimatorParamMaps=grid, evaluator=ml.RegressionEvaluator(), checkpointDir=home
    )
    data = ml.VectorAssembler(inputCols=["x"], outputCol="v").transform(table())
    first, kept = search.fit(data), Location(home).inside(deep=True)
    assert search.fit(data).avgMetrics == first.avgMetrics
    assert len(kept) > 2 and Location(home).inside(deep=True) == kept  # A new fit would record new times.


def test_every_format_goes_there_and_back(home, spark):
    given = [(n, n / 4, f"shop {n % 3}") for n in range(50)]
    frame = spark.createDataFrame(given, "n int, x double, shop string")
    for format, options in {
        "parquet": {},
        "orc": {},
        "csv": {"header": True},
        "json": {"compression": "gzip"},
    }.items():
        frame.write.partitionBy("shop").save(f"{home}/{format}", format, **options)
        read = spark.read.load(f"{home}/{format}", format, inferSchema=True, **options)
        assert rows(read) == sorted(given, key=repr) and read.count() == 50, format
    assert spark.read.parquet(f"{home}/parq*/shop=shop {{0,1}}").count() == 34
    frame.select("shop").write.text(f"{home}/text")
    assert spark.sparkContext.textFile(f"{home}/text").collect() == [shop for *_, shop in given]
    Location(f"{home}/a.libsvm").write_bytes(b"1 1:2.5 3:1\n")
    assert list(spark.read.format("libsvm").load(f"{home}/a.libsvm").first().features) == [2.5, 0, 1]


def test_the_save_modes(home, spark):
    def write(mode, *given, **options):
        frame = spark.createDataFrame(given, "n int, day string")
        frame.write.options(**options).parquet(f"{home}/t", mode, "day")
        return rows(spark.read.parquet(f"{home}/t"))

    assert write("error", (1, "a"), (2, "b")) == write("ignore", (9, "a")) == [(1, "a"), (2, "b")]
    assert write("append", (3, "a")) == [(1, "a"), (2, "b"), (3, "a")]
    earlier = spark.read.parquet(f"{home}/t")
    assert write("overwrite", (4, "a"), partitionOverwriteMode="dynamic") == [(2, "b"), (4, "a")]
    with pytest.raises(StorageError, match="changed or gone"):
        earlier.collect()
    spark.read.parquet(f"{home}/t").filter("n = 4").write.parquet(f"{home}/t", "overwrite")
    assert rows(spark.read.parquet(f"{home}/t")) == [(4, "a")] and Location(home).names() == ["t"]


def test_a_query_reads_only_its_columns_and_row_groups(hdfs, spark, monkeypatch):
    draw = np.random.default_rng(0)
    data = pa.table({"n": np.arange(400_000), **{name: draw.random(400_000) for name in "abcd"}})
    with (file := Location(f"{hdfs}/wide.parquet")).create() as sink:
        pq.write_table(data, sink, row_group_size=40_000)
    frame, sizes, read = spark.read.parquet(file.uri), [], _Reader.read
    monkeypatch.setattr(_Reader, "read", lambda self, count: sizes.append(count) or read(self, count))
    total = frame.filter("n >= 360000").selectExpr("sum(a)").first()[0]
    assert total == pytest.approx(data["a"].to_numpy()[360_000:].sum())
    assert 0 < sum(sizes) < file.info().size / 10
    assert frame.toArrow().to_pydict() == data.to_pydict()


def test_a_name_service_fails_over_and_the_mask_is_applied(hdfs, as_analyst, spark):
    from hdfs_native import Client

    for key, value in {
        "dfs.nameservices": "pair",
        "dfs.ha.namenodes.pair": "down,up",
        "dfs.namenode.rpc-address.pair.down": f"{HOST}:{free_port()}",
        "dfs.namenode.rpc-address.pair.up": as_analyst.uri.removeprefix("hdfs://"),
        "fs.permissions.umask-mode": "027",
    }.items():
        spark.conf.set(f"spark.hadoop.{key}", value)
    save("a", hdfs.replace("///", "//pair/"))
    assert tag_at(hdfs) == "a"
    found = Client(as_analyst.uri).list_status(Location(hdfs).path, recursive=True)
    assert {(each.owner, each.isdir, each.permission) for each in found} == {
        ("analyst", True, 0o750),
        ("analyst", False, 0o640),
    }


def test_only_one_file_takes_a_new_name(hdfs, tmp_path):
    for folder in (Location(hdfs), Location(tmp_path)):
        for name in "ab":
            (folder / name).write_bytes(name.encode())
        assert [(folder / name).move_if_new(folder / "v1") for name in "ab"] == [True, False]
        assert (folder / "v1").read_bytes() == b"a" and sorted(folder.names()) == ["b", "v1"]


def refused(path, spark, message):
    """Every kind of call fails with the message, and soon."""
    for call in (lambda: save("a", path), lambda: tag_at(path), lambda: spark.read.parquet(path)):
        start = time.monotonic()
        with pytest.raises(StorageError, match=message) as caught:
            call()
        assert time.monotonic() - start < 15 and len(str(caught.value)) < 700
        assert SECRET not in str(caught.value) and "\n" not in str(caught.value)


def test_a_denied_path(hdfs, spark):
    refused(
        "hdfs:///user/guest/model",
        spark,
        "/user/guest/model.*Permission denied: user=analyst.*ask for access",
    )


def test_a_missing_or_expired_ticket(hdfs, as_analyst, spark, monkeypatch):
    for variables in (as_analyst.env(None), as_analyst.expired_env()):
        monkeypatch.setenv("KRB5CCNAME", variables["KRB5CCNAME"])
        refused(hdfs, spark, "Kerberos ticket is missing or has expired. Run kinit")


def test_a_name_node_that_is_down_or_silent(hdfs, spark):
    spark.conf.set(TIMEOUT, 0.3)
    with socket.create_server((HOST, 0)) as silent:
        refused(f"hdfs://{HOST}:{silent.getsockname()[1]}/a", spark, f"no answer came in 0.3 s.*{TIMEOUT}")
    spark.conf.set(TIMEOUT, 1)
    refused(f"hdfs://{HOST}:{free_port()}/a", spark, "refused.*that the server is running")


def test_keys_in_an_address_work_and_are_never_shown(s3, spark, monkeypatch):
    monkeypatch.setattr(remote, "_given_keys", {})
    save("a", keyed := s3.replace("s3a://", f"s3://me:{SECRET}@"))
    assert tag_at(keyed) == "a" and str(Location(keyed)) == s3.replace("s3a", "s3")
    spark.conf.set("spark.hadoop.fs.s3a.endpoint", f"http://{HOST}:{free_port()}")
    refused(keyed, spark, "s3://lake/.*that the server is running")


def test_a_reader_needs_no_rights_outside_the_models_prefix(s3, monkeypatch):
    """Moto enforces no rights, so the refusal is simulated."""
    save("a", s3)
    opened = Location.open

    def guarded(file):
        if file.below(Location(s3)) is None:
            raise OSError("AWS Error ACCESS_DENIED during HeadObject operation: No response body.")
        return opened(file)

    monkeypatch.setattr(Location, "open", guarded)
    assert tag_at(s3) == "a"


BESIDE_SPARK = """
import sys
sys.modules["hdfs_native"] = sys.modules["fsspec"] = None
from pyspark.ml import Pipeline, PipelineModel, feature
from pyspark.sql import SparkSession
import firesteel.ml as ours
from firesteel.core.errors import StorageError

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
home = {home!r}
def labels(kind, path):
    print(*kind.load(path).stages[0].labels)

labels(PipelineModel, home + "/embedded")
stage = feature.StringIndexerModel.from_labels(["mllib"], "a", "b")
PipelineModel([stage]).save(home + "/mllib")
labels(ours.PipelineModel, home + "/mllib")
plain = home.removeprefix("hdfs://") + "/beside"
for tag in ("first", "beside"):
    own = ours.feature.StringIndexerModel.from_labels([tag], "a", "b")
    ours.PipelineModel([own, stage]).write().overwrite().save(plain)
labels(PipelineModel, plain)
labels(ours.PipelineModel, plain)
try:
    own.save("hdfs:///user/guest/model")
except StorageError as error:
    print(error)
"""


def test_beside_spark_its_keytab_is_used_and_models_move_both_ways(hdfs, as_analyst):
    ml.PipelineModel([ml.StringIndexerModel.from_labels(["embedded"], "a", "b")]).save(f"{hdfs}/embedded")
    login = f"--principal {as_analyst.kdc.principal('analyst')} --keytab {as_analyst.kdc.keytab('analyst')}"
    done = subprocess.run(
        [sys.executable, "-c", BESIDE_SPARK.format(home=hdfs)],
        env=os.environ | as_analyst.env(None) | {"PYSPARK_SUBMIT_ARGS": f"{login} pyspark-shell"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    *tags, denial = done.stdout.splitlines()
    assert tags == ["embedded", "mllib", "beside", "beside"]
    assert "Permission denied: user=analyst" in denial and "ask for access" in denial
    assert ml.PipelineModel.load(f"{hdfs}/mllib").stages[0].labels == ["mllib"]
    assert Location(hdfs).names() == ["beside", "embedded", "mllib"]
