"""Class names in saved models. A name in a file makes us import nothing but our stages and MLlib's."""

import importlib
import sys
from typing import Any

from firesteel.core.errors import StorageError, shown
from firesteel.core.notebook import zeppelin_names
from firesteel.core.sessions import live_session
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.util.foreign import inherits

SPARK_PACKAGE = "org.apache.spark.ml"
OUR_PACKAGE = "firesteel.ml"
STAGE_MODULES = (
    "pipeline",
    "feature",
    "classification",
    "regression",
    "clustering",
    "recommendation",
    "fpm",
    "evaluation",
    "tuning",
)


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("firesteel.ml.")


def saved_name(kind: type) -> str:
    if not is_built_in(kind):
        return f"{kind.__module__}.{kind.__name__}"
    module = kind.__module__.split(".")[2]
    package = OUR_PACKAGE if getattr(kind, "_since", None) == ADDITION else SPARK_PACKAGE
    return ".".join([package, *([] if module == "pipeline" else [module]), kind.__name__])


def _is_loadable(found: object) -> bool:
    return isinstance(found, type) and inherits(found, "MLReadable")


def saved_class(name: str, path: object) -> Any:
    package, _, short = name.rpartition(".")
    for prefix in (SPARK_PACKAGE, "pyspark.ml", OUR_PACKAGE):
        if package.startswith(prefix):
            module = package.removeprefix(prefix).lstrip(".") or "pipeline"
            if module in STAGE_MODULES:
                ours = importlib.import_module(f"firesteel.ml.{module}")
                if short in ours.__all__ and hasattr(getattr(ours, short), "read"):
                    return getattr(ours, short)
            if prefix == OUR_PACKAGE:
                raise StorageError(f"{path} holds a {shown(short)}, which this Firesteel lacks. Upgrade it.")
            if live_session():
                importlib.import_module("pyspark.ml")  # It brings in every module of stages.
                found = getattr(sys.modules.get(f"pyspark.ml.{module}"), short, None)
                if _is_loadable(found):
                    return found
            raise StorageError(f"{path} holds a {shown(short)}, which Firesteel lacks. Load it with Spark.")
    names = vars(sys.modules[package]) if sys.modules.get(package) else {}
    found = ((package == "__main__" and zeppelin_names()) or names).get(short)
    if _is_loadable(found):
        return found
    raise StorageError(
        f"{path} holds a stage of class {shown(name, 200)}, which this program has not defined. "
        "Loading runs no code from a model, so import or define that class first, if you trust it."
    )
