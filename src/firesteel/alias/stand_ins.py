"""Modules that give our stage for a name where we have one, and MLlib's for every other.

The real modules keep their globals, on which their classes' calls to `super` depend.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

# Users' stages inherit from these, and mix them with Spark's parameters.
_BASES = ("firesteel.ml.base", "firesteel.ml.predictor")
# Spark's own columns and models make these.
_SPARKS = ("MultivariateGaussian", "Summarizer", "SummaryBuilder")

_only_mllib = ContextVar("only_mllib", default=False)


@contextmanager
def only_mllib() -> Iterator[None]:
    token = _only_mllib.set(True)
    try:
        yield
    finally:
        _only_mllib.reset(token)


def replace(name: str) -> None:
    """Put a stand-in in the place of `pyspark.ml.<name>`."""
    real, ours = (importlib.import_module(f"{package}.ml.{name}") for package in ("pyspark", "firesteel"))
    stages = {each: getattr(ours, each) for each in ours.__all__ if each not in _SPARKS}
    stages = {each: stage for each, stage in stages.items() if stage.__module__ not in _BASES}
    public = getattr(real, "__all__", [each for each in vars(real) if not each.startswith("_")])

    def find(member: str) -> Any:
        return stages[member] if member in stages and not _only_mllib.get() else getattr(real, member)

    # Not a subclass, which cloudpickle would refuse to send along with a user's function.
    module = ModuleType(real.__name__, real.__doc__)
    vars(module).update(
        __getattr__=find,
        __dir__=lambda: sorted({*dir(real), *stages}),
        __all__=sorted({*public, *stages}),
        __spec__=real.__spec__,
        __package__=real.__package__,
    )
    sys.modules[real.__name__] = module
    setattr(sys.modules["pyspark.ml"], name, module)
