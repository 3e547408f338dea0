"""From numbers to 0 and 1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from firesteel.algorithms.buckets import above
from firesteel.core.attributes import Attribute
from firesteel.core.block import Block, Values
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasColumnPairs, changed_vectors, same_size
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.stage import RowTransformer


class Binarizer(RowTransformer, HasColumnPairs):
    """1 for a number or a slot that is above the threshold, and 0 for the rest and NaN. Null stays null."""

    threshold: Param[float] = param(TypeConverters.toFloat, "The greatest value that becomes 0.", default=0.0)
    thresholds: Param[list[float]] = param(TypeConverters.toListFloat, "The threshold for each of inputCols.")

    def _spark_faults(self, beside: Sequence[object]) -> Iterator[str]:
        return self._pairing_faults(self.threshold, self.thresholds)

    def _operations(self, schema: Schema) -> list[Operation]:
        return [
            _binarising(schema, name, columns.new_name(schema, output, "outputCol"), threshold)
            for name, output, threshold in self._pairs_with(self.threshold, self.thresholds)
        ]


def _binarising(schema: Schema, name: str, output: str, threshold: float) -> Operation:
    if is_vector((source := schema[name]).type):
        field, binarise = Field(output, VECTOR, slots=same_size(source.slots)), _vectors
    else:
        meaning = Attribute("binary", source=columns.number_field(schema, name).name)
        field, binarise = Field(output, pa.float64(), attribute=meaning), _numbers
    return Operation(
        (source.name,),
        (field,),
        lambda block: block.with_columns({output: binarise(block, source, threshold)}),
    )


def _numbers(block: Block, source: Field, threshold: float) -> Values:
    ones, nulls = above(block.numbers(source.name), threshold), block.nulls(source.name)
    return ones if nulls is None else pa.array(ones, mask=nulls)


def _vectors(block: Block, source: Field, threshold: float) -> Values:
    return changed_vectors(block, source, partial(_slots_above, threshold))


def _slots_above(threshold: float, matrix: Matrix) -> Matrix:
    if matrix.is_dense or threshold < 0:
        return replace(Matrix.from_dense(above(matrix.to_dense(), threshold)), layout="smaller")
    sparse = matrix.to_sparse()
    ones = replace(sparse, values=above(sparse.values, threshold))
    return Matrix(matrix.rows, (ones,), layout="smaller")
