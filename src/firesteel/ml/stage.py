"""The bases of Firesteel's own stages, which work on a `Frame` and so on every engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.dataset import Survey, aggregate_all
from firesteel.core.errors import blame, blame_calls
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame, open_frame
from firesteel.ml.base import Estimator, Evaluator, Model, Transformer
from firesteel.ml.columns import examples_from
from firesteel.ml.leakage import cross_fits, note_training_rows, warn_of_training_rows
from firesteel.ml.param import ParamMap, Params
from firesteel.ml.util import DefaultParamsReadable, DefaultParamsWritable

if TYPE_CHECKING:
    from firesteel.ml.pipeline import PipelineModel

M = TypeVar("M", bound=Model)
R = TypeVar("R")
S = TypeVar("S")


class Stage(Params, DefaultParamsReadable, DefaultParamsWritable):
    _has_setters = True
    _derives_outputs = False  # whether unnamed outputs are named after the inputs, rather than the uid
    _since: ClassVar[str | None] = (
        None  # the Spark release that added it, if that came after 3.5, or ADDITION
    )

    def setParams(self, **values: Any) -> Self:
        return self._set(**values)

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
    def _java_obj(self) -> Self:
        """Scripts go through PySpark's JVM object to reach a getter. Ours are all on the stage."""
        return self


class FrameTransformer(Stage, Transformer):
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
        warn_of_training_rows(self, dataset)
        return self._apply(open_frame(dataset)).native()


class RowTransformer(FrameTransformer):
    """A stage that treats each row by itself."""

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        """Check the schema, and say what to do to each block. This reads no data."""
        raise NotImplementedError

    def _apply(self, frame: Frame) -> Frame:
        name = type(self).__name__
        with blame(name), examples_from(frame):
            return frame.apply([replace(each, stage=name) for each in self._operations(frame.schema)])

    def _outline(self, schema: Schema) -> Schema:
        return schema.with_fields(field for each in self._operations(schema) for field in each.outputs)

    def _is_row_wise(self) -> bool:
        return True


class RowModel(RowTransformer, Model):
    """Its constructor takes the fitted numbers. The estimator then hands over its uid and parameters."""

    def parent(self) -> Self:
        """Scripts ask `_java_obj.parent()` for the estimator's parameters, which the model has too."""
        return self


@dataclass(frozen=True)
class Trained(Generic[M]):
    """A model, and the transformer that takes its place on the very rows that it was fitted on."""

    model: M
    stand_in: Any

    @staticmethod
    def plainly(model: Any) -> "Trained[Any]":
        return Trained(model, model)


class Learner(Stage, Estimator[M]):
    _cross_fits: ClassVar[bool] = False  # whether its stand-in tells the rows apart by their keys

    def _check(self, schema: Schema) -> None:
        """Raise for any fault that the parameters and the schema show. It runs before `_learn`."""

    def _outline(self, schema: Schema) -> Schema | None:
        self._check(schema)
        numbers = self._named_by("predictionCol", "varianceCol")
        return schema.with_fields(Field(n, pa.float64() if n in numbers else VECTOR) for n in self._writes())

    def _learn(self, frame: Frame) -> M:
        raise NotImplementedError

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> Sequence[M]:
        """A model for each copy of this stage, equal to what `_learn` gives. Override it to share work."""
        return [variant._learn(frame) for variant in variants]

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> Sequence[Trained[M]]:
        """`_fit_grid`, for when later stages will learn from the output. Override it to give stand-ins."""
        return [Trained.plainly(model) for model in self._fit_grid(frame, variants)]

    @contextmanager
    def _fitting(self, frame: Frame, variants: Sequence[Self]) -> Iterator[None]:
        with blame(type(self).__name__), examples_from(frame), one_blas_thread():
            for variant in variants:
                variant._check(frame.schema)
            yield

    def _fit_variants(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        with self._fitting(frame, variants):
            models = self._fit_grid(frame, variants)
        return [variant._adopt(model) for variant, model in zip(variants, models)]

    def _train_variants(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[M]]:
        with self._fitting(frame, variants):
            results = self._train_grid(frame, variants)
        return [replace(each, model=variant._adopt(each.model)) for variant, each in zip(variants, results)]

    def _adopt(self, model: M) -> M:
        return model if model.uid == self.uid else self._copyValues(model._resetUid(self.uid))

    def _fit(self, dataset: Any) -> M:
        model = self._fit_variants(open_frame(dataset), [self])[0]
        note_training_rows(self, model, dataset)
        return model

    def fitTransform(self, dataset: Any) -> tuple[M, Any]:
        """The model, and the rows as a later stage would learn from them: target-encoded out of fold."""
        from firesteel.ml.pipeline.running import apply_stages, train_variants

        with blame(type(self).__name__):
            (trained,) = train_variants(frame := open_frame(dataset), [self])
            return trained.model, apply_stages([trained.stand_in], frame).native()

    def fitMultiple(self, dataset: Any, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, M]]:
        if type(self)._fit is not Learner._fit or type(self).fit is not Learner.fit:  # a user's subclass
            return super().fitMultiple(dataset, paramMaps)
        return enumerate(self._fit_variants(open_frame(dataset), [self.copy(each) for each in paramMaps]))


