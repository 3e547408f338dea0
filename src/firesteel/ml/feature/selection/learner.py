"""The estimator of every selector."""

from collections.abc import Hashable, Sequence
from typing import Any, Generic, Self, TypeVar

from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.stage import M, OnePass, OnePassLearner
from firesteel.ml.stat import surveys

F = TypeVar("F")


class Selector(OnePassLearner[M], Generic[F, M]):
    """One pass investigates the slots, and the settings choose among them. So a grid shares that pass."""

    def _question(self) -> Hashable:
        """The settings on which the findings depend."""
        return tuple(self._reads())

    def _investigate(self, frame: Frame) -> OnePass[Any, F]:
        raise NotImplementedError

    def _choose(self, findings: F) -> M:
        raise NotImplementedError

    def _check(self, schema: Schema) -> None:
        columns.vector_field(schema, self.getFeaturesCol())
        for name in self._named_by("labelCol"):
            columns.number_field(schema, name)
        columns.new_name(schema, self.getOutputCol(), "outputCol")

    def _plan(self, frame: Frame) -> OnePass[Any, M]:
        return surveys.then(self._investigate(frame), self._choose)

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        askers = {variant._question(): variant for variant in variants}
        findings = {
            question: surveys.run(frame, each._investigate(frame)) for question, each in askers.items()
        }
        return [variant._choose(findings[variant._question()]) for variant in variants]
