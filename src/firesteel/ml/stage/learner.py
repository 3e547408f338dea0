"""The base of our estimators."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import pyarrow as pa

from firesteel.core.errors import blame
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.threads import one_blas_thread
from firesteel.engine import Frame, open_frame
from firesteel.ml.base import Estimator, Model
from firesteel.ml.columns import examples_from
from firesteel.ml.leakage import markers_for
from firesteel.ml.param import ParamMap
from firesteel.ml.stage.base import Stage
from firesteel.ml.stage.recording import recording

M = TypeVar("M", bound=Model)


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
    _leak_kind: ClassVar[str | None] = None  # one of `leakage.kinds`. A predictor or a search needs none.

    def _has_own_fit(self) -> bool:
        return type(self)._fit is not Learner._fit or type(self).fit is not Learner.fit

    def _check_ranges(self) -> None:
        for each, value in self._paramMap.items():
            if value is not None and each.name in self._declared:
                self._declared[each.name].checked(value)

    def _check(self, schema: Schema) -> None:
        """Raise for any fault that the parameters and the schema show. It runs before `_learn`."""

    def _outline(self, schema: Schema) -> Schema | None:
        self._check(schema)
        numbers = self._named_by("predictionCol", "varianceCol")
        return schema.with_fields(Field(n, pa.float64() if n in numbers else VECTOR) for n in self._writes())

    def _learn(self, frame: Frame) -> M:
        """A subclass defines this, or `_fit_grid` if the points of a grid can share work."""
        raise NotImplementedError

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> Sequence[M]:
        """A model for each copy of this stage, equal to what that copy would learn alone."""
        return [variant._learn(frame) for variant in variants]

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> Sequence[Trained[M]]:
        """`_fit_grid`, for when later stages will learn from the output. Override it to give stand-ins."""
        return [Trained.plainly(model) for model in self._fit_grid(frame, variants)]

    @contextmanager
    def _fitting(self, frame: Frame, variants: Sequence[Self]) -> Iterator[None]:
        with blame(type(self).__name__), examples_from(frame), one_blas_thread():
            for variant in variants:
                if variant._has_own_fit():
                    variant._check_ranges()
                variant._check(frame.schema)
            yield

    def _fit_variants(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        with self._fitting(frame, variants):
            markers = markers_for(frame, variants)
            models = self._fit_grid(frame, variants)
            for mark, model in zip(markers, models):
                mark(model, model)
        return [variant._adopt(model) for variant, model in zip(variants, models)]

    def _train_variants(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[M]]:
        with self._fitting(frame, variants):
            markers = markers_for(frame, variants)
            results = self._train_grid(frame, variants)
            for mark, each in zip(markers, results):
                mark(each.model, each.stand_in)
        return [replace(each, model=variant._adopt(each.model)) for variant, each in zip(variants, results)]

    def _adopt(self, model: M) -> M:
        return model if model.uid == self.uid else self._copyValues(model._resetUid(self.uid))

    def _fit(self, dataset: Any) -> M:
        return self._fit_recorded(dataset, [self])[0]

    def _fit_recorded(self, dataset: Any, variants: Sequence[Self]) -> list[M]:
        with recording(self, dataset, frame := open_frame(dataset)) as models:
            models += self._fit_variants(frame, variants)
        return models

    def fitTransform(self, dataset: Any) -> tuple[M, Any]:
        """The model, and the rows as a later stage would learn from them: target-encoded out of fold."""
        from firesteel.ml.pipeline.running import apply_stages, train_variants

        with blame(type(self).__name__):
            with recording(self, dataset, frame := open_frame(dataset)) as models:
                (trained,) = train_variants(frame, [self])
                models.append(trained.model)
            return trained.model, apply_stages([trained.stand_in], frame).native()

    def fitMultiple(self, dataset: Any, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, M]]:
        if self._has_own_fit():
            return super().fitMultiple(dataset, paramMaps)
        return enumerate(self._fit_recorded(dataset, [self.copy(each) for each in paramMaps]))
