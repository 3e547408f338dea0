"""From categories to how common they are."""

from typing import Any

import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.tracing import take
from firesteel.ml import columns
from firesteel.ml.feature.categories.counted import CountedModel, CountingLearner
from firesteel.ml.feature.categories.known import Known
from firesteel.ml.feature.categories.stock import lookup_stages
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.param import Param, Params, TypeConverters, param


class _FrequencyParams(Params):
    normalize: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether to give each category's share of the training rows, rather than their number.",
        default=True,
        after_fit=True,
    )


class FrequencyEncoderModel(CountedModel, _FrequencyParams):
    """Replaces each category with its frequency in training, which is 0 for an unseen one."""

    def _encodings(self) -> list[tuple[str, str, Known, Array]]:
        return [
            (name, output, known, counts / counts.sum() if self.getNormalize() else counts)
            for name, output, known, counts in self._columns()
        ]

    def _operations(self, schema: Schema) -> list[Operation]:
        return [
            _encoding(
                known.field(schema, name).name, columns.new_name(schema, output, "outputCol"), known, table
            )
            for name, output, known, table in self._encodings()
        ]

    def _stock_stages(self) -> list[Any]:
        return [stage for each in self._encodings() for stage in lookup_stages(*each)]


class FrequencyEncoder(CountingLearner[FrequencyEncoderModel], _FrequencyParams):
    """Counts each category's rows. Null and NaN together are one more category."""

    _leak_kind = STATISTICS
    _output_type = pa.float64()
    _model_class = FrequencyEncoderModel


def _encoding(name: str, output: str, known: Known, table: Array) -> Operation:
    return Operation(
        (name,),
        (Field(output, pa.float64(), nullable=False),),
        lambda block: block.with_columns({output: take(table, known.find(block, name))}),
    )
