"""What all of our stages have, and the bases of transformers and evaluators."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from firesteel.core.errors import blame
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.engine import Frame, open_frame
from firesteel.engine.past.trace import NONE, Fits
from firesteel.ml.base import Evaluator, Model, Transformer
from firesteel.ml.columns import examples_from
from firesteel.ml.leakage import check_evaluation, check_own_labels
from firesteel.ml.param import Params
from firesteel.ml.stage.java_view import JavaView
from firesteel.ml.util import DefaultParamsReadable, DefaultParamsWritable
from firesteel.sql.refusals import Lacking

if TYPE_CHECKING:
    from firesteel.ml.pipeline import PipelineModel


class Stage(Params, DefaultParamsReadable, DefaultParamsWritable):
    _has_setters = True
    _derives_outputs = False  # whether unnamed outputs are named after the inputs, rather than the uid
    _since: ClassVar[str | None] = (
        None  # the Spark release that added it, if that came after 3.5, or ADDITION
    )

    def setParams(self, **values: Any) -> Self:
        return self._set(**values)

    def _repr_html_(self) -> str:
        from firesteel.ml.inspection.outline import stage_html

        return stage_html(self)

    def _reads(self) -> list[str]:
        """The columns that the stage may read, as the user spelled them."""
        return self._named_by("inputCol", "inputCols", "featuresCol", "labelCol", "weightCol")

    def _picks(self, schema: Schema) -> list[str]:
        """Further columns that it would read, which it chooses by looking at the schema."""
        return []

    def _writes(self) -> list[str]:
        """The columns that the stage, or its model, may add."""
        return self._named_by(
            "outputCol",
            "outputCols",
            "predictionCol",
            "rawPredictionCol",
            "probabilityCol",
            "leafCol",
            "varianceCol",
        )

    def _outline(self, schema: Schema) -> Schema | None:
        """Check the schema before anything is fitted. Returns the next stage's, if that can be known."""
        return None

    def _beside(self, stages: Sequence[Any]) -> Self:
        """This stage as it is to be fitted in a pipeline of those stages."""
        return self

    def _spark_faults(self, beside: Sequence[Any]) -> Iterable[str]:
        """Why Spark could not load or run this stage, when it is saved together with those."""
        return ()

    def _named_by(self, *params: str) -> list[str]:
        values = [self._optional(getattr(self, name)) for name in params if name in self._declared]
        return [name for value in values if value for name in ([value] if isinstance(value, str) else value)]

    @property
    def _java_obj(self) -> JavaView:
        """Scripts go through PySpark's JVM object to reach a getter."""
        return JavaView(self)

    def _call_java(self, name: str, *arguments: Any) -> Any:
        return getattr(self._java_obj, name)(*arguments)

    @property
    def _to_java(self) -> NoReturn:
        """An AttributeError, since `hasattr` tells MLlib's stages from ours by this name."""
        raise Lacking(f"JVM object for {type(self).__name__}", "`save`, and load the folder in Spark")


class FrameTransformer(Stage, Transformer):
    _fits: Fits = NONE  # what it was fitted on, if that could leak

    def _apply(self, frame: Frame) -> Frame:
        raise NotImplementedError

    def _is_row_wise(self) -> bool:
        """Whether it learns nothing from one row about another, so that it may run before a split."""
        return False

    def _stock_stages(self) -> Sequence[Any] | None:
        """Stages that do the same and are nearer to Spark 3.5's own. None if it is one of those."""
        return None

    def toStockStages(self) -> "PipelineModel":
        """The same transformation in stages that Spark 3.5 and 4 load without Firesteel, once it is saved."""
        from firesteel.ml.pipeline.stock import stock_pipeline

        return stock_pipeline(self)

    def _transform(self, dataset: Any) -> Any:
        frame = open_frame(dataset)
        if frame.source.is_table:  # A table may go on to another library's learner.
            check_own_labels(self, frame)
        return self._apply(frame).native()


class RowTransformer(FrameTransformer):
    """A stage that treats each row by itself."""

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        """Check the schema, and say what to do to each block. This reads no data."""
        raise NotImplementedError

    def _apply(self, frame: Frame) -> Frame:
        name = type(self).__name__
        with blame(name), examples_from(frame):
            operations = self._operations(frame.schema)
            return frame.apply([replace(each, stage=name, note=self._fits) for each in operations])

    def _outline(self, schema: Schema) -> Schema:
        return schema.with_fields(field for each in self._operations(schema) for field in each.outputs)

    def _is_row_wise(self) -> bool:
        return True


class RowModel(RowTransformer, Model):
    """Its constructor takes the fitted numbers. The estimator then hands over its uid and parameters."""


class Metric(Stage, Evaluator):
    def _reads(self) -> list[str]:
        return self._named_by("labelCol", "weightCol", "predictionCol", "rawPredictionCol", "probabilityCol")

    def _outline(self, schema: Schema) -> Schema:
        return schema.with_fields(schema[name] for name in self._named_by("labelCol", "weightCol"))

    def _measure(self, frame: Frame) -> float:
        raise NotImplementedError

    def _evaluate(self, dataset: Any) -> float:
        with examples_from(frame := open_frame(dataset)):
            if frame is not dataset:  # A search checked its rows when it started.
                check_evaluation(self, frame)
            return float(self._measure(frame))
