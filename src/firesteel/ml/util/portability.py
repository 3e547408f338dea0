"""Telling the user, when a model is saved, what Spark could not do with it."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from firesteel.core.errors import FiresteelError, InterchangeWarning, shown
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.util.classes import is_built_in, saved_name

USE_STOCK = "For Spark, save the fitted model with model.toStockStages().save(path)."


def nested_stages(value: Any) -> Iterator[Any]:
    """A stage, and every stage inside it. Also looks through the lists and grids that hold stages."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nested_stages(item)
    elif hasattr(value, "_paramMap"):
        yield value
        held = [vars(value).get(name) for name in ("stages", "bestModel", "models")]
        yield from nested_stages([*held, *value._paramMap.values()])


def needs_python(stage: Any) -> bool:
    """Whether Spark's JVM could not load it by itself, since it holds a class written in Python."""
    return any(_is_python(each) or _wraps_ours(each) for each in nested_stages(stage))


def _wraps_ours(stage: Any) -> bool:
    """MLlib's OneVsRest takes our classifier for one written in Python, and saves itself accordingly."""
    return not is_built_in(type(stage)) and any(is_built_in(type(each)) for each in nested_stages(stage))


def _is_python(stage: Any) -> bool:
    return not is_built_in(type(stage)) and not hasattr(stage, "_to_java")


def warn_of_spark_faults(saved: Any) -> None:
    stages = list(nested_stages(saved))
    found = (f"{type(stage).__name__}: {fault}" for stage in stages for fault in faults_of(stage, stages))
    for message in dict.fromkeys(found):
        warnings.warn(f"{message} Firesteel loads it as it is.", InterchangeWarning, stacklevel=2)


def faults_of(stage: Any, beside: Sequence[Any]) -> Iterator[str]:
    if _is_python(stage):
        yield (
            f"Spark has no class for this stage. To load it in PySpark, make {saved_name(type(stage))} "
            "importable there, as a subclass of PySpark's own classes."
        )
    if not is_built_in(type(stage)):
        return
    if stage._since == ADDITION:
        yield f"Spark has no class for this stage. {USE_STOCK}"
        return
    if stage._since:
        yield f"Spark has no class for this stage before {stage._since}. {USE_STOCK}"
    for name in stage._named_by("inputCol", "inputCols", "featuresCol"):
        if "." in name:
            yield f"Spark takes the dot in column {shown(name)} for a struct's field. For Spark, rename it."
    for param in stage._paramMap:
        if param.since and not stage._is_fitted:
            yield f"Spark will not see {param.name}, which is kept where Spark 3.5 does not look."
    with suppress(FiresteelError):  # A stage that is not fully set up may still be saved.
        yield from stage._spark_faults(beside)
