"""One label in the place of all rare categories."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.text_order import by_count
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.unpacking import labelled
from firesteel.ml import columns
from firesteel.ml.feature.categories.counted import CountedModel, CountingLearner
from firesteel.ml.feature.categories.known import Known
from firesteel.ml.feature.sql_transformer import adding
from firesteel.ml.param import Param, Params, TypeConverters, at_least, between, param
from firesteel.ml.util import sql_text


class _RareCategoryParams(Params):
    minCount: Param[int] = param(
        TypeConverters.toInt, "The fewest rows that a kept category has.", default=1, valid=at_least(1)
    )
    minShare: Param[float] = param(
        TypeConverters.toFloat,
        "The least share of all rows that a kept category has.",
        default=0.0,
        valid=between(0, 1),
    )
    topK: Param[int] = param(
        TypeConverters.toInt,
        "The most categories to keep. Of equally frequent ones, the alphabetically first stay.",
        valid=at_least(1),
    )
    otherLabel: Param[str] = param(
        TypeConverters.toString, "What rare and unseen categories become.", default="other", after_fit=True
    )


class RareCategoryGrouperModel(CountedModel, _RareCategoryParams):
    """Gives kept categories as text, and `otherLabel` for all others. Null and NaN give null."""

    @property
    def keptCategories(self) -> list[list[str]]:
        """For each column, the most frequent first."""
        return [known.texts().to_pylist() for known, _ in self._tables]

    def _operations(self, schema: Schema) -> list[Operation]:
        other = self.getOtherLabel()
        return [
            _grouping(
                known.field(schema, name).name, columns.new_name(schema, output, "outputCol"), known, other
            )
            for name, output, known, _ in self._columns()
        ]

    def _stock_stages(self) -> list[Any]:
        other, expressions = sql_text.text(self.getOtherLabel()), {}
        for name, output, known, _ in self._columns():
            text, kept = known.text_sql(name), ", ".join(map(sql_text.text, known.texts().to_pylist()))
            keeping = f"WHEN {text} IN ({kept}) THEN {text} " if kept else ""
            expressions[output] = f"CASE {keeping}WHEN {text} IS NOT NULL THEN {other} END"
        return [adding(expressions)]


class RareCategoryGrouper(CountingLearner[RareCategoryGrouperModel], _RareCategoryParams):
    """Learns which categories meet all of `minCount`, `minShare` and `topK`."""

    _output_type = pa.string()
    _model_class = RareCategoryGrouperModel

    def _kept(self, known: Known, table: Array) -> tuple[Known, Array]:
        counts, most = table[: known.unseen], self._optional(self.topK) or known.unseen
        least = max(self.getMinCount(), np.partition(counts, -most)[-most] if most < len(counts) else 0)
        rows = np.flatnonzero((counts >= least) & (counts / table.sum() >= self.getMinShare()))
        rows = rows[by_count(Known(known.values.take(rows)).texts(), -counts[rows])[:most]]
        grouped = counts.sum() - counts[rows].sum()
        return Known(known.values.take(rows)), np.append(counts[rows], [grouped, table[known.missing]])


def _grouping(name: str, output: str, known: Known, other: str) -> Operation:
    labels = pa.concat_arrays([known.texts().cast(pa.string()), pa.array([other])])

    def run(block: Block) -> Block:
        places = known.find(block, name)
        mask = places == known.missing if places.max() == known.missing else None
        return block.with_columns({output: labelled(places, mask, labels)})

    return Operation((name,), (Field(output, pa.string()),), run)
