"""A fitted OneVsRest."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, NotAvailable, blame
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.text import backticked
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.classification.one_vs_rest.params import OneVsRestParams
from firesteel.ml.param import Param, ParamMap
from firesteel.ml.pipeline.running import apply_stages, is_ours
from firesteel.ml.predictor import ScoringModel
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.writing import save_part
from firesteel.store.folder import Folder


class OneVsRestModel(OneVsRestParams, ScoringModel):
    """Its raw prediction holds the score that each of `models` gives its own class. The highest wins."""

    def __init__(self, models: Sequence[Any]) -> None:
        super().__init__()
        self.models = list(models)
        if not self.models:
            raise IllegalArgumentException("OneVsRestModel: models is empty. Give one for each class.")

    @property
    def numClasses(self) -> int:
        return len(self.models)

    @property
    def numFeatures(self) -> int:
        return self.models[0].numFeatures

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.models = [copy_stage(model, extra) for model in self.models]
        return twin

    def _is_row_wise(self) -> bool:
        return all(is_ours(model) and isinstance(model, ScoringModel) for model in self.models)

    def _vector_reader(self) -> Callable[[Block, Field, int | None], Matrix]:
        return self.models[0]._vector_reader() if self._is_row_wise() else super()._vector_reader()

    def _scorer(self) -> Callable[[Matrix], Array]:
        if not self._is_row_wise():
            raise NotAvailable(f"{type(self.models[0]).__name__} scores only frames. Use transform.")
        return partial(_score_each, [model._scorer() for model in self.models])

    # As in PySpark, the new columns have no metadata.

    def _output(self, schema: Schema, param: Param[str], kind: pa.DataType, **meaning: Any) -> Field | None:
        return super()._output(schema, param, kind, form=meaning.get("form"))

    def _outline(self, schema: Schema) -> Any:
        return super()._outline(schema) if self._is_row_wise() else None

    def _apply(self, frame: Frame) -> Frame:
        if self._is_row_wise():
            return super()._apply(frame)
        with blame(type(self).__name__):
            return self._apply_foreign(frame)

    def _apply_foreign(self, frame: Frame) -> Frame:
        """Each model transforms the user's kind of frame, and its raw prediction is kept under a new name."""
        own, scores = frame.schema.names, list[str]()
        raw = self._output(frame.schema, self.rawPredictionCol, VECTOR, form="dense")
        prediction = self._output(frame.schema, self.predictionCol, pa.float64())
        for label, model in enumerate(self.models):
            if model.hasParam("featuresCol"):
                model = copy_stage(model, {model.getParam("featuresCol"): self.getFeaturesCol()})
            name = model.getOrDefault("rawPredictionCol") if model.hasParam("rawPredictionCol") else None
            frame = apply_stages([model], frame)
            found = columns.vector_field(frame.schema, name or "rawPrediction").name
            kept = ", ".join(map(backticked, [*own, *scores]))
            scores.append(f"{self.uid}_{label}")
            frame = frame.query(
                f"SELECT {kept}, {backticked(found)} AS {backticked(scores[-1])} FROM __THIS__"
            )
        steps = [(raw, Matrix.from_dense), (prediction, self._chooser())]
        operations = [_from_columns(scores, field, step) for field, step in steps if field]
        wanted = ", ".join(map(backticked, [*own, *(each.outputs[0].name for each in operations)]))
        return frame.apply(operations).query(f"SELECT {wanted} FROM __THIS__")

    def _save_data(self, folder: Folder) -> Mapping[str, Any]:
        for label, model in enumerate(self.models):
            save_part(model, folder / f"model_{label}")
        self._save_notes(folder)
        return {"numClasses": self.numClasses, "labelMetadata": "{}"}

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        model = cls([load_part(folder / f"model_{label}") for label in range(metadata["numClasses"])])
        if model._is_row_wise() and len({each.numFeatures for each in model.models}) > 1:
            raise ValueError("its models differ in their number of features")
        return model._with_notes(folder)


def _own_class(raw: Array) -> Array:
    """A model that never saw its class may have no score for it."""
    return raw[:, 1] if raw.shape[1] > 1 else np.full(len(raw), -np.inf)


def _score_each(scorers: Sequence[Callable[[Matrix], Array]], features: Matrix) -> Array:
    return np.stack([_own_class(score(features)) for score in scorers], axis=1)


def _from_columns(names: Sequence[str], output: Field, step: Callable[[Array], Any]) -> Operation:
    def run(block: Block) -> Block:
        scores = np.stack([_own_class(block.matrix(name).to_dense()) for name in names], axis=1)
        return block.with_columns({output.name: step(scores)})

    return Operation(tuple(names), (output,), run)
