"""From category names to indices."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import Counts, encode
from firesteel.algorithms.text_order import alphabetical, by_count
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.tracing import primitive
from firesteel.core.vocabulary import Vocabulary
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.categories.known import category_field, category_texts, shown_category
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.shared import HasHandleInvalid
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder

UNKNOWN = "__unknown"


class _StringIndexerParams(HasColumnPairs, HasHandleInvalid):
    stringOrderType: Param[str] = param(
        TypeConverters.toString,
        "The order of the indices. Equally frequent labels go alphabetically.",
        default="frequencyDesc",
        valid=one_of("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"),
    )


class StringIndexerModel(RowModel, _StringIndexerParams):
    """Replaces each label with its index. With handleInvalid="keep", all others share one more index."""

    def __init__(self, vocabularies: Sequence[Vocabulary]) -> None:
        super().__init__()
        self._vocabularies = vocabularies

    @classmethod
    def from_labels(
        cls, labels: list[str], inputCol: str, outputCol: str | None = None, handleInvalid: str | None = None
    ) -> Self:
        model = cls([Vocabulary(TypeConverters.toListString(labels))])
        return model._set(inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid)

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: list[list[str]],
        inputCols: list[str],
        outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        model = cls([Vocabulary(TypeConverters.toListString(labels)) for labels in arrayOfLabels])
        return model._set(inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid)

    @property
    def labels(self) -> list[str]:
        if len(self._vocabularies) != 1:
            raise IllegalArgumentException("StringIndexerModel has several columns. Use labelsArray.")
        return list(self._vocabularies[0])

    @property
    def labelsArray(self) -> list[tuple[str, ...]]:
        return [tuple(vocabulary) for vocabulary in self._vocabularies]

    def _operations(self, schema: Schema) -> list[Operation]:
        operations, policy = [], self.getHandleInvalid()
        for (name, output), labels in zip(self._fitted_pairs(len(self._vocabularies)), self._vocabularies):
            if name not in schema:  # The rows to be scored rightly lack the label column.
                logging.getLogger("firesteel").info("StringIndexerModel skips the absent column %r.", name)
                continue
            source = category_field(schema, name).name
            values = labels.plus(UNKNOWN) if policy == "keep" else labels
            attribute = Attribute("nominal", output, values, source=source)
            field = Field(columns.new_name(schema, output, "outputCol"), pa.float64(), False, attribute)
            operations.append(_indexing(source, field, labels, policy))
        return operations

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("labelsArray", pa.list_(pa.list_(pa.string())), self.labelsArray)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls([Vocabulary(labels) for labels in folder.read_row()["labelsArray"]])

    def __repr__(self) -> str:
        return f"StringIndexerModel: uid={self.uid}, handleInvalid={self.getHandleInvalid()}"


class StringIndexer(OnePassLearner[StringIndexerModel], _StringIndexerParams):
    """Learns an index for each distinct value of a column. Numbers are read as their text."""

    def _check(self, schema: Schema) -> None:
        for name, output in self._pairs():
            category_field(schema, name)
            columns.new_name(schema, output, "outputCol")

    def _outline(self, schema: Schema) -> Schema:
        self._check(schema)
        return schema.with_fields(Field(output, pa.float64()) for _, output in self._pairs())

    def _drops_rows(self) -> bool:
        return self.getHandleInvalid() == "skip"

    def _plan(self, frame: Frame) -> OnePass[list[Counts], StringIndexerModel]:
        names, order = [frame.schema[name].name for name, _ in self._pairs()], self.getStringOrderType()
        survey = Survey[Block, list[Counts]](
            lambda block: [Counts.of(*read_texts(block, name)) for name in names],
            lambda left, right: list(map(Counts.merge, left, right)),
        )
        return OnePass(names, survey, lambda found: StringIndexerModel([_ordered(c, order) for c in found]))


def read_texts(block: Block, name: str) -> tuple[pa.Array, Array]:
    """The column's distinct values as text, with null for NaN, and each row's position among them."""
    values = block.columns[name]
    candidates, codes = encode(values if isinstance(values, pa.Array) else pa.array(block.numbers(name)))
    if pa.types.is_floating(candidates.type):
        candidates = pa.array(candidates.to_numpy(zero_copy_only=False), from_pandas=True)
    return category_texts(candidates, name), codes


def _ordered(counts: Counts, order: str) -> Vocabulary:
    labels, totals = counts.totals()
    if order.startswith("frequency"):
        rows = by_count(labels, -totals if order == "frequencyDesc" else totals)
    else:
        rows = alphabetical(labels)
    return Vocabulary(labels.take(rows[::-1].copy() if order == "alphabetDesc" else rows))


@primitive
def find_labels(labels: Vocabulary, block: Block, name: str) -> Array:
    """Each row's index as int32. Null and unknown values get the number of labels."""
    values = block.columns[name]
    if isinstance(values, pa.Array) and values.type in (pa.string(), pa.large_string()):
        return labels.find(values)
    candidates, codes = read_texts(block, name)
    return np.append(labels.find(candidates), np.int32(len(labels))).take(codes)


def _indexing(name: str, output: Field, labels: Vocabulary, policy: str) -> Operation:
    def run(block: Block) -> Block:
        indices = find_labels(labels, block, name)
        block = block.with_columns({output.name: indices})
        if policy == "keep" or indices.max() < len(labels):
            return block
        if policy == "skip":
            return block.filter(indices < len(labels))
        value = shown_category(block, name, int(indices.argmax()))
        why = "" if value == shown(None) else ", which was not seen in training"
        raise IllegalArgumentException(
            f"column {shown(name)} holds {value}{why}. "
            "Set handleInvalid='keep' to give such rows an index of their own, or 'skip' to drop them."
        )

    return Operation((name,), (output,), run, drops_rows=policy == "skip")
