"""Stating the size of a column's vectors."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Schema
from firesteel.core.vector_columns import vector_sizes, without_mark
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, at_least, one_of, param
from firesteel.ml.param.shared import HasHandleInvalid, HasInputCol
from firesteel.ml.stage import RowTransformer


class VectorSizeHint(RowTransformer, HasInputCol, HasHandleInvalid):
    """Writes a size into a vector column's metadata. A null, or a vector of another size, is invalid."""

    size: Param[int] = param(TypeConverters.toInt, "The size of every vector.", valid=at_least(0))
    handleInvalid: Param[str] = HasHandleInvalid.handleInvalid.but(
        valid=one_of("error", "skip", "optimistic")
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        source, size = columns.vector_field(schema, self.getInputCol()), self.getSize()
        name, slots, policy = source.name, source.slots or Slots.unnamed(size), self.getHandleInvalid()
        if slots.size != size:
            raise IllegalArgumentException(
                f"size is {size}, but the metadata of column {shown(name)} says {slots.size}. Change size."
            )

        def run(block: Block) -> Block:
            if isinstance(vectors := block.columns[name], Matrix):
                sizes = np.full(len(block), vectors.width)
            else:
                vectors = pa.nulls(len(block), VECTOR) if source.type == pa.null() else without_mark(vectors)
                block, sizes = block.with_columns({name: vectors}), vector_sizes(vectors)
            if policy == "error" and (sizes != size).any():
                other = sizes[sizes != size][0]
                found = "null" if other < 0 else f"a vector of size {other}"
                raise IllegalArgumentException(
                    f"column {shown(name)} holds {found}, where size {size} is expected. "
                    "Set handleInvalid='skip' to drop such rows."
                )
            return block.filter(sizes == size) if policy == "skip" else block

        output = replace(source, type=VECTOR, slots=replace(slots, counted=True))
        return [Operation((name,), (output,), run, drops_rows=policy == "skip")]
