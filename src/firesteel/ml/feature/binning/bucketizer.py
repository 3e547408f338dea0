"""From numbers to the indices of their buckets."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.buckets import buckets
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute
from firesteel.core.block import Block
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.text import java_number
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.param import Param, Rule, TypeConverters, param
from firesteel.ml.param.shared import HasHandleInvalid
from firesteel.ml.stage import RowModel


def _rising(splits: Sequence[float]) -> bool:
    return len(splits) >= 3 and all(low < high for low, high in pairwise(splits))


class Bucketizer(RowModel, HasColumnPairs, HasHandleInvalid):
    """Bucket i starts at split i, and the last also holds its end. NaN is invalid, and null stays null."""

    _is_fitted = False  # Users make it themselves too.

    splits: Param[list[float]] = param(
        TypeConverters.toListFloat,
        "The edges of the buckets, for inputCol. The outer ones may be infinite.",
        valid=Rule("three or more rising numbers", _rising),
    )
    splitsArray: Param[list[list[float]]] = param(
        TypeConverters.toListListFloat,
        "The edges of the buckets, for each of inputCols.",
        valid=Rule("lists of three or more rising numbers", lambda lists: all(map(_rising, lists))),
    )

    def _spark_faults(self, beside: Sequence[object]) -> Iterator[str]:
        return self._pairing_faults(self.splits, self.splitsArray)

    def _operations(self, schema: Schema) -> list[Operation]:
        policy, sources, operations = self.getHandleInvalid(), [], []
        for name, output, splits in self._pairs_with(self.splits, self.splitsArray):
            sources.append(source := columns.number_field(schema, name).name)
            ranges = [", ".join(ends) for ends in pairwise(map(java_number, splits))]
            meaning = Attribute("nominal", values=ranges, source=source, extra={"ord": True})
            field = Field(columns.new_name(schema, output, "outputCol"), pa.float64(), attribute=meaning)
            operations.append(_bucketing(source, field, np.array(splits), policy == "keep"))
        return [_skipping(tuple(sources)), *operations] if policy == "skip" else operations


def _skipping(names: tuple[str, ...]) -> Operation:
    def run(block: Block) -> Block:
        missing = np.zeros(len(block), bool)
        for name in names:
            missing = missing | np.isnan(block.numbers(name))
        return block.filter(~missing)

    return Operation(names, (), run, drops_rows=True)


def _bucketing(name: str, output: Field, splits: Array, keep: bool) -> Operation:
    def run(block: Block) -> Block:
        found, complete = buckets(values := block.numbers(name), splits)
        return block.with_columns({output.name: found if complete else with_gaps(block, values, found)})

    def with_gaps(block: Block, values: Array, found: Array) -> Any:
        if (outside := (values < splits[0]) | (values > splits[-1])).any():
            fix = f"The splits reach from {splits[0]} to {splits[-1]}. Widen them, to infinity if need be."
            columns.refuse_value(block, name, outside, fix)
        missing, nulls = np.isnan(values), block.nulls(name)
        if not keep and (nans := missing if nulls is None else missing & ~nulls).any():
            fix = "Set handleInvalid='keep' to give it a bucket of its own, or 'skip' to drop such rows."
            columns.refuse_value(block, name, nans, fix)
        found[missing] = len(splits) - 1
        return found if nulls is None else pa.array(found, mask=nulls)

    return Operation((name,), (output,), run)
