"""Every public stage, once. An entry in a file here gives a stage, and its model, all the laws."""

from importlib import import_module
from pkgutil import iter_modules

from tests.compare import OURS

_FAMILIES = [import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__)]

ENTRIES = [entry for family in _FAMILIES for entry in getattr(family, "ENTRIES", ())]
ESTIMATORS = [entry for entry in ENTRIES if hasattr(getattr(OURS, entry.name), "fit")]
