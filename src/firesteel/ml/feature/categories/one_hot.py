"""From category indices to indicator vectors."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.indices import as_indices
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import OneHot
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, list_of
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.categories.string_indexer import StringIndexerModel
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.shared import HasHandleInvalid
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder

MAX_CATEGORIES = 2**31 - 2


class _OneHotParams(HasColumnPairs, HasHandleInvalid):
    handleInvalid: Param[str] = HasHandleInvalid.handleInvalid.but(valid=one_of("error", "keep"))
    dropLast: Param[bool] = param(
        TypeConverters.toBoolean, "Whether the last category is all zeros.", default=True, after_fit=True
    )


class OneHotEncoderModel(RowModel, _OneHotParams):
    """Turns each index into a vector with a single 1. handleInvalid="keep" adds a category for others."""

    def __init__(self, categorySizes: Sequence[int]) -> None:
        super().__init__()
        self._sizes = [int(size) for size in categorySizes]

    @property
    def categorySizes(self) -> list[int]:
        return list(self._sizes)

    def _operations(self, schema: Schema) -> list[Operation]:
        keep, operations = self.getHandleInvalid() == "keep", []
        for (name, output), size in zip(self._fitted_pairs(len(self._sizes)), self._sizes):
            source = columns.number_field(schema, name)
            slots = _slots(source, size, self._width(size))
            field = Field(columns.new_name(schema, output, "outputCol"), VECTOR, slots=slots, form="one-hot")
            operations.append(_encoding(source.name, field, size, slots.size, keep))
        return operations

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        indexers = [stage for stage in beside if isinstance(stage, StringIndexerModel)]
        indexed = {
            output: (name, labels)
            for indexer in indexers
            for (name, output), labels in zip(indexer._pairs(), indexer._vocabularies)
        }
        for (index, _), size in zip(self._pairs(), self._sizes):
            if index in indexed:
                (name, labels), width = indexed[index], self._width(size)
                if not width:
                    yield f"Spark refuses column {shown(name)}, which has one category. For Spark, drop it."
                if "" in labels[:width]:
                    yield f"Spark refuses the empty string in column {shown(name)}. For Spark, replace it."

    def _width(self, size: int) -> int:
        return size + (self.getHandleInvalid() == "keep") - self.getDropLast()

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("categorySizes", list_of(pa.int32()), self._sizes)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        sizes = folder.read_row()["categorySizes"]
        if not all(0 < size <= MAX_CATEGORIES for size in sizes):
            raise ValueError("a number of categories is out of range")
        return cls(sizes)

    def __repr__(self) -> str:
        settings = f"dropLast={str(self.getDropLast()).lower()}, handleInvalid={self.getHandleInvalid()}"
        return f"OneHotEncoderModel: uid={self.uid}, {settings}"


class OneHotEncoder(OnePassLearner[OneHotEncoderModel], _OneHotParams):
    """Learns how many categories each column of indices has: from its metadata, or else from its values."""

    def _check(self, schema: Schema) -> None:
        for name, output in self._pairs():
            columns.number_field(schema, name)
            columns.new_name(schema, output, "outputCol")

    def _plan(self, frame: Frame) -> OnePass[list[int], OneHotEncoderModel]:
        fields = [frame.schema[name] for name, _ in self._pairs()]
        known = [(field.name, field.attribute and field.attribute.categories) for field in fields]
        survey = Survey[Block, list[int]](
            lambda block: [size or _size_in(block, name) for name, size in known],
            lambda left, right: list(map(max, left, right)),
        )
        return OnePass([name for name, size in known if not size], survey, OneHotEncoderModel)


def _size_in(block: Block, name: str) -> int:
    indices = as_indices(block.numbers(name), MAX_CATEGORIES)
    if (largest := int(indices.max())) == MAX_CATEGORIES:
        fix = "Indices are whole numbers from 0: use StringIndexer first."
        columns.refuse_value(block, name, indices == largest, fix)
    return largest + 1


def _slots(source: Field, size: int, width: int) -> Slots:
    known = source.attribute or Attribute()
    if known.categories not in (None, size):
        raise IllegalArgumentException(
            f"column {shown(source.name)} has {known.categories} categories, but had {size} in training. "
            "Index it with the same StringIndexerModel, and the same handleInvalid, as in training."
        )
    indicator = Attribute("binary", source=known.source or source.name)
    runs = [Run(indicator, min(size, width), known.values or range(size))]
    return Slots((*runs, Run(indicator, 1, ["invalidValues"])) if width > size else tuple(runs))


def _encoding(name: str, output: Field, size: int, width: int, keep: bool) -> Operation:
    def run(block: Block) -> Block:
        codes = block.columns[name]
        indexed = isinstance(codes, np.ndarray) and codes.dtype == np.int32
        if not (indexed and codes.view(np.uint32).max() < size):  # type: ignore[union-attr]
            codes = as_indices(block.numbers(name), size)
            if not keep and codes.max() == size:
                fix = f"Training had the indices 0 to {size - 1}. Set handleInvalid='keep' to accept others."
                columns.refuse_value(block, name, codes == size, fix)
        return block.with_columns({output.name: Matrix(len(block), (OneHot(codes, width),), layout="sparse")})  # type: ignore[arg-type]

    return Operation((name,), (output,), run)
