"""Checking that a live session's executors can run this Firesteel, and sending the bundle if not."""

import os
import re
import sys
import uuid
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from firesteel import __version__
from firesteel.core.errors import FiresteelError
from firesteel.core.sessions import is_connect
from firesteel.deploy import bundle
from firesteel.deploy.containers import warn_if_tight
from firesteel.deploy.interpreter import VERSION

_UDF_PYTHON = "spark.sql.execution.pyspark.python"
_READY = "firesteel is ready"
# Any Python can parse this. It raises with the reason, or ends quietly.
_CHECK = f"""
import sys
if "%d.%d" % sys.version_info[:2] != {VERSION!r}:
    raise ImportError("it is Python %d.%d, and the driver's is {VERSION}" % sys.version_info[:2])
import firesteel
if firesteel.__version__ != {__version__!r}:
    raise ImportError("it has Firesteel %s, and the driver has {__version__}" % firesteel.__version__)
import cloudpickle, numba, numpy, pandas, psutil, pyarrow, scipy, threadpoolctl
"""

_equipped: WeakSet[Any] = WeakSet()


def equip(session: Any) -> None:
    owner = session if is_connect(session) else session.sparkContext
    if owner not in _equipped:
        (_equip_connect if is_connect(session) else _equip_classic)(owner)
        _equipped.add(owner)


def _equip_classic(context: Any) -> None:
    if context.master == "yarn":
        warn_if_tight(dict(context.getConf().getAll()))
    on_this_machine = context.master.startswith("local")
    if on_this_machine and os.environ.get("PYSPARK_PYTHON", sys.executable) == sys.executable:
        context.pythonExec = sys.executable
    elif fault := _classic_fault(context, context.pythonExec, context.environment.get("PYTHONPATH", "")):
        if on_this_machine and not context.master.startswith("local-cluster"):
            _tell(fault, f"using {sys.executable}")
            context.pythonExec = sys.executable
        elif _use_unpacked(context, bundle.FOLDER, fault):
            context.addArchive(f"{bundle.find_or_build().as_uri()}#{(folder := _new_folder())}")
            _refuse(_use_unpacked(context, folder, fault))


def _use_unpacked(context: Any, folder: str, fault: str) -> str:
    """Switch to a bundle in the executors' folder, or say why not.

    Their own Python is tried first, since users' functions may need what is installed in it.
    """
    path = os.pathsep.join(
        filter(None, [f"{folder}/{bundle.PACKAGES}", context.environment.get("PYTHONPATH")])
    )
    if not _classic_fault(context, context.pythonExec, path):
        context.environment["PYTHONPATH"] = path
        _tell(fault, "adding the bundle's packages to it")
        return ""
    if not (failure := _classic_fault(context, python := f"./{folder}/{bundle.PYTHON}", "")):
        context.pythonExec = python
        _tell(fault, "using the bundle's Python")
    return failure


def _classic_fault(context: Any, python: str, path: str) -> str:
    """Asked through a shell, since Spark would retry a Python worker that fails, and log every failure."""
    shell = 'PYTHONPATH="$1${PYTHONPATH:+:$PYTHONPATH}" "$2" -c "$3" 2>&1 || true'
    command = ["sh", "-c", shell, "sh", path, python, f"{_CHECK}print({_READY!r})"]
    description = context.getLocalProperty("spark.job.description")
    context.setJobDescription("Firesteel: check the executors' Python")
    try:
        lines = list(context._jsc.parallelize([], 1).pipe(command, dict(context.environment)).collect())
    finally:
        context.setJobDescription(description)
    return "" if _READY in lines else (lines or ["it printed nothing"])[-1].removeprefix("ImportError: ")


def _equip_connect(session: Any) -> None:
    if fault := _connect_fault(session):
        session.addArtifacts(f"{bundle.find_or_build().as_uri()}#{(folder := _new_folder())}", archive=True)
        before = session.conf.get(_UDF_PYTHON, None)
        session.conf.set(_UDF_PYTHON, f"{folder}/{bundle.PYTHON}")
        if failure := _connect_fault(session):
            session.conf.set(_UDF_PYTHON, before) if before else session.conf.unset(_UDF_PYTHON)
            _refuse(failure)
        _tell(fault, "using the bundle's Python")


def _connect_fault(session: Any) -> str:
    from pyspark.errors import PySparkException
    from pyspark.sql.connect.functions import udf

    try:
        return session.range(0, 1, 1, 1).select(udf(_checker(_CHECK), useArrow=False)("id")).collect()[0][0]
    except PySparkException as error:
        # The last error in the worker's trace, or else the JVM's own.
        causes = re.findall(r"(?:Error|Exception): (.+)", str(error).partition("JVM stacktrace")[0])
        return (causes or [type(error).__name__])[-1][:300].rstrip(".")


def _checker(code: str) -> Callable[[int], str]:
    # A nested function travels whole, so that it runs where Firesteel is missing.
    def check(row: int) -> str:
        try:
            exec(code, {})
        except Exception as error:
            return str(error)
        return ""

    return check


def _new_folder() -> str:
    return f"firesteel-{uuid.uuid4().hex[:8]}"


def _tell(fault: str, remedy: str) -> None:
    print(f"firesteel: the executors' Python cannot run this job ({fault}); {remedy}.", file=sys.stderr)


def _refuse(fault: str) -> None:
    if fault:
        raise FiresteelError(
            f"the bundle does not run on the executors: {fault}. Run `firesteel bundle` on a machine like "
            f"theirs, with Python {VERSION} and Firesteel {__version__}, and name it in FIRESTEEL_BUNDLE."
        )
