"""From what a fit noted to the record. It runs when the record is first needed, and not during the fit."""

import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel import __version__
from firesteel.core.errors import FiresteelError
from firesteel.core.history import History
from firesteel.core.provenance import Source
from firesteel.core.spark_schema import type_to_json
from firesteel.ml.provenance.masking import masked_name, masked_parameter, masked_sql, plain_value
from firesteel.ml.provenance.record import Provenance
from firesteel.ml.util.training import Facts

_MOST_STEPS, _MOST_NAMES = 1000, 10


def composed(facts: Facts) -> bytes:
    first, *later = facts.histories
    # A stage's SQL may read more tables. What else it reads is the training rows themselves.
    unsure = {each.table for each in first.sources() if each.kind == "iceberg" and each.snapshotId is None}
    read = (each for past in later for each in past.sources() if each.table not in unsure)
    more = (each for each in read if each.kind not in ("memory", "unknown"))
    versions = {"firesteel": __version__, "python": platform.python_version()}
    versions |= {"numpy": np.__version__, "pyarrow": pa.__version__}
    record = Provenance(
        estimator=facts.estimator,
        sources=tuple(dict.fromkeys([*first.sources(), *more])),
        steps=_steps(first),
        schema={"type": "struct", "fields": list(map(_column, facts.columns))},
        rowCount=facts.rows,
        params=[
            {"stage": kind.__name__, "params": dict(_params(kind, *rest))} for kind, *rest in facts.stages
        ],
        versions=versions | ({"spark": facts.spark} if facts.spark else {}),
        timestamp=facts.timestamp,
    )
    return json.dumps(record.asDict(), indent=1, default=plain_value).encode() + b"\n"


def _column(column: tuple[str, pa.DataType, bool]) -> dict[str, Any]:
    """Without its metadata, which may hold the data's values."""
    name, kind, nullable = column
    try:
        spelled = type_to_json(kind)
    except FiresteelError:  # A table in memory may have a column that Spark has no type for.
        spelled = getattr(kind, "type_name", str(kind))
    return {"name": masked_name(name), "type": spelled, "nullable": nullable, "metadata": {}}


def _params(kind: type, defaults: Mapping[Any, Any], chosen: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    # The default output is named after the stage's uid, which differs from run to run.
    values = {key.name: value for key, value in defaults.items() if key.name != "outputCol"}
    for name, value in sorted((values | {key.name: value for key, value in chosen.items()}).items()):
        if name not in ("estimatorParamMaps", "checkpointDir", "stages"):
            yield name, masked_parameter(kind, name, value)


def _steps(history: History) -> list[dict[str, Any]]:
    """A step that met only some of the sources names them."""
    met: dict[History, dict[Source, None]] = {}
    steps, count = [], len(history.sources())
    for part in history.in_order():
        met[part] = (
            {part.source: None} if part.source else {s: None for each in part.before for s in met[each]}
        )
        if part.step:
            step = {key: masked_sql(v) if key == "condition" else v for key, v in part.step.items()}
            some = islice(met[part], _MOST_NAMES if len(met[part]) < count else 0)
            names = [str(replace(each, note=None)) for each in some]
            step |= {"column": masked_name(step["column"])} if "column" in step else {}
            steps.append(step | {"of": names} if names else step)
    if (extra := len(steps) - _MOST_STEPS) > 0:  # The split is among the last.
        steps[: extra + 1] = [{"kind": "omitted", "steps": extra + 1}]
    return steps
