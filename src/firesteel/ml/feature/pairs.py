"""Stages that map one column to one other, or several to as many."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from firesteel.core.attributes import Slots
from firesteel.core.block import Block, Values
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.ragged import is_ragged, size_by_size
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml import columns
from firesteel.ml.param import Param
from firesteel.ml.param.shared import HasInputCol, HasInputCols, HasOutputCol, HasOutputCols

T = TypeVar("T")


class HasColumnPairs(HasInputCol, HasInputCols, HasOutputCol, HasOutputCols):
    def _pairs(self) -> list[tuple[str, str]]:
        """Each input column with its output column."""
        if self.isSet(self.inputCol) == self.isSet(self.inputCols):
            raise IllegalArgumentException("set exactly one of inputCol and inputCols.")
        if self.isSet(self.outputCols if self.isSet(self.inputCol) else self.outputCol):
            raise IllegalArgumentException("use inputCol with outputCol, or inputCols with outputCols.")
        if self.isSet(self.inputCol):
            return [(self.getInputCol(), self.getOutputCol())]
        inputs, outputs = self.getInputCols(), self.getOutputCols()
        if len(inputs) != len(outputs):
            raise IllegalArgumentException(
                f"inputCols has {len(inputs)} names and outputCols has {len(outputs)}. Give one for each."
            )
        if len(set(outputs)) < len(outputs):
            twice = next(name for name in outputs if outputs.count(name) > 1)
            raise IllegalArgumentException(f"outputCols names {shown(twice)} twice. Rename one.")
        return list(zip(inputs, outputs))

    def _pairs_with(self, shared: Param[T], each: Param[list[T]]) -> list[tuple[str, str, T]]:
        """Each pair with its setting, which one parameter gives for all or another lists."""
        if not (pairs := self._pairs()):
            raise IllegalArgumentException("inputCols is empty. Name at least one column.")
        if self.isSet(shared) and self.isSet(each):
            raise IllegalArgumentException(f"set only one of {shared.name} and {each.name}.")
        if not self.isSet(each) and (self.isDefined(shared) or self.isSet(self.inputCol)):
            return [(*pair, self.getOrDefault(shared)) for pair in pairs]
        if len(settings := self.getOrDefault(each)) != len(pairs):
            raise IllegalArgumentException(
                f"{each.name} has {len(settings)} items for {len(pairs)} columns. Give one for each."
            )
        return [(*pair, setting) for pair, setting in zip(pairs, settings)]

    def _pairing_faults(self, shared: Param[Any], each: Param[Any]) -> Iterator[str]:
        """What `_pairs_with` accepts and Spark does not."""
        if self.isSet(self.inputCol) and self.isSet(each):
            yield f"Spark refuses {each.name} with inputCol. For Spark, use {shared.name}."
        if self.isSet(self.inputCols) and self.isSet(shared) and not self.hasDefault(shared):
            yield f"Spark refuses {shared.name} with inputCols. For Spark, use {each.name}."

    def _fitted_pairs(self, count: int) -> list[tuple[str, str]]:
        if len(pairs := self._pairs()) != count:
            raise IllegalArgumentException(f"it was fitted on {count} columns, but is given {len(pairs)}.")
        return pairs


class HasVectorPair(HasInputCol, HasOutputCol):
    """For a stage that makes one vector column from another."""

    def _source(self, schema: Schema) -> Field:
        """The input column, once both columns are checked."""
        source = columns.vector_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")
        return source

    def _mapping(
        self, source: Field, change: Callable[[Matrix], Matrix], slots: Slots | None, width: int | None = None
    ) -> list[Operation]:
        """`slots` are the output's, and `width` is the size that the input must have."""
        output = Field(self.getOutputCol(), VECTOR, slots=slots)

        def run(block: Block) -> Block:
            return block.with_columns({output.name: changed_vectors(block, source, change, width)})

        return [Operation((source.name,), (output,), run)]


def changed_vectors(
    block: Block, source: Field, change: Callable[[Matrix], Matrix], width: int | None = None
) -> Values:
    """Where nothing fixes their size, vectors of several sizes are changed one size at a time."""
    if width is None and not source.slots and is_ragged(vectors := block.columns[source.name]):
        return size_by_size(
            vectors, lambda each: matrix_to_arrow(change(matrix_from_arrow(each, source.name)))
        )
    return change(columns.read_vectors(block, source, width))


def slots_of(source: Field, width: int) -> Slots:
    """The column's slots, if it describes that many."""
    return source.slots if source.slots and source.slots.size == width else Slots.unnamed(width)


def same_size(slots: Slots | None) -> Slots | None:
    """For a stage that does not know the size itself, and so passes on what Spark's metadata says of it."""
    return slots and replace(slots, published=False)
