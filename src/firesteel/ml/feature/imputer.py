"""Filling in missing numbers."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.typical import typical_values
from firesteel.core.arrays import Array
from firesteel.core.block import Block, Values
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema, is_number
from firesteel.core.tracing import primitive
from firesteel.core.unpacking import gaps_filled
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.feature.sql_transformer import adding
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.model_frames import frame_property
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.param.shared import HasRelativeError
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel, Stage
from firesteel.ml.util import sql_text
from firesteel.ml.util.portability import USE_STOCK
from firesteel.store.folder import Folder


class _ImputerParams(Stage, HasColumnPairs, HasRelativeError):
    strategy: Param[str] = param(
        TypeConverters.toString, "What fills a gap.", default="mean", valid=one_of("mean", "median", "mode")
    )
    missingValue: Param[float] = param(
        TypeConverters.toFloat, "The value that marks a gap, besides null.", default=math.nan
    )
    addIndicators: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether to add a column `<output>_missing` for each output, which is 1 where a gap was filled.",
        default=False,
        after_fit=True,
        since=ADDITION,
    )

    def _indicators(self) -> list[tuple[str, str]]:
        """Each input with the column that marks its gaps."""
        return (
            [(name, f"{output}_missing") for name, output in self._pairs()] if self.getAddIndicators() else []
        )

    def _writes(self) -> list[str]:
        return [output for _, output in (*self._pairs(), *self._indicators())]

    def _indicator_field(self, schema: Schema, name: str) -> Field:
        if name in (output for _, output in self._pairs()):
            raise IllegalArgumentException(f"{shown(name)} names both an output and an indicator. Rename it.")
        return Field(columns.new_name(schema, name, "outputCol"), pa.float64(), nullable=False)


class ImputerModel(RowModel, _ImputerParams):
    """Fills each column's gaps with one number, and keeps its type."""

    def __init__(self, surrogates: Mapping[str, float]) -> None:
        super().__init__()
        self._surrogates = dict(surrogates)

    @frame_property
    def surrogateDF(self) -> Any:
        from firesteel.sql.session import from_table

        return from_table(self._table())

    def _table(self) -> pa.Table:
        schema = pa.schema([pa.field(name, pa.float64(), nullable=False) for name in self._surrogates])
        return pa.Table.from_pylist([self._surrogates], schema)

    def _operations(self, schema: Schema) -> list[Operation]:
        fitted, operations = Schema(Field(name, pa.float64()) for name in self._surrogates), []
        for name, output in self._pairs():
            if name not in fitted:
                raise IllegalArgumentException(f"it was not fitted on column {shown(name)}. Fit it again.")
            surrogate, source = self._surrogates[fitted[name].name], _number_field(schema, name)
            operations.append(_filling(source, Field(output, source.type), surrogate, self.getMissingValue()))
        written = {each.outputs[0].name for each in operations if each.outputs[0].name != each.inputs[0]}
        if any(each.inputs[0] in written for each in operations):
            operations = [_at_once(operations)]
        marking = [
            _marking(schema[name].name, self._indicator_field(schema, output), self.getMissingValue())
            for name, output in self._indicators()
        ]
        return [*marking, *operations]  # An output may replace its input.

    def _spark_faults(self, beside: Sequence[Any]) -> list[str]:
        return [f"Spark will not add the indicator columns. {USE_STOCK}"] if self._indicators() else []

    def _stock_stages(self) -> list[Any] | None:
        def marks(name: str) -> str:
            number, missing = (
                f"CAST({sql_text.name(name)} AS DOUBLE)",
                sql_text.number(self.getMissingValue()),
            )
            return f"CAST({number} IS NULL OR {number} = {missing} AS DOUBLE)"  # In Spark, NaN equals NaN.

        if not (indicators := self._indicators()):
            return None
        return [
            adding({output: marks(name) for name, output in indicators}),
            self.copy().setAddIndicators(None),
        ]

    def _save_data(self, folder: Folder) -> None:
        folder.write_table(self._table())

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls({name: float(value) for name, value in folder.read_row().items()})

    def __repr__(self) -> str:
        settings = f"strategy={self.getStrategy()}, missingValue={shown(self.getMissingValue())}"
        return f"ImputerModel: uid={self.uid}, {settings}"


