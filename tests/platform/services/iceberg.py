"""Iceberg's REST server, and a real Spark with Iceberg's runtime."""

from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from tests.platform.services.jars import jars, spark_jars
from tests.platform.services.process import HOST, free_port, java, serving

VERSION = "1.10.0"
TOKEN = "token-of-the-tests"
CATALOG = "org.apache.iceberg.spark.SparkCatalog"
EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


def runtime_jar() -> Path:
    return jars(f"org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:{VERSION}")[0]


def catalog_settings(name: str, **settings: object) -> dict[str, str]:
    own = {f"spark.sql.catalog.{name}.{key}": str(value) for key, value in settings.items()}
    # Spark would not see another writer's commit for 30 seconds.
    return {f"spark.sql.catalog.{name}": CATALOG, f"spark.sql.catalog.{name}.cache-enabled": "false", **own}


@contextmanager
def running_rest(folder: Path):
    classpath = jars(
        f"org.apache.iceberg:iceberg-core:{VERSION}",
        f"org.apache.iceberg:iceberg-core:{VERSION}:tests",
        "org.eclipse.jetty:jetty-servlet:11.0.24",
        "org.xerial:sqlite-jdbc:3.46.1.3",
        transitive=True,
    )
    classpath += [*spark_jars().glob("hadoop-client-*.jar"), *spark_jars().glob("commons-logging-*.jar")]
    source, port = Path(__file__).with_name("RestServer.java"), free_port()
    with serving(java(str(source), classpath, HOST, port, folder, TOKEN), folder / "server.log", port):
        yield f"http://{HOST}:{port}"


@pytest.fixture(scope="session")
def iceberg_rest(needs_spark, tmp_path_factory):
    """The server's address. It wants `TOKEN`."""
    with running_rest(tmp_path_factory.mktemp("rest")) as uri:
        yield uri


class IcebergSpark(NamedTuple):
    spark: Any
    settings: dict[str, str]  # of the catalogs `lake`, which is a folder, and `rest`
    warehouse: Path  # of `lake`


@pytest.fixture(scope="session")
def iceberg_spark(iceberg_rest, tmp_path_factory):
    """A process can give a JVM its jars only once, so this is the one real Spark of these tests."""
    from pyspark.sql import SparkSession

    warehouse = tmp_path_factory.mktemp("lake")
    settings = catalog_settings("lake", type="hadoop", warehouse=warehouse)
    settings |= catalog_settings("rest", type="rest", uri=iceberg_rest, token=TOKEN)
    own = {
        "spark.driver.extraClassPath": str(runtime_jar()),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.extensions": EXTENSIONS,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings | own).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    yield IcebergSpark(spark, settings, warehouse)
    spark.stop()


@pytest.fixture
def iceberg_session(iceberg_spark, session):
    """The embedded session, with the same catalogs and time zone."""
    settings = iceberg_spark.settings | {"spark.sql.session.timeZone": "UTC"}
    for key, value in settings.items():
        session.conf.set(key, value)
    yield session
    for key in settings:
        session.conf.unset(key)
