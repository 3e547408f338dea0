"""The model of every selector."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, list_of
from firesteel.ml import columns
from firesteel.ml.param.shared import HasFeaturesCol, HasOutputCol
from firesteel.ml.stage import RowModel
from firesteel.store.folder import Folder


class SelectorModel(RowModel, HasFeaturesCol, HasOutputCol):
    """Keeps the selected slots, in their original order."""

    _unknown_kind: ClassVar[str] = "numeric"  # what Spark calls a slot that has no attribute

    def __init__(self, selected: Array) -> None:
        super().__init__()
        self._selected = selected

    @classmethod
    def _keeping(cls, selected: Array) -> Self:
        return cls(selected)

    @property
    def selectedFeatures(self) -> list[int]:
        return self._selected.tolist()

    def _operations(self, schema: Schema) -> list[Operation]:
        source, kept = columns.vector_field(schema, self.getFeaturesCol()), np.sort(self._selected)
        name, needed = (
            columns.new_name(schema, self.getOutputCol(), "outputCol"),
            int(kept.max(initial=-1)) + 1,
        )

        def check(width: int) -> None:
            if width < needed:
                raise IllegalArgumentException(
                    f"column {shown(source.name)} holds vectors of size {width}, but slot {needed - 1} was "
                    "selected. Build every row's vector as in training."
                )

        def run(block: Block) -> Block:
            check((matrix := columns.read_vectors(block, source)).width)
            return block.with_columns({name: matrix.select(kept)})

        check((known := source.slots or Slots.unnamed(needed)).size)
        slots = known.labelled(source.name).select(kept)
        if not known.published:
            blank = Attribute(self._unknown_kind)
            slots = Slots(tuple(Run(blank, each.size, origin=each) for each in slots.runs))
        form = source.form if source.form == "dense" else None
        return [Operation((source.name,), (Field(name, VECTOR, slots=slots, form=form),), run)]

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("selectedFeatures", list_of(pa.int32()), self.selectedFeatures)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        selected = pa.array(folder.read_row()["selectedFeatures"], pa.int32()).fill_null(-1).to_numpy()
        if selected.min(initial=0) < 0 or len(np.unique(selected)) < len(selected):
            raise ValueError("its selectedFeatures are not distinct slots")
        return cls(selected)

    def __repr__(self) -> str:
        return f"{type(self).__name__}: uid={self.uid}, numSelectedFeatures={len(self._selected)}"
