"""Where a path without a scheme points."""

import os
import re
import sys
from typing import Any


def has_scheme(path: str) -> bool:
    return bool(re.match(r"\w\w+:/", path))


def is_remote(path: str) -> bool:
    return has_scheme(path) and not path.startswith("file:")


def live_context() -> Any:
    """The context of a real Spark whose JVM this process drives, or None."""
    context = getattr(sys.modules.get("pyspark"), "__dict__", {}).get("SparkContext")
    active = context and context._active_spark_context
    return active if getattr(active, "__dict__", {}).get("_jsc") is not None else None


def qualified(path: str | os.PathLike[str]) -> str:
    """Beside a live Spark it is on the cluster's file system, since a driver's disk may be temporary."""
    active = live_context()
    if not active or not isinstance(path, str) or has_scheme(path):
        return os.fspath(path)
    settings = active._jsc.hadoopConfiguration()
    if settings.get("fs.defaultFS", "file:").startswith("file:"):
        return path
    hadoop = active._jvm.org.apache.hadoop.fs.Path(path)
    return hadoop.getFileSystem(settings).makeQualified(hadoop).toString()