@dataclass(frozen=True)
class OnePass(Generic[S, R]):
    """A fit that needs one summary of some columns. If it names none, it needs no pass."""

    columns: Sequence[str]
    survey: Survey[Block, S]
    finish: Callable[[S], R]


class OnePassLearner(Learner[M]):
    """In a pipeline, independent stages of this kind share their pass."""

    def _drops_rows(self) -> bool:
        """Whether its model may drop training rows, which later stages then must not learn from."""
        return False

    def _plan(self, frame: Frame) -> OnePass[Any, M]:
        raise NotImplementedError

    def _plan_training(self, frame: Frame) -> OnePass[Any, Trained[M]]:
        """`_plan`, for when later stages will learn from the output. Override it to give a stand-in."""
        return _plainly(self._plan(frame))

    def _learn(self, frame: Frame) -> M:
        return _run_plans(frame, [self], lambda learner: _plainly(learner._plan(frame)))[0].model


def _plainly(plan: OnePass[S, M]) -> OnePass[S, Trained[M]]:
    return OnePass(plan.columns, plan.survey, lambda summary: Trained.plainly(plan.finish(summary)))


def train_together(frame: Frame, learners: Sequence[OnePassLearner[Any]]) -> list[Trained[Any]]:
    """Fit stages that do not depend on each other, in one pass."""
    if cross_fits(list(learners)):
        frame = frame.with_fixed_keys()
    return _run_plans(frame, learners, lambda learner: learner._plan_training(frame))


def _run_plans(
    frame: Frame, learners: Sequence[Any], plan_of: Callable[[Any], OnePass[Any, Trained[Any]]]
) -> list[Trained[Any]]:
    plans, names = [], [type(learner).__name__ for learner in learners]
    for learner, name in zip(learners, names):
        with blame(name), examples_from(frame):
            learner._check(frame.schema)
            plans.append(plan_of(learner))
    surveys = [Survey(blame_calls(name, p.survey.summarise), p.survey.merge) for name, p in zip(names, plans)]
    with blame(names[0]), one_blas_thread():
        if needed := [name for plan in plans for name in plan.columns]:
            summaries = aggregate_all(frame.dataset(needed), surveys)
        else:
            summaries = [survey.summarise(Block({}, np.empty(0, np.uint64))) for survey in surveys]
        results = [blame_calls(name, plan.finish)(each) for name, plan, each in zip(names, plans, summaries)]
    return [replace(each, model=learner._adopt(each.model)) for learner, each in zip(learners, results)]


class Metric(Stage, Evaluator):
    def _reads(self) -> list[str]:
        return self._named_by("labelCol", "weightCol", "predictionCol", "rawPredictionCol", "probabilityCol")

    def _outline(self, schema: Schema) -> Schema:
        return schema.with_fields(schema[name] for name in self._named_by("labelCol", "weightCol"))

    def _measure(self, frame: Frame) -> float:
        raise NotImplementedError

    def _evaluate(self, dataset: Any) -> float:
        with examples_from(frame := open_frame(dataset)):
            return float(self._measure(frame))
