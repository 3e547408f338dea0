"""A Hive 2.3.9 metastore, from PySpark's jars, on a Derby database in memory."""

import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.platform.services.hadoop_settings import as_xml
from tests.platform.services.jars import spark_jars
from tests.platform.services.process import HOST, free_port, java, serving

# This version has no setting for its address, so the one class that opens its socket is replaced.
_LOOPBACK = """
package org.apache.hadoop.hive.common.auth;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.transport.*;
public class HiveAuthUtils {
  public static TServerSocket getServerSocket(String host, int port) throws TTransportException {
    return new TServerSocket(new java.net.InetSocketAddress("%s", port));
  }
  public static void main(String[] arguments) throws Throwable {
    TxnDbUtil.prepDb(new org.apache.hadoop.hive.conf.HiveConf());  // the tables for Iceberg's locks
    org.apache.hadoop.hive.metastore.HiveMetaStore.main(arguments);
  }
}
"""
_SETTINGS = {
    "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "datanucleus.schema.autoCreateAll": "true",
    "hive.metastore.schema.verification": "false",
    "hive.metastore.server.min.threads": "4",
    "hive.metastore.disallow.incompatible.col.type.changes": "false",
    "hive.hmshandler.retry.attempts": "1",
}


@dataclass(frozen=True)
class Metastore:
    uri: str
    warehouse: str
    client_settings: dict[str, str]  # as in a client's hive-site.xml

    @property
    def spark_settings(self) -> dict[str, str]:
        """For Hive tables, embedded or on Spark."""
        return {
            "spark.sql.catalogImplementation": "hive",
            "spark.sql.warehouse.dir": self.warehouse,
            **{f"spark.hadoop.{key}": value for key, value in self.client_settings.items()},
        }


def write_hive_site(folder: Path, settings: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hive-site.xml").write_text(as_xml(settings))


@contextmanager
def running_metastore(
    folder: Path,
    warehouse: str | None = None,
    principal: str | None = None,
    keytab: Path | None = None,
    settings: Mapping[str, str] | None = None,
    hadoop_conf: Path | None = None,
    jvm_options: Iterable[str] = (),
) -> Iterator[Metastore]:
    """With a `principal` it asks for Kerberos, which `hadoop_conf` must switch on."""
    port, own = free_port(), folder / "classes"
    warehouse = warehouse or (folder / "warehouse").as_uri()
    shared, secret = {"hive.metastore.warehouse.dir": warehouse}, {}
    if principal:
        shared |= {"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": principal}
        secret = {"hive.metastore.kerberos.keytab.file": str(keytab)}
    write_hive_site(own, {**_SETTINGS, **shared, **secret, **(settings or {})})
    (source := own / "HiveAuthUtils.java").write_text(_LOOPBACK % HOST)
    compiler = ["javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", spark_jars() / "*"]
    subprocess.run([*compiler, "-d", own, source], check=True)
    classpath = [own, *filter(None, [hadoop_conf]), spark_jars() / "*"]
    # Hive's own setup of logging needs a jar that PySpark lacks.
    logging = "-Dlog4j.configurationFile=org/apache/spark/log4j2-defaults.properties"
    options = ["-Xmx512m", logging, "--add-opens=java.base/java.net=ALL-UNNAMED", *jvm_options]
    command = java("org.apache.hadoop.hive.common.auth.HiveAuthUtils", classpath, "-p", port, options=options)
    with serving(command, folder / "metastore.log", port):
        uri = f"thrift://{'localhost' if principal else HOST}:{port}"
        yield Metastore(uri, warehouse, {"hive.metastore.uris": uri, **shared})


@pytest.fixture(scope="session")
def metastore(needs_spark, tmp_path_factory) -> Iterator[Metastore]:
    """Open to all, with its warehouse on the local disk."""
    with running_metastore(tmp_path_factory.mktemp("metastore")) as running:
        yield running


@pytest.fixture(scope="session")
def secure_metastore(cluster, tmp_path_factory) -> Iterator[Metastore]:
    """Asks for Kerberos. Its warehouse is on HDFS, whose permissions decide who may see a table."""
    folder, kdc = tmp_path_factory.mktemp("secure-metastore"), cluster.kdc
    security = "org.apache.hadoop.hive.ql.security"
    with running_metastore(
        folder,
        f"{cluster.uri}/warehouse",
        kdc.principal("hive"),
        kdc.keytab("hive"),
        {
            "hive.metastore.pre.event.listeners": f"{security}.authorization.AuthorizationPreEventListener",
            "hive.security.metastore.authorization.manager": (
                f"{security}.authorization.StorageBasedAuthorizationProvider"
            ),
        },
        cluster.conf,
        [f"-Djava.security.krb5.conf={kdc.config}"],
    ) as running:
        yield running
