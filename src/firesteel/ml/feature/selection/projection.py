"""What PCA and SVD share. They differ only in whether the fit centres the vectors."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.components import Components, needs_iteration
from firesteel.algorithms.statistics.covariance import Scatter, check_width
from firesteel.core.arrays import Array
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrices import DenseMatrix
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.param import Param, TypeConverters, above, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.ml.stat import surveys


class _ProjectionParams(HasInputCol, HasOutputCol):
    k: Param[int] = param(TypeConverters.toInt, "How many components to keep.", valid=above(0))


class ProjectionModel(RowModel, _ProjectionParams):
    _slot_prefix: ClassVar[str]

    def __init__(self, components: Components) -> None:
        super().__init__()
        self._components = components

    def _directions(self) -> DenseMatrix:
        directions = self._components.directions
        return DenseMatrix._of(directions)

    def _operations(self, schema: Schema) -> list[Operation]:
        source, directions = columns.vector_field(schema, self.getInputCol()), self._components.directions
        name = columns.new_name(schema, self.getOutputCol(), "outputCol")
        names = [f"{self._slot_prefix}{index + 1}({source.name})" for index in range(directions.shape[1])]
        return [projecting(source, directions, Field(name, VECTOR, slots=Slots.called(names), form="dense"))]

    def __repr__(self) -> str:
        return f"{type(self).__name__}: uid={self.uid}, k={self._components.directions.shape[1]}"


P = TypeVar("P", bound=ProjectionModel)


class ProjectionLearner(OnePassLearner[P], _ProjectionParams):
    _leak_kind = STATISTICS
    _centres: ClassVar[bool]

    def _model(self, components: Components) -> P:
        raise NotImplementedError

    def _check(self, schema: Schema) -> None:
        columns.vector_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")
        self.getK()

    def _plan(self, frame: Frame) -> OnePass[Any, P]:
        source = frame.schema[self.getInputCol()]
        plan = components_plan(frame, source, frame.width(source), self.getK(), self._centres)
        return surveys.then(plan, self._model)

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[P]:
        """The largest `k` answers for the smaller ones."""
        largest = {each.getInputCol(): each for each in sorted(variants, key=lambda each: each.getK())}
        found = {name: each._learn(frame)._components for name, each in largest.items()}
        return [self._model(found[each.getInputCol()].first(each.getK())) for each in variants]


def projecting(source: Field, directions: Array, output: Field) -> Operation:
    def run(block: Block) -> Block:
        matrix = columns.read_vectors(block, source, len(directions))
        with np.errstate(invalid="ignore"):
            found = (Matrix.from_dense(matrix.to_dense()) if matrix.is_dense else matrix).dot(directions)
        return block.with_columns({output.name: Matrix.from_dense(found)})

    return Operation((source.name,), (output,), run)


def scatter_plan(source: Field, width: int | None) -> OnePass[Scatter, Scatter]:
    def finish(scatter: Scatter) -> Scatter:
        columns.check_spread(np.diagonal(scatter.products), source.name)
        return scatter

    check_width(width or 0)
    summarise = surveys.of_finite_vectors(
        source, width, lambda matrix, _: Scatter.of(matrix), lambda s: s.mean
    )
    return OnePass([source.name], Survey(summarise, Scatter.merge), finish)


def components_plan(
    frame: Frame, source: Field, width: int | None, count: int, centred: bool
) -> OnePass[Any, Components]:
    if width is not None and count > width:
        raise IllegalArgumentException(
            f"k is {count}, but column {shown(source.name)} holds vectors of size {width}. Lower k."
        )

    def check(rows: float, mean: Array) -> None:
        if centred:
            surveys.check_two_rows(rows, source)
        else:
            with np.errstate(over="ignore"):
                columns.check_spread(rows * mean**2, source.name)

    def by_iteration(moments: Moments) -> Components:
        check(moments.weight, moments.mean)
        data = frame.dataset([source.name]).map(lambda block: block.matrix(source.name))
        return Components.by_iteration(data, moments, count, centred)

    def directly(scatter: Scatter) -> Components:
        check(scatter.rows, scatter.mean)
        return Components.of(scatter, count, centred)

    if needs_iteration(width or 0, count, frame.is_local()):
        return surveys.then(surveys.moments(source, width), by_iteration)
    return surveys.then(scatter_plan(source, width), directly)
