"""The platform example, from raw tables to lineage: embedded, and on YARN in both deploy modes."""

import json
import re
import uuid
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

from tests.platform.services.atlas import PASSWORD, USER
from tests.platform.services.iceberg import EXTENSIONS, catalog_settings, runtime_jar

ROOT = Path(__file__).parents[2]
EXAMPLE, FLIGHTS = ROOT / "examples/platform_pipeline.py", ROOT / "data/flights.parquet"
LOGIN = {"ATLAS_USER": USER, "ATLAS_PASSWORD": PASSWORD}
ELASTIC = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.initialExecutors": 0,
    "spark.dynamicAllocation.maxExecutors": 2,
    "spark.dynamicAllocation.shuffleTracking.enabled": "true",
    "spark.firesteel.collectLimit": 0,
}


def check(done, atlas):
    assert done.code == 0, str(done)
    days = pd.read_parquet(FLIGHTS).dropna(subset="arrival_delay")["date"]
    last = {span: (days > date(2013, 12, 31) - timedelta(span)).sum() for span in (30, 180)}
    assert f"Trained on {last[180] - last[30]} flights\nScored {last[30]} flights\n" in done.printed
    assert float(re.search(r"AUC (\S+)", done.printed)[1]) > 0.55
    assert PASSWORD not in done.printed + done.log

    def upstream(name):
        found = (guid for guid, each in atlas.entities.items() if each["attributes"]["qualifiedName"] == name)
        return atlas.upstream(next(found))

    (model,) = (guid for guid, each in atlas.entities.items() if each["typeName"] == "spark_ml_model")
    (features,) = atlas.upstream(model)
    assert "airline.features" in features
    assert {re.search(r"airline\.(\w+)", name)[1] for name in upstream(features)} == {"flights", "routes"}


@pytest.fixture
def model():
    return f"hdfs:///models/{uuid.uuid4()}"


def test_embedded(command, cluster, atlas, model):
    check(command("run", EXAMPLE, FLIGHTS, model, atlas.url, env=cluster.env() | LOGIN), atlas)


@pytest.mark.parametrize(
    ("mode", "settings"), [("cluster", ELASTIC), ("client", {"spark.executor.instances": 1})]
)
def test_on_yarn(submit, cluster, secure_metastore, atlas, model, mode, settings):
    catalog = catalog_settings("hive_catalog", type="hive", uri=secure_metastore.uri)
    settings = settings | catalog | secure_metastore.spark_settings | {"spark.sql.extensions": EXTENSIONS}
    options = ["--queue", "ml", "--jars", f"local:{runtime_jar()}"]
    job = [EXAMPLE, FLIGHTS.as_uri(), model, atlas.url]
    check(submit(mode, *options, *job, keytab=mode == "cluster", settings=settings, variables=LOGIN), atlas)

    # The embedded engine, with no JVM, reads what Spark wrote.
    code = f"""
import json
from firesteel.ml import PipelineModel
from firesteel.ml.provenance import trainingSnapshot
from firesteel.sql import SparkSession

spark = SparkSession.builder.config(map={catalog | secure_metastore.spark_settings}).getOrCreate()
recent = spark.table("hive_catalog.airline.features").where("day > date_sub(current_date(), 30)")
frames = spark.table("hive_catalog.airline.scores"), PipelineModel.load({model!r}).transform(recent)
print(json.dumps([sorted(row[0][1] for row in frame.select("probability").collect()) for frame in frames]))
assert trainingSnapshot({model!r}).where("day > date_sub(current_date(), 30)").count() == 0
"""
    stored, again = json.loads(cluster.python(code).splitlines()[-1])
    assert len(stored) > 20000 and stored == pytest.approx(again, abs=1e-9)
