"""From categories to their mean label, without a row's own label reaching the stages that learn from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firesteel.algorithms.counting import Counts
from firesteel.algorithms.indices import as_indices
from firesteel.algorithms.target_means import label_sums, out_of_fold, random_folds
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.random import salted
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.categories.counted import tabulated
from firesteel.ml.feature.categories.known import Known, category_field, read_categories
from firesteel.ml.feature.categories.target_model import Means, TargetEncoderModel, TargetParams
from firesteel.ml.leakage.kinds import ENCODER
from firesteel.ml.param import Param, TypeConverters, between, param
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.stage import OnePass, OnePassLearner, RowTransformer, Trained, train_together

Tables = list[tuple[Known, Array]]


@dataclass(frozen=True)
class _Folds:
    count: int
    seed: int = 0
    column: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.column else ()

    def of(self, block: Block) -> Array:
        if self.count == 1:
            return np.zeros(len(block), np.int32)
        if self.column is None:
            return random_folds(block.keys, salted(self.seed, "target folds"), self.count)
        if (folds := as_indices(block.numbers(self.column), self.count)).max() == self.count:
            fix = f"With numFolds={self.count}, folds run from 0 to {self.count - 1}."
            columns.refuse_value(block, self.column, folds == self.count, fix)
        return folds


class TargetEncoder(OnePassLearner[TargetEncoderModel], TargetParams):
    """Learns each category's mean label. Later stages of a pipeline learn from means of the other folds."""

    _leak_kind = ENCODER
    _cross_fits = True

    numFolds: Param[int] = param(
        TypeConverters.toInt,
        "The number of folds. A training row is encoded from all but its own.",
        default=5,
        valid=between(2, 100),
        since=ADDITION,
    )
    foldCol: Param[str] = param(
        TypeConverters.toString,
        "A column of fold numbers from 0. Without it, folds are random.",
        since=ADDITION,
    )
    seed: Param[int] = param(TypeConverters.toInt, "The seed of the random folds.", default=0, since=ADDITION)

    def _reads(self) -> list[str]:
        return [*super()._reads(), *self._named_by("foldCol")]

    def _check(self, schema: Schema) -> None:
        self._outline(schema)

    def _outline(self, schema: Schema) -> Schema:
        for name in self._named_by("labelCol", "foldCol"):
            columns.number_field(schema, name)
        for name, _ in self._pairs():
            if category_field(schema, name).name == schema[self.getLabelCol()].name:
                raise IllegalArgumentException(f"column {shown(name)} is the label. Encode other columns.")
        return schema.with_fields([self._output(schema, *pair) for pair in self._pairs()])

    def _plan(self, frame: Frame) -> OnePass[list[Counts], TargetEncoderModel]:
        return self._summing(frame.schema, _Folds(1), self._model)

    def _plan_training(self, frame: Frame) -> OnePass[list[Counts], Trained[TargetEncoderModel]]:
        schema, given = frame.schema, self._optional(self.foldCol)
        folds = _Folds(self.getNumFolds(), self.getSeed(), given and schema[given].name)

        def finish(tables: Tables) -> Trained[TargetEncoderModel]:
            operations = [
                _encoding(
                    schema[name].name,
                    self._output(schema, name, output),
                    folds,
                    known,
                    out_of_fold(sums, self.getSmoothing()),
                )
                for (name, output), (known, sums) in zip(self._pairs(), tables)
            ]
            return Trained(self._model(tables), _OutOfFold(operations))

        return self._summing(schema, folds, finish)

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[TargetEncoderModel]]:
        return train_together(frame, variants)

    def _summing(
        self, schema: Schema, folds: _Folds, finish: Callable[[Tables], Any]
    ) -> OnePass[list[Counts], Any]:
        fields = [Field(each.name, each.type) for each in (schema[name] for name, _ in self._pairs())]
        label, binary = schema[self.getLabelCol()].name, self.getTargetType() == "binary"

        def summarise(block: Block) -> list[Counts]:
            labels, in_fold = _read_labels(block, label, binary), folds.of(block)
            return [
                Counts.summed(values, label_sums(codes, len(values) + 1, in_fold, folds.count, labels))
                for values, codes in (read_categories(block, field) for field in fields)
            ]

        survey = Survey(summarise, lambda left, right: list(map(Counts.merge, left, right)))
        needed = [*(field.name for field in fields), label, *folds.columns]
        return OnePass(needed, survey, lambda found: finish(tabulated(found)))

    @np.errstate(over="ignore", invalid="ignore")
    def _model(self, tables: Tables) -> TargetEncoderModel:
        found, label = [], shown(self.getLabelCol())
        for known, sums in tables:
            counts, totals = (sums[:, :, part] @ np.ones(sums.shape[1]) for part in (0, 1))
            if not counts.any():
                raise IllegalArgumentException(
                    f"column {label} holds only null and NaN. Give some rows a label."
                )
            means = totals / np.maximum(counts, 1)
            means[known.unseen] = totals.sum() / counts.sum()
            if not np.isfinite(means).all():
                raise IllegalArgumentException(
                    f"the sum of column {label} overflows. Divide it by a constant."
                )
            found.append(Means(known, counts, means))
        return TargetEncoderModel(found)


class _OutOfFold(RowTransformer):
    """Encodes the training rows, which it knows by their keys."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        super().__init__()
        self._steps = operations

    def _reads(self) -> list[str]:
        return [name for step in self._steps for name in step.inputs]

    def _writes(self) -> list[str]:
        return [field.name for step in self._steps for field in step.outputs]

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        return self._steps

    def _apply(self, frame: Frame) -> Frame:
        return super()._apply(frame.with_fixed_keys())


def _encoding(name: str, output: Field, folds: _Folds, known: Known, table: Array) -> Operation:
    def run(block: Block) -> Block:
        cells = known.find(block, name) * np.int64(folds.count) + folds.of(block)
        return block.with_columns({output.name: table.ravel().take(cells)})

    return Operation((name, *folds.columns), (output,), run)


def _read_labels(block: Block, name: str, binary: bool) -> Array:
    """NaN for a row without one."""
    labels = block.numbers(name)
    if (bad := (labels != 0) & (labels != 1) & (labels == labels) if binary else np.isinf(labels)).any():
        fix = "Labels must be 0 or 1, unless targetType='continuous'." if binary else "Labels must be finite."
        columns.refuse_value(block, name, bad, fix)
    return labels
