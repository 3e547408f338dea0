"""Running `firesteel` against the cluster, as a user at a shell would."""

import os
import re
import subprocess
import sys
from typing import NamedTuple

import pytest


class Outcome(NamedTuple):
    code: int
    printed: str  # by the script, wherever its driver ran
    log: str  # the command's standard error

    def __str__(self) -> str:
        log = "\n".join(line for line in self.log.splitlines() if not re.search(r" INFO |^\s+at ", line))
        return f"exit code {self.code}\n{self.printed[-4000:]}\n{log[-4000:]}"


@pytest.fixture(scope="session")
def driver_bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "env.tar.gz"
    subprocess.run([sys.executable, "-m", "firesteel", "bundle", path, "--full"], check=True)
    yield path
    path.unlink()


@pytest.fixture
def command(cluster, tmp_path):
    """Run `firesteel` with these variables, in a shell in which nothing else about Spark has been chosen."""
    chosen = ("SPARK_", "PYSPARK_", "FIRESTEEL_", "PYTHONPATH")
    shell = {key: value for key, value in os.environ.items() if not key.startswith(chosen)}
    shell |= {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(*arguments, env):
        words = [sys.executable, "-m", "firesteel", *map(str, arguments)]
        done = subprocess.run(
            words, env=shell | env, cwd=tmp_path, capture_output=True, text=True, timeout=900
        )
        printed = done.stdout
        if "cluster" in words and (found := re.search(r"Submitted application (\w+)", done.stderr)):
            printed += "".join(cluster.container_logs(found[1], "stdout"))
        return Outcome(done.returncode, printed, done.stderr)

    return run


@pytest.fixture
def submit(command, cluster, driver_bundle):
    """Submit to YARN as the analyst, who holds a ticket or, with `keytab`, nothing but that."""

    def run(mode, *arguments, keytab=False, settings=None, variables=None):
        login = ["--principal", cluster.kdc.principal("analyst"), "--keytab", cluster.kdc.keytab("analyst")]
        remote = {f"spark.yarn.appMasterEnv.{name}": value for name, value in (variables or {}).items()}
        settings = (settings or {}) | (remote if mode == "cluster" else {})
        options = [word for pair in settings.items() for word in ("--conf", "{}={}".format(*pair))]
        options += ["--master", "yarn", "--deploy-mode", mode, *(login if keytab else [])]
        env = cluster.env(None if keytab else "analyst") | {"FIRESTEEL_BUNDLE": str(driver_bundle)}
        return command("submit", *options, *arguments, env=env | (variables or {}))

    return run
