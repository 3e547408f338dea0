"""Adapting another library's module once a script imports it."""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_adapters: dict[str, str] = {}


def after_import(name: str, adapter: str) -> None:
    """Have `adapt(module)` of the module `adapter` called once, now or when `name` is imported."""
    if name in _adapters:
        return
    if not _adapters:
        sys.meta_path.insert(0, _Finder())
    _adapters[name] = adapter
    if module := sys.modules.get(name):
        _adapt(module)


def is_embedded() -> bool:
    """After `firesteel.install()`: whether all of `pyspark` is ours, with no real Spark behind it."""
    return getattr(sys.modules.get("pyspark"), "__name__", None) != "pyspark"


def _adapt(module: ModuleType) -> None:
    importlib.import_module(_adapters[module.__name__]).adapt(module)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _adapters else None
        if not (spec and spec.loader):
            return None
        load = spec.loader.exec_module

        def load_and_adapt(module: ModuleType) -> None:
            load(module)
            if module.__name__ == name:  # A zip file has one loader for all of its modules.
                _adapt(module)

        spec.loader.exec_module = load_and_adapt
        return spec
