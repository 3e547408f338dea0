"""Makes `import pyspark...` resolve to Firesteel: all of it, or on real Spark only the stages."""

import importlib.util
import os
import sys
from pathlib import Path

from firesteel import integrations
from firesteel.alias import embedded
from firesteel.alias.masters import names_cluster
from firesteel.core.errors import FiresteelError
from firesteel.core.sessions import is_cluster_master, live_session


def install(script: Path | None = None) -> None:
    """`script` is about to run, and may say where."""
    _alias(script)
    integrations.attach()


def _alias(script: Path | None) -> None:
    if embedded.is_installed():
        return
    has_spark = "pyspark" in sys.modules or importlib.util.find_spec("pyspark")
    if setting := _setting_for_spark():
        if not has_spark:
            raise FiresteelError(
                f"{setting} asks for real Spark, and PySpark is missing. Install it, or unset that."
            )
    elif not has_spark or not (_spark_is_running() or (script and names_cluster(script))):
        embedded.install()
        return
    from firesteel.alias import real

    real.install()


def _setting_for_spark() -> str | None:
    if is_cluster_master(os.environ.get("MASTER", "")):
        return "MASTER"
    # spark-submit leaves the second for the driver.
    return next((name for name in ("SPARK_REMOTE", "PYSPARK_GATEWAY_PORT") if os.environ.get(name)), None)


def _spark_is_running() -> bool:
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    return bool(live_session() or getattr(context, "_gateway", None) or "firesteel.alias.real" in sys.modules)
