"""One race for each stage, evaluator and statistic. Each file here lists some in `RACES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import pyarrow as pa

from firesteel.ml.util.classes import STAGE_MODULES

Job = Callable[[], Any]


@dataclass(frozen=True)
class Fitted:
    """A peer's model. A call gives its quality, and the scorer races its `predict` of the training rows."""

    quality: Callable[[], str]
    predict: Job

    def __call__(self) -> str:
        return self.quality()


@dataclass(frozen=True)
class Race:
    """The same work for Firesteel, its peers and MLlib.

    `make` gets the classes of either library, and returns a stage, an evaluator, or a function of a frame.
    A peer gets the table, converts it as it likes best, and returns the job that is timed.
    `quality` gets ours as (model or number, table), and a peer's result must then be a function that gives
    the same text. A learner's race times the fit alone, and its `spark_quality` gets either library's model.
    """

    name: str
    table: Callable[[int], pa.Table]  # of that many rows
    rows: int
    make: Callable[[Any], Any]
    peers: Mapping[str, Callable[[pa.Table], Job]] = field(default_factory=dict)
    spark_rows: int = 0  # if not 0, the fit is also timed beside MLlib's
    quality: Callable[[Any, pa.Table], str] | None = None
    fit_only: bool = False
    spark_quality: Callable[[Any, Any], str] | None = None  # of a model and the Spark frame


class Library:
    """The public names of `firesteel.ml` or `pyspark.ml`, as attributes."""

    def __init__(self, package: str) -> None:
        self._modules = [import_module(f"{package}.ml.{name}") for name in (*STAGE_MODULES, "linalg", "stat")]

    def __getattr__(self, name: str) -> Any:
        return getattr(next((module for module in self._modules if hasattr(module, name)), None), name)


def races() -> dict[str, Race]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return {race.name: race for module in modules for race in getattr(module, "RACES", ())}
