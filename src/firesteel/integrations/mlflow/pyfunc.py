"""A model behind MLflow's `predict`, which takes a pandas frame."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from mlflow.models import Model

from firesteel.core.errors import IllegalArgumentException, MissingColumn, StorageError, shown, suggestion
from firesteel.core.schema import is_vector
from firesteel.ml.inspection.parts import named_by, parts_of
from firesteel.ml.linalg import Vectors
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.provenance import provenanceOf
from firesteel.ml.util.portability import nested_stages

DATA = "sparkml"
COLUMN = "outputCol"  # the parameter of `predict` that chooses a column
_ROW = "__firesteel_row"
_REORDERING = re.compile(
    r"\b((order|sort|group|cluster|distribute)\s+by|distinct|join|over|union|intersect|except)\b",
    re.IGNORECASE,
)


def read_pipeline(root: Path) -> Any:
    flavors = Model.load(root).flavors
    if flavors.get("spark", {}).get("model_data") != DATA:
        raise StorageError(
            f"{root} holds a model of the flavours {shown(list(flavors))}, not Firesteel's or Spark's. "
            "Load it with mlflow.pyfunc.load_model."
        )
    return PipelineModel.load(root / DATA)


def load_pyfunc(path: str) -> "Predictor":
    return Predictor(read_pipeline(Path(path)), Model.load(path).signature)


def usual_output(model: Any) -> str | None:
    """The learner's prediction, or else the last stage's output. None if no parameter names one."""
    parts = parts_of(model)
    found = named_by(parts.learner, "predictionCol", "topicDistributionCol")
    for stage in parts.stages[-1:]:
        found += named_by(stage, "outputCols", "outputCol")
    return next(iter(found), None)


def training_types(model: Any) -> dict[str, Any]:
    """The Arrow type of each column that it was fitted on, if it recorded them."""
    record = provenanceOf(model)
    return {field.name: field.type for field in record.columns} if record else {}


class Predictor:
    def __init__(self, model: Any, signature: Any = None) -> None:
        self._model, self._output = model, usual_output(model)
        specs = signature.inputs.inputs if signature and signature.inputs else []
        whole = [each.name for each in specs if getattr(each.type, "name", "") in ("integer", "long")]
        self._types = dict.fromkeys(whole, pa.int64()) | training_types(model)

    def get_raw_model(self) -> Any:
        return self._model

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> list[Any]:
        """A value for each row, in order. A row that a stage drops gets None."""
        rows = pd.DataFrame(model_input).reset_index(drop=True)
        rows = pd.DataFrame({name: _restored(rows[name], self._types.get(name)) for name in rows})
        scored = self._model.transform(rows.assign(**{_ROW: np.arange(len(rows))}))
        columns = [name for name in scored.columns if name != _ROW]
        wanted = (params or {}).get(COLUMN) or self._output
        if not (params or {}).get(COLUMN) and wanted not in columns:
            wanted = "prediction" if "prediction" in columns else columns[-1]
        if wanted not in columns:
            raise MissingColumn(
                f"the model gives no column {shown(wanted)}. {suggestion(str(wanted), columns)}"
            )
        if _ROW not in scored and len(rows) > 1:
            _check_order_kept(self._model)
        places = scored[_ROW].tolist() if _ROW in scored else range(len(scored))
        if len(set(places)) != len(places) or (_ROW not in scored and len(scored) != len(rows)):
            raise IllegalArgumentException(
                f"the model made {len(scored):,} rows of {len(rows):,}, which cannot be matched to them. "
                "Use load_model and transform."
            )
        values = dict(zip(places, map(_plain, scored[wanted].tolist())))
        return [values.get(place) for place in range(len(rows))]


def _check_order_kept(model: Any) -> None:
    """For a model that drops the rows' numbers, so that only their order says whose value is which."""
    for stage in nested_stages(model):
        if stage.hasParam("statement") and (found := _REORDERING.search(stage.getOrDefault("statement"))):
            raise IllegalArgumentException(
                f"the model's {type(stage).__name__} has {shown(found[0])}, so its rows cannot be matched to "
                "those given. Keep all columns with SELECT *, or use load_model and transform."
            )


def _restored(column: pd.Series, kind: pa.DataType | None) -> pd.Series:
    """Undo what pandas and MLflow do to a type. An indexer would take 7.0 for another category than 7."""
    if _holds_floats(column) if kind is None else is_vector(kind):
        return column.map(_vector, na_action="ignore")
    if kind is None or column.dtype.kind not in "fM":
        return column
    if column.dtype.kind == "M":
        return column.dt.date if pa.types.is_date(kind) else column
    if pa.types.is_integer(kind) and (column.dropna() % 1 == 0).all():
        return column.astype("Int64")
    if kind == pa.float32() or pa.types.is_decimal(kind):
        return pa.array(column, from_pandas=True).cast(kind).to_pandas()
    return column


def _holds_floats(column: pd.Series) -> bool:
    """Vectors come as lists. With no record of the column, a list of floats is taken for one."""
    first = next(iter(column.dropna()), None) if column.dtype == object else None
    return isinstance(first, list | np.ndarray) and np.asarray(first[:1]).dtype.kind == "f"


def _vector(value: Any) -> Any:
    return value if hasattr(value, "toArray") else Vectors.dense(value)


def without_vectors(example: Any) -> Any:
    """MLflow keeps an example as JSON."""
    if not isinstance(example, pd.DataFrame):
        return example
    return example.apply(lambda column: column.map(_plain) if column.dtype == object else column)


def _plain(value: Any) -> Any:
    value = value.toArray() if hasattr(value, "toArray") else value
    return value.tolist() if isinstance(value, np.ndarray) else value
