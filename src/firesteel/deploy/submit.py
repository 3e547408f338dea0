"""Handing a job to spark-submit.

The script stays Spark's own resource, and the user's options stay as they are. Spark is given another
program to run the script with, which installs the alias first.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from firesteel.core.errors import FiresteelError, IllegalArgumentException, shown
from firesteel.deploy import bundle, containers, yarn
from firesteel.deploy.options import parse

_DRIVER, _EVERYWHERE = "spark.pyspark.driver.python", "spark.pyspark.python"
_LAUNCHER = '#!/bin/sh\nexec "$FIRESTEEL_DRIVER_PYTHON" -P -m firesteel.cli.driver "$@"\n'


def submit(arguments: Sequence[str]) -> NoReturn:
    """This process becomes spark-submit, so that signals, streams and the exit code are Spark's."""
    program = _spark_submit()
    given = parse(arguments, program.resolve().parents[1])
    added, environment = [], dict(os.environ)
    if given.job:
        _check_script(given.job[0])
        if on_yarn := given.settings.get("spark.master", os.environ.get("MASTER")) == "yarn":
            yarn.check_login(given.settings)
        if given.settings.get("spark.submit.deployMode", os.environ.get("DEPLOY_MODE")) == "cluster":
            added = _for_cluster(given.settings, on_yarn)
        else:
            added = ["--conf", f"{_DRIVER}={_launcher()}"]
            environment["FIRESTEEL_DRIVER_PYTHON"] = _client_python(given.settings)
            if remote := given.settings.get("spark.remote"):
                environment["SPARK_REMOTE"] = remote  # Spark 4.3's spark-submit does not tell the script.
    # The spark-submit that pip installs finds its own home with this Python.
    environment.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
    os.execve(program, [str(program), *given.options, *added, *given.job], environment)


def _spark_submit() -> Path:
    if home := os.environ.get("SPARK_HOME"):
        if not (found := shutil.which(Path(home, "bin", "spark-submit"))):
            raise FiresteelError(f"SPARK_HOME is {shown(home)}, which has no bin/spark-submit. Correct it.")
        return Path(found)
    package = importlib.util.find_spec("pyspark")
    installed = [Path(package.origin).parent / "bin" / "spark-submit"] if package and package.origin else []
    for candidate in ["spark3-submit", "spark-submit", *installed]:
        if found := shutil.which(str(candidate)):
            return Path(found)
    raise FiresteelError('there is no spark-submit. Set SPARK_HOME, or run `pip install ".[spark]"`.')


def _check_script(script: str) -> None:
    if not script.endswith(".py"):
        raise IllegalArgumentException(
            f"{shown(script)} is not a .py file. Put the script after the options."
        )
    if ":" not in script and not Path(script).is_file():
        raise IllegalArgumentException(f"there is no script {shown(script)}. Check the path.")


def _launcher() -> Path:
    path = bundle.cache_folder() / "driver"
    if not (os.access(path, os.X_OK) and path.read_text() == _LAUNCHER):
        with bundle.whole_file(path) as draft:
            draft.write_text(_LAUNCHER)
            draft.chmod(0o755)
    return path


def _chosen(settings: Mapping[str, str], variables: Mapping[str, str]) -> tuple[str, bool]:
    """The Python that Spark would start the driver with, and whether it is meant for the driver alone."""
    ranked = [
        (settings.get(_DRIVER), True),
        (settings.get(_EVERYWHERE), False),
        (variables.get("PYSPARK_DRIVER_PYTHON"), True),
        (variables.get("PYSPARK_PYTHON"), False),
    ]
    return next(((python, alone) for python, alone in ranked if python), ("", False))


def _client_python(settings: Mapping[str, str]) -> str:
    python, alone = _chosen(settings, os.environ)
    if python and (python == sys.executable or _has_firesteel(python)):
        return python
    if alone:
        raise IllegalArgumentException(
            f"the driver's Python, {shown(python)}, lacks Firesteel. "
            f"Install it there, or unset PYSPARK_DRIVER_PYTHON and {_DRIVER}."
        )
    return sys.executable


def _has_firesteel(python: str) -> bool:
    check = [python, "-P", "-c", "import firesteel.cli.driver"]
    return bool(shutil.which(python)) and not subprocess.run(check, capture_output=True).returncode


def _for_cluster(settings: Mapping[str, str], on_yarn: bool) -> list[str]:
    """The driver starts on a machine that we cannot ask first, so the bundle always goes along."""
    archives = [each for each in settings.get("spark.archives", "").split(",") if each.strip()]
    listed = [*archives, *settings.get("spark.yarn.dist.archives", "").split(",")]
    if not any(each.strip().endswith(f"#{bundle.FOLDER}") for each in listed):
        archives.append(f"{bundle.find_or_build(full=True).as_uri()}#{bundle.FOLDER}")
    prefixes = ("spark.yarn.appMasterEnv.", "spark.kubernetes.driverEnv.")
    remote = {key.removeprefix(p): v for key, v in settings.items() for p in prefixes if key.startswith(p)}
    python, _ = _chosen(settings, {**os.environ, **remote})
    conf = {_DRIVER: f"./{bundle.FOLDER}/{bundle.DRIVER}"}
    if on_yarn:
        conf |= containers.driver_settings(settings)
    if python:
        conf |= {f"{prefix}FIRESTEEL_DRIVER_PYTHON": python for prefix in prefixes}
    else:
        conf[_EVERYWHERE] = f"./{bundle.FOLDER}/{bundle.PYTHON}"
    options = [word for key, value in conf.items() for word in ("--conf", f"{key}={value}")]
    return [*options, *(["--archives", ",".join(archives)] if archives else [])]
