"""From indices back to category names."""

import pyarrow as pa

from firesteel.algorithms.indices import as_indices
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.unpacking import labelled
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import RowTransformer


class IndexToString(RowTransformer, HasInputCol, HasOutputCol):
    """Replaces each index with its label."""

    labels: Param[list[str]] = param(
        TypeConverters.toListString, "The label of each index. Without it, the input's metadata gives them."
    )

    def _outline(self, schema: Schema) -> Schema:
        columns.number_field(schema, self.getInputCol())
        return schema.with_fields([self._output(schema)])

    def _output(self, schema: Schema) -> Field:
        return Field(columns.new_name(schema, self.getOutputCol(), "outputCol"), pa.string())

    def _operations(self, schema: Schema) -> list[Operation]:
        source, output = columns.number_field(schema, self.getInputCol()), self._output(schema)
        name, known = (
            source.name,
            self._optional(self.labels) or (source.attribute and source.attribute.values),
        )
        if not known:
            raise IllegalArgumentException(
                f"column {shown(name)} carries no labels. Pass labels=, such as a fitted indexer's labels."
            )
        labels = pa.array(list(known), pa.string())

        def run(block: Block) -> Block:
            indices, nulls = as_indices(block.numbers(name), len(labels)), block.nulls(name)
            if (
                indices.max() == len(labels)
                and (bad := (indices == len(labels)) & (True if nulls is None else ~nulls)).any()
            ):
                columns.refuse_value(block, name, bad, f"There are labels for 0 to {len(labels) - 1} only.")
            return block.with_columns({output.name: labelled(indices, nulls, labels)})

        return [Operation((name,), (output,), run)]
