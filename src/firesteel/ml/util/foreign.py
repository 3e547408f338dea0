"""Stages that are built on real PySpark's classes: MLlib's, a third party's or a user's."""

import sys
from typing import Any

from firesteel.store.folder import Folder


def is_pyspark(kind: type) -> bool:
    """Whether its parameters are kept by real PySpark."""
    bases = (base.__module__ for base in kind.__mro__ if base.__name__ == "Params")
    return next(bases, None) == "pyspark.ml.param"


def inherits(kind: type, name: str) -> bool:
    """From our class of that name, or from PySpark's."""
    return any(base.__name__ == name for base in kind.__mro__)


def copy_stage(stage: Any, extra: dict[Any, Any] | None) -> Any:
    """PySpark's `copy` refuses our keys. They are translated, not dropped, since it may hold our stages."""
    if not is_pyspark(type(stage)):
        return stage.copy(extra or {})
    module = sys.modules["pyspark.ml.param"]

    def translated(key: Any) -> Any:
        if isinstance(key, module.Param) or not hasattr(key, "parent"):
            return key
        twin = module.Param(module.Params._dummy(), key.name, key.doc, key.typeConverter)
        twin.parent = key.parent
        return twin

    return stage.copy({translated(key): value for key, value in (extra or {}).items()})


def path_for(kind: type, folder: Folder) -> str:
    """Spark would look for a path without a scheme on the cluster's file system."""
    return f"file://{folder.path}" if is_pyspark(kind) and folder.files.type_name == "local" else str(folder)
