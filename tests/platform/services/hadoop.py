"""HDFS and YARN under Kerberos: Hadoop's own four daemons, from Maven's jars."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import environ
from pathlib import Path
from xml.etree import ElementTree

from tests.platform.services.hadoop_settings import write_settings
from tests.platform.services.jars import jars
from tests.platform.services.kerberos import USERS, Kdc
from tests.platform.services.process import HOST, Server, java, java_home, serving

VERSION = "3.3.4"
_YARN = ("resourcemanager", "nodemanager", "timelineservice")
_PARTS = ("common", "hdfs", "hdfs-client", *(f"yarn-server-{name}" for name in _YARN))
_DAEMONS = {
    "namenode": "org.apache.hadoop.hdfs.server.namenode.NameNode",
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "resourcemanager": str(Path(__file__).with_name("QuietResourceManager.java")),
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}
_LAYOUT = f"""
import hdfs_native
client = hdfs_native.Client()
for path in ("/tmp", "/models", "/warehouse"):
    client.mkdirs(path, 0o777, True)
    client.set_permission(path, 0o1777)
client.mkdirs("/user", 0o755, True)
for user in {USERS}:
    client.mkdirs("/user/" + user, 0o700, True)
    client.set_owner("/user/" + user, user)
"""


@dataclass(frozen=True)
class Cluster:
    """Anyone may write in /tmp, /models and /warehouse. Only its owner may enter a folder in /user."""

    folder: Path
    kdc: Kdc

    @property
    def conf(self) -> Path:
        return self.folder / "conf"

    @cached_property
    def uri(self) -> str:
        return ElementTree.parse(self.conf / "core-site.xml").findtext("*[name='fs.defaultFS']/value")

    def env(self, user: str | None = "analyst") -> dict[str, str]:
        """The variables of a client that is logged in as `user`, or as nobody. `hdfs` is the superuser."""
        return self.kdc.env(user) | {
            "HADOOP_CONF_DIR": str(self.conf),
            "SPARK_CONF_DIR": str(self.folder / "spark"),
            "SPARK_LOCAL_IP": HOST,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def expired_env(self, user: str = "analyst") -> dict[str, str]:
        return self.env(None) | self.kdc.expired_env(user)

    def python(self, code: str, user: str = "analyst") -> str:
        """What `code` prints in a process of this user's."""
        command = [sys.executable, "-c", code]
        done = subprocess.run(
            command, env=environ | self.env(user), capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def log(self, daemon: str) -> str:
        return (self.folder / f"{daemon}.log").read_text()

    def container_logs(self, application: str, stream: str) -> list[str]:
        """`stdout` or `stderr` of each container, the application master's first."""
        return [log.read_text() for log in sorted(self.folder.glob(f"containers/{application}/*/{stream}"))]


def hadoop_jars() -> list[Path]:
    return jars(*(f"org.apache.hadoop:hadoop-{part}:{VERSION}" for part in _PARTS), transitive=True)


@contextlib.contextmanager
def running_cluster(folder: Path, kdc: Kdc) -> Iterator[Cluster]:
    write_settings(folder, kdc)
    cluster = Cluster(folder, kdc)
    classpath = [cluster.conf, folder, *hadoop_jars()]
    options = ["-Xmx512m", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    # Containers inherit this, so they hold no ticket and cannot find the Python of the tests.
    env = cluster.env(None) | {"PATH": "/usr/bin:/bin", "JAVA_HOME": str(java_home())}

    with contextlib.ExitStack() as stack:

        def start(daemon: str, *arguments: str) -> Server:
            command = java(_DAEMONS[daemon], classpath, *arguments, options=options)
            return stack.enter_context(serving(command, folder / f"{daemon}.log", env=env))

        manager, node = start("resourcemanager"), start("nodemanager")
        assert start("namenode", "-format").process.wait() == 0, cluster.log("namenode")
        names, data = start("namenode"), start("datanode")
        names.wait_for_log("NameNode RPC up")
        data.wait_for_log("Successfully sent block report")
        cluster.python(_LAYOUT, "hdfs")
        manager.wait_for_log("Transitioned to active state")
        node.wait_for_log("Registered with ResourceManager")
        yield cluster
