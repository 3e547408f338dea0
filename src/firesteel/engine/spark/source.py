"""A real Spark DataFrame as a source."""

import re
import uuid
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.types import StructType, UserDefinedType

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.operations import Operation
from firesteel.core.rows import Cut, Strand
from firesteel.core.schema import Schema
from firesteel.core.spark_schema import schema_from_arrow, schema_from_json, schema_to_json
from firesteel.engine.past import spark as past
from firesteel.engine.past.tally import Tally
from firesteel.engine.past.trace import Marks, Trace
from firesteel.engine.spark import worker
from firesteel.engine.spark.dataset import SparkDataset
from firesteel.engine.spark.expressions import column, with_operations
from firesteel.engine.spark.jobs import concurrently, context_of, run_job

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class SparkSource:
    frame: Any
    keyed: Any = None  # the frame with a column of keys, once they must be the same in every reading
    tally: Tally = field(default_factory=Tally)
    is_table: ClassVar[bool] = False

    @cached_property
    def _columns(self) -> tuple[Schema, Marks]:
        marks = past.take_marks(described := self.frame.schema.jsonValue())
        return schema_from_json(described), marks

    @property
    def schema(self) -> Schema:
        return self._columns[0]

    @property
    def session(self) -> Any:
        return self.frame.sparkSession

    @cached_property
    def _rows(self) -> Strand:
        return past.rows_of(self.frame, is_classic=bool(context_of(self.session)))

    def trace(self, columns: Set[str], label: Set[str] | None) -> Trace:
        return Trace.of(self._rows, self._columns[1], columns)

    def side(self, part: Any, cut: Cut) -> Any:
        return part.where(F.lit(past.side_marker(cut)).isNotNull())

    def _with_keys(self, columns: Sequence[str]) -> Any:
        """Keys are positions. A shuffle delivers rows in any order, so those columns then decide it."""
        if self.frame.isStreaming:
            raise IllegalArgumentException("a streaming frame has no end to learn from. Pass a batch frame.")
        frame, hashable = self.frame, [column(n) for n in columns if "map<" not in str(self.schema[n].type)]
        if hashable and re.search(r"\bExchange\b", self._plan):
            frame = frame.sortWithinPartitions(F.xxhash64(*hashable))
        return frame.withColumn(worker.KEY, F.monotonically_increasing_id())

    @cached_property
    def _plan(self) -> str:
        classic = context_of(self.frame.sparkSession)
        return self.frame._jdf.queryExecution().simpleString() if classic else self.frame._explain_string()

    @cached_property
    def _partitions(self) -> int | None:
        """Knowing that they are few saves each pass a shuffle. To ask would run any exchange or subquery."""
        if not context_of(self.frame.sparkSession) or re.search("Exchange|Subquery", self._plan):
            return None
        return self.frame._jdf.queryExecution().toRdd().getNumPartitions()

    def with_fixed_keys(self) -> "SparkSource":
        names = [name for name in self.schema.names if self.schema.names.count(name) == 1]
        return self if self.keyed is not None else replace(self, keyed=self._with_keys(names))

    def dataset(self, columns: Sequence[str]) -> SparkDataset[Block]:
        frame = self._with_keys(columns) if self.keyed is None else self.keyed
        # Plain names, since mapInArrow trips over dots.
        selected = frame.select(*(column(name).alias(f"_{n}") for n, name in enumerate(columns)), worker.KEY)
        read = partial(worker.read_blocks, tuple(columns))
        return SparkDataset(selected, read, positions=self._partitions, tally=self.tally)

    def first(self, operations: Sequence[Operation], schema: Schema, name: str) -> Any:
        values = self.apply(operations, schema).select(column(name)).where(column(name).isNotNull())
        row = run_job(self.frame.sparkSession, "look at one row", values.first)
        return row[0] if row else None

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        if not operations:
            return self.frame
        operations = past.marking(operations, self._columns[1])
        if self.keyed is None:
            return with_operations(self.frame, self.schema, operations, None)
        return with_operations(self.keyed, self.schema, operations, worker.KEY).drop(worker.KEY)

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "SparkSource":
        session, view = self.frame.sparkSession, f"firesteel_{uuid.uuid4().hex}"
        # Dropping a view of the frame itself would also drop the user's cache of it.
        self.apply(operations, schema).where(F.lit(view).isNotNull()).createTempView(view)
        try:
            return SparkSource(session.sql(statement.replace("__THIS__", view)))
        finally:
            if context_of(session):  # Connect resolves the name again at every action.
                session.catalog.dropTempView(view)

    def from_table(self, table: pa.Table) -> Any:
        schema = StructType.fromJson(schema_to_json(schema_from_arrow(table.schema)))
        columns = (
            map(partial(_from_arrow, f.dataType), c.to_pylist()) for f, c in zip(schema, table.columns)
        )
        return self.frame.sparkSession.createDataFrame(list(zip(*columns)), schema)

    def concurrently(self, function: Callable[[T], R], items: Sequence[T], limit: int) -> list[R]:
        if limit == 1:
            return list(map(function, items))
        return concurrently(self.frame.sparkSession, function, items, limit)


def _from_arrow(kind: Any, value: Any) -> Any:
    """Spark takes a vector or a matrix only as its own object."""
    return kind.deserialize(tuple(value.values())) if value and isinstance(kind, UserDefinedType) else value
