"""Stages of `pyspark.ml` that Firesteel lacks. A script may import them, and is refused when it uses one."""

import sys
from typing import NoReturn

from firesteel.core.errors import AnalysisException
from firesteel.sql.refusals import refuser

MODULES = (
    "classification",
    "clustering",
    "evaluation",
    "feature",
    "fpm",
    "recommendation",
    "regression",
    "stat",
)


class AbsentStage(AnalysisException, AttributeError):
    def __str__(self) -> str:
        return f"Firesteel has no {self.args[0]}. On real Spark, `firesteel submit` uses MLlib's."


def stage(module: str, name: str) -> NoReturn:
    """The `__getattr__` of each of `MODULES`. It always fails, so that `hasattr` tells the truth."""
    if name[:1].isupper():  # `from module import name` looks here next.
        sys.modules[f"{module}.{name}"] = refuser(name, AbsentStage)
    raise AbsentStage(name)
