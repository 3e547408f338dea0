"""Numbers that wrap around, as points on a circle."""

import math
from typing import Any

import numpy as np

from firesteel.algorithms.circle import on_circle
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.feature.sql_transformer import adding
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.param import Param, Rule, TypeConverters, param
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.param.shared import HasHandleInvalid
from firesteel.ml.stage import RowTransformer
from firesteel.ml.util import sql_text

_PARTS = ("sin", "cos")
_FIX = "Fill it with Imputer, or set handleInvalid='skip' to drop such rows, or 'keep' to pass on NaN."


class CyclicalEncoder(RowTransformer, HasColumnPairs, HasHandleInvalid):
    """Turns each number into a vector of its sine and cosine, so that hour 23 lies next to hour 0."""

    _since = ADDITION

    period: Param[float] = param(
        TypeConverters.toFloat,
        "The length of one cycle, such as 24 for hours.",
        valid=Rule("finite and above 0", lambda value: 0 < value < math.inf),
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        operations = []
        for name, output in self._pairs():
            source = columns.number_field(schema, name).name
            slots = Slots((Run(Attribute(name=output, source=source), len(_PARTS), _PARTS),))
            field = Field(columns.new_name(schema, output, "outputCol"), VECTOR, slots=slots, form="dense")
            operations.append(_encoding(source, field, self.getPeriod(), self.getHandleInvalid()))
        return operations

    def _stock_stages(self) -> list[Any]:
        period, stages = sql_text.number(self.getPeriod()), list[Any]()
        for name, output in self._pairs():
            angle = f"CAST({sql_text.name(name)} AS DOUBLE) % {period} / {period} * 2 * pi()"
            parts = {f"{output}_{part}": f"{part}({angle})" for part in _PARTS}
            policy = self.getHandleInvalid()
            stages += [
                adding(parts),
                VectorAssembler(inputCols=[*parts], outputCol=output, handleInvalid=policy),
            ]
        return stages


def _encoding(name: str, output: Field, period: float, policy: str) -> Operation:
    target = output.name

    def run(block: Block) -> Block:
        sines, cosines = on_circle(block.numbers(name), period)
        block = block.with_columns({target: Matrix(len(block), (Dense([sines, cosines]),))})
        if policy == "keep" or not (bad := np.isnan(sines)).any():
            return block
        if policy == "error":
            columns.refuse_value(block, name, bad, _FIX)
        return block.filter(~bad)

    return Operation((name,), (output,), run, drops_rows=policy == "skip")
