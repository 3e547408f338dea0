"""Fitting a classifier once for each class, on data that is read once."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import ClassWeights, Overview, survey
from firesteel.algorithms.lockstep import in_lockstep
from firesteel.core.attributes import Attribute
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.operations import Operation
from firesteel.core.progress import progress
from firesteel.core.schema import Field, Schema
from firesteel.core.text import backticked
from firesteel.core.vectors import DenseVector
from firesteel.engine import Frame, open_frame
from firesteel.ml.classification.logistic import LogisticRegression
from firesteel.ml.classification.one_vs_rest.model import OneVsRestModel
from firesteel.ml.classification.one_vs_rest.params import OneVsRestParams
from firesteel.ml.classification.svc import LinearSVC, LinearSVCModel
from firesteel.ml.classification.trees import DecisionTreeClassificationModel
from firesteel.ml.feature_notes import with_spread
from firesteel.ml.param.shared import HasParallelism
from firesteel.ml.pipeline.running import is_ours
from firesteel.ml.predictor import Classifier
from firesteel.ml.stage.grouping import by_group
from firesteel.ml.util.foreign import copy_stage

_SUMMARY_NUMBERS = 1 << 22  # that the classes of one pass may return, since they share a task's memory
_MOST_TOGETHER = 64

ByClass = list[list[Any]]  # for each class, a model for each variant


class OneVsRest(OneVsRestParams, Classifier[OneVsRestModel], HasParallelism):
    """Fits a copy of `classifier` for each class, with label 1 for that class and 0 for the rest."""

    def _reads(self) -> list[str]:
        inner: Any = self._optional(self.classifier)
        names = ("weightCol", "validationIndicatorCol") if inner else ()
        further = [inner.getOrDefault(n) for n in names if inner.hasParam(n) and inner.isDefined(n)]
        return [*super()._reads(), *filter(None, further)]

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        inner = self.getClassifier()
        if self._optional(self.weightCol) and not inner.hasParam("weightCol"):
            raise IllegalArgumentException(
                f"weightCol is set, but {type(inner).__name__} takes no weights. Change either."
            )
        if is_ours(inner):
            if not isinstance(inner, Classifier):
                raise IllegalArgumentException(f"{type(inner).__name__} is no classifier. Use one that is.")
            self._inner(self.getLabelCol())._check(schema)

    def _inner(self, label: str) -> Any:
        """The classifier, set to read this stage's columns."""
        inner = self.getClassifier()
        values = {inner.getParam("labelCol"): label}
        for name in ("featuresCol", "predictionCol", "weightCol"):
            if inner.hasParam(name) and (value := self._optional(self.getParam(name))):
                values[inner.getParam(name)] = value
        return copy_stage(inner, values)

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[OneVsRestModel]:
        return by_group(variants, OneVsRest._sharing_key, lambda alike: alike[0]._fit_alike(frame, alike))

    def _sharing_key(self) -> Hashable:
        inner = self.getClassifier()
        return id(type(inner)), *self._reads(), inner._shape_key() if _is_linear(inner) else None

    def _fit_alike(self, frame: Frame, alike: Sequence[Self]) -> list[OneVsRestModel]:
        inner = self.getClassifier()
        fit = (
            self._fit_linear if _is_linear(inner) else self._fit_ours if is_ours(inner) else self._fit_foreign
        )
        return [OneVsRestModel(list(map(_comparable, models))) for models in zip(*fit(frame, alike))]

    def _fit_linear(self, frame: Frame, alike: Sequence[Self]) -> ByClass:
        """The classes share the packed blocks, and every pass."""
        first = self._inner(self.getLabelCol())
        reader = self.copy()._set(weightCol=first._optional(first.weightCol))

        def fit(label: int, data: Dataset[Packed]) -> list[Any]:
            weights, stages = overview.labels.weights, [each._inner(_binary_name(label)) for each in alike]
            sides = ClassWeights(np.array([np.delete(weights, label).sum(), weights[label]]))
            blocks, labelled = data.map(partial(_against_rest, label)), self._labelled(frame, label)
            models = stages[0]._fit_alike(labelled, blocks, replace(overview, labels=sides), stages)
            models = with_spread(list(models), overview.moments)
            return models if weights[label] else list(map(_ruled_out, models))

        with reader._examples(frame).map(Packed.of).persist() as data:
            overview: Overview[ClassWeights] = survey(data, ClassWeights.of)
            first._check_moments(overview.moments)
            fits = [partial(fit, label) for label in range(len(overview.labels.weights))]
            count = _classes_per_pass(overview, len(alike))
            batches = (fits[low : low + count] for low in range(0, len(fits), count))
            return [models for batch in batches for models in in_lockstep(data, batch)]

    def _fit_ours(self, frame: Frame, alike: Sequence[Self]) -> ByClass:
        with frame.persist(self._reads()) as kept:

            def fit(label: int) -> list[Any]:
                stages = [each._inner(_binary_name(label)) for each in alike]
                return stages[0]._fit_variants(self._labelled(kept, label), stages)

            return self._each_class(kept, fit)

    def _fit_foreign(self, frame: Frame, alike: Sequence[Self]) -> ByClass:
        """In SQL, so that a classifier in the JVM need not wait for Python."""
        names = ", ".join(dict.fromkeys(backticked(frame.schema[name].name) for name in self._reads()))
        rows, source = frame.query(f"SELECT {names} FROM __THIS__").native(), frame.schema[self.getLabelCol()]
        with ExitStack() as kept:
            if hasattr(rows, "unpersist"):
                kept.callback((rows := rows.persist()).unpersist)

            def fit(label: int) -> list[Any]:
                name, is_own = _binary_name(label), f"CAST({backticked(source.name)} AS DOUBLE) = {label}"
                statement = f"SELECT *, CAST({is_own} AS DOUBLE) AS {backticked(name)} FROM __THIS__"
                labelled = open_frame(rows).query(statement).native()
                return [each._inner(name).fit(labelled) for each in alike]

            return self._each_class(open_frame(rows), fit)

    def _each_class(self, frame: Frame, fit: Callable[[int], list[Any]]) -> ByClass:
        names, read = self._label_reader(frame.schema)
        classes = 1 + int(frame.dataset(names).aggregate(lambda block: read(block).max(), max))
        with progress(f"{type(self).__name__} (classes)", classes) as advance:

            def counted(label: int) -> list[Any]:
                models = fit(label)
                advance()
                return models

            return frame.source.concurrently(counted, range(classes), self.getParallelism())

    def _labelled(self, frame: Frame, label: int) -> Frame:
        source = frame.schema[self.getLabelCol()].name
        field = Field(_binary_name(label), pa.float64(), False, Attribute("binary"))
        return frame.apply(
            [
                Operation(
                    (source,),
                    (field,),
                    lambda b: b.with_columns({field.name: (b.numbers(source) == label) * 1.0}),
                )
            ]
        )


