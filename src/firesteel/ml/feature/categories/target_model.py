"""A fitted target encoder, and its two saved forms."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.target_means import smoothed
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema, list_of
from firesteel.core.tracing import take
from firesteel.ml import columns
from firesteel.ml.feature.categories.known import Known, read_tables, shown_category, write_tables
from firesteel.ml.feature.categories.stock import lookup_stages
from firesteel.ml.feature.pairs import HasColumnPairs
from firesteel.ml.param import Param, TypeConverters, at_least, one_of, param
from firesteel.ml.param.shared import HasHandleInvalid, HasLabelCol
from firesteel.ml.stage import RowModel, Stage
from firesteel.ml.util.portability import USE_STOCK
from firesteel.store.folder import Folder

# The categories under which Spark keeps null, and all rows together.
_NULL, _ALL = -1, 2**31 - 1
_OWN_DATA = "categories"


class TargetParams(Stage, HasColumnPairs, HasLabelCol, HasHandleInvalid):
    _since, _derives_outputs = "4.0.0", True

    handleInvalid: Param[str] = HasHandleInvalid.handleInvalid.but(
        valid=one_of("error", "keep"), doc="Whether an unseen category is refused, or gets the overall mean."
    )
    targetType: Param[str] = param(
        TypeConverters.toString,
        "Whether labels are 0 and 1, or any numbers.",
        default="binary",
        valid=one_of("binary", "continuous"),
    )
    smoothing: Param[float] = param(
        TypeConverters.toFloat,
        "How many rows' worth of the overall mean is mixed into each category's mean.",
        default=0.0,
        valid=at_least(0),
        after_fit=True,
    )

    def _pairs(self) -> list[tuple[str, str]]:
        if (
            self.isSet(self.outputCol)
            or self.isSet(self.outputCols)
            or self.isSet("inputCol") == self.isSet("inputCols")
        ):
            return super()._pairs()
        return [(name, f"{name}_indexed") for name in self._named_by("inputCol", "inputCols")]

    def _writes(self) -> list[str]:
        return [output for _, output in self._pairs()]

    def _output(self, schema: Schema, name: str, output: str) -> Field:
        """It may replace its own input, unless that is read for something else too."""
        if output != schema[name].name or self._reads().count(name) > 1:
            columns.new_name(schema, output, "outputCol")
        return Field(output, pa.float64())


class Means(NamedTuple):
    """Each category's number of labels, and their mean. The unseen row's mean is that of all labels."""

    known: Known
    counts: Array
    means: Array


class TargetEncoderModel(RowModel, TargetParams):
    """Replaces each category with its mean label over all of the training rows."""

    def __init__(self, tables: Sequence[Means]) -> None:
        super().__init__()
        self._tables = tables

    def _encodings(self) -> Iterator[tuple[str, str, Known, Array]]:
        for pair, (known, counts, means) in zip(self._fitted_pairs(len(self._tables)), self._tables):
            table = smoothed(counts, means, means[known.unseen], self.getSmoothing())
            yield (
                *pair,
                known,
                table if self.getHandleInvalid() == "keep" else np.where(counts, table, np.nan),
            )

    def _operations(self, schema: Schema) -> list[Operation]:
        return [
            _encoding(known.field(schema, name).name, self._output(schema, name, output), known, table)
            for name, output, known, table in self._encodings()
        ]

    def _stock_stages(self) -> list[Any]:
        return [stage for each in self._encodings() for stage in lookup_stages(*each)]

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        for (name, _), table in zip(self._pairs(), self._tables):
            if not _holds_indices(table.known):
                yield f"Spark 4 encodes only indices, which column {shown(name)} does not hold. {USE_STOCK}"

    def _save_data(self, folder: Folder) -> None:
        if all(_holds_indices(table.known) for table in self._tables):
            rows = [_to_spark(table, self.getTargetType() == "binary") for table in self._tables]
            cells = [
                pa.array(range(len(rows)), pa.int32()),
                *(pa.array(each, list_of(pa.float64())) for each in zip(*rows)),
            ]
            folder.write_table(pa.table(cells, names=["index", "categories", "counts", "stats"]))
        else:  # Where Spark does not look, so that it fails rather than misreads them.
            write_tables(
                folder, [(t.known, {"counts": t.counts, "means": t.means}) for t in self._tables], _OWN_DATA
            )

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        if (folder / _OWN_DATA).exists():
            return cls(
                [Means(known, **rest) for known, rest in read_tables(folder, ["counts", "means"], _OWN_DATA)]
            )
        binary = metadata["paramMap"].get("targetType", "binary") == "binary"
        rows = folder.read_table().sort_by("index").select(["categories", "counts", "stats"]).columns
        return cls(
            [_from_spark(*(cell.values.to_numpy() for cell in row), binary=binary) for row in zip(*rows)]
        )

    def __repr__(self) -> str:
        count, settings = len(self._tables), f"handleInvalid={self.getHandleInvalid()}"
        return (
            f"TargetEncoderModel: uid={self.uid}, {settings}, targetType={self.getTargetType()}, "
            f"numInputCols={count}, numOutputCols={count}, smoothing={self.getSmoothing()}"
        )


def _encoding(name: str, output: Field, known: Known, table: Array) -> Operation:
    refuses = bool(np.isnan(table[known.unseen]))

    def run(block: Block) -> Block:
        numbers = take(table, known.find(block, name))
        if refuses and np.isnan(numbers.min()):
            value = shown_category(block, name, int(np.isnan(numbers).argmax()))
            raise IllegalArgumentException(
                f"column {shown(name)} holds {value}, "
                "which had no label in training. Set handleInvalid='keep' to give it the overall mean."
            )
        return block.with_columns({output.name: numbers})

    return Operation((name,), (output,), run)


def _holds_indices(known: Known) -> bool:
    return known.are_numbers and bool(columns.is_index(known.values.to_numpy(), _ALL).all())


def _to_spark(table: Means, binary: bool) -> tuple[Array, Array, Array]:
    """For a binary label, Spark keeps the sum rather than the mean."""
    categories, counts = np.append(table.known.values.to_numpy(), [_ALL, _NULL]), table.counts.copy()
    counts[table.known.unseen] = counts.sum()
    stats = np.rint(table.means * counts) if binary else table.means
    return categories[counts > 0].astype(np.float64), counts[counts > 0], stats[counts > 0]


def _from_spark(categories: Array, counts: Array, stats: Array, *, binary: bool) -> Means:
    sound = len(categories) == len(counts) == len(stats) and (counts > 0).all() and np.isfinite(stats).all()
    if not (sound and _ALL in categories and columns.is_index(categories - _NULL, _ALL + 2).all()):
        raise ValueError("its categories do not match their numbers")
    plain = (categories != _ALL) & (categories != _NULL)
    known = Known(pa.array(categories[plain].astype(np.int64)))
    places = np.where(plain, plain.cumsum() - 1, np.where(categories == _ALL, known.unseen, known.missing))
    table = Means(known, np.zeros(known.missing + 1), np.zeros(known.missing + 1))
    table.counts[places], table.means[places] = counts, stats / counts if binary else stats
    table.counts[known.unseen] = 0
    return table