class Imputer(OnePassLearner[ImputerModel], _ImputerParams):
    """Learns each column's mean, exact lower median, or least most frequent value."""

    _leak_kind = STATISTICS

    def _check(self, schema: Schema) -> None:
        self._outline(schema)

    def _outline(self, schema: Schema) -> Schema:
        outputs = [Field(output, _number_field(schema, name).type) for name, output in self._pairs()]
        return schema.with_fields(
            [*(self._indicator_field(schema, n) for _, n in self._indicators()), *outputs]
        )

    def _plan(self, frame: Frame) -> OnePass[Any, ImputerModel]:
        spelled, strategy = [name for name, _ in self._pairs()], self.getStrategy()
        names = [frame.schema[name].name for name in spelled]
        read = partial(_gappy, names, self.getMissingValue())
        survey, answer = typical_values(strategy, lambda: frame.dataset(names).map(read))

        def finish(summary: Any) -> ImputerModel:
            for name, value in zip(names, values := answer(summary)):
                if math.isnan(value):
                    raise IllegalArgumentException(
                        f"column {shown(name)} has no {strategy}, since it holds only missing values, "
                        "or both infinities. Drop the column, or fill it with a constant."
                    )
            return ImputerModel(dict(zip(spelled, map(float, values))))

        return OnePass(names, Survey(lambda block: survey.summarise(read(block)), survey.merge), finish)


def _number_field(schema: Schema, name: str) -> Field:
    if not is_number(schema[name].type):
        raise columns.WrongType(schema[name], "a number", "Cast it to double first.")
    return schema[name]


def _gappy(names: Sequence[str], missing: float, block: Block) -> list[Array]:
    """The columns, with NaN in their gaps."""
    numbers = [block.numbers(name) for name in names]
    return numbers if math.isnan(missing) else [np.where(each == missing, np.nan, each) for each in numbers]


def _at_once(operations: list[Operation]) -> Operation:
    """Each reads the block as it came, though another overwrites its input."""
    outputs = tuple(each.outputs[0] for each in operations)

    def run(block: Block) -> Block:
        return block.with_columns(
            {f.name: each.run(block).columns[f.name] for f, each in zip(outputs, operations)}
        )

    return Operation(tuple(each.inputs[0] for each in operations), outputs, run)


def _filling(source: Field, output: Field, surrogate: float, missing: float) -> Operation:
    if pa.types.is_decimal(source.type):
        filler = pa.scalar(f"{surrogate:.{source.type.scale}f}").cast(source.type)
    else:
        filler = pa.scalar(surrogate).cast(source.type, safe=False)

    def run(block: Block) -> Block:
        return block.with_columns({output.name: filled(block, source, filler, missing)})

    return Operation((source.name,), (output,), run)


@primitive
def filled(block: Block, source: Field, filler: pa.Scalar, missing: float) -> Values:
    import pyarrow.compute as pc

    if source.type == pa.float64():
        return gaps_filled(block.arrow(source), filler.as_py(), missing)
    return pc.if_else(gaps(block, source.name, missing), filler, block.arrow(source))


def _marking(name: str, output: Field, missing: float) -> Operation:
    return Operation(
        (name,), (output,), lambda block: block.with_columns({output.name: gaps(block, name, missing) * 1.0})
    )


def gaps(block: Block, name: str, missing: float) -> Array:
    values = block.numbers(name)
    if math.isnan(missing):
        return np.isnan(values)
    return values == missing if (nulls := block.nulls(name)) is None else (values == missing) | nulls
