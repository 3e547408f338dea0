"""What the encoders that learn from counts alone have in common."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import Counts
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.categories.known import (
    Known,
    category_field,
    read_categories,
    read_tables,
    write_tables,
)
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder


class CountedModel(RowModel, HasColumnPairs):
    _since = ADDITION

    def __init__(self, tables: Sequence[tuple[Known, Array]]) -> None:
        super().__init__()
        self._tables = tables

    def _columns(self) -> list[tuple[str, str, Known, Array]]:
        """Each input and output, with the input's categories and their counts."""
        return [(*pair, *table) for pair, table in zip(self._fitted_pairs(len(self._tables)), self._tables)]

    def _save_data(self, folder: Folder) -> None:
        write_tables(folder, [(known, {"counts": counts}) for known, counts in self._tables])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls([(known, numbers["counts"]) for known, numbers in read_tables(folder, ["counts"])])

    def __repr__(self) -> str:
        return f"{type(self).__name__}: uid={self.uid}, numInputCols={len(self._tables)}"


M = TypeVar("M", bound=CountedModel)


class CountingLearner(OnePassLearner[M], HasColumnPairs):
    _since = ADDITION
    _output_type: ClassVar[pa.DataType]
    _model_class: ClassVar[Any]

    def _kept(self, known: Known, table: Array) -> tuple[Known, Array]:
        """What the model is to remember of one column."""
        return known, table

    def _check(self, schema: Schema) -> None:
        for name, output in self._pairs():
            category_field(schema, name)
            columns.new_name(schema, output, "outputCol")

    def _outline(self, schema: Schema) -> Schema:
        self._check(schema)
        return schema.with_fields(Field(output, self._output_type) for _, output in self._pairs())

    def _plan(self, frame: Frame) -> OnePass[list[Counts], M]:
        fields = [Field(each.name, each.type) for each in (frame.schema[name] for name, _ in self._pairs())]
        survey = Survey[Block, list[Counts]](
            lambda block: [Counts.of(*read_categories(block, field)) for field in fields],
            lambda left, right: list(map(Counts.merge, left, right)),
        )

        def finish(found: list[Counts]) -> M:
            return self._model_class([self._kept(*table) for table in tabulated(found)])

        return OnePass([field.name for field in fields], survey, finish)


def tabulated(found: Sequence[Counts]) -> list[tuple[Known, Array]]:
    """Each column's categories, and their table of sums."""
    totals = (counts.totals_and_null() for counts in found)
    return [
        (Known(values), np.concatenate([sums[:-1], np.zeros_like(sums[-1:]), sums[-1:]]))
        for values, sums in totals
    ]
