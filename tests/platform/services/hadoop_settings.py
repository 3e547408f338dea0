"""The configuration of a one-machine Hadoop in which every call is authenticated."""

import os
from pathlib import Path
from xml.sax.saxutils import escape

from tests.platform.services.jars import spark_jars
from tests.platform.services.kerberos import Kdc
from tests.platform.services.process import HOST, free_port

ANY_PORT = f"{HOST}:0"
LOGGING = """\
log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d{HH:mm:ss} %p %c{1}: %m%n
"""


def write_settings(folder: Path, kdc: Kdc) -> None:
    namenode, *yarn_addresses = (f"localhost:{free_port()}" for _ in range(5))
    files = {
        "core-site": _core(folder, kdc, namenode),
        "hdfs-site": _hdfs(kdc),
        "yarn-site": _yarn(folder, kdc, yarn_addresses),
        "capacity-scheduler": _queues(),
    }
    (conf := folder / "conf").mkdir(parents=True)
    for name, settings in files.items():
        (conf / f"{name}.xml").write_text(as_xml(settings))
    (folder / "cookie-secret").write_text(os.urandom(16).hex())
    (folder / "log4j.properties").write_text(LOGGING)
    for name in ("spark", "webapps/hdfs", "webapps/datanode", "webapps/static"):
        (folder / name).mkdir(parents=True)  # Maven's jars lack HDFS's web pages, which may be empty
    (folder / "spark/spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in _spark().items()))


def as_xml(settings: dict[str, object]) -> str:
    rows = "".join(
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in settings.items()
    )
    return f"<configuration>\n{rows}</configuration>\n"


def _core(folder: Path, kdc: Kdc, namenode: str) -> dict[str, object]:
    return {
        "fs.defaultFS": f"hdfs://{namenode}",
        "hadoop.tmp.dir": folder / "data",
        "hadoop.security.authentication": "kerberos",
        "hadoop.security.authorization": "true",
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "hadoop.user.group.static.mapping.overrides": "analyst=analysts;guest=guests;hive=supergroup",
        "hadoop.proxyuser.hive.hosts": HOST,
        "hadoop.proxyuser.hive.users": "*",
        "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": kdc.principal("HTTP"),
        "hadoop.http.authentication.kerberos.keytab": kdc.keytab("HTTP"),
        "hadoop.http.authentication.signature.secret.file": folder / "cookie-secret",
    }


def _hdfs(kdc: Kdc) -> dict[str, object]:
    return {
        **{f"dfs.{node}.kerberos.principal": kdc.principal("hdfs") for node in ("namenode", "datanode")},
        **{f"dfs.{node}.keytab.file": kdc.keytab("hdfs") for node in ("namenode", "datanode")},
        "dfs.web.authentication.kerberos.principal": kdc.principal("HTTP"),
        "dfs.web.authentication.kerberos.keytab": kdc.keytab("HTTP"),
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "authentication",
        "ignore.secure.ports.for.testing": "true",  # or the data node wants root's ports, or a certificate
        "dfs.namenode.http-address": ANY_PORT,
        "dfs.datanode.address": ANY_PORT,
        "dfs.datanode.ipc.address": ANY_PORT,
        "dfs.datanode.http.address": ANY_PORT,
        "dfs.datanode.hostname": "localhost",
        "dfs.replication": 1,
        "dfs.namenode.acls.enabled": "true",
        "dfs.namenode.edits.noeditlogchannelflush": "true",
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 50,
    }


def _yarn(folder: Path, kdc: Kdc, addresses: list[str]) -> dict[str, object]:
    manager, node = "yarn.resourcemanager", "yarn.nodemanager"
    roles = ("address", "scheduler.address", "resource-tracker.address", "webapp.address")
    return {
        **{f"{daemon}.principal": kdc.principal("yarn") for daemon in (manager, node)},
        **{f"{daemon}.keytab": kdc.keytab("yarn") for daemon in (manager, node)},
        **{f"{manager}.{role}": address for role, address in zip(roles, addresses)},
        f"{manager}.hostname": "localhost",
        f"{manager}.admin.address": ANY_PORT,
        f"{manager}.connect.retry-interval.ms": 500,
        f"{manager}.nodemanagers.heartbeat-interval-ms": 200,
        f"{node}.hostname": "localhost",
        f"{node}.address": "localhost:0",
        f"{node}.localizer.address": ANY_PORT,
        f"{node}.localizer.cache.target-size-mb": 0,  # Each job unpacks a gigabyte.
        f"{node}.localizer.cache.cleanup.interval-ms": 5000,
        f"{node}.webapp.address": ANY_PORT,
        f"{node}.user-home-dir": os.devnull,  # YARN's default, /home, is as unwritable, except for root
        f"{node}.log-dirs": folder / "containers",
        f"{node}.env-whitelist": "PATH,JAVA_HOME,HADOOP_CONF_DIR,KRB5_CONFIG,KRB5CCNAME,JAVA_TOOL_OPTIONS,"
        "SPARK_LOCAL_IP,AWS_EC2_METADATA_DISABLED",
        f"{node}.resource.memory-mb": 16384,
        f"{node}.resource.cpu-vcores": 16,
        f"{node}.pmem-check-enabled": "true",
        f"{node}.resource.memory.enforced": "false",  # True leaves the killing to cgroups, which need root.
        f"{node}.vmem-check-enabled": "false",  # as in the vendors' distributions: a JVM alone fails it
        f"{node}.container-monitor.interval-ms": 1000,
        f"{node}.disk-health-checker.enable": "false",
        "yarn.scheduler.minimum-allocation-mb": 32,  # so that rounding up gives a container no slack
        "yarn.acl.enable": "true",
        "yarn.admin.acl": "yarn",
    }


def _queues() -> dict[str, object]:
    """Anyone may use `default`, and only the analyst `ml`. A space means nobody."""
    settings = {
        "maximum-am-resource-percent": 1,
        "node-locality-delay": -1,
        "root.queues": "default,ml",
        "root.acl_submit_applications": " ",
        "root.acl_administer_queue": " ",
    }
    for queue, users in {"default": "*", "ml": "analyst"}.items():
        settings |= {
            f"root.{queue}.capacity": 50,
            f"root.{queue}.user-limit-factor": 2,
            f"root.{queue}.acl_submit_applications": users,
        }
    return {f"yarn.scheduler.capacity.{name}": value for name, value in settings.items()}


def _spark() -> dict[str, object]:
    return {
        "spark.yarn.jars": f"local:{spark_jars()}/*",
        "spark.ui.enabled": "false",
        "spark.driver.host": "localhost",
        "spark.yarn.maxAppAttempts": 1,
        "spark.yarn.report.interval": "300ms",
        "spark.sql.shuffle.partitions": 2,
    }
