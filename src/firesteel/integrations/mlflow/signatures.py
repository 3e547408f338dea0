"""The columns that a model needs, in MLflow's types."""

from typing import Any

import pyarrow as pa
from mlflow.models import ModelSignature, infer_signature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType, Array

from firesteel.core.schema import is_vector
from firesteel.integrations.mlflow.pyfunc import COLUMN, Predictor, training_types
from firesteel.ml.inspection.features import traced_inputs
from firesteel.ml.inspection.parts import parts_of

# The widest of each kind, since MLflow refuses to narrow, and pandas and JSON have wide numbers.
_TYPES = (
    (pa.types.is_integer, "long"),
    (pa.types.is_floating, "double"),
    (pa.types.is_decimal, "double"),
    (pa.types.is_string, "string"),
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_binary, "binary"),
    (pa.types.is_date, "datetime"),
    (pa.types.is_timestamp, "datetime"),
)


def signature_of(model: Any, example: Any) -> ModelSignature | None:
    """From the example, or else from the schema that the model was fitted on. None if there is neither."""
    params = ParamSchema([ParamSpec(COLUMN, "string", "")])
    if example is not None:
        found = infer_signature(example, Predictor(model).predict(example))
        return ModelSignature(found.inputs, found.outputs, params)
    if not (columns := input_types(model)):
        return None
    # pandas has no null among integers, and MLflow lets such floats through only for an optional column.
    specs: list[Any] = [
        ColSpec(_type(kind), name, required=not pa.types.is_integer(kind)) for name, kind in columns.items()
    ]
    return ModelSignature(Schema(specs), _output(model), params)


def input_types(model: Any) -> dict[str, pa.DataType]:
    """The type of each column that `transform` reads. Empty if that is not known."""
    known = training_types(model)
    names, is_whole = traced_inputs(parts_of(model), None)
    by_lower = {name.lower(): name for name in known}
    if not is_whole or not all(name.lower() in by_lower for name in names):
        return {}  # MLflow drops the columns that a signature lacks, so half a signature would break it.
    return {name: known[name] for name in (by_lower[each.lower()] for each in names)}


def _type(kind: pa.DataType) -> Any:
    if is_vector(kind):
        return Array("double")
    if pa.types.is_list(kind):
        return Array(_type(kind.value_type))
    return next((name for fits, name in _TYPES if fits(kind)), AnyType())


def _output(model: Any) -> Schema | None:
    learner = parts_of(model).learner
    if learner is None or not learner.hasParam("predictionCol") or learner.hasParam("itemsCol"):
        return None
    return Schema([ColSpec("long" if learner.hasParam("k") else "double")])
