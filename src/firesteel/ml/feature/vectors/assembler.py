"""Many columns into one vector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param.shared import HasHandleInvalid, HasInputCols, HasOutputCol
from firesteel.ml.stage import RowTransformer

_FIX = "Fill it with Imputer, or set handleInvalid='skip' to drop such rows, or 'keep' to pass on NaN."


class VectorAssembler(RowTransformer, HasInputCols, HasOutputCol, HasHandleInvalid):
    """Joins numeric, boolean and vector columns into one vector."""

    def _apply(self, frame: Frame) -> Frame:
        # Slots can be named only once every input's size is known, which may take a look at one row.
        with blame(type(self).__name__):
            fields = [frame.schema[name] for name in self.getInputCols()]
            unsized = [field for field in fields if is_vector(field.type) and not field.slots]
            widths = [(field, frame.width(field)) for field in unsized]
        sized = [replace(field, slots=Slots.unnamed(width)) for field, width in widths if width is not None]
        result = super()._apply(replace(frame, schema=frame.schema.with_fields(sized)) if sized else frame)
        return replace(result, schema=result.schema.with_fields(unsized)) if sized else result

    def _operations(self, schema: Schema) -> list[Operation]:
        fields = [_input_field(schema, name) for name in self.getInputCols()]
        if not fields:
            raise IllegalArgumentException("inputCols is empty. Name at least one column.")
        sized = all(field.slots or not is_vector(field.type) for field in fields)
        slots = Slots(tuple(run for field in fields for run in _runs(field))) if sized else None
        output = Field(columns.new_name(schema, self.getOutputCol(), "outputCol"), VECTOR, slots=slots)
        stretches = [
            (vectors, list(group)) for vectors, group in groupby(fields, lambda f: is_vector(f.type))
        ]
        policy, may_be_nan = self.getHandleInvalid(), {f.name for f in fields if pa.types.is_floating(f.type)}
        names = tuple(field.name for field in fields)

        def run(block: Block) -> Block:
            for name in names if policy != "keep" else ():
                if (missing := _missing(block, name, name in may_be_nan)) is None:
                    continue
                if policy == "error":
                    value = "NaN" if block.nulls(name) is None else "null"
                    raise IllegalArgumentException(f"column {shown(name)} holds {value}. {_FIX}")
                if not len(block := block.filter(~missing)):
                    return block
            return block.with_columns({output.name: Matrix.side_by_side(list(_parts(block, stretches)))})

        return [Operation(names, (output,), run, drops_rows=policy == "skip")]


def _input_field(schema: Schema, name: str) -> Field:
    return schema[name] if is_vector(schema[name].type) else columns.number_field(schema, name)


def _runs(field: Field) -> Iterator[Run]:
    """The field's slots, under the names that Spark gives them in an assembled vector."""
    if field.slots is None:
        known = field.attribute if field.attribute and field.type == pa.float64() else Attribute()
        yield Run(replace(known, name=field.name, source=known.source or field.name))
        return
    start = 0
    for run in field.slots.runs:
        known, positions = run.attribute, range(start, start + run.size)
        origin = run if known.source or run.origin else Run(Attribute(source=field.name), run.size, positions)
        if not field.slots.published:
            yield Run(Attribute(name=field.name), run.size, positions, origin)
        elif known.name is None and run.suffixes is None:
            yield Run(replace(known, name=field.name), run.size, positions, origin)
        else:
            name = f"{field.name}_{known.name}" if known.name else field.name
            yield Run(replace(known, name=name), run.size, run.suffixes, origin)
        start += run.size


def _missing(block: Block, name: str, may_be_nan: bool) -> Array | None:
    if not may_be_nan or getattr(block.columns[name], "dtype", None) == np.int32:
        return block.nulls(name)
    numbers = block.numbers(name)
    return np.isnan(numbers) if np.isnan(numbers.min()) else None


def _parts(block: Block, stretches: Sequence[tuple[bool, list[Field]]]) -> Iterator[Matrix]:
    for vectors, fields in stretches:
        if vectors:
            yield from (_vectors(block, field) for field in fields)
        else:
            yield Matrix(len(block), (Dense([block.numbers(field.name) for field in fields]),))


def _vectors(block: Block, field: Field) -> Matrix:
    """A null vector that has been kept becomes all NaN."""
    if field.slots and (nulls := block.nulls(field.name)) is not None:
        filler = pa.array([{"type": 1, "values": [np.nan] * field.slots.size}], VECTOR)
        rows = np.where(nulls, len(block), np.arange(len(block)))
        block = block.with_columns({field.name: pa.concat_arrays([block.arrow(field), filler]).take(rows)})
    return columns.read_vectors(block, field)
