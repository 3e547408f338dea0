"""Stands in for the package `pyspark` itself."""

import importlib
from typing import Any

from firesteel.ml.base import keyword_only
from firesteel.ml.common import since
from firesteel.ml.util.metadata import SPARK_VERSION
from firesteel.sql.row import Row
from firesteel.sql.session import SparkContext

__all__ = ["Row", "SparkContext", "keyword_only", "since"]
__path__: list[str] = []
__version__ = SPARK_VERSION


def __getattr__(name: str) -> Any:
    if name in ("errors", "ml", "mllib", "sql"):
        return importlib.import_module(f"pyspark.{name}")
    raise AttributeError(f"Firesteel has no pyspark.{name}. Run this script on real Spark.")
