"""What `firesteel.install()` adds in a live notebook."""

import importlib
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from firesteel.core.errors import FiresteelError
from firesteel.core.notebook import in_zeppelin
from firesteel.integrations.notebooks import zeppelin


def attach(names: dict[str, Any]) -> None:
    """`names` are the notebook's variables."""
    _import_again(names)
    if in_zeppelin():
        zeppelin.attach(names)


def _import_again(names: dict[str, Any]) -> None:
    """A name imported from `pyspark` earlier gets the meaning that its cell would give it on a second run."""
    for name, value in list(names.items()):
        with suppress(ImportError, AttributeError, FiresteelError):  # What we lack stays PySpark's.
            if isinstance(value, ModuleType) and _is_pyspark(value.__name__):
                names[name] = importlib.import_module(value.__name__)
            elif isinstance(value, type | FunctionType) and _is_pyspark(value.__module__):
                names[name] = getattr(importlib.import_module(value.__module__), value.__name__)


def _is_pyspark(module: object) -> bool:
    return str(module).partition(".")[0] == "pyspark"
