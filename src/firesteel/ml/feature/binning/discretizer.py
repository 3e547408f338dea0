"""Buckets that hold equal shares of the rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from firesteel.algorithms.slot_quantiles import Sample, quantiles
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.binning.bucketizer import Bucketizer
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.param import Param, Rule, TypeConverters, at_least, param
from firesteel.ml.param.shared import HasHandleInvalid, HasRelativeError
from firesteel.ml.stage import OnePass, OnePassLearner


class QuantileDiscretizer(OnePassLearner[Bucketizer], HasColumnPairs, HasHandleInvalid, HasRelativeError):
    """Learns a Bucketizer whose splits are exact quantiles. Tied splits merge, which leaves fewer buckets."""

    _leak_kind = STATISTICS

    numBuckets: Param[int] = param(TypeConverters.toInt, "The most buckets.", default=2, valid=at_least(2))
    numBucketsArray: Param[list[int]] = param(
        TypeConverters.toListInt,
        "The most buckets, for each of inputCols.",
        valid=Rule("numbers of at least 2", lambda counts: min(counts, default=2) >= 2),
    )

    def _spark_faults(self, beside: Sequence[object]) -> Iterator[str]:
        return self._pairing_faults(self.numBuckets, self.numBucketsArray)

    def _check(self, schema: Schema) -> None:
        for name, output, _ in self._pairs_with(self.numBuckets, self.numBucketsArray):
            columns.number_field(schema, name)
            columns.new_name(schema, output, "outputCol")

    def _outline(self, schema: Schema) -> Schema:
        self._check(schema)
        return schema.with_fields(Field(output, pa.float64()) for _, output in self._pairs())

    def _drops_rows(self) -> bool:
        return self.getHandleInvalid() == "skip"

    def _plan(self, frame: Frame) -> OnePass[Sample, Bucketizer]:
        triples = self._pairs_with(self.numBuckets, self.numBucketsArray)
        names = [frame.schema[name].name for name, _, _ in triples]
        own_shares = [np.arange(1, count) / count for _, _, count in triples]

        def read(block: Block) -> Matrix:
            return Matrix(len(block), (Dense([block.numbers(name) for name in names]),))

        def finish(sample: Sample) -> Bucketizer:
            shares = np.unique(np.concatenate(own_shares))
            found = quantiles(frame.dataset(names).map(read), sample, shares)
            splits = [
                _splits(name, row[shares.searchsorted(own)])
                for name, row, own in zip(names, found, own_shares)
            ]
            return (
                Bucketizer(splits=splits[0]) if self.isSet(self.inputCol) else Bucketizer(splitsArray=splits)
            )

        return OnePass(names, Survey(lambda block: Sample.of(read(block)), Sample.merge), finish)


def _splits(name: str, found: Array) -> list[float]:
    if not (finite := np.isfinite(found)).any():
        raise IllegalArgumentException(
            f"column {shown(name)} has no finite quantile, since it holds null, NaN or infinity. "
            "Drop the column, or fill it."
        )
    return [-np.inf, *np.unique(found[finite]).tolist(), np.inf]
