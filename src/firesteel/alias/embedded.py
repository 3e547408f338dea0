"""With no Spark at all: every `pyspark` module that we have is ours, and the rest are refused by name."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_HOMES = {
    "pyspark": "firesteel.alias.top",
    "pyspark.errors": "firesteel.sql.utils",
    "pyspark.ml": "firesteel.ml",
    "pyspark.mllib": "firesteel.mllib",
    "pyspark.sql": "firesteel.sql",
}


class _Finder(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "pyspark":
            return None
        if not _our_name(name):
            raise ModuleNotFoundError(f"Firesteel has no {name}. Run this script on real Spark.", name=name)
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        # Python hands out whatever stands in sys.modules afterwards, so both names share one module.
        if ours := _our_name(module.__name__):
            sys.modules[module.__name__] = importlib.import_module(ours)


def _our_name(name: str) -> str | None:
    if name in _HOMES:
        return _HOMES[name]
    ours = name.replace("pyspark", "firesteel", 1)
    inside = name.startswith(("pyspark.ml.", "pyspark.mllib.", "pyspark.sql."))
    return ours if inside and importlib.util.find_spec(ours) else None


def is_installed() -> bool:
    return any(isinstance(finder, _Finder) for finder in sys.meta_path)


def install() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == "pyspark"]:
        del sys.modules[name]
    sys.meta_path.insert(0, _Finder())
