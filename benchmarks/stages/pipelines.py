"""Estimators of vectors as scripts meet them: behind an assembler, on plain columns."""

from functools import partial
from typing import Any

from benchmarks.stages import Race
from benchmarks.stages.numbers import NAMES, columns


def _assembled(name: str, settings: dict[str, Any], ml: Any) -> Any:
    last = getattr(ml, name)(inputCol="v", outputCol="out", **settings)
    return ml.Pipeline(stages=[ml.VectorAssembler(inputCols=NAMES, outputCol="v"), last])


RACES = [
    Race(
        f"VectorAssembler + {name}",
        columns,
        500_000,
        partial(_assembled, name, settings),
        spark_rows=3_000_000,
    )
    for name, settings in {"StandardScaler": {}, "PCA": {"k": 5}}.items()
]
