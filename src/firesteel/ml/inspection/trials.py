"""A sample of a frame on the driver, on which a model is run many times with one input changed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block, Values, blocks_to_table
from firesteel.core.errors import AnalysisException, IllegalArgumentException, no_rows, shown
from firesteel.core.matrix import Matrix
from firesteel.core.ragged import is_ragged
from firesteel.core.random import uniform
from firesteel.core.schema import Field, Schema, is_vector
from firesteel.core.spark_schema import with_spark_schema
from firesteel.core.threads import one_blas_thread, parallel_map
from firesteel.engine import Frame, open_frame
from firesteel.engine.frame import encode_text
from firesteel.engine.local import LocalDataset
from firesteel.engine.tables import ArrowSource
from firesteel.ml.inspection.features import traced_inputs
from firesteel.ml.inspection.parts import Parts
from firesteel.ml.param.arguments import check_count
from firesteel.ml.pipeline.running import apply_stages, columns_read, is_ours
from firesteel.ml.stage import RowTransformer

T = TypeVar("T")
R = TypeVar("R")

_ROW = "firesteel_sampled_row"
_WORTH_THREADS = 8192  # With fewer rows, threads would mostly wait for each other's Python.


@dataclass(frozen=True)
class Input:
    """A column, or some slots of a vector column."""

    name: str
    column: str
    slots: Array | None = None

    def values(self, rows: Block) -> Values:
        return (
            rows.columns[self.column] if self.slots is None else rows.matrix(self.column).select(self.slots)
        )

    def replaced(self, rows: Block, values: Any) -> Block:
        if self.slots is not None:
            whole = rows.matrix(self.column)
            order = np.arange(whole.width)
            order[self.slots] = whole.width + np.arange(len(self.slots))
            values = Matrix.side_by_side([whole, values]).select(order)
        return rows.with_columns({self.column: values})


class Held(ArrowSource):
    """One block, which becomes a table only for SQL or another library's stage."""

    def __init__(self, block: Block, schema: Schema) -> None:
        self.block, self.schema = block, schema

    @property
    def data(self) -> pa.Table:  # type: ignore[override]
        return with_spark_schema(blocks_to_table([self.block], self.schema), self.schema)

    def dataset(self, columns: Sequence[str]) -> LocalDataset[Block]:
        return LocalDataset(lambda: [self.block.select(columns)])


@dataclass(frozen=True)
class Trials:
    stages: list[Any]
    rows: Block
    schema: Schema
    home: Frame | None  # the user's frame, if the stages run only on its kind

    @staticmethod
    def of(
        parts: Parts, frame: Frame, readers: Sequence[Any], also: Sequence[str], size: int, seed: int
    ) -> "Trials":
        """`readers` will read the model's output, and `also` names further columns to keep."""
        everyone = [*parts.stages, *readers]
        native = not all(map(is_ours, everyone))
        inputs, is_certain = (frame.schema.names, False) if native else traced_inputs(parts, frame)
        optional = [name for name in (*columns_read(everyone), *also) if name in frame.schema]
        names = [*(inputs if is_certain else frame.schema.names), *optional]
        fields = list({field.name: field for field in (frame.schema[name] for name in names)}.values())
        trials = Trials(
            parts.stages, sample_rows(frame, fields, size, seed), Schema(fields), frame if native else None
        )
        try:
            return trials._surviving()
        except AnalysisException:
            if native or frame.is_local():
                raise
            return replace(trials, home=frame)._surviving()  # Its SQL may need Spark's functions or tables.

    def scored(self, rows: Block) -> Frame:
        held = Held(rows, self.schema)
        frame = open_frame(self.home.source.from_table(held.data)) if self.home else Frame(held, self.schema)
        return apply_stages(self.stages, frame)

    def with_copy(self, column: str, name: str) -> "Trials":
        schema = self.schema.with_fields([replace(self.schema[column], name=name)])
        return replace(self, rows=self.rows.with_columns({name: self.rows.columns[column]}), schema=schema)

    @property
    def is_fused(self) -> bool:
        """Whether the stages are row operations, which keep each row's key and look at no other row."""
        return not self.home and _fuse(self.stages)

    def each(self, measure: Callable[[T], R], items: Iterable[T], rows: int) -> list[R]:
        """SQL has threads of its own, and another library's stage may not bear ours."""
        threaded = self.is_fused and rows >= _WORTH_THREADS
        with one_blas_thread():
            return list(parallel_map(measure, items) if threaded else map(measure, items))

    def _surviving(self) -> "Trials":
        """Without the rows that the model drops, since changing an input would change which those are."""
        if self.is_fused and not any(each.drops_rows for each in self.scored(self.rows).operations):
            return self
        numbered = replace(self, schema=self.schema.with_fields([Field(_ROW, pa.int64())]))
        scored = numbered.scored(self.rows.with_columns({_ROW: np.arange(len(self.rows))}))
        if _ROW not in scored.schema:
            return self
        if not (found := scored.dataset([_ROW]).map(lambda block: block.numbers(_ROW)).collect()):
            raise no_rows()
        kept = np.unique(np.concatenate(found))
        rows = self.rows.filter(np.isin(self.rows.keys, kept))
        return replace(self, rows=Block(rows.columns, np.arange(len(rows), dtype=np.uint64)))


def _fuse(stages: Sequence[Any]) -> bool:
    return all(isinstance(stage, RowTransformer) and stage._is_row_wise() for stage in stages)


def check_evaluator(evaluator: Any) -> None:
    if isinstance(evaluator, type) or not hasattr(evaluator, "isLargerBetter"):
        raise IllegalArgumentException(
            f"{shown(evaluator)} is no evaluator. Pass one, such as RegressionEvaluator()."
        )


def sample_rows(frame: Frame, fields: Sequence[Field], size: int, seed: int) -> Block:
    """The rows with the least draws, from wherever they lie. One pass counts, and one brings few more."""
    check_count("numRows", size, 2)
    count = frame.dataset([]).aggregate(len, int.__add__)
    rate = (size + 6 * size**0.5 + 6) / count

    def drawn(block: Block) -> tuple[pa.Table, Array]:
        ranks = uniform(block.keys, seed, "inspection sample")
        return blocks_to_table([block.filter(ranks < rate)], fields), ranks[ranks < rate]

    tables, ranks = zip(*frame.dataset(field.name for field in fields).map(drawn).collect())
    table = pa.concat_tables(tables)
    if len(table) > size:
        table = table.take(np.sort(np.argpartition(np.concatenate(ranks), size)[:size]))
    return as_block(table, fields)


def as_block(table: pa.Table, fields: Sequence[Field]) -> Block:
    """In the form that is quickest to read many times."""
    arrays = {field.name: table[field.name].combine_chunks() for field in fields}
    block = encode_text(Block(arrays, np.arange(len(table), dtype=np.uint64)))
    whole = (field.name for field in fields if is_vector(field.type) and not arrays[field.name].null_count)
    return block.with_columns({name: block.matrix(name) for name in whole if not is_ragged(arrays[name])})
