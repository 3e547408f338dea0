"""Rewriting a fitted stage in the stages that every Spark has."""

from collections.abc import Iterator
from typing import Any

from firesteel.core.errors import StorageError, blame
from firesteel.ml.pipeline.pipeline import PipelineModel
from firesteel.ml.util.classes import is_built_in
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.portability import needs_python
from firesteel.ml.util.training import note_of


def stock_pipeline(stage: Any) -> PipelineModel:
    model: Any = PipelineModel(list(_stock(stage)))
    model._training = note_of(stage)
    return model


def _stock(stage: Any) -> Iterator[Any]:
    with blame(type(stage).__name__):
        parts = stage._stock_stages() if is_built_in(type(stage)) else None
        if parts is None and needs_python(stage):
            raise StorageError("Spark has no class for this stage. Write its work as a SQLTransformer.")
    if parts is None:
        yield copy_stage(stage, None)
    for part in parts or ():
        yield from _stock(part)
