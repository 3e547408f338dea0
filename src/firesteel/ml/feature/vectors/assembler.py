"""Many columns into one vector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector
from firesteel.ml import columns
from firesteel.ml.feature.vectors.joining import Joiner, joined_runs
from firesteel.ml.param.shared import HasHandleInvalid

_FIX = "Fill it with Imputer, or set handleInvalid='skip' to drop such rows, or 'keep' to pass on NaN."


class VectorAssembler(Joiner, HasHandleInvalid):
    """Joins numeric, boolean and vector columns into one vector."""

    def _operations(self, schema: Schema) -> list[Operation]:
        fields = self._inputs(schema)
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
            parts = list(_parts(block, stretches)) or [Matrix.from_dense(np.empty((len(block), 0)))]
            return block.with_columns({output.name: Matrix.side_by_side(parts)})

        return [Operation(names, (output,), run, drops_rows=policy == "skip")]


def _runs(field: Field) -> Iterator[Run]:
    if is_vector(field.type):
        yield from joined_runs(field)
    else:
        known = field.attribute if field.attribute and field.type == pa.float64() else Attribute()
        yield Run(replace(known, name=field.name, source=known.source or field.name))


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
