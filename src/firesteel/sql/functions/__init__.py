"""`pyspark.sql.functions`: whatever the modules here define under one of PySpark's names."""

import importlib
from typing import Any

from firesteel.sql.functions import (
    aggregates,
    basics,
    collections,
    dates,
    maths,
    partitions,
    text,
    udfs,
    windows,
)
from firesteel.sql.functions.names import FUNCTIONS
from firesteel.sql.refusals import refuser

# PySpark's module has no `__all__`, so scripts that import * also lean on what it imports.
_IMPORTED = {
    "firesteel.sql": "Column DataFrame",
    "firesteel.sql.session": "SparkContext",
    "firesteel.sql.types": "ArrayType DataType StringType StructType",
    "typing": "Any Callable Dict Iterable List Optional Tuple Type Union ValuesView cast overload "
    "TYPE_CHECKING",
}
_HOMES = {name: module for module, names in _IMPORTED.items() for name in names.split()}
_MODULES = {"np": "numpy"} | {name: name for name in ("decimal", "functools", "inspect", "sys", "warnings")}

_INTERNAL = "JVMView PySparkTypeError PySparkValueError get_active_spark_context to_str try_remote_functions"

has_numpy = True

__all__ = [*FUNCTIONS, *_HOMES, *_MODULES, *_INTERNAL.split(), "has_numpy"]

for _module in (aggregates, basics, collections, dates, maths, partitions, text, udfs, windows):
    globals().update(
        (name, found)
        for name in FUNCTIONS
        if getattr(found := vars(_module).get(name), "__module__", "").startswith("firesteel")
    )


def __getattr__(name: str) -> Any:
    """Scripts import functions that they never call, so an unknown one is refused only when it is called."""
    if name.startswith("_"):
        raise AttributeError(name)
    if name in _MODULES:
        return importlib.import_module(_MODULES[name])
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    return refuser(f"the function {name}")