def _binary_name(label: int) -> str:
    return f"mc2b${label}"  # as in Spark, whose saved models show it


def _is_linear(classifier: Any) -> bool:
    return is_ours(classifier) and isinstance(classifier, LogisticRegression | LinearSVC)


def _classes_per_pass(overview: Overview[ClassWeights], variants: int) -> int:
    size = len(overview.jumps)
    has_hessian = np.isfinite(overview.work.hessian_price(1, size, False))
    return int(
        np.clip(_SUMMARY_NUMBERS // (variants * size * (size if has_hessian else 2)), 1, _MOST_TOGETHER)
    )


def _against_rest(label: int, block: Packed) -> Packed:
    return replace(block, labels=(block.labels == label).astype(np.float64))


def _ruled_out(model: Any) -> Any:
    """A class without rows must lose even where every other model says no, as with labels that start at 1."""
    if isinstance(model, LinearSVCModel):
        model._intercept = -np.inf
    else:
        model._intercepts = DenseVector([0.0, -np.inf][-len(model._intercepts) :])
    return model


def _comparable(model: Any) -> Any:
    """A tree's raw scores count rows, so a large leaf would beat a pure one. Its leaves get shares."""
    if isinstance(model, DecisionTreeClassificationModel):
        forest = model._forest
        stats, leaves = forest.nodes.stats.copy(), forest.listing.nodes[forest.listing.leaves]
        stats[leaves, : forest.classes] = forest.values[leaves]
        model._forest = replace(forest, nodes=forest.nodes._replace(stats=stats), whole=None)
    return model
