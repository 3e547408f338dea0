"""Projection onto the directions of most variance."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.components import Components, needs_iteration
from firesteel.algorithms.statistics.covariance import Scatter, check_width
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import MATRIX, VECTOR, Field, Schema
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, above, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.ml.stat import surveys
from firesteel.store.folder import Folder


class _PCAParams(HasInputCol, HasOutputCol):
    k: Param[int] = param(TypeConverters.toInt, "How many components to keep.", valid=above(0))


class PCAModel(RowModel, _PCAParams):
    """Multiplies each vector by the components. As in Spark, it does not subtract the mean first."""

    def __init__(self, components: Components) -> None:
        super().__init__()
        self._components = components

    @property
    def pc(self) -> DenseMatrix:
        """A column for each component."""
        directions = self._components.directions
        return DenseMatrix(len(directions), directions.shape[1], directions.flatten("F"))

    @property
    def explainedVariance(self) -> DenseVector:
        """Each component's share of the total variance."""
        return DenseVector(self._components.shares.copy())

    def _operations(self, schema: Schema) -> list[Operation]:
        source, directions = columns.vector_field(schema, self.getInputCol()), self._components.directions
        name, (width, count) = columns.new_name(schema, self.getOutputCol(), "outputCol"), directions.shape

        def run(block: Block) -> Block:
            matrix = columns.read_vectors(block, source, width)
            with np.errstate(invalid="ignore"):
                found = (Matrix.from_dense(matrix.to_dense()) if matrix.is_dense else matrix).dot(directions)
            return block.with_columns({name: Matrix.from_dense(found)})

        slots = Slots.called([f"pc{index + 1}({source.name})" for index in range(count)])
        return [Operation((source.name,), (Field(name, VECTOR, slots=slots, form="dense"),), run)]

    def _save_data(self, folder: Folder) -> None:
        shares = vector_to_struct(self.explainedVariance)
        folder.write_row([("pc", MATRIX, matrix_to_struct(self.pc)), ("explainedVariance", VECTOR, shares)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        directions = np.ascontiguousarray(matrix_from_struct(row["pc"]).toArray())
        return cls(Components(directions, vector_from_struct(row["explainedVariance"]).toArray()))

    def __repr__(self) -> str:
        return f"PCAModel: uid={self.uid}, k={self._components.directions.shape[1]}"


class PCA(OnePassLearner[PCAModel], _PCAParams):
    """Learns the `k` principal components of a vector column."""

    def _check(self, schema: Schema) -> None:
        columns.vector_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")
        self.getK()

    def _plan(self, frame: Frame) -> OnePass[Any, PCAModel]:
        source, count = frame.schema[self.getInputCol()], self.getK()
        if (width := frame.width(source)) is not None and count > width:
            raise IllegalArgumentException(
                f"k is {count}, but column {shown(source.name)} holds vectors of size {width}. Lower k."
            )

        def by_iteration(moments: Moments) -> PCAModel:
            surveys.check_two_rows(moments.weight, source)
            with frame.dataset([source.name]).map(lambda block: block.matrix(source.name)).persist() as kept:
                return PCAModel(Components.by_iteration(kept, moments, count))

        def directly(scatter: Scatter) -> PCAModel:
            surveys.check_two_rows(scatter.rows, source)
            columns.check_spread(np.diagonal(scatter.products), source.name)
            return PCAModel(Components.of(scatter, count))

        if needs_iteration(width or 0, count):
            return surveys.then(surveys.moments(source, width), by_iteration)
        check_width(width or 0)
        summarise = surveys.of_finite_vectors(
            source, width, lambda matrix, _: Scatter.of(matrix), lambda s: s.mean
        )
        return OnePass([source.name], Survey(summarise, Scatter.merge), directly)

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[PCAModel]:
        """The largest `k` answers for the smaller ones."""
        largest = {each.getInputCol(): each for each in sorted(variants, key=lambda each: each.getK())}
        found = {name: each._learn(frame)._components for name, each in largest.items()}
        return [PCAModel(found[each.getInputCol()].first(each.getK())) for each in variants]
